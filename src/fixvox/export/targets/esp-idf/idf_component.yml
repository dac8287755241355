version: "1.0.0"
description: Speech recognition in integers. The files named LICENSE must go with your product.
dependencies:
  idf: ">=5.0"

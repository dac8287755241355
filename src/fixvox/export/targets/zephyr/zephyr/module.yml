name: fixvox
build:
  cmake: .
  kconfig: Kconfig
samples:
  - samples

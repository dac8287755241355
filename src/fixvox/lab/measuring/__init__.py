"""From traces to bits."""

sample:
  name: Speech from a PDM microphone
tests:
  sample.fixvox_microphone:
    build_only: true
    platform_allow: nrf52840dk/nrf52840

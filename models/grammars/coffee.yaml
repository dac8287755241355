# A coffee machine, in the sentence format of Home Assistant's hassil.
language: en
intents:
  MakeCoffee:
    data:
      - sentences:
          - "<request> a [{size}] {drink} [with {milk}]"
        slots:
          cups: 1
  KeepWarm:
    data:
      - sentences:
          - "keep it warm for {minutes} minute[s]"
  Stop:
    data:
      - sentences:
          - "(stop|cancel)"
expansion_rules:
  request: "(i'd like|make me)"
lists:
  drink:
    values: [coffee, latte, cappuccino]
  size:
    values:
      - { in: small, out: 150 }
      - { in: (medium|regular), out: 250 }
      - { in: large, out: 350 }
  milk:
    values: [cream, soy milk]
  minutes:
    range: { from: 1, to: 120 }

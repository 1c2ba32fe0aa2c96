# yaml-language-server: $schema=../carrier.schema.json
# The simulated carrier that `gatewayd sim` runs. It reaches no phone and reports every message
# delivered, so remove this file before you add a real carrier.
name: sim
countries: ["*"]
smpp:
  address: 127.0.0.1:2775
  system_id: gateway
  password: rehearse

# The service sim of compose.yaml. It reaches no phone and reports every message delivered, so
# remove this file before you add a real carrier.
name: sim
countries: ["*"]
smpp:
  address: sim:2775
  system_id: gateway
  password: rehearse

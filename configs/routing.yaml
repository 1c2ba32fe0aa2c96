# Routing rules; docs/routing.md has every key. Name this file as routing_file in gatewayd.yaml.
# A message takes the first rule that matches it. Any other goes to the healthy carrier with the
# lowest priority. Apply changes with: gatewayd carrier reload

rules:
  - name: otp
    match: {class: otp}
    strategy: score        # over all carriers, since the rule names none

  - name: night-marketing
    match:
      class: marketing
      country: [ID, MY]
      hours: 22:00-06:00
      timezone: Asia/Jakarta
    strategy: least_cost

  - name: telkomsel
    match: {network: 510-10}
    carriers:
      - {name: sim, weight: 95}
      # - {name: newcomer, weight: 5}

score: {delivery: 60, latency: 20, cost: 20}

quality:
  window: 15m
  min_messages: 50
  cooldown: 30s

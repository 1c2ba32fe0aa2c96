# yaml-language-server: $schema=../carrier.schema.json
# Clickatell. Its archived documents give no limit on binds, window or rate.
# Written from the provider's documents and untried against the live service: confirm it with
# `gatewayd carrier probe`. Take the host and the login from your account.
name: clickatell
countries: ["*"]
smpp:
  address: clickatell.example.net:2775
  system_id: your-login
  password: ${CLICKATELL_PASSWORD}
receipts:
  prefer_error_tlv: true   # the code comes in network_error_code
  errors:
    2: unknown_subscriber
    3: no_sms_service
    4: phone_error
    5: network_error
    6: carrier_rejected
    8: absent_subscriber
    9: network_error
    10: ported
    11: roaming
    12: barred
    13: phone_full
    14: spam
    15: spam
    16: spam
    18: content_blocked   # a link shortener
    19: congestion
    20: congestion
    21: congestion
    22: spam              # suspected fraud

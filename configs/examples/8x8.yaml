# yaml-language-server: $schema=../carrier.schema.json
# 8x8. Its receipts may say ENROUTE or ACCEPTD before the final state.
# Written from the provider's documents and untried against the live service: confirm it with
# `gatewayd carrier probe`. Take the host and the login from your account.
name: 8x8
countries: ["*"]
smpp:
  address: 8x8.example.net:2775
  system_id: your-login
  password: ${EIGHT_BY_EIGHT_PASSWORD}
receipts:
  status:
    ACCEPTD: pending   # whatever its err
  errors:
    1: absent_subscriber
    2: content_blocked
    8: carrier_rejected
    11: congestion
    12: network_error
    14: network_error
    15: invalid_number
    19: invalid_sender
    21: phone_full
    23: network_error
    26: barred
    27: network_error
    28: phone_error
    30: ported
    32: roaming
    33: network_error
    35: congestion
    36: carrier_expired
    41: carrier_rejected
    42: no_credit
    43: spam
    45: absent_subscriber
    46: absent_subscriber
    47: absent_subscriber
    50: congestion
    51: network_error

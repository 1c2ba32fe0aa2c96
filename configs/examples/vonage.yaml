# yaml-language-server: $schema=../carrier.schema.json
# Vonage (Nexmo).
# Written from the provider's documents and untried against the live service: confirm it with
# `gatewayd carrier probe`. Take the host and the login from your account.
name: vonage
countries: ["*"]
smpp:
  address: vonage.example.net:2775
  system_id: your-key
  password: ${VONAGE_PASSWORD}
  binds: 2                      # a third is refused with ESME_RALYBND
  defer_status: ESME_RMSGQFUL   # it does not send again after ESME_RX_T_APPN
rate: 30
receipts:
  id_format: auto   # hex and then decimal, or UUIDs, depending on the account
  errors:           # those above 11 are from its general guide to receipts
    2: absent_subscriber
    3: unknown_subscriber
    4: barred
    5: ported
    6: spam
    7: absent_subscriber
    8: network_error
    9: barred
    10: content_blocked
    11: no_route
    12: absent_subscriber
    13: barred            # age limit
    14: barred            # blocked by the network
    15: no_credit         # the subscriber's
    50: not_registered    # entity id
    51: not_registered    # sender id
    52: not_registered    # content id
    53: barred            # no consent
    54: not_registered

# yaml-language-server: $schema=../carrier.schema.json
# An Indian route that needs DLT registration ids on every message. Untried against a live service:
# these tags are common, but providers differ, so take them from your connection sheet.
name: india-dlt
countries: [IN]
smpp:
  address: [smsc1.example.net:2775, smsc2.example.net:2775]   # the second is the backup
  system_id: gateway
  password: ${INDIA_PASSWORD}
  bind: split
  binds: 4        # two transmit and two receive
rate: 100
limits:
  - {sender: SHOPAD, rate: 20}

# A request gives "params": {"entity_id": "…", "template_id": "…"}. One that lacks them is not sent here.
tlvs:
  - {tag: 0x1400, param: entity_id, required: true}
  - {tag: 0x1401, param: template_id, required: true}
  - {tag: 0x1402, param: telemarketer_id}

refusals:
  ESME_RSUBMITFAIL: {action: fail, reason: barred}   # for a route that means do-not-disturb by it
  0x401: {action: pause, reason: no_credit}

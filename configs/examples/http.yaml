# yaml-language-server: $schema=../carrier.schema.json
# A made-up carrier with a JSON API. docs/http-carriers.md explains each key.
name: acme-http
countries: [ID, BR]
rate: 50
http:
  url: https://api.example.net/v1/messages
  headers:
    Authorization: Bearer ${ACME_API_KEY}
  # Values are escaped for the place they are put in.
  json: |
    {"from": "{{from}}", "to": "{{to}}", "text": "{{text}}", "reference": "{{id}}"}
  answer:
    id: messages.0.id
    status: messages.0.status
    accepted: [queued, sent]
    refusals:
      no_credit: pause
      no_route: reroute
  # Give the carrier https://YOUR-HOST/v1/carriers/acme-http/receipts?token=THE-TOKEN
  callback:
    token: ${ACME_CALLBACK_TOKEN}
    id: message_id
    status: status
    error: error_code
    to: to
receipts:
  status: {sent: pending, bounced: undelivered}
  errors: {"21": absent_subscriber}

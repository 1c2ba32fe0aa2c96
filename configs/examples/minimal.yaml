# yaml-language-server: $schema=../carrier.schema.json
# All that a profile needs. docs/profiles.md has every other key and its default.
name: acme
countries: [ID, BR]
smpp:
  address: smsc.example.net:2775
  system_id: gateway
  password: ${ACME_PASSWORD}

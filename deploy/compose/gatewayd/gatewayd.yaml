# The gateway of compose.yaml, which publishes these two ports on loopback only.
postgres:
  url: postgres://gatewayd:${POSTGRES_PASSWORD}@postgres:5432/gatewayd?sslmode=disable
amqp:
  url: amqp://gatewayd:${RABBITMQ_PASSWORD}@rabbitmq:5672/
api:
  listen: ":8080"
admin:
  listen: ":8081"

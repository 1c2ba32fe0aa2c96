apiVersion: 1
providers:
  - name: gatewayd
    type: file
    options:
      path: /etc/grafana/dashboards

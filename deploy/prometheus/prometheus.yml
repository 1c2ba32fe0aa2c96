# List each node's admin.listen. Give each cluster a job of its own, whose name starts with gatewayd.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: gatewayd
    # With admin.tls, add `scheme: https`.
    static_configs:
      - targets: ["127.0.0.1:8081"]

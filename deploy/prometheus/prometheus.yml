global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # One job for each pipeline, with a name that starts with "termsieve".
  - job_name: termsieve
    static_configs:
      - targets: ["termsieve:9731"]

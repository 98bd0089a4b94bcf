apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: termsieve
  labels: {app.kubernetes.io/name: termsieve}
spec:
  # Filters and learners have a Service each, but the alerts need them in one job.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: termsieve}
  endpoints:
    - {port: metrics, interval: 30s}

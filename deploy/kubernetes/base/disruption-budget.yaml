apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: termsieve
spec:
  maxUnavailable: 1
  # With Kafka away no pod is ready, and that should not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: termsieve}

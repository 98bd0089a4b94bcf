apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: termsieve
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: termsieve}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: 9731}
      from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # Kafka's usual ports, at any address. Add `to:` for your brokers.
    - ports:
        - {port: 9092, endPort: 9098}
    # A token endpoint, AWS STS or a schema registry needs its own rule, such as:
    # - ports: [{port: 443}, {port: 8081}]

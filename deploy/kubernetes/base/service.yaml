# For Prometheus to find the replicas. The status page stays on each pod's loopback.
apiVersion: v1
kind: Service
metadata:
  name: termsieve
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: 9731, targetPort: metrics}

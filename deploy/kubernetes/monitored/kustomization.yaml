# For the Prometheus Operator. To monitor split roles, name ../split in place of ../base.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../base
  - service-monitor.yaml

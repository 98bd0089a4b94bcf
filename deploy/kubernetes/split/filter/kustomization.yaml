apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [../../base]
nameSuffix: -filter

labels:
  - pairs: {app.kubernetes.io/component: filter}
    includeSelectors: true

patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --role=filter}
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: 250m, memory: 384Mi}
          limits: {memory: 768Mi}

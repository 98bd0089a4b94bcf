apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [../../base]
nameSuffix: -learner

labels:
  - pairs: {app.kubernetes.io/component: learner}
    includeSelectors: true

# While it restarts, the filters go on with its last model.
replicas:
  - {name: termsieve, count: 1}

patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --role=learn}

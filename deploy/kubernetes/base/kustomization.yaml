apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml

labels:
  - pairs: {app.kubernetes.io/name: termsieve}
    includeSelectors: true

# Its name follows its content, so applying a change restarts the pods one at a time.
configMapGenerator:
  - name: termsieve
    files: [termsieve.yaml]

images:
  - name: termsieve
    newTag: 0.1.0

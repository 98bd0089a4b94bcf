# Filters that only filter, and learners that only learn, so that each is sized and scaled alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - filter
  - learner

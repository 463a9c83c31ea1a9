# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - quota.yaml
  - deployment.yaml
configMapGenerator:
  # Its name carries a hash, so a change restarts the pods.
  - name: berth-scheduler
    namespace: berth-system
    files: [scheduler.yaml]
  # Its name is fixed, so a change reaches the running Berth, which reloads it.
  - name: berth-policy
    namespace: berth-system
    files: [policy.yaml]
    options: {disableNameSuffixHash: true}
images:
  - name: berth
    newName: registry.example/berth
    newTag: 0.1.0
  - name: kube-scheduler
    newName: registry.example/kube-scheduler
    newTag: v1.34.3

# Some clusters, such as GKE's, admit a system-cluster-critical pod outside kube-system only if a quota
# covers it. This one leaves room for the two replicas, a rollout, and pods that are still stopping.
apiVersion: v1
kind: ResourceQuota
metadata: {name: berth-critical-pods, namespace: berth-system}
spec:
  hard: {pods: "20"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}

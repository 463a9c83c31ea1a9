# Optional: gives Berth's scheduling gate to each new pod of Berth's in the namespaces labelled
# berth.dev/gate=true. In Kubernetes 1.34 the API server needs
#   --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: berth-gate}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
  matchConditions:
    - name: scheduled-by-berth
      expression: object.spec.schedulerName == "berth"
    # The API server refuses a gate on a pod that names its node.
    - name: not-bound
      expression: '!has(object.spec.nodeName) || object.spec.nodeName == ""'
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{schedulingGates: [Object.spec.schedulingGates{name: "berth.dev/quota"}]}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: berth-gate}
spec:
  policyName: berth-gate
  matchResources:
    namespaceSelector:
      matchLabels: {berth.dev/gate: "true"}

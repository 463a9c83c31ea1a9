package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.KubernetesClient;

/**
 * Makes the API server refuse some writes to one namespace's pods, as a real cluster's rules may.
 */
final class AdmissionRule {
  private static final String MESSAGE = "refused by the test";

  private final KubernetesClient client = ControlPlane.shared().admin();
  private final String namespace;
  private final String yaml;

  /**
   * Returns once the rule is in force. The condition is in CEL, and sees updates, bindings and
   * evictions.
   */
  AdmissionRule(String namespace, String refusesIf) {
    this.namespace = namespace;
    this.yaml =
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: %1$s}
        spec:
          matchConstraints:
            namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %1$s}}
            resourceRules:
              - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
              - {apiGroups: [""], apiVersions: [v1], resources: [pods/binding, pods/eviction], operations: [CREATE]}
              - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims/status], operations: [UPDATE]}
          validations:
            - expression: '!(request.name == "probe" || (%2$s))'
              message: %3$s
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: %1$s}
        spec: {policyName: %1$s, validationActions: [Deny]}
        """
            .formatted(namespace, refusesIf.replace('\n', ' '), MESSAGE);
    client.resourceList(yaml).create();
    Await.eventually(() -> assertThatThrownBy(this::probe).hasMessageContaining(MESSAGE));
  }

  static AdmissionRule againstBinding(String namespace, String pod) {
    return new AdmissionRule(
        namespace, "request.kind.kind == \"Binding\" && request.name == \"%s\"".formatted(pod));
  }

  /** Returns once nothing is refused any more. */
  void lift() {
    client.resourceList(yaml).delete();
    Await.eventually(() -> assertThatThrownBy(this::probe).hasMessageContaining("not found"));
  }

  /** There is no such pod, but admission comes first. */
  private void probe() {
    client.raw(
        "/api/v1/namespaces/%s/pods/probe/binding?dryRun=All".formatted(namespace),
        "POST",
        "{\"metadata\": {\"name\": \"probe\"}, \"target\": {\"name\": \"a\"}}");
  }
}

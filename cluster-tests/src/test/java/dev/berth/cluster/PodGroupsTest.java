package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The PodGroups of scheduler-plugins and Volcano, whose definitions come after Berth has started.
 */
final class PodGroupsTest extends ClusterTestBase {
  private static final String PLUGINS = "scheduling.x-k8s.io/v1alpha1";
  private static final String VOLCANO = "scheduling.volcano.sh/v1beta1";

  @Test
  void schedulerPluginsPodGroup_makesAGang() {
    showGang(PLUGINS, pod -> pod.label("scheduling.x-k8s.io/pod-group", "g"));
  }

  @Test
  void volcanoPodGroup_makesAGang_andRunsWithIt() {
    showGang(VOLCANO, pod -> pod.annotate("scheduling.k8s.io/group-name", "g"));

    awaitVolcanoPhase("g", "Running");
  }

  /** Volcano's controllers create no pod before that. */
  @Test
  void volcanoPodGroup_withRoomAndNoPods_isInqueue() {
    createNodes("n", 2);
    shippedPair();
    define(VOLCANO);

    createGroup(
        VOLCANO, "early", "{\"minMember\": 2, \"minResources\": {\"nvidia.com/gpu\": \"16\"}}");

    awaitVolcanoPhase("early", "Inqueue");
    client.raw(groups(VOLCANO), "DELETE", null);
  }

  /** The PodGroup comes after its first pod. */
  private void showGang(String apiVersion, UnaryOperator<TestPod> join) {
    create(node("a").gpus(8));
    shippedPair();
    define(apiVersion);
    create(join.apply(pod("first").gpus(4)));
    assertThat(awaitUnschedulable("first")).contains("PodGroup");

    createGroup(apiVersion, "g", "{\"minMember\": 2}");
    Await.eventually(() -> assertThat(awaitUnschedulable("first")).contains("rest of its gang"));
    awaitEvent("PodGroup", "g", namespace + "/g");

    create(join.apply(pod("second").gpus(4)));
    assertThat(awaitBound("first", "second")).flatMap(Pods::cards).hasSize(8);
  }

  private void define(String apiVersion) {
    String group = apiVersion.substring(0, apiVersion.indexOf('/'));
    apply(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: podgroups.%1$s
          annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
        spec:
          group: %1$s
          scope: Namespaced
          names: {kind: PodGroup, plural: podgroups}
          versions:
            - name: %2$s
              served: true
              storage: true
              subresources: {status: {}}
              schema:
                openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
        """
            .formatted(group, apiVersion.substring(group.length() + 1)));
    Await.until(apiVersion + " is served", () -> client.raw(groups(apiVersion)) != null);
  }

  private String groups(String apiVersion) {
    return "/apis/%s/namespaces/%s/podgroups".formatted(apiVersion, namespace);
  }

  private void createGroup(String apiVersion, String name, String spec) {
    client.raw(
        groups(apiVersion),
        "POST",
        """
        {"apiVersion": "%s", "kind": "PodGroup", "metadata": {"name": "%s"}, "spec": %s}
        """
            .formatted(apiVersion, name, spec));
  }

  private void awaitVolcanoPhase(String name, String phase) {
    Await.eventually(
        () -> {
          JsonNode group = JsonMapper.shared().readTree(client.raw(groups(VOLCANO) + "/" + name));
          assertThat(group.at("/status/phase").asString("")).isEqualTo(phase);
        });
  }
}

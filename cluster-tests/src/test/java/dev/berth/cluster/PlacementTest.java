package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

final class PlacementTest extends ClusterTestBase {
  @Test
  void preferredAntiAffinity_spreadsWholeCardReplicas_butRefusesNone() {
    create(node("a").gpus(2), node("b").gpus(2), node("c").gpus(2));
    shippedPair();

    create(replica("web-0"), replica("web-1"), replica("web-2"));
    assertThat(awaitBound("web-0", "web-1", "web-2"))
        .map(Pods::node)
        .containsExactlyInAnyOrder("a", "b", "c");

    create(replica("web-3"));
    assertThat(awaitBound("web-3")).flatMap(Pods::cards).hasSize(1);
  }

  private static TestPod replica(String name) {
    return pod(name)
        .cpu("1")
        .gpus(1)
        .label("app", "web")
        .spec(
            """
            affinity:
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    podAffinityTerm:
                      topologyKey: kubernetes.io/hostname
                      labelSelector: {matchLabels: {app: web}}
            """);
  }

  @Test
  void sidecar_countsBesideALaterInitContainer_andOverheadComesOnTop() {
    create(node("a").cpu("4"));
    apply(
        """
        apiVersion: node.k8s.io/v1
        kind: RuntimeClass
        metadata: {name: heavy}
        handler: heavy
        overhead: {podFixed: {cpu: 250m}}
        """);
    shippedPair();
    String sidecar = "{name: s, image: none, restartPolicy: Always, resources: {limits: {cpu: 1}}}";
    String init = "{name: i, image: none, resources: {limits: {cpu: 4}}}";
    String sidecarFirst = "initContainers: " + List.of(sidecar, init);

    create(
        pod("sidecar-first").cpu("2").spec(sidecarFirst),
        pod("overhead").cpu("2").spec(sidecarFirst).spec("runtimeClassName: heavy"));
    awaitEvent("Pod", "sidecar-first", "cpu (needs 5,");
    awaitEvent("Pod", "overhead", "cpu (needs 5.25,");

    create(pod("sidecar-last").cpu("2").spec("initContainers: " + List.of(init, sidecar)));
    awaitBound("sidecar-last");
    assertThat(bound()).containsOnlyKeys("sidecar-last");
  }

  @Test
  void wholeNodeObjects_workAsNamesDo() {
    create(node("a").gpus(2), node("b").gpus(8), node("c").gpus(4));
    startPair(
        Pair.Options.shipped()
            .withDirectBinding(false)
            .withScheduler("nodeCacheCapable: true", "nodeCacheCapable: false"));

    create(pod("big").gpus(8).gang("g", 2));
    assertThat(awaitUnschedulable("big")).contains("3 waiting for the rest of its gang");
    create(pod("small").gpus(4).gang("g", 2));

    assertThat(awaitBound("big", "small")).map(Pods::node).containsExactly("b", "c");
  }
}

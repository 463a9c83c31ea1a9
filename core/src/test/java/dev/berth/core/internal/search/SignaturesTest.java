package dev.berth.core.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.Snapshot;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GangInfo;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.core.plugin.Profile;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Caches and searches treat some pods, nodes and cards as alike. These tests fail on an attribute
 * of a model for which nobody has decided whether it tells them apart.
 */
class SignaturesTest {
  private static final Selector WEB = Selector.of("app", "web");
  private static final Taint TAINT = Taint.of("k", "v", Taint.Effect.NO_SCHEDULE);

  @Test
  void pod_everyAttributeIsInTheShapeKeyOrIsNeverCached() {
    Map<String, Pod> inKey =
        Map.of(
            "requests",
            pod().cpu("1").build(),
            "gpuClaims",
            Pod.builder("p").gpuClaim(GpuClaim.share(500).withModels("T4")).build(),
            "tolerations",
            pod().toleration(Toleration.everything()).build(),
            "nodeSelector",
            pod().nodeSelector("k", "v").build(),
            "nodeAffinity",
            pod().nodeAffinity(WEB).build(),
            "hostPorts",
            pod().hostPort(HostPort.of(80)).build(),
            "deviceClaims",
            pod().deviceClaim(DeviceClaim.of("nic", DeviceRequest.of("nic", 1))).build(),
            "volumeAffinities",
            pod().volumeAffinity(VolumeAffinity.of(List.of(WEB))).build());
    Map<String, Pod> notInKey =
        Map.ofEntries(
            Map.entry("name", pod().build().withName("q")),
            Map.entry("namespace", pod().namespace("other").build()),
            Map.entry("namespaceLabels", pod().namespaceLabels(Map.of("k", "v")).build()),
            Map.entry("labels", pod().label("k", "v").build()),
            Map.entry("kind", pod().kind(Pod.Kind.SERVICE).build()),
            Map.entry("ownPriority", pod().priority(1).build()),
            Map.entry("gang", pod().build().withGang(GangInfo.of("train", 1))),
            Map.entry("nodePreferences", pod().preferNodes(WEB, 1).build()),
            Map.entry(
                "podAffinities", pod().podAffinity(PodAffinity.awayFrom(WEB, "zone")).build()),
            Map.entry("spreads", pod().spread(Spread.of(WEB, "zone", 1)).build()),
            Map.entry("assumedOverrides", pod().assumedRequest(Resource.CPU, 1).build()));

    assertListed(
        Pod.class,
        Sets.union(inKey.keySet(), notInKey.keySet()),
        "copy it in Pod.toBuilder; if NodeFit reads it, add it to NodeFit.addKeyTo and clear"
            + " NodeFit.inColumns for it; if a rule or a score reads it, put it in that one's key()");
    Object plain = keyOf(pod().build());
    inKey.forEach((name, pod) -> assertThat(keyOf(pod)).as(name).isNotEqualTo(plain));
    notInKey.forEach((name, pod) -> assertThat(keyOf(pod)).as(name).isEqualTo(plain));
    for (Map<String, Pod> pods : List.of(inKey, notInKey)) {
      pods.forEach((name, pod) -> assertThat(pod.toBuilder().build()).as(name).isEqualTo(pod));
    }
  }

  @Test
  void node_everyAttributeIsInItsTypeOrIsReadFromEachNode() {
    Map<String, Node> inType =
        Map.of(
            "allocatable", node().cpu("9").build(),
            "taints", node().taint(TAINT).build(),
            "ready", node().ready(false).build(),
            "cordoned", node().cordoned(true).build(),
            "unlimited", node().unlimited(true).build());
    Map<String, Node> notInType =
        Map.of(
            "name",
            node().build().toBuilder("b").build(),
            "labels",
            node().label("k", "v").build(),
            "gpus",
            node().gpus(2, "H100").build(),
            "devices",
            node().device(Device.of("nic")).build(),
            "counters",
            node().counter("lanes", 4).build());

    assertListed(
        Node.class,
        Sets.union(inType.keySet(), notInType.keySet()),
        "copy it in Node.toBuilder; if it closes a node or limits its room, add it to NodeType.Spec;"
            + " if NodeFit.fits reads it, see that NodeFit.signatureOn and Columns cover it");
    Object plain = state(node()).type();
    inType.forEach(
        (name, node) -> assertThat(NodeState.empty(node).type()).as(name).isNotEqualTo(plain));
    notInType.forEach(
        (name, node) -> assertThat(NodeState.empty(node).type()).as(name).isSameAs(plain));
    for (Map<String, Node> nodes : List.of(inType, notInType)) {
      nodes.forEach((name, node) -> assertThat(node.toBuilder().build()).as(name).isEqualTo(node));
    }
  }

  @Test
  void gpu_everyAttributeButItsIndexIsInItsSignature() {
    Gpu plain = Gpu.of(1, "T4");
    Map<String, Gpu> others =
        Map.of(
            "model", Gpu.of(1, "H100"),
            "memory", plain.withMemory(1),
            "healthy", plain.withHealthy(false));
    // Both cards are full, so that what is free on them cannot tell them apart.
    Pod full = Pod.builder("full").gpus(2).build();

    assertListed(
        Gpu.class,
        Sets.union(others.keySet(), Set.of("index")),
        "add it to NodeState.gpuSignature, and to GpuClaim.accepts if claims select by it");
    NodeState twins = running(full, GpuSet.of(0, 1), node());
    assertThat(twins.gpuSignature(1)).isEqualTo(twins.gpuSignature(0));
    others.forEach(
        (name, gpu) -> {
          NodeState node = running(full, GpuSet.of(0, 1), node().gpu(gpu));
          assertThat(node.gpuSignature(1)).as(name).isNotEqualTo(node.gpuSignature(0));
        });
  }

  @Test
  void gpuSignature_tellsCardsApartByFreeShareAndMemory() {
    for (GpuClaim claim : List.of(GpuClaim.share(1), GpuClaim.memory(1))) {
      Pod pod = Pod.builder("p").gpuClaim(claim).build();
      NodeState node = running(pod, GpuSet.of(0), node().gpus(2, "T4", "16Gi"));

      assertThat(node.gpuSignature(0)).as("%s", claim).isNotEqualTo(node.gpuSignature(1));
    }
  }

  @Test
  void gpuClaim_everyAttributeThatSelectsCardsLeavesTheFastPath() {
    Map<String, GpuClaim> selective =
        Map.of(
            "models", GpuClaim.whole(1).withModels("H100"),
            "memory", GpuClaim.of(1, Gpu.WHOLE, 1));

    // A claim with a deviceRequest comes only with a device claim, which leaves the fast path
    // itself.
    Pod byDevice =
        Pod.builder("p").deviceClaim(DeviceClaim.of("c", DeviceRequest.cards("gpu", 1))).build();
    assertThat(byDevice.gpuClaims().get(0).deviceRequest()).isPresent();
    assertThat(new NodeFit(byDevice).roomInColumns).isFalse();

    assertListed(
        GpuClaim.class,
        Sets.union(selective.keySet(), Set.of("count", "share", "deviceRequest")),
        "if it selects cards, add it to GpuClaim.accepts, CardFit.isSelective and CardDiagnosis");
    selective.forEach(
        (name, claim) -> {
          assertThat(CardFit.candidates(claim, state(node()))).as(name).isZero();
          assertThat(new NodeFit(Pod.builder("p").gpuClaim(claim).build()).roomInColumns)
              .as(name)
              .isFalse();
        });
  }

  @Test
  void signatureOn_dependsOnlyOnWhatThePodCanTell() {
    NodeFit fit = new NodeFit(pod().cpu("1").build());
    Pod sharing = pod().build();
    Object plain = fit.signatureOn(state(node()));

    assertThat(fit.signatureOn(state(node().label("k", "v").memory("1Gi")))).isEqualTo(plain);
    assertThat(fit.signatureOn(running(sharing, GpuSet.of(0), node())))
        .isEqualTo(fit.signatureOn(running(sharing, GpuSet.of(1), node())))
        .isNotEqualTo(plain);
    assertThat(List.of(node().cpu("9"), node().taint(TAINT), node().gpus(2, "H100")))
        .allSatisfy(other -> assertThat(fit.signatureOn(state(other))).isNotEqualTo(plain));
  }

  @Test
  void family_includesComparesEveryTrait() throws ReflectiveOperationException {
    NodeState node = state(node());
    Family.Traits traits = Family.Traits.of(node, node.type());
    RecordComponent[] components = Family.Traits.class.getRecordComponents();
    Constructor<?> constructor = Family.Traits.class.getDeclaredConstructors()[0];

    assertThat(new Family(traits, 1).includes(node, node.type())).isTrue();
    for (int changed = 0; changed < components.length; changed++) {
      Object[] values = new Object[components.length];
      for (int i = 0; i < values.length; i++) {
        Object value = components[i].getAccessor().invoke(traits);
        values[i] = i == changed ? otherThan(value) : value;
      }
      assertThat(
              new Family((Family.Traits) constructor.newInstance(values), 1)
                  .includes(node, node.type()))
          .as("Family.includes must compare %s", components[changed].getName())
          .isFalse();
    }
  }

  private static Object otherThan(Object trait) {
    if (trait instanceof Integer count) {
      return count + 1;
    }
    if (trait instanceof Long amount) {
      return amount + 1;
    }
    return state(node().cordoned(true)).type();
  }

  private static void assertListed(Class<?> model, Set<String> listed, String remedy) {
    assertThat(
            Arrays.stream(model.getDeclaredMethods())
                .filter(m -> Modifier.isAbstract(m.getModifiers()) && m.getParameterCount() == 0)
                .map(Method::getName))
        .as("for a new attribute of %s: %s. Then list it here", model.getSimpleName(), remedy)
        .containsExactlyInAnyOrderElementsOf(listed);
  }

  private static Object keyOf(Pod pod) {
    return new Evaluator(pod, null, Profile.empty(), new Snapshot(new Ledger())).key();
  }

  private static Pod.Builder pod() {
    return Pod.builder("p").gpuShare(500);
  }

  private static Node.Builder node() {
    return Node.builder("a").cpu("8").gpus(2, "T4");
  }

  private static NodeState state(Node.Builder node) {
    return NodeState.empty(node.build());
  }

  private static NodeState running(Pod pod, GpuSet cards, Node.Builder node) {
    NodeState empty = state(node);
    return empty.with(Allocation.of(pod, empty, List.of(cards)));
  }
}

package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.nodeOf;
import static dev.berth.kubernetes.internal.translate.Yaml.parse;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Taint;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NodesTest {
  private static Node with(String labels, String allocatable) {
    return nodeOf("a", labels, "status: {allocatable: {" + allocatable + "}}");
  }

  private static GangStatus ask(Dispatcher dispatcher, String limits) {
    return dispatcher
        .dryRun(translate(podOf("containers: [{resources: {limits: {" + limits + "}}}]")).gang())
        .status();
  }

  private static Dispatcher cluster(Node... nodes) {
    Dispatcher dispatcher = Dispatcher.builder().build();
    Arrays.stream(nodes).forEach(dispatcher::putNode);
    return dispatcher;
  }

  @Test
  void plainNode_keepsAmountsLabelsTaintsAndCordon() {
    Node node =
        nodeOf(
            "a",
            "zone: z1",
            """
            spec: {unschedulable: true, taints: [{key: k, effect: NoExecute}, {key: s, value: v, effect: PreferNoSchedule}]}
            status:
              capacity: {cpu: 8}
              allocatable: {cpu: 7910m, memory: 32Gi, pods: 110, rdma/hca: 1k, hugepages-1Gi: 0}
            """);
    assertThat(node.allocatable())
        .isEqualTo(
            Resources.parse(
                Map.of("cpu", "7910m", "memory", "32Gi", "pods", "110", "rdma/hca", "1000")));
    assertThat(node.labels()).containsEntry("zone", "z1");
    assertThat(node.taints())
        .containsExactly(
            Taint.of("k", "", Taint.Effect.NO_EXECUTE),
            Taint.of("s", "v", Taint.Effect.PREFER_NO_SCHEDULE));
    assertThat(node.cordoned()).isTrue();
    assertThat(node.gpus()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "Ready,True,true",
    "Ready,False,false",
    "Ready,Unknown,false",
    "DiskPressure,False,true"
  })
  void readiness_followsTheReadyCondition(String type, String status, boolean ready) {
    assertThat(
            nodeOf(
                    "a",
                    "",
                    "status: {conditions: [{type: %s, status: '%s'}]}".formatted(type, status))
                .ready())
        .isEqualTo(ready);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          zone: z | nvidia.com/gpu: 4 | 4 | nvidia | 0
          nvidia.com/gpu.product: A100, nvidia.com/gpu.memory: "81920" | nvidia.com/gpu: 8 | 8 | A100 | 80Gi
          nvidia.com/gpu.memory: "16384", nvidia.com/gpu.replicas: "4" | nvidia.com/gpu: 8 | 2 | nvidia | 16Gi
          nvidia.com/gpu.memory: lots, cloud.google.com/gke-accelerator: l4 | nvidia.com/gpu: 1 | 1 | l4 | 0
          berth.dev/gpu-model: X, berth.dev/gpu-memory: 24Gi, nvidia.com/gpu.product: Y | nvidia.com/gpu: 1 | 1 | X | 24Gi
          amd.com/gpu.product-name: MI300X, amd.com/gpu.vram: 192G | amd.com/gpu: 2 | 2 | MI300X | 192Gi
          zone: z | gpu.intel.com/xe: 3 | 3 | intel | 0
          zone: z | gpu.intel.com/i915: 20, gpu.intel.com/millicores: 2k, gpu.intel.com/memory.max: 32Gi | 2 | intel | 16Gi
          """)
  void cards_comeFromTheVendorsResourceAndLabels(
      String labels, String allocatable, int count, String model, String memory) {
    assertThat(with(labels, allocatable).gpus())
        .isEqualTo(Node.builder("a").gpus(count, model, memory).build().gpus());
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpu.intel.com/cards: card1.card3", "gpu.intel.com/gpu-numbers: '3.1'"})
  void intelCards_keepTheirNumbers(String label) {
    assertThat(with(label, "gpu.intel.com/i915: 20").gpus())
        .extracting(Gpu::index)
        .containsExactly(1, 3);
  }

  @Test
  void fallInAllocatableCards_leavesOnlyThatManyInUse_whicheverFailed() {
    Node node =
        nodeOf(
            "a", "", "status: {capacity: {nvidia.com/gpu: 4}, allocatable: {nvidia.com/gpu: 3}}");
    assertThat(node.gpus()).extracting(Gpu::healthy).containsExactly(true, true, true, false);
    Dispatcher dispatcher = cluster(node);
    Pod running =
        translate(podOf("containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]")).pod();
    dispatcher.bind(running.withName("old"), "a", PlacementRecord.of(List.of(GpuSet.of(3))));
    assertThat(ask(dispatcher, "nvidia.com/gpu: 2").state()).isEqualTo(GangStatus.State.RUNNING);
    assertThat(ask(dispatcher, "nvidia.com/gpu: 3").state()).isEqualTo(GangStatus.State.WAITING);
  }

  @Test
  void allCardsFailed_areStillListed() {
    Node node =
        nodeOf(
            "a", "", "status: {capacity: {amd.com/gpu: 2}, allocatable: {cpu: 1, amd.com/gpu: 0}}");
    assertThat(node.gpus()).extracting(Gpu::healthy).containsExactly(false, false);
  }

  @Test
  void moreThan64Cards_leaveTheNodeUsable() {
    Node node = with("", "cpu: 8, nvidia.com/gpu: 800");
    assertThat(node.gpus()).hasSize(64);
    assertThat(ask(cluster(node), "cpu: 1").state()).isEqualTo(GangStatus.State.RUNNING);
    assertThat(ask(cluster(node), "nvidia.com/gpu: 2").state()).isEqualTo(GangStatus.State.RUNNING);
  }

  @ParameterizedTest
  @CsvSource({"nvidia.com/gpu,mixed", "amd.com/gpu,amd", "gpu.intel.com/i915,intel"})
  void vendorsResource_leadsToThatVendorsCards(String resource, String expected) {
    Dispatcher dispatcher =
        cluster(
            nodeOf(
                "mixed", "", "status: {allocatable: {nvidia.com/gpu: 2, gpu.intel.com/i915: 1}}"),
            nodeOf("amd", "", "status: {allocatable: {amd.com/gpu: 2}}"),
            nodeOf("intel", "", "status: {allocatable: {gpu.intel.com/i915: 2}}"));
    assertThat(ask(dispatcher, resource + ": 1").placements())
        .extracting(Placement::node)
        .containsExactly(expected);
  }

  @Test
  void unreadableAmount_isLeftOut() {
    assertThat(with("", "cpu: 4, memory: 900E, gpu: 3").allocatable())
        .isEqualTo(Resources.parse(Map.of("cpu", "4")));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "status: {disruptionsAllowed: 2, observedGeneration: 3}|2",
        "status: {disruptionsAllowed: 2, observedGeneration: 2}|0",
        "kind: PodDisruptionBudget|0"
      })
  void budget_allowsWhatItsCurrentStatusSays(String status, int allowed) {
    String yaml =
        "metadata: {name: b, namespace: ml, generation: 3}\nspec: {selector: {matchLabels: {app: web}}}\n"
            + status;
    assertThat(budget(yaml))
        .isEqualTo(DisruptionBudget.of("ml/b", "ml", Selector.of("app", "web"), allowed));
  }

  @Test
  void budget_emptySelectorCoversAll_absentCoversNone() {
    assertThat(budget("spec: {selector: {}}").pods()).isEqualTo(Selector.any());
    assertThat(budget("spec: {minAvailable: 1}").pods()).isEqualTo(Selector.none());
  }

  private static DisruptionBudget budget(String yaml) {
    Budgets budgets = new Budgets();
    budgets.put(parse(yaml, PodDisruptionBudget.class));
    return budgets.all().get(0).withEnforced(false);
  }
}

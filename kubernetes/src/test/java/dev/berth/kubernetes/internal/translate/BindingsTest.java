package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BindingsTest {
  private static final Instant NOW = Instant.ofEpochSecond(1_700_000_000, 42);
  private static final String TWO_CARDS =
      "containers: [{resources: {limits: {nvidia.com/gpu: 2}}}]\n";
  private static final String HIVED = "{virtualCluster: v, leafCellNumber: 2}";
  private static final String GAS =
      """
      containers:
      - resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/millicores: 400}}
      - name: log
      - resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/millicores: 600}}
      """;
  private static final PlacementRecord RECORD =
      PlacementRecord.of(List.of(GpuSet.of(2, 3))).withSequence(7);

  private static io.fabric8.kubernetes.api.model.Pod bound(
      io.fabric8.kubernetes.api.model.Pod pod, PlacementRecord record) {
    pod.getMetadata().getAnnotations().putAll(Bindings.annotations(pod, record, NOW));
    pod.getSpec().setNodeName("a");
    return pod;
  }

  @Test
  void record_comesBackFromTheBoundPod() {
    io.fabric8.kubernetes.api.model.Pod pod = bound(podOf(TWO_CARDS), RECORD);
    assertThat(pod.getMetadata().getAnnotations())
        .containsOnlyKeys(Keys.GPUS, Keys.RECORD, Keys.RECORD_UID)
        .containsEntry(Keys.GPUS, "2,3");
    assertThat(translate(pod).record()).contains(RECORD);
  }

  @Test
  void record_onAnUnboundPod_isNotTrusted() {
    io.fabric8.kubernetes.api.model.Pod pod =
        bound(annotated(TWO_CARDS, Keys.HIVED_SPEC, HIVED), RECORD);
    pod.getSpec().setNodeName(null);
    assertThat(translate(pod).record()).isEmpty();
  }

  @Test
  void record_copiedIntoAnotherPod_isNotTrusted_whoeverBindsIt() {
    io.fabric8.kubernetes.api.model.Pod pod =
        bound(annotated(TWO_CARDS, Keys.HIVED_SPEC, HIVED), RECORD);
    pod.getMetadata().setUid("u2");
    assertThat(translate(pod).record()).isEmpty();
  }

  @Test
  void cardListsThatTheAuthorWrote_areOverwritten() {
    io.fabric8.kubernetes.api.model.Pod pod =
        annotated(
            "containers: [{name: c}]",
            Keys.GPUS,
            "0,1",
            Keys.HIVED_CARDS,
            "0",
            Keys.GAS_CARDS,
            "card0",
            Keys.RECORD,
            "v1;done=:9");
    assertThat(Bindings.annotations(pod, PlacementRecord.of(List.of()), NOW))
        .isEqualTo(
            Map.of(
                Keys.GPUS,
                "",
                Keys.HIVED_CARDS,
                "",
                Keys.GAS_CARDS,
                "",
                Keys.RECORD,
                "v1",
                Keys.RECORD_UID,
                "u1"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1;gpus=1", "v1;gpus=1,99", "v9", ""})
  void record_thatIsDamagedOrDoesNotFit_leavesTheCardsToBeGuessed(String text) {
    TranslatedPod pod =
        translate(annotated(TWO_CARDS + "nodeName: a", Keys.RECORD, text, Keys.RECORD_UID, "u1"));
    assertThat(pod.record()).isEmpty();
    assertThat(pod.pod().gpuClaims()).containsExactly(GpuClaim.whole(2));
  }

  @Test
  void hived_isAnsweredInTheSpellingItUsed() {
    assertThat(Bindings.annotations(annotated("{}", Keys.HIVED_SPEC, HIVED), RECORD, NOW))
        .containsEntry(Keys.HIVED_CARDS, "2,3")
        .doesNotContainKey(Keys.HIVED_OLD_CARDS);
    assertThat(
            Bindings.annotations(
                annotated("{}", Keys.HIVED_SPEC, HIVED.replace("leafCell", "gpu")), RECORD, NOW))
        .containsEntry(Keys.HIVED_CARDS, "2,3")
        .containsEntry(Keys.HIVED_OLD_CARDS, "2,3");
  }

  @Test
  void podThatHivedBound_keepsItsCardsAndCells() {
    String info =
        """
        node: a
        leafCellIsolation: [4, 5]
        affinityGroupBindInfo:
        - podPlacements:
          - {physicalNode: a, physicalLeafCellIndices: [0, 1], preassignedCellTypes: [OTHER, OTHER]}
          - {physicalNode: a, physicalLeafCellIndices: [4, 5], preassignedCellTypes: [NODE, NODE]}
        """;
    PlacementRecord cards = PlacementRecord.of(List.of(GpuSet.of(4, 5)));
    PlacementRecord expected =
        cards.withGuaranteed(true).withCellTypes(Map.of(4, "NODE", 5, "NODE"));
    assertThat(fromHived(Keys.HIVED_BIND_INFO, info)).contains(expected);
    assertThat(
            fromHived(
                Keys.HIVED_BIND_INFO, info.replace("leafCell", "gpu").replace("LeafCell", "Gpu")))
        .contains(expected);
    assertThat(fromHived(Keys.HIVED_BIND_INFO, info.replace("NODE", "''"))).contains(cards);
    assertThat(fromHived(Keys.HIVED_BIND_INFO, info.replace("node: a", "node: b"))).isEmpty();
    assertThat(fromHived(Keys.HIVED_OLD_CARDS, "5,4")).contains(cards.withGuaranteed(true));
  }

  private static Optional<PlacementRecord> fromHived(String key, String value) {
    return translate(annotated("nodeName: a", Keys.HIVED_SPEC, HIVED, key, value)).record();
  }

  @Test
  void gas_isAnsweredContainerByContainer_andReadBack() {
    PlacementRecord record = PlacementRecord.of(List.of(GpuSet.of(1), GpuSet.of(0, 1)));
    io.fabric8.kubernetes.api.model.Pod pod = bound(podOf(GAS), record);
    assertThat(pod.getMetadata().getAnnotations())
        .containsEntry(Keys.GAS_CARDS, "card1||card0,card1")
        .containsEntry(Keys.GAS_TIME, "1700000000000000042")
        .containsEntry(Keys.GPUS, "0,1");
    pod.getMetadata().getAnnotations().remove(Keys.RECORD);
    assertThat(translate(pod).record()).contains(record);
  }
}

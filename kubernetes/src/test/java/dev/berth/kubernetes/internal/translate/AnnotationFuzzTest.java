package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import org.junit.jupiter.api.Test;

class AnnotationFuzzTest {
  private static final List<String> KEYS =
      List.of(
          Keys.GANG,
          Keys.MIN_MEMBER,
          Keys.QUEUE,
          Keys.TENANT,
          Keys.WITHIN,
          Keys.NEAR,
          Keys.ROLE,
          Keys.ROLE_MIN,
          Keys.RUNTIME,
          Keys.GPU_SHARE,
          Keys.GPU_MEMORY,
          Keys.GPUS,
          Keys.RECORD,
          Keys.RECORD_UID,
          Keys.HIVED_SPEC,
          Keys.HIVED_CARDS,
          Keys.HIVED_BIND_INFO,
          Keys.GAS_CARDS,
          Keys.GAS_TIME,
          "scheduling.k8s.io/group-name",
          "scheduling.volcano.sh/queue-name",
          "volcano.sh/task-spec");
  private static final List<String> VALID =
      List.of(
          "2",
          "0.5",
          "8Gi",
          "1h30m",
          "u1",
          "0,1",
          "card0,card1",
          "v1;gpus=0,1;cells=N:0,1;done=w:2;at=2026-01-01T00:00:00Z;seq=3",
          "{virtualCluster: v, priority: 1, leafCellNumber: 2, affinityGroup: {name: g, members: [{podNumber: 2, leafCellNumber: 2}]}}",
          "{node: a, leafCellIsolation: [0, 1], affinityGroupBindInfo: [{podPlacements: [{physicalNode: a,"
              + " physicalLeafCellIndices: [0, 1], preassignedCellTypes: [N, N]}]}]}");
  private static final List<String> SPLICES =
      List.of(
          "",
          " ",
          "\n",
          "-",
          "%",
          "%s",
          "|",
          ",",
          ";",
          "[",
          "]",
          "{",
          "}",
          ": ",
          "&a ",
          "*a",
          "!!binary ",
          "!x ",
          "\"\\x",
          "\"\\UFFFFFFFF\"",
          "~",
          "null",
          ".inf",
          "0x",
          "1e999",
          "9".repeat(30),
          "[".repeat(5000),
          "\0",
          "\ud800",
          "---\n",
          "? ");
  private static final List<String> SPECS =
      List.of(
          "containers: [{name: c}]",
          "containers: [{resources: {limits: {nvidia.com/gpu: 2}}}]",
          "containers: [{resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/millicores: 500}}}]");

  @Property(seed = "6", tries = 2000)
  void noAnnotationThrows_andABoundPodIsAlwaysBooked(
      @ForAll("annotations") Map<String, String> annotations, @ForAll("specs") String spec) {
    io.fabric8.kubernetes.api.model.Pod source = podOf(spec);
    source.getMetadata().setAnnotations(annotations);
    TranslatedPod pending = translate(source);
    assertThat(pending.record()).isEmpty();
    pending
        .refusal()
        .ifPresent(
            refusal ->
                assertThat(refusal.message()).hasSizeLessThanOrEqualTo(400).doesNotContain("\n"));
    assertThat(Bindings.annotations(source, PlacementRecord.of(List.of()), Instant.EPOCH))
        .containsKey(Keys.RECORD);

    source.getSpec().setNodeName("a");
    TranslatedPod bound = translate(source);
    assertThat(bound.refusal()).isEmpty();
    Dispatcher dispatcher = Dispatcher.builder().build();
    dispatcher.putNode(Node.builder("a").gpus(2, "T4").build());
    dispatcher.submit(bound.gang());
    bound
        .record()
        .ifPresentOrElse(
            record -> dispatcher.bind(bound.pod(), "a", record),
            () -> dispatcher.bind(bound.pod(), "a"));
    dispatcher.dispatch(Instant.EPOCH);
    assertThat(dispatcher.placement(bound.name())).map(Placement::node).contains("a");
  }

  @Provide
  Arbitrary<String> specs() {
    return Arbitraries.of(SPECS);
  }

  /** A well-formed set for one style, under a few texts that are damaged, misplaced or random. */
  @Provide
  Arbitrary<Map<String, String>> annotations() {
    Arbitrary<String> damaged =
        Combinators.combine(
                Arbitraries.of(VALID),
                Arbitraries.integers()
                    .between(0, 200)
                    .withDistribution(RandomDistribution.uniform()),
                Arbitraries.of(SPLICES))
            .as(
                (text, at, splice) ->
                    new StringBuilder(text).insert(at % (text.length() + 1), splice).toString());
    Arbitrary<String> texts =
        Arbitraries.oneOf(
            damaged, damaged, Arbitraries.of(VALID), Arbitraries.strings().ofMaxLength(40));
    Arbitrary<Map<String, String>> bases =
        Arbitraries.of(
            List.of(
                Map.of(),
                Map.of(Keys.RECORD, VALID.get(7), Keys.RECORD_UID, "u1"),
                Map.of(Keys.HIVED_SPEC, VALID.get(8), Keys.HIVED_BIND_INFO, VALID.get(9)),
                Map.of(Keys.GAS_CARDS, VALID.get(6), Keys.GAS_TIME, "1")));
    return Combinators.combine(bases, Arbitraries.maps(Arbitraries.of(KEYS), texts).ofMaxSize(8))
        .as(
            (base, changes) -> {
              Map<String, String> all = new HashMap<>(base);
              all.putAll(changes);
              return all;
            });
  }

  @Test
  void hivedTexts_damagedAtEveryPlace_giveARefusalOrAPod() {
    for (String splice : SPLICES) {
      for (int at = 0; at <= VALID.get(8).length(); at += 3) {
        String spec = new StringBuilder(VALID.get(8)).insert(at, splice).toString();
        String info = new StringBuilder(VALID.get(9)).insert(at, splice).toString();
        TranslatedPod pending = translate(annotated("{}", Keys.HIVED_SPEC, spec));
        assertThat(pending.refusal().isPresent() || pending.gang().tenant().isPresent()).isTrue();
        assertThat(
                translate(
                        annotated(
                            "nodeName: a",
                            Keys.HIVED_SPEC,
                            VALID.get(8),
                            Keys.HIVED_BIND_INFO,
                            info))
                    .pod()
                    .gpuClaims())
            .containsExactly(GpuClaim.whole(2));
      }
    }
  }
}

package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.formats.config.Policy;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.queue.Queues;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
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
import net.jqwik.api.lifecycle.BeforeContainer;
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
          Keys.MEMBER_WITHIN,
          Keys.MEMBER_NEAR,
          Keys.MEMBER_GROUP,
          Keys.SEGMENTS,
          Keys.RANK,
          Keys.RANK_OFFSET,
          Keys.EXCLUSIVE,
          Keys.USER,
          Keys.MOVABLE,
          Keys.COMPLETION_INDEX,
          Keys.POD_INDEX,
          Keys.ROLE,
          Keys.ROLE_MIN,
          Keys.RUNTIME,
          Keys.CHECKPOINTED_AT,
          Keys.GPU_SHARE,
          Keys.GPU_MEMORY,
          Keys.GPUS,
          Keys.RECORD,
          Keys.RECORD_UID,
          Keys.GANG_SIZE,
          Keys.GPU_MODEL,
          Keys.WAKE,
          Keys.RESERVED,
          Keys.UNTRACKED,
          Keys.EVICTING,
          Keys.HIVED_SPEC,
          Keys.HIVED_CARDS,
          Keys.HIVED_OLD_CARDS,
          Keys.HIVED_BIND_INFO,
          Keys.GAS_CARDS,
          Keys.GAS_TIME,
          "scheduling.k8s.io/group-name",
          "scheduling.volcano.sh/group-name",
          "kubernetes.io/config.mirror",
          "gpu-fraction",
          "scheduling.volcano.sh/queue-name",
          "volcano.sh/task-spec",
          "volcano.sh/preemptable",
          "volcano.sh/network-topology-mode",
          "volcano.sh/network-topology-highest-tier",
          "scheduling.volcano.sh/group-min-member",
          "kueue.x-k8s.io/pod-group-name",
          "kueue.x-k8s.io/pod-group-total-count",
          "kueue.x-k8s.io/podset-required-topology",
          "kueue.x-k8s.io/podset-group-name",
          "kueue.x-k8s.io/podset-slice-required-topology",
          "kueue.x-k8s.io/podset-slice-required-topology-constraints",
          "kueue.x-k8s.io/podset-slice-size",
          "kai.scheduler/topology-required-placement",
          "kai.scheduler/segment-topology-preferred-placement",
          "kai.scheduler/segment-size");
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
              + " physicalLeafCellIndices: [0, 1], preassignedCellTypes: [N, N]}]}]}",
          "true",
          "4 within rack, 2 near node");

  /** Each is well-formed, and many are at the edge of their type. */
  private static final List<String> RECORD_FIELDS =
      List.of(
          "cells=",
          "cells=NODE:0,1",
          "cells=G:0|NODE:1",
          "cells=NODE:63",
          "cells=:0",
          "done=:2147483647|w:2147483647",
          "done=w:0",
          "backfilled=true",
          "rank=2147483647",
          "moves=2147483647",
          "moves=1;off=a|b;to=a",
          "to=nowhere",
          "at=+1000000000-12-31T23:59:59Z",
          "at=-1000000000-01-01T00:00:00Z",
          "at=1970-01-01T00:00:00Z",
          "seq=9223372036854775807",
          "seq=-9223372036854775808");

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

  private static Policy policy = Policy.defaults();

  @BeforeContainer
  static void readPolicy() throws IOException {
    Path file = Files.createTempFile("policy", ".yaml");
    Files.writeString(
        file,
        """
        reserveAfter: 1s
        queues: [{name: q, guaranteed: {gpu: 2}}]
        cells:
          physicalCluster:
            skuTypes: {G: {gpu: 1}}
            cellTypes: {NODE: {childCellType: G, childCellNumber: 2, isNodeLevel: true}}
            physicalCells: [{cellType: NODE, cellAddress: a}]
          virtualClusters: {v: {virtualCells: [{cellType: NODE, cellNumber: 1}]}}
        """);
    policy = Policy.read(file);
    Files.delete(file);
  }

  @Test
  void everyKeyOfAnAnnotation_isFuzzed() throws IllegalAccessException {
    for (Field key : Keys.class.getFields()) {
      if (key.get(null) instanceof String name && !name.equals(Keys.HIVED_ENABLE)) {
        assertThat(KEYS).contains(name);
      }
    }
  }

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
    Dispatcher dispatcher = dispatcher();
    dispatcher.submit(bound.gang());
    bound
        .record()
        .ifPresentOrElse(
            record -> dispatcher.bind(bound.pod(), "a", record),
            () -> dispatcher.bind(bound.pod(), "a"));
    dispatcher.dispatch(Instant.EPOCH);
    assertThat(dispatcher.placement(bound.name())).map(Placement::node).contains("a");

    // Whatever the record says, the pod's room can be fought over and given back.
    dispatcher.submit(Gang.of(Pod.builder("rival").gpus(2).priority(5).build()));
    dispatcher.dispatch(Instant.EPOCH.plusSeconds(10));
    dispatcher.dispatch(Instant.EPOCH.plusSeconds(20));
    assertThat(dispatcher.status("rival")).isPresent();
    dispatcher.gone(bound.name());
    dispatcher.dispatch(Instant.EPOCH.plusSeconds(30));
    assertThat(dispatcher.placement("rival")).isPresent();

    if (pending.refusal().isEmpty() && !pending.pod().kind().permanent()) {
      Dispatcher empty = dispatcher();
      empty.submit(pending.gang());
      boolean rejected =
          empty.dispatch(Instant.EPOCH).stream().anyMatch(Action.Reject.class::isInstance);
      assertThat(rejected || empty.status(pending.gang().name()).isPresent()).isTrue();
    }
  }

  private static Dispatcher dispatcher() {
    Queues queues = Queues.of();
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    dispatcher.putNode(Node.builder("a").gpus(2, "G").build());
    policy.applyTo(dispatcher, queues);
    return dispatcher;
  }

  @Provide
  Arbitrary<String> specs() {
    return Arbitraries.of(SPECS);
  }

  /** A well-formed set for one style, under a few texts that are damaged, misplaced or random. */
  @Provide
  Arbitrary<Map<String, String>> annotations() {
    Arbitrary<String> texts =
        Arbitraries.oneOf(
            damaged(Arbitraries.of(VALID)),
            Arbitraries.of(VALID),
            Arbitraries.strings().ofMaxLength(40));
    Arbitrary<String> records =
        Combinators.combine(
                Arbitraries.of("v1", "v1;gpus=0,1", "v1;gpus=0,1", "v1;gpus=1,63", "v1;gpus=0|0"),
                Arbitraries.of(RECORD_FIELDS).list().ofMaxSize(3))
            .as(
                (cards, fields) ->
                    cards + (fields.isEmpty() ? "" : ";") + String.join(";", fields));
    Arbitrary<Map<String, String>> own =
        Combinators.combine(
                Arbitraries.oneOf(records, damaged(records)),
                Arbitraries.of(Keys.TENANT, Keys.GANG, Keys.ROLE))
            .as(
                (text, key) ->
                    Map.of(Keys.RECORD, text, Keys.RECORD_UID, "u1", key, "v", Keys.RUNTIME, "1s"));
    Arbitrary<Map<String, String>> foreign =
        Arbitraries.of(
            List.of(
                Map.of(),
                Map.of(Keys.HIVED_SPEC, VALID.get(8), Keys.HIVED_BIND_INFO, VALID.get(9)),
                Map.of(Keys.HIVED_SPEC, VALID.get(8), Keys.HIVED_OLD_CARDS, VALID.get(5)),
                Map.of(Keys.GAS_CARDS, VALID.get(6), Keys.GAS_TIME, "1")));
    return Combinators.combine(
            Arbitraries.oneOf(own, foreign),
            Arbitraries.maps(Arbitraries.of(KEYS), texts).ofMaxSize(4))
        .as(
            (base, changes) -> {
              Map<String, String> all = new HashMap<>(base);
              all.putAll(changes);
              return all;
            });
  }

  private static Arbitrary<String> damaged(Arbitrary<String> texts) {
    return Combinators.combine(
            texts,
            Arbitraries.integers().between(0, 200).withDistribution(RandomDistribution.uniform()),
            Arbitraries.of(SPLICES))
        .as(
            (text, at, splice) ->
                new StringBuilder(text).insert(at % (text.length() + 1), splice).toString());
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

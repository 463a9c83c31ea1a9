package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ForeignStylesTest {
  private static final String PLAIN = "containers: [{name: c}]";
  private static final String HIVED_POD =
      "containers: [{resources: {limits: {" + Keys.HIVED_ENABLE + ": 1}}}]";
  private static final String HIVED_GROUP =
      """
      virtualCluster: vc1
      priority: 10
      leafCellType: K80
      leafCellNumber: 2
      lazyPreemptionEnable: true
      affinityGroup:
        name: job
        members:
        - {podNumber: 1, leafCellNumber: 2}
        - {podNumber: 3, leafCellNumber: 4}
        - {podNumber: 1, leafCellNumber: 2}
      """;

  private static TranslationContext having(String apiVersion, String spec) {
    JsonNode group =
        AnnotationYaml.mapping(
            "apiVersion: %s\nkind: PodGroup\nmetadata: {name: g, namespace: ml}\nspec: %s"
                .formatted(apiVersion, spec));
    TranslationContext context = new TranslationContext(Set.of());
    Kind.of(apiVersion, "PodGroup").ifPresent(kind -> context.put(kind.keyOf(group), group));
    return context;
  }

  private static TranslatedPod volcano(String spec) {
    return Pods.translate(
        annotated(PLAIN, "scheduling.k8s.io/group-name", "g", "volcano.sh/task-spec", "ps"),
        having("scheduling.volcano.sh/v1beta1", spec));
  }

  @Test
  void schedulerPlugins_waitsForItsOwnKindOfPodGroup() {
    io.fabric8.kubernetes.api.model.Pod pod = podOf(PLAIN);
    pod.getMetadata().setLabels(Map.of("scheduling.x-k8s.io/pod-group", "g"));
    TranslatedPod found =
        Pods.translate(pod, having("scheduling.x-k8s.io/v1alpha1", "{minMember: 4}"));
    assertThat(found.refusal()).isEmpty();
    assertThat(found.gang())
        .isEqualTo(Gang.builder("ml/g").member(found.pod()).minMember(4).build());
    assertThat(
            Pods.translate(pod, having("scheduling.volcano.sh/v1beta1", "{minMember: 4}"))
                .refusal())
        .map(Refusal::cause)
        .contains(Refusal.Cause.MISSING_POD_GROUP);
  }

  @Test
  void boundPod_keepsItsGangWhenThePodGroupHasGone() {
    TranslatedPod pod =
        translate(annotated("nodeName: a", "scheduling.volcano.sh/group-name", "g"));
    assertThat(pod.refusal()).isEmpty();
    assertThat(pod.gang().name()).isEqualTo("ml/g");
  }

  @Test
  void volcano_givesTasksQueueAndTopology() {
    TranslatedPod pod =
        volcano(
            "{minMember: 3, queue: research, minTaskMember: {ps: 1, worker: 2}, networkTopology: {mode: hard, highestTierName: rack}}");
    assertThat(pod.refusal()).isEmpty();
    assertThat(pod.gang())
        .isEqualTo(
            Gang.builder("ml/g")
                .member(Member.of(pod.pod()).withRole("ps"))
                .minMember(3)
                .queue("research")
                .roleMinimum("ps", 1)
                .roleMinimum("worker", 2)
                .within("rack")
                .build());
  }

  @Test
  void volcano_elasticJobDisregardsTaskMinimums_andTheDefaultQueueIsNone() {
    Gang gang = volcano("{minMember: 2, queue: default, minTaskMember: {ps: 1, worker: 8}}").gang();
    assertThat(gang.roleMinimums()).isEmpty();
    assertThat(gang.queue()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{minMember: many}|BAD_POD_GROUP",
        "{minMember: -1}|BAD_POD_GROUP",
        "{subGroupPolicy: [{name: s, subGroupSize: few}]}|BAD_POD_GROUP",
        "{networkTopology: {highestTierAllowed: 1}}|BAD_POD_GROUP"
      })
  void volcano_refusals(String spec, Refusal.Cause cause) {
    assertThat(volcano(spec).refusal()).map(Refusal::cause).contains(cause);
  }

  @Test
  void hived_inNewAndOldSpelling() {
    TranslatedPod pod = translate(annotated(HIVED_POD, Keys.HIVED_SPEC, HIVED_GROUP));
    assertThat(pod.refusal()).isEmpty();
    assertThat(pod.pod().gpuClaims()).containsExactly(GpuClaim.whole(2));
    assertThat(pod.pod().requests().extendedNames()).isEmpty();
    assertThat(pod.gang())
        .isEqualTo(
            Gang.builder("ml/job")
                .member(pod.member())
                .tenant("vc1")
                .priority(10)
                .cardType("K80")
                .lazyPreemption(true)
                .minMember(5)
                .roleMinimum("2-card", 2)
                .roleMinimum("4-card", 3)
                .build());
    assertThat(
            translate(
                annotated(HIVED_POD, Keys.HIVED_SPEC, HIVED_GROUP.replace("leafCell", "gpu"))))
        .isEqualTo(pod);
  }

  @Test
  void hived_withoutAGroupIsAlone_andAPinnedCellHidesTheType() {
    TranslatedPod pod =
        translate(
            annotated(
                HIVED_POD,
                Keys.HIVED_SPEC,
                "{virtualCluster: v, leafCellNumber: 1, leafCellType: T, pinnedCellId: pin, affinityGroup: ~}"));
    assertThat(pod.gang())
        .isEqualTo(
            Gang.builder(pod.name())
                .member(pod.pod())
                .tenant("v")
                .priority(0)
                .pinnedCell("pin")
                .build());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {leafCellNumber: 1} | virtualCluster is missing
          {virtualCluster: v} | leafCellNumber is missing
          {virtualCluster: v, gpuNumber: 0} | gpuNumber is "0"
          {virtualCluster: v, leafCellNumber: 1, priority: 1001} | from -1 to 1000
          {virtualCluster: v, leafCellNumber: 1, affinityGroup: {members: []}} | has no name
          {virtualCluster: v, leafCellNumber: 1, affinityGroup: {name: g, members: [{podNumber: 1, leafCellNumber: 2}]}} | no member
          {virtualCluster: [ | not valid YAML
          just words | keys and values
          """)
  void hived_refusals(String spec, String hint) {
    assertThat(
            translate(annotated(HIVED_POD, Keys.HIVED_SPEC, spec))
                .refusal()
                .orElseThrow()
                .message())
        .contains(Keys.HIVED_SPEC, hint);
  }

  @Test
  void hived_refusesThePodsBeyondThoseDeclared() {
    List<TranslatedPod> pods = new ArrayList<>();
    for (String name : List.of("a", "b", "c")) {
      io.fabric8.kubernetes.api.model.Pod pod = annotated(HIVED_POD, Keys.HIVED_SPEC, HIVED_GROUP);
      pod.getMetadata().setName(name);
      pod.getSpec().setNodeName(name.equals("c") ? "n" : null);
      pods.add(translate(pod));
    }
    assertThat(Gangs.surplus(pods)).containsOnlyKeys("ml/b#u1");
  }
}

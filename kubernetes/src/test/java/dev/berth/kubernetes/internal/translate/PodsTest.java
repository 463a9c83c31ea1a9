package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.annotated;
import static dev.berth.kubernetes.internal.translate.Yaml.parse;
import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodsTest {
  private static final String PLAIN = "containers: [{name: c}]";

  @Test
  void name_readsWell_andDiffersForARecreatedPod() {
    String first = Names.ofPod("ml", "web-0", "9f1c22ab-7d0e-4c55-8a41-0e6c1f2d3b4a");
    assertThat(first)
        .isEqualTo("ml/web-0#9f1c22ab")
        .isNotEqualTo(Names.ofPod("ml", "web-0", "03be51c7-7d0e-4c55-8a41-0e6c1f2d3b4a"));
    assertThat(Names.withoutUid(first)).isEqualTo("ml/web-0");
    assertThat(Names.ofPod("ml", "web-0", "00000000-0000-0000-0000-000000000001"))
        .isNotEqualTo(Names.ofPod("ml", "web-0", "00000000-0000-0000-0000-000000000002"));
  }

  @ParameterizedTest
  @CsvSource({
    "'',Pending,false,PENDING",
    "'',Pending,true,GONE",
    "a,Pending,false,BOUND",
    "a,Unknown,false,BOUND",
    "a,Running,true,TERMINATING",
    "a,Succeeded,true,SUCCEEDED",
    "a,Failed,false,GONE"
  })
  void phase(String node, String phase, boolean deleted, TranslatedPod.Phase expected) {
    io.fabric8.kubernetes.api.model.Pod pod = podOf("nodeName: '" + node + "'");
    pod.setStatus(parse("phase: " + phase, PodStatus.class));
    pod.getMetadata().setDeletionTimestamp(deleted ? "2026-01-01T00:00:00Z" : null);
    assertThat(translate(pod).phase()).isEqualTo(expected);
  }

  @Test
  void kinds() {
    assertThat(translate(podOf("restartPolicy: Never")).pod().kind()).isEqualTo(Pod.Kind.BATCH);
    assertThat(translate(podOf(PLAIN)).pod().kind()).isEqualTo(Pod.Kind.SERVICE);
    assertThat(translate(annotated(PLAIN, "kubernetes.io/config.mirror", "x")).pod().kind())
        .isEqualTo(Pod.Kind.DAEMON);
    io.fabric8.kubernetes.api.model.Pod daemon = podOf(PLAIN);
    daemon
        .getMetadata()
        .getOwnerReferences()
        .add(new OwnerReferenceBuilder().withKind("DaemonSet").build());
    assertThat(translate(daemon).pod().kind()).isEqualTo(Pod.Kind.DAEMON);
  }

  @Test
  void foreignPod_joinsNoGangOrQueue_andKeepsItsNamespacesLabels() {
    TranslationContext onlyBerth = new TranslationContext(Set.of("berth"));
    onlyBerth.putNamespace("ml", Map.of("team", "ml"));
    TranslatedPod pod =
        Pods.translate(annotated(PLAIN, Keys.GANG, "g", Keys.QUEUE, "q"), onlyBerth);
    assertThat(pod.pod().kind()).isEqualTo(Pod.Kind.FOREIGN);
    assertThat(pod.gang()).isEqualTo(Gang.of(pod.pod()));
    assertThat(pod.pod().namespaceLabels()).isEqualTo(Map.of("team", "ml"));
  }

  @Test
  void annotations_giveTheGangsTerms() {
    io.fabric8.kubernetes.api.model.Pod source =
        annotated(
            "{priority: 7, preemptionPolicy: Never}",
            Keys.GANG,
            "train",
            Keys.MIN_MEMBER,
            " 3 ",
            Keys.QUEUE,
            "a.b",
            Keys.TENANT,
            "red",
            Keys.WITHIN,
            "zone",
            Keys.NEAR,
            "rack",
            Keys.ROLE,
            "worker",
            Keys.ROLE_MIN,
            "2",
            Keys.RUNTIME,
            "1h30m");
    source.getMetadata().setCreationTimestamp("2026-01-02T03:04:05Z");
    TranslatedPod pod = translate(source);
    assertThat(pod.refusal()).isEmpty();
    assertThat(pod.gang().priority()).isEqualTo(7);
    assertThat(pod.gang())
        .isEqualTo(
            Gang.builder("ml/train")
                .member(Member.of(pod.pod()).withRole("worker"))
                .minMember(3)
                .queue("a.b")
                .tenant("red")
                .within("zone")
                .near("rack")
                .roleMinimum("worker", 2)
                .runtime(Duration.ofMinutes(90))
                .preempts(false)
                .submittedAt(Instant.parse("2026-01-02T03:04:05Z"))
                .build());
  }

  @Test
  void membersThatDisagree_giveOneGangInAnyOrder() {
    io.fabric8.kubernetes.api.model.Pod launcher =
        annotated(
            "priority: 1",
            Keys.GANG,
            "g",
            Keys.QUEUE,
            "first",
            Keys.ROLE,
            "launcher",
            Keys.ROLE_MIN,
            "1");
    launcher.getMetadata().setCreationTimestamp("2026-01-01T00:00:00Z");
    io.fabric8.kubernetes.api.model.Pod worker =
        annotated(
            "priority: 5",
            Keys.GANG,
            "g",
            Keys.QUEUE,
            "second",
            Keys.MIN_MEMBER,
            "2",
            Keys.WITHIN,
            "rack");
    worker.getMetadata().setName("a");
    worker.getMetadata().setCreationTimestamp("2026-01-01T00:00:09Z");
    Gang gang = Gangs.of(List.of(translate(worker), translate(launcher)));
    assertThat(gang)
        .isEqualTo(Gangs.of(List.of(translate(launcher), translate(worker))))
        .isEqualTo(
            Gang.builder("ml/g")
                .member(translate(launcher).member())
                .member(translate(worker).member())
                .minMember(2)
                .priority(5)
                .roleMinimum("launcher", 1)
                .queue("first")
                .within("rack")
                .submittedAt(Instant.parse("2026-01-01T00:00:00Z"))
                .build());
  }

  @ParameterizedTest
  @CsvSource({
    "berth.dev/gang,'',BAD_ANNOTATION,use a name",
    "berth.dev/gang,p#u1,BAD_ANNOTATION,without #",
    "berth.dev/min-member,four,BAD_ANNOTATION,is \"four\"; use a whole number",
    "berth.dev/min-member,0,BAD_ANNOTATION,from 1 to",
    "berth.dev/min-member,2,BAD_ANNOTATION,add berth.dev/gang",
    "berth.dev/role-min,1,BAD_ANNOTATION,add berth.dev/role",
    "berth.dev/runtime,90,BAD_ANNOTATION,with its unit",
    "berth.dev/runtime,0s,BAD_ANNOTATION,with its unit",
    "berth.dev/gpu-share,50,BAD_ANNOTATION,such as 0.5",
    "berth.dev/gpu-share,0,BAD_ANNOTATION,above 0",
    "berth.dev/gpu-memory,8000,BAD_ANNOTATION,with its unit",
    "berth.dev/withn,zone,BAD_ANNOTATION,did you mean \"within\"?",
    "berth.dev/minMember,1,BAD_ANNOTATION,did you mean \"min-member\"?",
    "berth.dev/colour,red,BAD_ANNOTATION,use one of gang",
    "gas-same-gpu,c,UNSUPPORTED,is not supported",
    "gas-allocate-xelink,true,UNSUPPORTED,is not supported",
    "gpu-fraction,0.5,UNSUPPORTED,use berth.dev/gpu-share"
  })
  void badAnnotation_refusesAPendingPod_butNotABoundOne(
      String key, String value, Refusal.Cause cause, String hint) {
    String spec = "containers: [{resources: {requests: {cpu: 2}}}]\n";
    Refusal refusal = translate(annotated(spec, key, value)).refusal().orElseThrow();
    assertThat(refusal.cause()).isEqualTo(cause);
    assertThat(refusal.message()).startsWith(key + ": ").contains(hint);
    assertThat(refusal.phrase()).doesNotContainPattern("[0-9%]");

    TranslatedPod bound = translate(annotated(spec + "nodeName: a", key, value));
    assertThat(bound.refusal()).isEmpty();
    assertThat(bound.pod().requests().get(Resource.CPU)).isEqualTo(2000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          containers: [{resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/tiles: 1}}}] | UNSUPPORTED | tiles
          containers: [{resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/xe: 1}}}] | UNSUPPORTED | one kind of card
          containers: [{resources: {limits: {gpu.intel.com/millicores: 100}}}] | BAD_SPEC | no card
          containers: [{resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/millicores: 1001}}}] | BAD_SPEC | at most 1000
          containers: [{resources: {limits: {nvidia.com/gpu: 65}}}] | UNSUPPORTED | at most 64
          containers: [{resources: {limits: {gpu: 1}}}] | BAD_SPEC | nvidia.com/gpu
          containers: [{name: c, resources: {limits: {memory: 900E}}}] | BAD_SPEC | too large
          containers: [{resources: {limits: {hivedscheduler.microsoft.com/pod-scheduling-enable: 1}}}] | BAD_ANNOTATION | is missing
          schedulingGroup: {podGroupName: g} | UNSUPPORTED | berth.dev/gang
          tolerations: [{key: sla, operator: Gt, value: "9"}] | BAD_SPEC | use Equal or Exists
          topologySpreadConstraints: [{topologyKey: zone}] | BAD_SPEC | maxSkew
          """)
  void whatCannotBeHonoured_refusesAPendingPod_butNotABoundOne(
      String spec, Refusal.Cause cause, String hint) {
    Refusal refusal = translate(podOf(spec)).refusal().orElseThrow();
    assertThat(refusal.cause()).isEqualTo(cause);
    assertThat(refusal.message()).contains(hint);
    assertThat(translate(podOf(spec + "\nnodeName: a")).refusal()).isEmpty();
  }

  @Test
  void boundPodWithTooManyClaims_stillHoldsAllItsCards() {
    String spec =
        "containers: [" + "{resources: {limits: {nvidia.com/gpu: 1}}},".repeat(17) + "]\n";
    assertThat(translate(podOf(spec)).refusal())
        .map(Refusal::cause)
        .contains(Refusal.Cause.UNSUPPORTED);
    assertThat(translate(podOf(spec + "nodeName: a")).pod().requests().get(Resource.GPU))
        .isEqualTo(17_000);
  }
}

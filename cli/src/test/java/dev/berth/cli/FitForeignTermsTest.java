package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What manifests ask of other schedulers. */
class FitForeignTermsTest {
  private static final String EIGHT = "nvidia.com/gpu: 8";
  private static final String RACK = "example.com/rack";
  private static final String HIGH =
      "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}";
  private static final String IN_GROUP = "scheduling.k8s.io/group-name: g";

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  /** Each letter is a node of eight cards in the rack of that name. */
  private static String racks(String letters) {
    return list(
        IntStream.range(0, letters.length())
            .mapToObj(
                i ->
                    node("n" + i, 8)
                        .replace(
                            "metadata: {",
                            "metadata: {labels: {%s: %s}, ".formatted(RACK, letters.charAt(i))))
            .toArray(String[]::new));
  }

  private static String podGroup(String metadata, String spec) {
    return "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {%s name: g}, spec: {%s}}"
        .formatted(metadata, spec);
  }

  private void assertNeeds(String manifest, String enough, String tooScattered) {
    String policy = files.write("policy.yaml", "levels: [" + RACK + "]");
    Result fits = files.fit(racks(enough), manifest, "--policy", policy);
    assertThat(fits.status()).as(fits.out() + fits.err()).isZero();
    assertThat(files.fit(racks(tooScattered), manifest, "--policy", policy).out())
        .contains("would not start");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          kueue.x-k8s.io/podset-required-topology: $R | abbbb | aabbb
          kai.scheduler/topology-required-placement: $R | abbbb | aabbb
          volcano.sh/network-topology-highest-tier: "1" | abbbb | aabbb
          kueue.x-k8s.io/podset-preferred-topology: $R | abcd | abc
          kueue.x-k8s.io/podset-slice-required-topology: $R, kueue.x-k8s.io/podset-slice-size: "2" | aabb | aaabc
          kueue.x-k8s.io/podset-slice-required-topology-constraints: '[{"topology":"$R","size":2}]' | aabb | aaabc
          kai.scheduler/segment-topology-required-placement: $R, kai.scheduler/segment-size: "2" | aabb | aaabc
          """)
  void topologyAnnotation_holdsForAJobInNoGang(
      String annotations, String enough, String tooScattered) {
    assertNeeds(
        workload("Job", "parallelism: 4", annotations.replace("$R", RACK), "", EIGHT),
        enough,
        tooScattered);
  }

  @ParameterizedTest
  @ValueSource(strings = {"highestTierAllowed: 1", "highestTierName: rack"})
  void volcanoTier_isALevelOfThePolicy(String tier) {
    String group = podGroup("", "minMember: 2, networkTopology: {mode: hard, " + tier + "}");

    assertNeeds(
        group + "\n---\n" + workload("Job", "parallelism: 2", IN_GROUP, "", EIGHT), "abb", "abc");
  }

  @Test
  void volcanoTierOfATrainingRuntime_holdsForItsTrainJob() {
    String manifest =
        """
        {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: t}, spec: {runtimeRef: {name: r}}}
        ---
        apiVersion: trainer.kubeflow.org/v1alpha1
        kind: ClusterTrainingRuntime
        metadata: {name: r}
        spec:
          mlPolicy: {numNodes: 2}
          podGroupPolicy: {volcano: {networkTopology: {highestTierAllowed: 1}}}
          template:
            spec:
              replicatedJobs:
                - name: node
                  template:
                    metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
                    spec: {template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}}
        """;

    assertNeeds(manifest, "abb", "abc");
  }

  /** See getSubGroupPolicy in Volcano's pkg/controllers/job/job_controller_actions.go. */
  @Test
  void volcanoPartitions_startWhole_eachInItsTier() {
    String manifest =
        """
        apiVersion: batch.volcano.sh/v1alpha1
        kind: Job
        metadata: {name: train}
        spec:
          tasks:
            - name: w
              replicas: 6
              partitionPolicy: {totalPartitions: 3, partitionSize: 2, minPartitions: 2, networkTopology: {highestTierAllowed: 1}}
              template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}
        """;

    assertNeeds(manifest, "aabb", "aaabc");
    assertThat(
            files
                .fit(
                    racks("aaabb"),
                    manifest,
                    "--policy",
                    files.write("p.yaml", "levels: [" + RACK + "]"))
                .out())
        .contains("would start with 4 of 6 pods");
  }

  @ParameterizedTest
  @CsvSource({"exclusive-topology,aaaa,aaabb", "subgroup-exclusive-topology,aabb,aaaa"})
  void leaderWorkerSet_keepsToItsExclusiveDomains(String key, String enough, String tooScattered) {
    String manifest =
        """
        apiVersion: leaderworkerset.x-k8s.io/v1
        kind: LeaderWorkerSet
        metadata: {name: serve, annotations: {leaderworkerset.sigs.k8s.io/%s: %s}}
        spec:
          leaderWorkerTemplate:
            size: 4
            subGroupPolicy: {subGroupSize: 2}
            workerTemplate: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}
        """;

    assertNeeds(manifest.formatted(key, RACK), enough, tooScattered);
  }

  @Test
  void volcanosMinimumOnADeployment_startsAllOrNone() {
    String manifest =
        workload("Deployment", "replicas: 3", "", "", EIGHT)
            .replace(
                "{name: train}",
                "{name: train, annotations: {scheduling.volcano.sh/group-min-member: '3'}}");

    assertThat(files.fit(racks("aa"), manifest).out()).contains("default/train would not start\n");
    assertThat(files.fit(racks("aaa"), manifest).status()).isZero();
  }

  /** The PodGroup and the class come after the pod, as kubectl may list them. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      emptyValue = "",
      textBlock =
          """
          '' | '' | '' | 0
          volcano.sh/preemptable: "false", | '' | '' | 1
          '' | annotations: {volcano.sh/preemptable: "false"}, | '' | 1
          volcano.sh/preemptable: "true", | annotations: {volcano.sh/preemptable: "false"}, | '' | 0
          '' | '' | priorityClassName: high | 1
          """)
  void volcanosPod_isEvictedOnlyAsItAllows(String onPod, String onGroup, String spec, int status) {
    String running =
        pod("old", "annotations: {" + onPod + IN_GROUP + "},", "nodeName: a, priority: 0,", EIGHT);
    String dump = list(node("a", 8), running, podGroup(onGroup, spec), HIGH);

    assertThat(files.fit(dump, pod("urgent", "", "priorityClassName: high,", EIGHT)).status())
        .isEqualTo(status);
  }

  @Test
  void podGroupsPriorityClass_letsItsPodsPreempt_andMustExist() {
    String running = pod("old", "", "nodeName: a,", EIGHT);
    String manifest =
        podGroup("", "priorityClassName: high")
            + "\n---\n"
            + workload("Job", "", IN_GROUP, "", EIGHT);

    assertThat(files.fit(list(node("a", 8), running, HIGH), manifest).out())
        .contains("It would evict 1 pod");
    assertThat(files.fit(list(node("a", 8)), manifest).out())
        .contains("would be rejected", "PriorityClass \"high\"");
  }

  @ParameterizedTest
  @CsvSource({
    "'',nvidia.com/gpumem: 3000",
    "'',nvidia.com/gpucores: 30",
    "'',volcano.sh/vgpu-number: 1",
    "'',koordinator.sh/gpu-core: 50",
    "nvidia.com/use-gputype: A100,''",
    "hami.io/gpu-scheduler-policy: spread,''",
    "volcano.sh/task-topology-affinity: a,''",
    "gang.scheduling.koordinator.sh/name: g,''",
    "yunikorn.apache.org/task-group-name: g,''"
  })
  void requirementThatBerthLacks_isRefusedByName(String annotation, String limit) {
    Result result = files.fit(racks("a"), workload("Job", "", annotation, "", limit));

    assertThat(result.out())
        .contains(
            "would be rejected", (annotation + limit).replaceFirst(" .*", " is not supported"));
  }
}

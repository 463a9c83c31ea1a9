package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The kinds of workload that {@code berth fit} takes. */
class FitWorkloadsTest {
  private static final String EIGHT = "nvidia.com/gpu: 8";
  private static final String TEMPLATE =
      "{spec: {containers: [{name: node, resources: {limits: {nvidia.com/gpu: 8}}}]}}";
  private static final String TRAINER =
      "metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}";

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  private static String nodes(int count) {
    return list(IntStream.range(0, count).mapToObj(i -> node("n" + i, 8)).toArray(String[]::new));
  }

  /** In the spec, $T stands for the template of a pod with eight cards. */
  private static String object(String apiVersion, String kind, String spec) {
    return "---\n{apiVersion: %s, kind: %s, metadata: {name: train}, spec: {%s}}\n"
        .formatted(apiVersion, kind, spec.replace("$T", TEMPLATE));
  }

  private static String trainJob(String policy, String jobs) {
    return object(
            "trainer.kubeflow.org/v1alpha1",
            "TrainJob",
            "runtimeRef: {name: train}, trainer: {numNodes: 3, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}")
        + object(
            "trainer.kubeflow.org/v1alpha1",
            "ClusterTrainingRuntime",
            "mlPolicy: {%s}, template: {spec: {replicatedJobs: [%s]}}"
                .formatted(
                    policy,
                    jobs.replace("$BARE", "{template: {spec: {containers: [{name: node}]}}}")));
  }

  static Stream<String> gangsOfThreeNodes() {
    String ray =
        "headGroupSpec: {template: $T}, workerGroupSpecs: [{groupName: g, replicas: 1, numOfHosts: 2, template: $T}]";
    return Stream.of(
        object(
            "jobset.x-k8s.io/v1alpha2",
            "JobSet",
            "suspend: true, replicatedJobs: [{name: a, template: {spec: {template: $T}}}, {name: b, replicas: 2, template: {spec: {template: $T}}}]"),
        object(
            "kubeflow.org/v1",
            "PyTorchJob",
            "pytorchReplicaSpecs: {Master: {template: $T}, Worker: {replicas: 2, template: $T}}"),
        object(
            "kubeflow.org/v1",
            "TFJob",
            "tfReplicaSpecs: {PS: {template: $T}, Worker: {replicas: 2, template: $T}}"),
        object(
            "kubeflow.org/v2beta1",
            "MPIJob",
            "launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {template: $T}, Worker: {replicas: 2, template: $T}}"),
        trainJob("torch: {}", "{name: node, template: {" + TRAINER + ", spec: $BARE}}"),
        // See EnforceMLPolicy in Trainer's pkg/runtime/framework/plugins/mpi/mpi.go.
        trainJob(
            "mpi: {runLauncherAsNode: true}",
            "{name: launcher, template: {"
                + TRAINER
                + ", spec: $BARE}}, {name: node, template: {spec: $BARE}}"),
        object("ray.io/v1", "RayCluster", ray),
        object("ray.io/v1", "RayJob", "submissionMode: HTTPMode, rayClusterSpec: {" + ray + "}"),
        object(
            "leaderworkerset.x-k8s.io/v1",
            "LeaderWorkerSet",
            "startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, workerTemplate: $T}"),
        object(
            "batch.volcano.sh/v1alpha1",
            "Job",
            "tasks: [{name: a, replicas: 1, template: $T}, {name: b, replicas: 2, template: $T}]"),
        object(
            "batch/v1",
            "CronJob",
            "jobTemplate: {spec: {parallelism: 3, template: "
                + TEMPLATE.replaceFirst(
                    "\\{", "{metadata: {annotations: {berth.dev/gang: train}}, ")
                + "}}"));
  }

  @ParameterizedTest
  @MethodSource("gangsOfThreeNodes")
  void workload_startsWholeOrNotAtAll(String manifest) {
    Result fits = files.fit(nodes(3), manifest);
    assertThat(fits.out() + fits.err()).contains(" would start with 3 pods");
    assertThat(fits.status()).isZero();

    Result tooLarge = files.fit(nodes(2), manifest + "---\n" + pod("board", "", "", ""));
    assertThat(tooLarge.out()).containsPattern("default/train(-0)? would not start\n");
    assertThat(tooLarge.status()).isOne();
  }

  @Test
  void stepsThatFollowOneAnother_shareTheirRoom_andEachMustFit() {
    String manifest =
        object(
            "jobset.x-k8s.io/v1alpha2",
            "JobSet",
            "replicatedJobs: [{name: a, template: {spec: {template: $T}}}, {name: b, dependsOn: [{name: a, status: Complete}], template: {spec: {parallelism: 2, template: $T}}}]");

    assertThat(files.fit(nodes(2), manifest).out()).contains("would start with 3 pods");
    Result result = files.fit(nodes(1), manifest);
    assertThat(result.out()).contains("would not start in full: 1 of 3 pods");
    assertThat(result.status()).isOne();
  }

  @Test
  void orderedStatefulSet_neverHasAMinimumAboveOne() {
    String gang = "berth.dev/gang: train, berth.dev/min-member: ";

    Result result =
        files.fit(nodes(2), workload("StatefulSet", "replicas: 2", gang + "'2'", "", EIGHT));
    assertThat(result.out()).contains("would not start", "set podManagementPolicy to Parallel");
    assertThat(result.status()).isOne();
    assertThat(
            files
                .fit(nodes(2), workload("StatefulSet", "replicas: 2", gang + "'1'", "", EIGHT))
                .out())
        .contains("would start with 2 pods");
  }

  @Test
  void rayJob_needsRoomForItsSubmitter() {
    String manifest =
        object(
            "ray.io/v1",
            "RayJob",
            "submitterPodTemplate: $T, rayClusterSpec: {headGroupSpec: {template: $T}}");

    assertThat(files.fit(nodes(1), manifest).status()).isOne();
    assertThat(files.fit(nodes(2), manifest).status()).isZero();
  }

  @Test
  void runningWorkloadOfTheSameName_lendsItNoMembers() {
    String labels = "labels: {ray.io/cluster: train, ray.io/node-type: worker, ray.io/group: g},";
    String dump = list(node("a", 8), node("b", 8), pod("old", labels, "nodeName: a,", EIGHT));
    String manifest =
        object(
            "ray.io/v1",
            "RayCluster",
            "headGroupSpec: {template: $T}, workerGroupSpecs: [{groupName: g, replicas: 1, template: $T}]");

    assertThat(files.fit(dump, manifest).status()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          apps/v1 | DaemonSet | template: $T | DaemonSet.apps train may make pods
          sparkoperator.k8s.io/v1beta2 | SparkApplication | executor: {instances: 9} | may make pods
          example.com/v1 | Experiment | image: x | may make pods
          kubeflow.org/v1 | PyTorchJob | replicaSpecs: {Worker: {template: $T}} | makes no pod from its PyTorchJob
          kubeflow.org/v1 | PyTorchJob | pytorchReplicaSpecs: {Worker: {replicas: -1}} | replicas: is -1
          kubeflow.org/v1 | PyTorchJob | pytorchReplicaSpecs: {Worker: {replicas: 2000000000, template: $T}} | too many pods
          ray.io/v1 | RayCluster | headGroupSpec: {template: {spec: {containers: [{resource: {}}]}}} | is not a field of Kubernetes
          trainer.kubeflow.org/v1alpha1 | TrainJob | runtimeRef: {name: torch} | "torch" is not known; add the runtime
          """)
  void workloadThatCannotBeJudged_isBadInput(
      String apiVersion, String kind, String spec, String hint) {
    Result result =
        files.fit(nodes(1), pod("board", "", "", "") + "\n" + object(apiVersion, kind, spec));

    assertThat(result.err()).contains(hint);
    assertThat(result.status()).isEqualTo(2);
  }
}

package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Segment;
import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gangs, roles and ranks from operators' objects and labels. */
class OperatorGangsTest {
  private final Rig rig = new Rig(false);
  private final Controllers make = new Controllers(rig);

  @AfterEach
  void noFaults() {
    rig.assertNoFaults();
  }

  /** Shows pods one by one on a cluster with room for all. None may start before the last. */
  private void assertStartTogether(Pod... pods) {
    rig.addNodes(8, "a", "b", "c", "d", "e", "f");
    for (Pod pod : pods) {
      assertThat(make.placed()).isEmpty();
      rig.show(pod);
    }
    assertThat(make.placed()).hasSize(pods.length);
  }

  private List<String> seats() {
    return rig.pods.keySet().stream()
        .map(make::member)
        .map(it -> it.role() + " " + it.rank().orElse(-1))
        .toList();
  }

  @Test
  void jobSet() {
    rig.put(
        Kind.JOB_SET,
        "js",
        """
        spec:
          replicatedJobs:
            - {name: driver, template: {spec: {}}}
            - {name: w, replicas: 2, template: {spec: {parallelism: 2, completions: 2}}}
        """);
    String slices = "kueue.x-k8s.io/podset-slice-required-topology=node";

    assertStartTogether(
        make.ofJobSet("w", 0, 0, ""),
        make.ofJobSet("w", 0, 1, ""),
        make.ofJobSet("w", 1, 0, ""),
        make.ofJobSet("w", 1, 1, ""),
        make.ofJobSet("driver", 0, 0, ""));
    assertThat(seats()).containsExactly("w 0", "w 1", "w 2", "w 3", "driver 0");

    rig.show(make.ofJobSet("w", 1, 1, slices));
    assertThat(make.member("w-1-1").segments()).containsExactly(Segment.within(2, "node"));
  }

  /** The labels are from the training operator's pkg/apis/kubeflow.org/v1/common_types.go. */
  private Pod ofKubeflow(Kind kind, String type, int index, String annotations) {
    String labels = "P/job-name=k P/replica-type=%s P/replica-index=%d".formatted(type, index);
    return make.pod(
        type + index, kind, "k", labels.replace("P/", "training.kubeflow.org/"), annotations);
  }

  @ParameterizedTest
  @CsvSource({
    "PYTORCH_JOB,pytorch",
    "TF_JOB,tf",
    "XGBOOST_JOB,xgb",
    "PADDLE_JOB,paddle",
    "JAX_JOB,jax"
  })
  void kubeflowJob(Kind kind, String framework) {
    rig.put(
        kind,
        "k",
        "spec: {%sReplicaSpecs: {Master: {}, Worker: {replicas: 2}}}".formatted(framework));
    String group = "berth.dev/member-group=all";

    assertStartTogether(
        ofKubeflow(kind, "worker", 0, group),
        ofKubeflow(kind, "worker", 1, group),
        ofKubeflow(kind, "master", 0, group));
    assertThat(seats()).containsExactly("worker 1", "worker 2", "master 0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "elasticPolicy: {minReplicas: 1}",
        "runPolicy: {schedulingPolicy: {minAvailable: 2}}"
      })
  void elasticPyTorchJob_needsItsMasterAndItsMinimum(String terms) {
    rig.put(
        Kind.PYTORCH_JOB,
        "k",
        "spec: {%s, pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}}}".formatted(terms));
    rig.addNodes(8, "a", "b");
    for (int i = 0; i < 3; i++) {
      rig.show(ofKubeflow(Kind.PYTORCH_JOB, "worker", i, ""));
    }
    assertThat(make.placed()).isEmpty();

    rig.show(ofKubeflow(Kind.PYTORCH_JOB, "master", 0, ""));
    assertThat(make.placed()).hasSize(2).contains("master0");
  }

  @Test
  void mpiJob() {
    rig.put(
        Kind.MPI_JOB,
        "mpi",
        "spec: {runLauncherAsWorker: true, mpiReplicaSpecs: {Launcher: {}, Worker: {replicas: 2}}}");

    assertStartTogether(
        make.ofMpiJob("worker", 1, ""),
        make.ofMpiJob("worker", 2, ""),
        make.ofMpiJob("launcher", 0, ""));
    assertThat(seats()).startsWith("worker 0", "worker 1");
  }

  /** The labels are from KubeRay's ray-operator/controllers/ray/utils/constant.go. */
  private Pod rayWorker(int replica, int host) {
    String labels =
        "P/cluster=ray P/node-type=worker P/group=gpu P/worker-group-replica-index=%d P/replica-host-index=%d"
            .formatted(replica, host);
    return make.pod(
        "w" + replica + host, Kind.RAY_CLUSTER, "ray", labels.replace("P/", "ray.io/"), "");
  }

  @Test
  void autoscaledRayCluster_needsItsMinimum_andGrowsByWholeReplicas() {
    rig.put(
        Kind.RAY_CLUSTER,
        "ray",
        "spec: {enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: gpu, replicas: 3, minReplicas: 1, numOfHosts: 2}]}");

    assertStartTogether(
        make.pod(
            "head",
            Kind.RAY_CLUSTER,
            "ray",
            "ray.io/cluster=ray ray.io/node-type=head ray.io/group=headgroup",
            ""),
        rayWorker(0, 0),
        rayWorker(0, 1));
    make.bindPlanned();
    rig.show(rayWorker(1, 0), rayWorker(1, 1), rayWorker(2, 0), rayWorker(2, 1));

    assertThat(make.placed()).containsExactly("head", "w00", "w01", "w10", "w11");
  }

  @Test
  void roleOfAnotherScheduler_isNotWaitedFor() {
    rig.put(
        Kind.RAY_CLUSTER,
        "ray",
        "spec: {workerGroupSpecs: [{groupName: gpu, replicas: 2, template: {spec: {schedulerName: berth}}}]}");

    assertStartTogether(rayWorker(0, 0), rayWorker(1, 0));
  }

  @Test
  void leaderWorkerSet_hasAGangForEachReplica() {
    rig.put(Kind.LEADER_WORKER_SET, "lws", "spec: {replicas: 2, leaderWorkerTemplate: {size: 2}}");
    rig.addNodes(8, "a", "b", "c");
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""), make.ofLeaderWorkerSet(1, 0, 2, ""));
    assertThat(make.placed()).isEmpty();

    rig.show(make.ofLeaderWorkerSet(1, 1, 2, ""));
    rig.show(make.ofLeaderWorkerSet(0, 1, 2, ""));
    assertThat(make.placed()).containsExactly("lws-1", "lws-1-1");
  }

  /** The keys are from Kueue's pkg/controller/jobs/pod/constants/constants.go. */
  @Test
  void kueuePodGroup() {
    String labels = "kueue.x-k8s.io/pod-group-name=g kueue.x-k8s.io/pod-group-pod-index=";
    String annotations = "kueue.x-k8s.io/pod-group-total-count=2 kueue.x-k8s.io/role-hash=";

    assertStartTogether(
        make.bare("p", labels + 1, annotations + "x"),
        make.bare("q", labels + 0, annotations + "y"));
    assertThat(seats()).containsExactly("x 1", "y 0");
  }

  @Test
  void podSetsThatShareADomain_mustNameTheSameLevel() {
    rig.addNodes(16, "a");
    String labels = "kueue.x-k8s.io/pod-group-name=g";
    String terms =
        "P/pod-group-total-count=2 P/podset-group-name=both P/podset-required-topology="
            .replace("P/", "kueue.x-k8s.io/");
    rig.show(make.bare("p", labels, terms + "node"), make.bare("q", labels, terms + "rack"));
    assertThat(rig.get("/explain?pod=ml/q")).contains("rejected", "state the same on all");

    rig.show(make.bare("q", labels, terms + "node"));
    assertThat(make.placed()).hasSize(2);
  }

  @Test
  void ownerOfTheSameNameButAnotherUid_saysNothingOfThePod() {
    rig.addNodes(8, "a");
    rig.put(Kind.PYTORCH_JOB, "k", "spec: {pytorchReplicaSpecs: {Worker: {}}}");
    Pod pod = ofKubeflow(Kind.PYTORCH_JOB, "worker", 0, "");
    pod.getMetadata().getOwnerReferences().get(0).setUid("newer");
    rig.show(pod);

    assertThat(make.placed()).isEmpty();
  }

  @Test
  void malformedOwner_isRefusedByName_andItsBoundPodsStay() {
    rig.put(Kind.PYTORCH_JOB, "k", "spec: {pytorchReplicaSpecs: {Worker: {}}}");
    assertStartTogether(ofKubeflow(Kind.PYTORCH_JOB, "worker", 0, ""));
    make.bindPlanned();

    rig.put(Kind.PYTORCH_JOB, "k", "spec: {pytorchReplicaSpecs: {Worker: {replicas: many}}}");
    rig.show(ofKubeflow(Kind.PYTORCH_JOB, "worker", 1, ""));

    assertThat(make.placed()).containsExactly("worker0");
    assertThat(rig.get("/explain?pod=ml/worker1")).contains("PyTorchJob", "replicas: is", "many");
  }
}

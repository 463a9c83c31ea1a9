package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.Controllers.TEMPLATE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pods that a controller makes only once others of their gang run, or have ended. */
class LatePodsTest {
  private final Rig rig = new Rig(false);
  private final Controllers make = new Controllers(rig);

  @AfterEach
  void noFaults() {
    rig.assertNoFaults();
  }

  private void leaderReady(int size) {
    rig.put(
        Kind.LEADER_WORKER_SET,
        "lws",
        "spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: %d, workerTemplate: %s}}"
            .formatted(size, TEMPLATE));
  }

  /** See Reconcile in LeaderWorkerSet's pkg/controllers/pod_controller.go. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leader_startsOnlyWithRoomForItsWorkers_whichIsKeptForThem(boolean restart) {
    rig.addNodes(8, "a", "b", "c");
    leaderReady(3);
    rig.show(make.ofLeaderWorkerSet(0, 0, 3, ""), make.ofLeaderWorkerSet(1, 0, 3, ""));
    rig.show(rig.pod("other", 8));
    assertThat(make.placed()).containsExactly("lws-0");
    make.bindPlanned();
    if (restart) {
      rig.restart();
    }
    rig.advance(700);

    rig.show(make.ofLeaderWorkerSet(0, 2, 3, ""));
    make.bindPlanned();
    rig.show(make.ofLeaderWorkerSet(0, 1, 3, ""));

    assertThat(make.placed()).containsExactly("lws-0", "lws-0-2", "lws-0-1");
    assertThat(rig.callsTo("eviction")).isEmpty();
    assertThat(rig.callsTo("events")).noneMatch(call -> call.body().contains("BelowMinimum"));
  }

  @Test
  void leaderThatStatesAMinimumOfOne_startsWithoutRoomForItsWorkers() {
    rig.addNodes(8, "a");
    leaderReady(3);
    rig.show(make.ofLeaderWorkerSet(0, 0, 3, "berth.dev/min-member=1"));

    assertThat(make.placed()).containsExactly("lws-0");
  }

  @Test
  void leader_waitsWhileItsWorkersClaimIsMissing() {
    Arrays.stream(Kind.values()).forEach(rig.loop.podEvents()::kindListed);
    rig.addNodes(8, "a", "b");
    rig.put(
        Kind.LEADER_WORKER_SET,
        "lws",
        """
        spec:
          startupPolicy: LeaderReady
          leaderWorkerTemplate:
            size: 2
            workerTemplate:
              spec:
                containers: [{name: main}]
                volumes: [{name: data, persistentVolumeClaim: {claimName: model}}]
        """);
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));
    assertThat(make.placed()).isEmpty();
    assertThat(rig.get("/explain?pod=ml/lws-0")).contains("model", "does not exist");

    rig.put(Kind.VOLUME, "pv", "{spec: {nfs: {server: s, path: /}}, status: {phase: Bound}}");
    rig.put(
        Kind.CLAIM,
        "model",
        """
        metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}
        spec: {volumeName: pv}
        status: {phase: Bound}
        """);
    assertThat(make.placed()).containsExactly("lws-0");
  }

  @Test
  void leader_waitsUntilThereAreDevicesForItsWorkers() {
    rig.addNodes(8, "a");
    rig.put(
        Kind.LEADER_WORKER_SET,
        "lws",
        """
        spec:
          startupPolicy: LeaderReady
          leaderWorkerTemplate:
            size: 2
            workerTemplate:
              spec:
                containers: [{name: main}]
                resourceClaims: [{name: nic, resourceClaimTemplateName: nic}]
        """);
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));
    rig.put(
        Kind.RESOURCE_CLAIM_TEMPLATE,
        "nic",
        "spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: nic}}]}}}");
    rig.put(Kind.DEVICE_CLASS, "nic", "spec: {}");
    assertThat(make.placed()).isEmpty();

    rig.put(
        Kind.RESOURCE_SLICE,
        "a",
        "spec: {driver: nic.example.com, nodeName: a, pool: {name: a}, devices: [{name: port}]}");
    assertThat(make.placed()).containsExactly("lws-0");
  }

  @Test
  void roomForWorkers_goesWithItsLeader() {
    rig.addNodes(8, "a", "b");
    leaderReady(2);
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));
    make.bindPlanned();
    rig.show(rig.pod("p", 8), rig.pod("q", 8));
    assertThat(make.placed()).containsExactly("lws-0");

    rig.delete("lws-0");
    assertThat(make.placed()).containsExactly("p", "q");
  }

  @Test
  void roomForWorkers_goesWithAPlanThatIsNotBound() {
    rig.addNodes(8, "a", "b");
    leaderReady(2);
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));
    rig.show(rig.pod("p", 8), rig.pod("q", 8));

    rig.advance(31);
    assertThat(make.placed()).containsExactly("p", "q");
  }

  @Test
  void roomForWorkers_canBePreempted() {
    rig.addNodes(8, "a", "b");
    leaderReady(2);
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));
    make.bindPlanned();
    Pod[] urgent = {rig.member("p", 8, 2), rig.member("q", 8, 2)};
    Stream.of(urgent).forEach(pod -> pod.getSpec().setPriority(10));
    rig.show(urgent);
    assertThat(rig.callsTo("lws-0/eviction")).isNotEmpty();

    rig.terminate("lws-0");
    rig.delete("lws-0");
    assertThat(make.placed()).containsExactly("p", "q");
  }

  @Test
  void exclusiveLeader_takesADomainThatHoldsItsWorkers() {
    rig.addNodes(8, "a");
    rig.addNodes(16, "big");
    String exclusive = "leaderworkerset.sigs.k8s.io/exclusive-topology";
    rig.put(
        Kind.LEADER_WORKER_SET,
        "lws",
        "{metadata: {annotations: {%s: node}}, spec: {leaderWorkerTemplate: {size: 2, workerTemplate: %s}}}"
            .formatted(exclusive, TEMPLATE));
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, exclusive + "=node"));
    assertThat(rig.schedule("lws-0")).isEqualTo("big");

    rig.show(make.ofLeaderWorkerSet(0, 1, 2, exclusive + "=node"));
    assertThat(rig.schedule("lws-0-1")).isEqualTo("big");
  }

  @Test
  void leader_whoseOwnerCannotBeWatched_doesNotWaitForItsWorkers() {
    rig.addNodes(8, "a");
    rig.show(make.ofLeaderWorkerSet(0, 0, 2, ""));

    assertThat(make.placed()).containsExactly("lws-0");
  }

  /**
   * The PodGroup counts the launcher: see newPodGroup in the MPI operator's
   * pkg/controller/podgroup.go.
   */
  @ParameterizedTest
  @ValueSource(strings = {"", "scheduling.k8s.io/group-name=mpi", "berth.dev/min-member=3"})
  void mpiWorkers_startBeforeTheirLauncherExists_ifItWillFit(String annotations) {
    rig.put(Kind.VOLCANO_POD_GROUP, "mpi", "spec: {minMember: 3}");
    rig.put(
        Kind.MPI_JOB,
        "mpi",
        "spec: {launcherCreationPolicy: WaitForWorkersReady, mpiReplicaSpecs: {Launcher: {template: %s}, Worker: {replicas: 2}}}"
            .formatted(TEMPLATE));
    rig.addNodes(8, "a", "b");
    rig.show(make.ofMpiJob("worker", 0, annotations), make.ofMpiJob("worker", 1, annotations));
    assertThat(make.placed()).isEmpty();

    rig.addNodes(8, "c");
    make.bindPlanned();
    rig.show(make.ofMpiJob("launcher", 0, annotations));
    assertThat(make.placed()).hasSize(3);
  }

  /** See JobSet's pkg/controllers/depends_on.go. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "startupPolicy: {startupPolicyOrder: InOrder},|",
        "|dependsOn: [{name: driver, status: Ready}],"
      })
  void jobSetInOrder(String order, String dependency) {
    rig.put(
        Kind.JOB_SET,
        "js",
        "spec: {%s replicatedJobs: [{name: driver}, {name: w, %s template: {spec: {parallelism: 2, template: %s}}}]}"
            .formatted(order == null ? "" : order, dependency == null ? "" : dependency, TEMPLATE));
    rig.addNodes(8, "a", "b");
    rig.show(make.ofJobSet("driver", 0, 0, ""));
    assertThat(make.placed()).isEmpty();

    rig.addNodes(8, "c");
    make.bindPlanned();
    rig.show(make.ofJobSet("w", 0, 0, ""), make.ofJobSet("w", 0, 1, ""));
    assertThat(make.placed()).hasSize(3);
  }

  /**
   * JobSet's pkg/webhooks/pod_admission_webhook.go admits the others once a Job's first is bound.
   */
  @Test
  void exclusiveJobSet_startsWithEachJobsFirstPod() {
    String exclusive = "alpha.jobset.sigs.k8s.io/exclusive-topology";
    rig.put(
        Kind.JOB_SET,
        "js",
        "{metadata: {annotations: {%s: node}}, spec: {replicatedJobs: [{name: w, template: {spec: {parallelism: 2, template: %s}}}]}}"
            .formatted(exclusive, TEMPLATE));
    rig.addNodes(8, "a");
    rig.addNodes(16, "big");
    rig.show(make.ofJobSet("w", 0, 0, exclusive + "=node"));
    assertThat(rig.schedule("w-0-0")).isEqualTo("big");

    rig.show(make.ofJobSet("w", 0, 1, exclusive + "=node"));
    assertThat(rig.schedule("w-0-1")).isEqualTo("big");
  }

  /** A TrainJob's JobSet and PodGroup, as in Trainer's manifests/base/runtimes/torchtune. */
  @ParameterizedTest
  @ValueSource(strings = {"", "scheduling.k8s.io/group-name=js"})
  void initializer_runsAlone_andItsSuccessIsNoPartOfTheNodesMinimum(String annotations) {
    rig.put(Kind.VOLCANO_POD_GROUP, "js", "spec: {minMember: 3}");
    rig.put(
        Kind.JOB_SET,
        "js",
        """
        spec:
          replicatedJobs:
            - {name: dataset-initializer}
            - {name: node, dependsOn: [{name: dataset-initializer, status: Complete}], template: {spec: {parallelism: 2}}}
        """);
    rig.addNodes(8, "a");
    rig.show(make.ofJobSet("dataset-initializer", 0, 0, annotations));
    rig.schedule("dataset-initializer-0-0");
    make.setPhase("dataset-initializer-0-0", "Succeeded");

    rig.show(make.ofJobSet("node", 0, 0, annotations), make.ofJobSet("node", 0, 1, annotations));
    assertThat(make.placed()).isEmpty();

    rig.addNodes(8, "b");
    assertThat(make.placed()).containsExactly("node-0-0", "node-0-1");
  }

  /** The labels are from createJobPod in Volcano's pkg/controllers/job/job_controller_util.go. */
  @Test
  void volcanoTaskThatDependsOnAnother() {
    rig.put(Kind.VOLCANO_POD_GROUP, "v-uid", "spec: {minMember: 2, minTaskMember: {w: 1, m: 1}}");
    rig.put(
        Kind.VOLCANO_JOB,
        "v",
        "spec: {tasks: [{name: m, replicas: 1, dependsOn: {name: [w]}, template: %s}, {name: w, replicas: 1}]}"
            .formatted(TEMPLATE));
    rig.addNodes(8, "a", "b");
    String group = "scheduling.k8s.io/group-name=v-uid";
    rig.show(
        make.pod(
            "w", Kind.VOLCANO_JOB, "v", "volcano.sh/task-spec=w volcano.sh/task-index=0", group));
    rig.schedule("w");
    rig.show(rig.pod("other", 8));

    rig.show(
        make.pod(
            "m", Kind.VOLCANO_JOB, "v", "volcano.sh/task-spec=m volcano.sh/task-index=0", group));
    assertThat(make.placed()).containsExactly("w", "m");
  }
}

package dev.berth.cluster;

import static dev.berth.cluster.TestPod.pod;
import static dev.berth.cluster.Workloads.deployment;
import static dev.berth.cluster.Workloads.job;
import static dev.berth.cluster.Workloads.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Preemption among real controllers, which count failures and replace what is evicted. */
final class WorkloadPreemptionTest extends ClusterTestBase {
  /** Its eight pods are more than the default backoffLimit allows to fail. */
  @Test
  void preemptedJob_runsAgainAndCompletes() {
    createNodes("n", 2);
    shippedPair();
    create(job(8, pod("minor").gpus(2).gang("minor", 8)));
    awaitRunning("minor", 8);

    create(job(1, pod("major").gpus(8).urgent()));

    finish("major", 1);
    assertThat(kubelet.evicted()).hasSize(8);
    finish("minor", 8);
  }

  @Test
  void killedInTheMiddleOfPreemptingAJob_whichToleratesNoFailure_itStillCompletes() {
    createNodes("n", 2);
    Berth berth = startPair(Pair.Options.shipped()).berth();
    Job minor = job(2, pod("minor").gpus(8).gang("minor", 2));
    minor.getSpec().setBackoffLimit(0);
    create(minor);
    awaitRunning("minor", 2);
    // This stops Berth at its worst moment: the second pod has lost its Job's finalizer, and runs
    // on.
    AdmissionRule rule =
        new AdmissionRule(
            namespace,
            """
            request.name.startsWith("minor-1-") && (request.kind.kind == "Eviction"
              ? !request.dryRun && !(has(object.deleteOptions) && has(object.deleteOptions.dryRun))
              : has(object.metadata.finalizers) && !has(oldObject.metadata.finalizers))
            """);

    create(job(2, pod("major").gpus(8).gang("major", 2).urgent()));
    Await.until("the first pod is evicted", () -> kubelet.evicted().size() == 1);
    Await.until(
        "the second has no finalizer",
        () ->
            pods("minor").stream()
                .anyMatch(
                    pod ->
                        Pods.name(pod).startsWith("minor-1-")
                            && pod.getMetadata().getFinalizers().isEmpty()));
    berth.kill();
    rule.lift();
    berth.start();

    finish("major", 2);
    assertThat(kubelet.evicted()).hasSize(2);
    finish("minor", 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Indexed", "NonIndexed"})
  void successInTheGracePeriod_countsForAJobThatWaitsForItsPods(String mode) {
    Job minor = job(3, pod("minor").gpus(2).gang("minor", 3));
    minor.getSpec().setCompletionMode(mode);
    minor.getSpec().setPodReplacementPolicy("Failed");
    preemptWhileOneExitsCleanly(minor);

    finish("minor", 2);
    assertThat(kubelet.everBound("minor")).hasSize(5);
  }

  /** It may only have saved a checkpoint. */
  @Test
  void cleanExitInTheGracePeriod_runsAgainByDefault() {
    preemptWhileOneExitsCleanly(job(3, pod("minor").gpus(2).gang("minor", 3)));

    finish("minor", 3);
  }

  private void preemptWhileOneExitsCleanly(Job minor) {
    createNodes("n", 1);
    shippedPair();
    minor.getSpec().setBackoffLimit(0);
    create(minor);
    Pod member = awaitRunning("minor", 3).get(1);
    kubelet.holdDeletions();
    create(job(1, pod("major").gpus(8).urgent()));
    Await.until("all are evicted", () -> kubelet.evicted().size() == 3);
    kubelet.exit(member, 0);
    kubelet.finishDeletions();
    finish("major", 1);
  }

  @Test
  void killedInTheMiddleOfEvictingAGang_theNextLeaderEvictsTheRest() {
    createNodes("n", 2);
    Berth berth = startPair(Pair.Options.shipped()).berth();
    create(job(2, pod("minor").gpus(8).gang("minor", 2)));
    awaitRunning("minor", 2);
    AdmissionRule rule =
        new AdmissionRule(
            namespace,
            """
            request.name.startsWith("minor-1-") && request.kind.kind == "Eviction"
              && !request.dryRun && !(has(object.deleteOptions) && has(object.deleteOptions.dryRun))
            """);

    // One victim's room is all that it needs.
    create(job(1, pod("major").gpus(8).urgent()));
    Await.until("the first pod is evicted", () -> kubelet.evicted().size() == 1);
    awaitRunning("major", 1);
    berth.kill();
    rule.lift();
    berth.start();

    Await.until("the second is evicted", () -> kubelet.evicted().size() == 2);
    finish("major", 1);
    finish("minor", 2);
  }

  /** Lets all a Job's pods succeed once they run. */
  private void finish(String job, int size) {
    awaitRunning(job, size).forEach(pod -> kubelet.exit(pod, 0));
    awaitComplete(job);
  }

  /** The Eviction API refuses a pod under two budgets, whatever they allow. */
  @Test
  void memberUnderTwoBudgets_savesItsWholeGang_untilOneBudgetGoes() {
    createNodes("n", 2);
    shippedPair();
    create(statefulSet(2, pod("db").gpus(8).gang("db", 2)));
    awaitRunning("db", 2);
    applyBudget("whole", "{minAvailable: 0, selector: {matchLabels: {app: db}}}", 2);
    applyBudget(
        "primary",
        "{minAvailable: 0, selector: {matchLabels: {apps.kubernetes.io/pod-index: '0'}}}",
        1);

    create(job(2, pod("major").gpus(8).gang("major", 2).urgent()));
    awaitWaiting("major", 2, "budget");
    assertThat(pods("db")).hasSize(2).allMatch(Pods::isRunning);
    assertThat(kubelet.evicted()).isEmpty();

    plane.kubectl("delete", "pdb/primary", "-n", namespace);
    awaitRunning("major", 2);
  }

  @Test
  void roomThatVictimsLeave_isNotTakenByTheDefaultScheduler() {
    createNodes("n", 2);
    shippedPair();
    create(job(1, pod("quick").gpus(8)), job(1, pod("slow").gpus(8)));
    awaitRunning("quick", 1);
    awaitRunning("slow", 1);
    kubelet.holdDeletions();
    Child scheduler = KubeScheduler.startDefault();
    try {
      create(deployment(2, stock("rival").gpus(1)));
      Await.eventually(() -> assertThat(pods("rival")).hasSize(2).allMatch(Pods::isUnschedulable));

      create(job(2, pod("major").gpus(8).gang("major", 2).urgent()));
      Await.until("both are evicted", () -> kubelet.evicted().size() == 2);
      kubelet.holdDeletions(pod -> Pods.app(pod).equals("slow"));
      Await.until(
          "one node is empty", () -> bound().size() == 1 || !kubelet.everBound("rival").isEmpty());
      // The rivals may be backing off. A new pod is tried at once, against the empty node.
      create(stock("latecomer").gpus(1));
      awaitUnschedulable("latecomer");
      kubelet.finishDeletions();

      awaitRunning("major", 2);
      assertThat(kubelet.everBound("rival")).isEmpty();
      assertThat(kubelet.everBound()).doesNotContain("latecomer");
    } finally {
      scheduler.kill();
    }
  }

  private static TestPod stock(String name) {
    return pod(name).spec("schedulerName: default-scheduler");
  }
}

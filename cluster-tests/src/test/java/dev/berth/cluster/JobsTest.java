package dev.berth.cluster;

import static dev.berth.cluster.TestPod.pod;
import static dev.berth.cluster.Workloads.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Gangs whose pods the real Job controller makes. */
final class JobsTest extends ClusterTestBase {
  /** The controller creates one pod, then two, then four, and any of those batches would fit. */
  @Test
  void jobThatStatesNoMinimum_startsWholeOrNotAtAll() {
    createNodes("a", 2);
    shippedPair();

    create(job(20, pod("wide").gpus(1).annotate("berth.dev/gang", "wide")));
    awaitWaiting("wide", 20, "16/20 members fit");
    assertThat(kubelet.everBound("wide")).isEmpty();

    createNodes("b", 1);
    awaitRunning("wide", 20);
  }

  @Test
  void overlappingRunsOfACronJob_areSeparateGangs() {
    createNodes("n", 3);
    shippedPair();
    create(Workloads.cronJob(job(2, pod("report").gpus(8).gang("report", 2))));
    beginRun("monday");
    List<Pod> monday = awaitRunning("report", 2);

    beginRun("tuesday");
    awaitWaiting("report", 2, "1/2 members fit");
    assertThat(kubelet.everBound("report")).hasSize(2);

    monday.forEach(pod -> kubelet.exit(pod, 0));
    awaitComplete("monday");
    assertThat(awaitRunning("report", 2))
        .map(Pods::name)
        .allMatch(name -> name.startsWith("tuesday-"));
  }

  private void beginRun(String name) {
    plane.kubectl("create", "job", name, "--from=cronjob/report", "-n", namespace);
  }

  /** The Job waits ten seconds before it replaces a pod that has failed. */
  @Test
  void failedMembersRoom_isKeptForItsReplacement() {
    createNodes("n", 2);
    shippedPair();
    create(job(2, pod("train").gpus(8).gang("train", 2)));
    Pod member = awaitRunning("train", 2).get(0);
    create(job(1, pod("small").gpus(1)));
    awaitWaiting("small", 1, "INSUFFICIENT_RESOURCE");

    kubelet.exit(member, 1);

    assertThat(awaitRunning("train", 2)).map(Pods::name).doesNotContain(Pods.name(member));
    assertThat(kubelet.everBound("small")).isEmpty();
  }
}

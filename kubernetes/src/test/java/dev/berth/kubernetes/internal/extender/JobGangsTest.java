package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.translate.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gangs of Kubernetes' own workloads. */
class JobGangsTest {
  private static final Path FROZEN_SIZE =
      Path.of("../compatibility/samples/v1/state/gang-size.json");

  private final Rig rig = new Rig(false);
  private final Controllers make = new Controllers(rig);

  @AfterEach
  void noFaults() {
    rig.assertNoFaults();
  }

  private void job(String name, String spec, String rest) {
    rig.put(
        Kind.JOB,
        name,
        "{spec: {%s, template: {metadata: {annotations: {berth.dev/gang: g}}}}, %s}"
            .formatted(spec, rest));
  }

  private void pods(String job, int from, int to) {
    for (int i = from; i < to; i++) {
      rig.show(make.pod(job + "-" + i, Kind.JOB, job, "", "berth.dev/gang=g"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"parallelism: 3", "parallelism: 9, completions: 3"})
  void jobWithoutAMinimum_waitsForAllItsPods(String spec) {
    rig.addNodes(8, "a", "b", "c");
    job("j", spec, "");

    pods("j", 0, 2);
    assertThat(make.placed()).isEmpty();

    pods("j", 2, 3);
    assertThat(make.placed()).hasSize(3);
  }

  @Test
  void statedMinimum_wins_evenFromAnotherJob() {
    rig.addNodes(8, "a", "b");
    job("j", "parallelism: 3", "");
    job("k", "parallelism: 1", "");
    pods("j", 0, 3);
    rig.show(make.pod("k-0", Kind.JOB, "k", "", "berth.dev/gang=g berth.dev/min-member=2"));

    assertThat(make.placed()).hasSize(2);
  }

  @Test
  void twoJobs_needTheSum_butAFinishedOneAddsNothing() {
    rig.addNodes(8, "a", "b", "c");
    job("old", "parallelism: 1", "");
    pods("old", 0, 1);
    make.bindPlanned();
    make.setPhase("old-0", "Succeeded");
    job(
        "old",
        "parallelism: 1",
        "status: {succeeded: 1, conditions: [{type: Complete, status: 'True'}]}");
    job("j", "parallelism: 2", "");
    job("k", "parallelism: 1", "");

    pods("j", 0, 2);
    assertThat(make.placed()).isEmpty();

    pods("k", 0, 1);
    assertThat(make.placed()).containsExactly("j-0", "j-1", "k-0");
  }

  @Test
  void lastCompletions_needNoFullParallelism_evenIfTheEarlierPodsHaveGone() {
    rig.addNodes(8, "a", "b", "c", "d");
    job("j", "parallelism: 4, completions: 6", "status: {succeeded: 3}");
    pods("j", 4, 6);
    assertThat(make.placed()).isEmpty();

    job("j", "parallelism: 4, completions: 6", "status: {succeeded: 4}");
    assertThat(make.placed()).hasSize(2);
  }

  @Test
  void podSeenBeforeItsJob_doesNotStartAlone() {
    rig.addNodes(8, "a", "b");
    rig.list(Kind.JOB);
    pods("j", 0, 1);
    rig.advance(60);
    assertThat(make.placed()).isEmpty();

    job("j", "parallelism: 2", "");
    assertThat(make.placed()).isEmpty();
    pods("j", 1, 2);
    assertThat(make.placed()).hasSize(2);
  }

  @Test
  void jobsThatCannotBeWatched_holdNoPodBack() {
    rig.addNodes(8, "a");
    pods("j", 0, 1);

    assertThat(make.placed()).hasSize(1);
  }

  @Test
  void podInNoGang_waitsOnlyBrieflyForItsOwner() {
    rig.addNodes(8, "a");
    rig.list(Kind.REPLICA_SET);
    rig.show(make.pod("web", Kind.REPLICA_SET, "web-1", "", ""));
    assertThat(make.placed()).isEmpty();

    rig.advance(6);
    assertThat(make.placed()).containsExactly("web");
    assertThat(rig.events("web")).noneMatch(event -> event.startsWith("Rejected"));
  }

  private void run(String name, String cronJob, int size) {
    job(
        name,
        "parallelism: " + size,
        "metadata: {ownerReferences: [{kind: CronJob, name: %s}]}".formatted(cronJob));
    pods(name, 0, size);
  }

  @Test
  void cronJob_hasAGangForEachRun_whichOutlastsItsJob() {
    rig.addNodes(8, "a", "b", "c");
    run("night-100", "night", 2);
    make.bindPlanned();
    run("night-101", "night", 2);
    assertThat(make.placed()).containsExactly("night-100-0", "night-100-1");

    String gang = make.gang("night-100-0");
    rig.remove(Kind.JOB, "night-100");
    assertThat(make.gang("night-100-0")).isEqualTo(gang);
    assertThat(make.placed()).containsExactly("night-100-0", "night-100-1");

    make.setPhase("night-100-0", "Succeeded");
    assertThat(make.placed()).containsExactly("night-100-1", "night-101-0", "night-101-1");
  }

  @Test
  void cronJobsOnOneSchedule_shareEachRunsGang() {
    run("lead-100", "lead", 1);
    run("work-100", "work", 1);

    assertThat(make.gang("lead-100-0")).isEqualTo(make.gang("work-100-0"));
  }

  @Test
  void runningJobThatIsScaledUp_isNoEasierToEvict_andGrowsAsRoomComes() {
    rig.addNodes(8, "a", "b");
    job("j", "parallelism: 2", "");
    pods("j", 0, 2);
    make.bindPlanned();
    rig.advance(1);
    job("j", "parallelism: 5", "");
    pods("j", 2, 5);
    rig.show(rig.pod("other", 8));
    rig.advance(700);
    rig.restart();
    rig.advance(700);

    assertThat(rig.callsTo("eviction")).isEmpty();
    assertThat(make.placed()).containsExactly("j-0", "j-1");

    rig.delete("other");
    rig.addNodes(8, "c", "d", "e");
    assertThat(make.placed()).hasSize(5);
  }

  @Test
  void jobThatHasLostPods_keepsItsMinimumOverARestart() throws IOException {
    rig.addNodes(8, "a", "b", "c", "d");
    job("j", "parallelism: 4", "");
    pods("j", 0, 4);
    make.bindPlanned();
    rig.advance(1);
    rig.delete("j-2");
    rig.delete("j-3");
    assertThat(rig.pods.get("j-0").getMetadata().getAnnotations())
        .containsEntry("berth.dev/placement-peers", Files.readString(FROZEN_SIZE).strip());
    rig.restart();

    pods("j", 4, 5);
    assertThat(rig.get("/jobs").replace(" ", "")).contains("\"minimum\":4");
  }

  @ParameterizedTest
  @CsvSource({"'0,1', 1", "0-1, 1", "0, 0"})
  void indexesThatFailedForGood_areNotWaitedFor(String failed, int placed) {
    rig.addNodes(8, "a", "b", "c");
    job("j", "parallelism: 2, completions: 3", "status: {failedIndexes: '%s'}".formatted(failed));
    pods("j", 2, 3);

    assertThat(make.placed()).hasSize(placed);
  }

  @Test
  void eventOfAWaitingGang_tellsEachShortageOnce() {
    rig.addNodes(8, "a", "b");
    rig.show(rig.pod("x", 8), rig.pod("y", 8));
    job("j", "parallelism: 2", "");
    pods("j", 0, 2);
    rig.advance(5);

    assertThat(rig.callsTo("events"))
        .map(Rig.Call::body)
        .filteredOn(body -> body.contains("members fit"))
        .isNotEmpty()
        .allSatisfy(body -> assertThat(body).containsOnlyOnce("short of gpu"));
  }

  @Test
  void runningJobThatLosesAPod_keepsItsRoomForTheReplacement() {
    rig.addNodes(8, "a", "b");
    job("j", "parallelism: 2", "");
    pods("j", 0, 2);
    make.bindPlanned();
    rig.show(rig.pod("other", 8));
    rig.advance(1);

    make.setPhase("j-1", "Failed");
    pods("j", 2, 3);
    assertThat(make.placed()).containsExactly("j-0", "j-2");
  }

  /** Volcano reads it from the ReplicaSet, in pkg/controllers/podgroup/pg_controller_handler.go. */
  @Test
  void volcanosMinimumOnADeployment_makesOneGangOfItsRevisions() {
    rig.addNodes(8, "a");
    String set = "{metadata: {annotations: {scheduling.volcano.sh/group-min-member: '2'}}}";
    rig.put(Kind.REPLICA_SET, "web-v1", set);
    rig.show(
        make.pod("p0", Kind.REPLICA_SET, "web-v1", "pod-template-hash=v1", ""),
        make.pod("p1", Kind.REPLICA_SET, "web-v1", "pod-template-hash=v1", ""));
    assertThat(make.placed()).isEmpty();

    rig.addNodes(8, "b", "c");
    make.bindPlanned();
    rig.put(Kind.REPLICA_SET, "web-v2", set);
    rig.show(make.pod("surge", Kind.REPLICA_SET, "web-v2", "pod-template-hash=v2", ""));
    assertThat(make.placed()).containsExactly("p0", "p1", "surge");
  }
}

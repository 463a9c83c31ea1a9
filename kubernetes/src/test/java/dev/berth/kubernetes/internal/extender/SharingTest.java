package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds, repairs and checkpoints, as a cluster sees them. */
class SharingTest {
  private static final String NO_ROOM = "no room for the pod or its gang";
  private static final String HOLDING = "holding room as running pods end";

  private final Rig rig = new Rig(false);

  @TempDir Path folder;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Pod urgent(int gpus) {
    Pod pod = rig.pod("urgent", gpus);
    pod.getSpec().setPriority(10);
    return pod;
  }

  private PodBuilder edit(String pod) {
    return new PodBuilder(rig.pods.get(pod));
  }

  private void end(String pod, String phase) {
    rig.show(edit(pod).withNewStatus().withPhase(phase).endStatus().build());
  }

  private void beginDeleting(String pod) {
    rig.show(
        edit(pod)
            .editMetadata()
            .withDeletionTimestamp("2026-01-01T00:01:00Z")
            .endMetadata()
            .build());
  }

  private void checkpoint(String pod, String time) {
    rig.show(
        edit(pod)
            .editMetadata()
            .addToAnnotations("berth.dev/checkpointed-at", time)
            .endMetadata()
            .build());
  }

  /** A gang of a and b fills the only node, and a rival waits for half of it. */
  private void runGangBeforeRival() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.schedule("b");
    rig.advance(5);
    rig.show(rig.pod("rival", 4));
  }

  /** A pod that has waited for a day needs the whole node, of which another has half. */
  private void holdBehindSmall() {
    rig.addNodes(8, "n");
    Pod small = rig.pod("small", 4);
    small.getSpec().setRestartPolicy("Never");
    rig.show(small);
    rig.schedule("small");
    Pod large = rig.pod("large", 8);
    large.getMetadata().setCreationTimestamp("2025-12-31T00:00:00Z");
    rig.show(large);
    rig.show(rig.pod("rival", 4));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void hold_byDefault_outlastsThePlanTimeoutAndEvictsNobody(boolean restart) {
    holdBehindSmall();
    if (restart) {
      rig.restart();
    }
    rig.advance(400);
    assertThat(rig.filter("large", "n")).isEqualTo(HOLDING);
    assertThat(rig.filter("rival", "n")).isEqualTo(NO_ROOM);
    assertThat(rig.get("/metrics"))
        .contains("berth_pods{state=\"waiting\"} 2.0", "berth_pods{state=\"planned\"} 0.0");
    assertThat(rig.callsTo("eviction")).isEmpty();
    end("small", "Succeeded");
    assertThat(rig.schedule("large")).isEqualTo("n");
  }

  @Test
  void holderThatIsDeleted_keepsNoRoom() {
    holdBehindSmall();
    rig.delete("large");
    assertThat(rig.schedule("rival")).isEqualTo("n");
  }

  @Test
  void holderThatIsNeverBound_doesNotHoldAgainAtOnce() {
    holdBehindSmall();
    end("small", "Succeeded");
    rig.advance(31);
    rig.schedule("rival");
    rig.advance(600);
    assertThat(rig.state("large")).isEqualTo("parked");
  }

  @Test
  void failedMember_hasItsRoomKeptThroughAJobsBackOff() {
    runGangBeforeRival();
    end("b", "Failed");
    rig.advance(370);
    assertThat(rig.filter("rival", "n")).isEqualTo(NO_ROOM);
    assertThat(rig.get("/explain?pod=ml/rival") + rig.get("/explain?pod=ml/a"))
        .doesNotContain("#uid");
    assertThat(rig.get("/metrics")).contains("berth_pods{state=\"bound\"} 1.0");
    rig.show(rig.member("b2", 4, 2));
    assertThat(rig.schedule("b2")).isEqualTo("n");
    assertThat(rig.callsTo("eviction")).isEmpty();
  }

  @Test
  void keptRoom_withoutAReplacement_goesToOthers() {
    runGangBeforeRival();
    end("b", "Failed");
    rig.advance(605);
    assertThat(rig.schedule("rival")).isEqualTo("n");
    assertThat(rig.callsTo("eviction")).isEmpty();
  }

  @Test
  void keptRoom_takenByAnotherScheduler_isGivenUp() {
    runGangBeforeRival();
    end("b", "Failed");
    Pod foreign = rig.pod("foreign", 4);
    foreign.getSpec().setSchedulerName("other");
    foreign.getSpec().setNodeName("n");
    rig.show(foreign, rig.member("b2", 4, 2));
    assertThat(rig.filter("b2", "n")).isNotEqualTo("n");
    assertThat(rig.callsTo("eviction")).isEmpty();
  }

  @Test
  void gangThatStaysBelowItsMinimum_yieldsAndIsToldWhy() {
    runGangBeforeRival();
    rig.delete("rival");
    end("b", "Failed");
    rig.show(rig.pod("whole", 8));
    rig.advance(605);
    assertThat(rig.events("a"))
        .contains("Preempted: preempted by ml/whole: its gang stayed below its minimum");
  }

  @Test
  void memberThatSucceeds_leavesNoRoomKept() {
    runGangBeforeRival();
    end("b", "Succeeded");
    rig.delete("b");
    assertThat(rig.schedule("rival")).isEqualTo("n");
  }

  @Test
  void deletedJob_leavesNoRoomKeptWhileItsLastPodTerminates() {
    runGangBeforeRival();
    beginDeleting("a");
    beginDeleting("b");
    rig.delete("a");
    assertThat(rig.schedule("rival")).isEqualTo("n");
  }

  @Test
  void jobThatFailsPodByPod_leavesNoRoomKept() {
    runGangBeforeRival();
    rig.delete("rival");
    end("a", "Failed");
    end("b", "Failed");
    rig.show(rig.pod("whole", 8));
    assertThat(rig.schedule("whole")).isEqualTo("n");
  }

  @Test
  void partlyBoundGang_thatLosesItsPlannedMember_isEvictedAtItsOwnDeadline() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.delete("b");
    rig.show(rig.pod("rival", 4));
    rig.advance(305);
    assertThat(rig.events("a")).anyMatch(event -> event.startsWith("GangTimeout"));
    assertThat(rig.schedule("rival")).isEqualTo("n");
  }

  @Test
  void minRuntimeInTheWay_isToldOnceAndThenPasses() throws IOException {
    rig.apply(Policy.read(Files.writeString(folder.resolve("policy.yaml"), "minRuntime: 2m")));
    rig.addNodes(8, "n");
    rig.show(rig.pod("fresh", 8));
    rig.schedule("fresh");
    rig.show(urgent(8));
    rig.advance(2);
    assertThat(rig.filter("urgent", "n"))
        .isEqualTo("no room, and the pods in its way are within their minimum run time");
    assertThat(rig.events("urgent")).singleElement().asString().containsOnlyOnce("ml/fresh");
    rig.advance(120);
    assertThat(rig.callsTo("fresh/eviction")).hasSize(1);
  }

  /** The old gang has run for 100 s and the young one for 50 s, each on its own node. */
  private void runOldAndYoung() {
    rig.addNodes(8, "n0");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.schedule("b");
    rig.advance(47);
    rig.addNodes(8, "n1");
    rig.show(rig.pod("young", 8));
    rig.schedule("young");
    rig.advance(50);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void latestCheckpointOfAnyMember_makesItsGangTheCheaperVictim(boolean restart) {
    runOldAndYoung();
    checkpoint("b", "2026-01-01T02:01:40+02:00");
    checkpoint("a", "2026-01-01T00:00:10Z");
    if (restart) {
      rig.restart();
    }
    rig.show(urgent(8));
    assertThat(rig.callsTo("a/eviction")).hasSize(1);
    assertThat(rig.callsTo("young/eviction")).isEmpty();
  }

  @Test
  void badCheckpoint_onABoundPod_isPassedOver() {
    runOldAndYoung();
    checkpoint("b", "just now");
    rig.show(urgent(8));
    assertThat(rig.callsTo("young/eviction")).hasSize(1);
    assertThat(rig.state("b")).isEqualTo("bound");
  }

  @Test
  void badCheckpoint_onAPendingPod_isRefused() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 1, "checkpointed-at", "2026-01-01"));
    rig.advance(2);
    assertThat(rig.events("a"))
        .containsExactly(
            "Rejected: berth.dev/checkpointed-at: is \"2026-01-01\"; use an RFC 3339 time, such as"
                + " 2026-01-31T08:00:00Z");
  }
}

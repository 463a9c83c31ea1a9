package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.GangStatus.State;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailedStartsTest {
  private final MemoryHost host = new MemoryHost(3);

  FailedStartsTest() {
    host.confirms = false;
  }

  @Test
  void slowFailures_leadPastEveryBadNode() {
    host.create(gang("g", 1, 8));
    List<String> nodes = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      nodes.add(host.attempt("g-0").node());
      host.after(ofMinutes(5));
      host.now = host.now.plusSeconds(60);
      host.failStart("g-0");
    }
    assertThat(nodes).containsExactly("n0", "n1", "n2");
  }

  @Test
  void memberThatNeverStarts_failsInTheEnd() {
    host.create(gang("g", 1, 8));
    for (int i = 1; i < 10; i++) {
      host.failStart("g-0").after(ofMinutes(9));
    }
    assertThat(host.failStart("g-0").calls).containsExactly("FAILED g");
    assertThat(host.status("g").reasons().get(0).message())
        .contains("failed to start 10 times in a row, on n0, n1, n2");
  }

  @Test
  void brokenNodeOfAFullCluster_failsNoJob() {
    host.create(gang("long", 2, 8).minMember(1));
    host.berth.started(host.id("long-0"));
    host.berth.started(host.id("long-1"));
    host.create(gang("g", 1, 8));
    for (int i = 0; i < 30; i++) {
      host.failStart("g-0").after(ofMinutes(9));
    }
    assertThat(host.status("g").endedAt()).isEmpty();
  }

  @Test
  void nodeThatFailsEveryJob_failsNone() {
    MemoryHost one = new MemoryHost(1);
    one.confirms = false;
    one.create(gang("a", 1, 4), gang("b", 1, 4));
    for (int i = 0; i < 30; i++) {
      one.failStart("a-0").failStart("b-0").after(ofMinutes(9));
    }
    assertThat(one.status("a").endedAt()).isEmpty();
    assertThat(one.status("b").endedAt()).isEmpty();
  }

  @Test
  void memberThatIsLostAgain_triesAnotherNode() {
    host.confirms = true;
    host.create(gang("g", 1, 8));
    List<String> nodes = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      nodes.add(host.attempt("g-0").node());
      host.berth.lost(host.id("g-0"));
      host.settle();
    }
    assertThat(nodes).containsExactly("n0", "n0", "n1");
  }

  @Test
  void avoidance_isExplained_andEndsWithARestart() {
    host.create(gang("g", 1, 8)).failStart("g-0").failStart("g-0").failStart("g-0");

    assertThat(host.status("g").reasons().get(0).message())
        .startsWith("g-0 failed to start on n0, n1, n2");
    assertThat(host.restart().calls).containsExactly("start g-0");
  }

  @Test
  void startThatACrashCutShort_isRepeatedAtOnce() {
    host.create(gang("g", 1, 8).allowedNodes(List.of("n0"))).restart().berth.lost(host.id("g-0"));
    assertThat(host.settle().calls).containsExactly("start g-0");
  }

  @Test
  void goneBeforeStarted_isAFailure() {
    assertThat(host.create(gang("g", 1, 8)).gone("g-0").calls).containsExactly("FAILED g");
  }

  @Test
  void submittedPod_avoidsItsBadNodeToo() {
    Dispatcher berth = Rig.of(Rig.node("a", 8), Rig.node("b", 8)).dispatcher;
    berth.submit(cards("p", 8));
    berth.dispatch(Instant.EPOCH);
    berth.startFailed("p");
    berth.dispatch(Instant.EPOCH);

    assertThat(berth.placement("p").orElseThrow().node()).isEqualTo("b");
    assertThat(berth.nextDeadline())
        .as("the end of the avoidance, and no timeout")
        .contains(Instant.EPOCH.plusSeconds(1));
  }

  @Test
  void podBoundFromItsRecord_canStillFailToStart() {
    Dispatcher berth = Rig.of(Rig.node("a", 8)).dispatcher;
    berth.bind(cards("p", 1), "a", PlacementRecord.of(List.of(GpuSet.of(3))));
    berth.startFailed("p", ofMinutes(1));

    assertThat(berth.placement("p")).isEmpty();
  }

  @Test
  void unconfirmedStart_isStopped_andKeepsItsRoomUntilItIsGone() {
    host.create(gang("g", 1, 8)).after(ofMinutes(9)).restart();
    assertThat(host.after(ofMinutes(9)).calls).isEmpty();
    assertThat(host.after(ofMinutes(1)).calls).containsExactly("stop g-0");
    assertThat(host.berth.placement("g-0").orElseThrow().state())
        .isEqualTo(Placement.State.TERMINATING);

    assertThat(host.gone("g-0").cause("g")).isEqualTo(ReasonCode.BACKING_OFF);
    assertThat(host.restart().after(ofMinutes(1)).calls).containsExactly("start g-0");
  }

  @Test
  void partlyStartedGang_isStoppedWhole_andWaitsAgain() {
    host.create(gang("g", 3, 8).maxRequeues(0)).berth.started(host.id("g-0"));
    host.after(ofMinutes(1));
    assertThat(host.after(ofMinutes(9)).calls).isEmpty();
    assertThat(host.after(ofMinutes(1)).calls).containsExactly("stop g-0", "stop g-1", "stop g-2");

    host.confirms = true;
    assertThat(host.gone("g-0", "g-1", "g-2").after(ofSeconds(1)).status("g").state())
        .isEqualTo(State.RUNNING);
    assertThat(host.berth.nextDeadline()).isEmpty();
  }

  @Test
  void unconfirmedExtra_isStoppedAlone() {
    host.create(gang("g", 2, 8).minMember(1)).berth.started(host.id("g-0"));
    assertThat(host.after(ofMinutes(10)).after(ofMinutes(10)).calls).containsExactly("stop g-1");
  }

  @Test
  void preemptorThatCannotStart_doesNotClearNodeAfterNode() {
    host.confirms = true;
    host.create(gang("a", 1, 8), gang("b", 1, 8), gang("c", 1, 8));
    host.confirms = false;
    host.create(gang("urgent", 1, 8).priority(9)).gone("c-0").failStart("urgent-0");
    assertThat(host.calls).contains("stop b-0");

    assertThat(host.gone("b-0").failStart("urgent-0").calls).doesNotContain("stop a-0");
    assertThat(host.cause("urgent")).isEqualTo(ReasonCode.BACKING_OFF);
    host.berth.resume("urgent");
    assertThat(host.settle().calls).contains("stop a-0");
  }

  @Test
  void stopThatHasNoEffect_isRepeatedEverMoreRarely() {
    host.confirms = true;
    host.create(gang("g", 1, 8)).berth.cancel("g");

    assertThat(host.settle().after(ofMinutes(5)).calls).containsExactly("check g-0", "stop g-0");
    assertThat(host.berth.nextDeadline()).contains(host.now.plus(ofMinutes(10)));
  }
}

package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.minutes;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HoldingRoomTest {
  private final Cluster cluster = new Cluster(queue("a"), queue("b")).nodes(1, 8);

  /** Two four-card jobs end at minutes 5 and 10, and the big gang holds room from minute 2. */
  private void block() {
    cluster.dispatcher.setReserveAfter(minutes(2));
    cluster.submit(job("early", "b", 4).runtime(minutes(5)));
    cluster.submit(job("late", "b", 4).runtime(minutes(10)));
    cluster.submit(gang("big", "a", 8, 1));
    cluster.at(5);
    cluster.finish("early");
  }

  @Test
  void beforeTheThreshold_smallJobsRefillEveryGap() {
    cluster.fill("s", "b", 9);
    cluster.submit(gang("big", "a", 8, 1).priority(9));
    cluster.at(60);
    cluster.finish("s0");
    assertThat(cluster.started).contains("s8").doesNotContain("big");
  }

  @Test
  void freedRoom_isHeld_andOnlyWorkThatEndsInTimeBorrowsIt() {
    block();
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RESERVING);
    assertThat(cluster.status("big").expectedStart()).contains(Instant.EPOCH.plus(minutes(10)));
    cluster.submit(job("long", "b", 1).runtime(minutes(10)));
    cluster.submit(job("endless", "b", 1));
    cluster.submit(job("short", "b", 1).runtime(minutes(5)));
    cluster.at(9);
    cluster.finish("short");
    cluster.at(10);
    cluster.finish("late");
    assertThat(cluster.started).containsExactly("early", "late", "short", "big");
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void guestThatOverruns_isEvicted() {
    block();
    cluster.submit(job("liar", "b", 1).runtime(minutes(2)));
    cluster.at(10);
    cluster.finish("late");
    assertThat(cluster.evicted).containsExactly("liar");
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RUNNING);
  }

  @ParameterizedTest
  @CsvSource({"guest, true", "other, false"})
  void guestThatOverrunsOnAnotherNode_isEvictedOnlyIfARuleKeepsTheHolderOut(
      String shunned, boolean evicted) {
    cluster.dispatcher.setReserveAfter(minutes(2));
    cluster.dispatcher.putNode(Cluster.node("n0", 8).label("zone", "z").build());
    cluster.submit(job("late", "b", 4).runtime(minutes(10)));
    Pod big =
        Cluster.pod("big", 8)
            .podAffinity(PodAffinity.awayFrom(Selector.of("app", shunned), "zone"))
            .build();
    cluster.submit(Gang.of(big).toBuilder().queue("a"));
    cluster.at(3);
    cluster.dispatcher.putNode(Cluster.node("spare", 4).label("zone", "z").build());
    cluster.submit(
        Gang.builder("guest")
            .queue("b")
            .members(2, Cluster.pod("guest", 4).label("app", "guest").build())
            .runtime(minutes(2)));
    cluster.dispatcher.succeeded(
        cluster.dispatcher.snapshot().node("n0").orElseThrow().placements().stream()
            .map(placed -> placed.pod().name())
            .filter(pod -> pod.startsWith("guest"))
            .findAny()
            .orElseThrow());
    cluster.at(9);

    assertThat(cluster.evicted).hasSize(evicted ? 1 : 0);
  }

  @Test
  void ofGuestsThatOverrunUnderAMaximum_onlyThoseGoThatMust() {
    Cluster capped = new Cluster(queue("a").max("gpu", "8")).nodes(3, 8);
    capped.dispatcher.setReserveAfter(minutes(2));
    capped.submit(job("long", "a", 4).runtime(minutes(60)));
    capped.submit(job("big", "a", 6));
    capped.at(3);
    capped.submit(job("small", "a", 1).runtime(minutes(2)));
    capped.submit(job("large", "a", 3).runtime(minutes(2)));
    assertThat(capped.started).containsExactly("long", "small", "large");

    capped.finish("long");
    capped.at(10);

    assertThat(capped.evicted).containsExactly("large");
  }

  @Test
  void guestThatOverruns_staysUntilItsBudgetLetsItGo() {
    DisruptionBudget none = DisruptionBudget.of("all", "default", Selector.any(), 0);
    block();
    cluster.dispatcher.putBudget(none);
    cluster.submit(job("liar", "b", 1).runtime(minutes(2)));
    cluster.at(10);
    cluster.finish("late");
    assertThat(cluster.evicted).isEmpty();
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RESERVING);

    cluster.dispatcher.putBudget(none.withAllowed(1));
    cluster.at(11);
    assertThat(cluster.evicted).containsExactly("liar");
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void guestThatStartsAfreshOnFreeRoom_isNoGuestAnyMore() {
    block();
    cluster.submit(job("guest", "b", 1).minMember(1).runtime(minutes(2)));
    cluster.dispatcher.terminating("guest");
    cluster.dispatcher.putNode(Cluster.node("spare", 1).build());
    Pod again = Cluster.pod("again", 1).build();
    cluster.submit(Gang.builder("guest").queue("b").minMember(1).member(again).runtime(minutes(2)));
    assertThat(cluster.dispatcher.placement("again").orElseThrow().node()).isEqualTo("spare");

    cluster.at(9);

    assertThat(cluster.evicted).isEmpty();
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void holdOnAGuestThatIsAlreadyLate_setsNoDeadlineInThePast() {
    block();
    cluster.submit(job("liar", "b", 1).runtime(minutes(1)));
    cluster.finish("big");
    cluster.at(8);
    cluster.dispatcher.putBudget(DisruptionBudget.of("all", "default", Selector.any(), 0));
    cluster.dispatcher.submit(gang("next", "a", 8, 1).submittedAt(Instant.EPOCH).build());

    cluster.dispatcher.dispatch(cluster.now);

    assertThat(cluster.state("next")).isEqualTo(GangStatus.State.RESERVING);
    assertThat(cluster.dispatcher.nextDeadline().orElse(Instant.MAX)).isAfter(cluster.now);
  }

  @Test
  void guestThatOverran_isNotLetOntoThatHoldAgain() {
    block();
    cluster.submit(job("liar", "b", 1).runtime(minutes(1)));
    cluster.at(7);
    cluster.submit(job("liar", "b", 1).runtime(minutes(1)));
    cluster.submit(job("twin", "b", 1).runtime(minutes(1)));
    assertThat(cluster.evicted).containsExactly("liar");
    assertThat(cluster.started).containsExactly("early", "late", "liar", "twin");
  }

  @Test
  void guests_doNotShareCards() {
    block();
    for (int i = 0; i < 6; i++) {
      cluster.submit(job("guest" + i, "b", 1).runtime(minutes(2)));
    }
    assertThat(cluster.started).filteredOn(name -> name.startsWith("guest")).hasSize(4);
    cluster.finish("guest0");
    assertThat(cluster.started).contains("guest4");
  }

  @Test
  void behindAJobThatNeverEnds_theRoomIsLentOutAgain() {
    block();
    cluster.submit(job("small", "b", 1));
    cluster.at(120);
    assertThat(cluster.started).doesNotContain("small");
    cluster.at(131);
    assertThat(cluster.started).contains("small");
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void byDefault_aGangHoldsAfterTwelveHours_andNobodyIsEvictedForIt() {
    cluster.submit(job("running", "b", 4).runtime(minutes(800)));
    cluster.submit(gang("big", "a", 8, 1));
    cluster.at(719);
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.WAITING);
    cluster.at(720);
    assertThat(cluster.status("big").expectedStart()).contains(Instant.EPOCH.plus(minutes(800)));
    cluster.submit(job("liar", "b", 1).runtime(minutes(1)));
    cluster.at(800);
    cluster.finish("running");
    assertThat(cluster.evicted).isEmpty();
    cluster.finish("liar");
    assertThat(cluster.started).containsExactly("running", "liar", "big");
  }

  @Test
  void never_turnsHoldsOff() {
    cluster.dispatcher.setReserveNever();
    cluster.submit(job("running", "b", 4));
    cluster.submit(gang("big", "a", 8, 1));
    cluster.at(10_000);
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.WAITING);
    assertThat(cluster.dispatcher.nextDeadline()).isEmpty();
  }

  @Test
  void aGangWithinItsGuarantee_passesAHold() {
    cluster.queues.update(List.of(queue("a").build(), queue("b").build(), queue("c", 2).build()));
    block();
    cluster.submit(job("owed", "c", 2));
    cluster.submit(job("beyond", "c", 2));
    assertThat(cluster.started).contains("owed").doesNotContain("beyond");
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void anOldBacklog_doesNotStarveANewcomersQueue() {
    cluster.fill("old", "a", 100);
    cluster.at(800);
    cluster.fill("new", "b", 8);
    IntStream.range(0, 8).forEach(i -> cluster.finish("old" + i));
    assertThat(cluster.cards("b")).isEqualTo(4);
  }

  @Test
  void gangsThatCannotUseTheSameNodes_holdSideBySide() {
    cluster.nodes(2, 8).dispatcher.setReserveAfter(minutes(1));
    for (String node : List.of("n0", "n1")) {
      cluster.submit(job("on-" + node, "a", 1).allowedNodes(List.of(node)));
      cluster.submit(job("for-" + node, "a", 8).allowedNodes(List.of(node)));
    }
    cluster.at(2);
    assertThat(Stream.of("for-n0", "for-n1").map(cluster::state))
        .containsOnly(GangStatus.State.RESERVING);
  }

  @Test
  void withdrawnHolder_freesItsRoom_andSparesItsGuests() {
    block();
    cluster.submit(job("guest", "b", 1).runtime(minutes(1)));
    cluster.submit(job("endless", "b", 1));
    cluster.finish("big");
    cluster.at(30);
    assertThat(cluster.started).contains("endless");
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void higherPriorityOfTheSameQueue_takesHeldRoom() {
    block();
    cluster.submit(job("urgent", "a", 4).priority(1));
    assertThat(cluster.started).contains("urgent");
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void gangThatCanNeverFit_holdsNothing() {
    cluster.queues.update(List.of(queue("a").max("gpu", "4").build(), queue("b").build()));
    cluster.dispatcher.setReserveAfter(minutes(1));
    cluster.submit(job("running", "b", 4));
    cluster.submit(gang("overCluster", "b", 9, 1));
    cluster.submit(gang("overLimit", "a", 5, 1));
    cluster.at(5);
    cluster.submit(job("small", "b", 4));
    assertThat(cluster.started).containsExactly("running", "small");
  }

  @Test
  void roomUnderAMaximum_isHeldToo() {
    cluster.queues.update(List.of(queue("a").max("gpu", "4").build()));
    cluster.dispatcher.setReserveAfter(minutes(1));
    cluster.fill("s", "a", 4);
    cluster.submit(gang("big", "a", 4, 1));
    cluster.at(2);
    cluster.fill("t", "a", 4);
    Stream.of("s0", "s1", "s2", "s3").forEach(cluster::finish);
    assertThat(cluster.started).containsExactly("s0", "s1", "s2", "s3", "big");
  }

  @Test
  void heldRoom_isNoGroundToReclaimRunningPods() {
    cluster.queues.update(List.of(queue("a", 8).build(), queue("b", 8).build()));
    cluster.dispatcher.setReserveAfter(minutes(1));
    cluster.submit(job("first", "a", 8));
    cluster.submit(job("second", "a", 8));
    cluster.at(2);
    cluster.submit(job("claim", "b", 8));
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void manySmallHolders_doNotCrowdOutAnOlderGang() {
    cluster.nodes(2, 8).dispatcher.setReserveAfter(minutes(1));
    cluster.fill("own", "a", 8);
    cluster.fill("run", "", 8);
    cluster.submit(gang("big", "a", 2, 8));
    cluster.fill("s", "b", 80);
    for (int minute = 1, next = 0; minute < 50 && !cluster.started.contains("big"); minute++) {
      cluster.at(minute);
      cluster.finish(cluster.started.get(next++));
    }
    assertThat(cluster.started).contains("big");
  }

  @Test
  void whenTheGangsAheadLeave_aLaterOneHolds() {
    cluster.nodes(2, 8).dispatcher.setReserveAfter(minutes(1));
    cluster.fill("run", "", 16);
    cluster.submit(job("first", "a", 8));
    cluster.at(1);
    cluster.submit(gang("big", "a", 2, 8));
    cluster.at(2);
    cluster.submit(job("later", "b", 8));
    cluster.at(4);
    assertThat(cluster.state("later")).isEqualTo(GangStatus.State.WAITING);
    cluster.finish("big", "first");
    assertThat(cluster.state("later")).isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void gangAtItsMaximum_holdsNoRoom() {
    Cluster racks = new Cluster(queue("a").max("gpu", "8"), queue("b"));
    for (String name : List.of("idle", "busy")) {
      racks.dispatcher.putNode(Cluster.node(name, 8).label("rack", name).build());
    }
    racks.dispatcher.setReserveAfter(minutes(1));
    racks.submit(job("running", "a", 8).allowedNodes(List.of("busy")));
    racks.submit(gang("next", "a", 2, 4).within("rack"));
    racks.at(2);
    racks.submit(job("other", "b", 8));
    assertThat(racks.status("next").placements()).isEmpty();
    assertThat(racks.status("next").reasons().get(0).code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
    assertThat(racks.started).contains("other");
  }

  @Test
  void aGangThatNeverFits_doesNotTakeTheTurnOfItsQueue() {
    cluster.submit(job("running", "", 8));
    cluster.submit(job("first", "b", 2));
    cluster.at(3);
    cluster.submit(gang("huge", "b", 2, 8).priority(1));
    cluster.at(23);
    cluster.submit(job("second", "a", 2));
    cluster.at(800);
    assertThat(Stream.of("first", "second").map(cluster::state))
        .containsExactly(GangStatus.State.RESERVING, GangStatus.State.WAITING);
  }

  @Test
  void afterALongWait_aTurnGoesOnWhileThePodsInItsWayKeepEnding() {
    cluster.fill("s", "b", 20);
    cluster.submit(job("big", "a", 8).submittedAt(Instant.EPOCH.minus(Duration.ofDays(3))));
    for (int i = 0; i < 8; i++) {
      cluster.at(180 * (i + 1));
      cluster.finish("s" + i);
    }
    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RUNNING);
  }

  /** The parent's maximum is 8. Its children use 6, and "large" holds the rest. */
  private static Cluster withAHeldMaximum() {
    Cluster cluster =
        new Cluster(queue("p").max("gpu", "8").child(queue("x").build()).child(queue("y").build()))
            .nodes(2, 8);
    cluster.dispatcher.setReserveAfter(minutes(10));
    cluster.submit(job("running", "p.x", 4));
    cluster.submit(job("low", "p.y", 2));
    cluster.submit(job("large", "p.x", 4));
    cluster.at(10);
    cluster.submit(job("urgent", "p.y", 2).priority(5));
    return cluster;
  }

  @Test
  void aHeldMaximum_makesNobodyEvict() {
    Cluster cluster = withAHeldMaximum();
    assertThat(cluster.status("urgent").reasons().get(0).code())
        .isEqualTo(ReasonCode.HELD_FOR_ANOTHER);
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void whenTheHolderOfAMaximumGivesUp_thoseBehindItStart() {
    Cluster cluster = withAHeldMaximum();
    cluster.finish("large");
    assertThat(cluster.started).endsWith("urgent");
  }

  @Test
  void whereGuaranteesAddUpToTheCluster_aLargeGangStillStarts() {
    Cluster cluster = new Cluster(queue("a", 32), queue("b", 32)).nodes(8, 8);
    Random random = new Random(1);
    Map<String, Integer> hoursLeft = new LinkedHashMap<>();
    for (int hour = 0; !cluster.started.contains("large"); hour++) {
      assertThat(hour).as("hours").isLessThan(72);
      cluster.at(60 * hour);
      if (hour == 1) {
        cluster.submit(gang("large", "a", 3, 8));
      }
      for (int i = 0; i < 40; i++) {
        hoursLeft.put("small" + hour + "-" + i, 1 + random.nextInt(24));
        cluster.submit(
            job("small" + hour + "-" + i, i % 2 == 0 ? "a" : "b", 1)
                .runtime(Duration.ofHours(hoursLeft.get("small" + hour + "-" + i))));
      }
      for (String job : List.copyOf(cluster.started)) {
        if (hoursLeft.containsKey(job) && hoursLeft.merge(job, -1, Integer::sum) == 0) {
          cluster.finish(job);
        }
      }
    }
  }

  @Test
  void aGuaranteedGang_takesRoomThatItsQueueHolds_ratherThanReclaim() {
    Cluster cluster = new Cluster(queue("a", 4), queue("b")).nodes(2, 8);
    cluster.submit(job("whole", "b", 8));
    cluster.submit(job("half", "b", 4));
    cluster.submit(job("big", "a", 8));
    cluster.at(12 * 60 + 1);
    cluster.submit(job("small", "a", 1));

    assertThat(cluster.evicted).isEmpty();
    assertThat(cluster.started).contains("small");
  }

  @Test
  void aHolderThatItsOwnQueuePasses_keepsItsPlaceUnderTheGuarantee() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b")).nodes(3, 8);
    cluster.submit(job("own", "a", 2).allowedNodes(List.of("n0")));
    cluster.submit(job("rest", "b", 6).allowedNodes(List.of("n0")));
    cluster.submit(job("whole", "b", 8));
    cluster.submit(job("half", "b", 4));
    cluster.submit(job("big", "a", 8));
    cluster.at(12 * 60 + 1);
    cluster.submit(job("first", "a", 1));
    cluster.submit(job("second", "a", 1));
    assertThat(cluster.started).contains("first").doesNotContain("second");

    cluster.finish("own", "first");
    assertThat(cluster.started).contains("big");
  }
}

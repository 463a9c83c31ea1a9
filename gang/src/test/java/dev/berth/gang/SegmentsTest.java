package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.gang.model.StopReason;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SegmentsTest {
  private static final Segment PAIRS = Segment.within(2, "rack");

  static Gang.Builder segmented(String name, int members, int cardsEach, Segment... segments) {
    Gang.Builder gang = Gang.builder(name);
    for (int i = 0; i < members; i++) {
      gang.member(Member.of(cards(name + "-" + i, cardsEach)).withSegments(segments));
    }
    return gang;
  }

  /** The rack of each member that has room, in the order of rank. */
  private static String racks(Rig rig, String gang) {
    return rig.nodesOf(gang).stream()
        .map(node -> node.substring(0, 1))
        .collect(Collectors.joining());
  }

  @Test
  void eachSegment_liesInOneRack() {
    assertThat(racks(Rig.withRacks(3, 1, 3, 2).run(segmented("j", 6, 8, PAIRS)), "j"))
        .matches("(aa|cc|dd){3}");
  }

  @Test
  void theReason_namesTheSegmentAndLevel() {
    Reason why =
        Rig.withRacks(3, 2, 3)
            .occupy("b0", "old", 8, 0)
            .run(segmented("j", 6, 8, PAIRS))
            .cause("j");
    assertThat(why.code()).isEqualTo(ReasonCode.LOCALITY);
    assertThat(why.subject()).isEqualTo("rack");
    assertThat(why.message()).contains("no single rack has room for segment 2 (j-4 to j-5)");
  }

  @Test
  void aPreferredSegment_isGivenUpOnlyIfItMustBe() {
    Segment near = Segment.near(2, "rack");
    assertThat(racks(Rig.withRacks(3, 1, 2).run(segmented("j", 4, 8, near)), "j"))
        .matches("(aa|cc){2}");
    assertThat(Rig.withRacks(3, 1).run(segmented("j", 4, 8, near)).started()).hasSize(4);
  }

  @Test
  void aLeaderAndItsWorkers_shareARack() {
    Gang.Builder gang = Gang.builder("j");
    gang.member(Member.of(cards("leader", 8)).withRole("leader").withGroup("g").withWithin("rack"));
    for (int i = 0; i < 2; i++) {
      gang.member(
          Member.of(cards("w" + i, 4)).withRole("worker").withGroup("g").withWithin("rack"));
    }
    assertThat(racks(Rig.withRacks(1, 1, 2).run(gang.member(cards("other", 8))), "j"))
        .matches("ccc[ab]");
  }

  @Test
  void anElasticGang_growsByWholeSegments() {
    Rig rig =
        Rig.withRacks(3, 2).occupy("b0", "old", 8, 0).run(segmented("j", 6, 8, PAIRS).minMember(2));
    assertThat(racks(rig, "j")).isEqualTo("aa");
    assertThat(racks(rig.end("old"), "j")).isEqualTo("aabb");
  }

  @Test
  void anElasticGang_shrinksByWholeSegments() {
    Rig rig = Rig.withRacks(2, 2).run(segmented("j", 4, 8, PAIRS).minMember(2));
    assertThat(rig.run(gang("urgent", 1, 8).priority(5)).evicted())
        .containsExactlyInAnyOrder("j-2", "j-3");
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 20})
  void aPreemptor_clearsRoomForWholeSegments(int rackCount) {
    int[] sizes = new int[rackCount];
    Arrays.fill(sizes, 2);
    Rig rig = Rig.withRacks(sizes);
    for (int r = 0; r < rackCount; r++) {
      String rack = String.valueOf((char) ('a' + r));
      rig.occupy(rack + 0, "low-" + rack, 8, 0).occupy(rack + 1, "high-" + rack, 8, r < 2 ? 1 : 9);
    }
    assertThat(rig.run(segmented("j", 4, 8, PAIRS).priority(5)).evicted())
        .containsExactlyInAnyOrder("low-a", "high-a", "low-b", "high-b");
    assertThat(racks(rig.victimsLeave(), "j")).matches("aabb|bbaa");
  }

  @Test
  void aHold_keepsWholeSegments() {
    Rig rig =
        new Rig(
            Dispatcher.builder().levels(List.of("rack")).reserveAfter(Duration.ofMinutes(1)),
            List.of());
    Rig.withRacks(1, 2)
        .dispatcher
        .snapshot()
        .nodes()
        .forEach(node -> rig.dispatcher.putNode(node.node()));
    rig.occupy("b0", "old", 8, 0).run(segmented("j", 2, 8, PAIRS)).after(Duration.ofMinutes(2));
    assertThat(rig.cause("j").code()).isEqualTo(ReasonCode.HOLDING_ROOM);
    assertThat(racks(rig, "j")).isEqualTo("bb");
  }

  @Test
  void aReplacement_joinsItsSegment() {
    Rig rig = Rig.withRacks(2, 3, 1).run(segmented("j", 4, 8, PAIRS).minMember(4));
    String lost =
        rig.status("j").placements().stream()
            .filter(pod -> pod.node().equals("b0"))
            .findAny()
            .orElseThrow()
            .pod()
            .name();
    rig.dispatcher.removeNode("b0");
    rig.run(
        Gang.builder("j").minMember(4).member(Member.of(cards("again", 8)).withSegments(PAIRS)));
    assertThat(rig.placement("again").node()).as("for " + lost).isEqualTo("b2");
  }

  @Test
  void twoMembersOfOneRank_doNotStandInForAMissingRank() {
    Gang.Builder gang = Gang.builder("j");
    List<Integer> ranks = List.of(0, 2, 2);
    for (int i = 0; i < ranks.size(); i++) {
      gang.member(Member.of(cards("j-" + i, 8)).withSegments(PAIRS).withRank(ranks.get(i)));
    }
    assertThat(racks(Rig.withRacks(2, 2).run(gang), "j")).isIn("abb", "baa");
  }

  @Test
  void aSecondMemberForARankThatRuns_stopsNoSegment() {
    Rig rig = Rig.withRacks(2, 3).occupy("b0", "old", 8, 0).occupy("b1", "older", 8, 0);
    rig.run(segmented("j", 2, 8, PAIRS).minMember(2)).end("old", "older");
    rig.run(
        Gang.builder("j")
            .minMember(2)
            .member(Member.of(cards("twin", 8)).withSegments(PAIRS).withRank(1)));
    assertThat(rig.actions(Action.Stop.class)).isEmpty();
  }

  @Test
  void aSegmentWhoseRackIsFull_startsAgainInAnother() {
    Rig rig =
        Rig.withRacks(2, 2, 2)
            .occupy("c0", "old", 8, 0)
            .run(segmented("j", 4, 8, PAIRS).minMember(4));
    rig.dispatcher.removeNode("b1");
    rig.run(Gang.builder("j").minMember(4).member(Member.of(cards("j-3b", 8)).withSegments(PAIRS)));
    assertThat(rig.actions(Action.Stop.class)).as("while no rack has room").isEmpty();

    Action.Stop stop = Iterables.getOnlyElement(rig.end("old").actions(Action.Stop.class));
    assertThat(stop.reason()).isEqualTo(StopReason.SEGMENT_REPAIR);
    assertThat(stop.attempts()).map(Attempt::node).containsExactly("b0");
    assertThat(rig.run(gang("other", 2, 8)).started()).as("its room is kept").isEmpty();

    rig.dispatcher.gone(stop.attempts().get(0).pod().name());
    rig.run(Gang.builder("j").minMember(4).member(Member.of(cards("j-2b", 8)).withSegments(PAIRS)));
    assertThat(racks(rig, "j")).isEqualTo("aacc");
  }

  @Test
  void aSegmentRestarts_onceItsSurvivorIsConfirmed() {
    Rig rig = Rig.withRacks(2, 2);
    rig.dispatcher.submit(segmented("j", 2, 8, PAIRS).minMember(2).build());
    rig.dispatcher.dispatch(Instant.EPOCH);
    rig.dispatcher.removeNode("a1");
    rig.run(Gang.builder("j").minMember(2).member(Member.of(cards("j-1b", 8)).withSegments(PAIRS)));
    assertThat(rig.actions(Action.Stop.class)).isEmpty();

    rig.dispatcher.started("j-0");
    assertThat(rig.run().actions(Action.Stop.class)).hasSize(1);
  }

  @Test
  void aSegmentWhoseRackIsFull_evictsForAnother() {
    Rig rig =
        Rig.withRacks(2, 2)
            .run(segmented("j", 2, 8, PAIRS).minMember(2).priority(9), gang("low", 2, 8));
    rig.dispatcher.removeNode("a1");
    rig.run(
        Gang.builder("j")
            .minMember(2)
            .priority(9)
            .member(Member.of(cards("j-1b", 8)).withSegments(PAIRS)));
    assertThat(rig.actions(Action.Stop.class)).hasSize(1);

    rig.dispatcher.gone("j-0");
    rig.run(
        Gang.builder("j")
            .minMember(2)
            .priority(9)
            .member(Member.of(cards("j-0b", 8)).withSegments(PAIRS)));
    assertThat(racks(rig.victimsLeave(), "j")).isEqualTo("bb");
  }

  @Test
  void anExtraSegmentThatCannotBeMadeWhole_stops() {
    Rig rig = Rig.withRacks(2, 2).run(segmented("j", 4, 8, PAIRS).minMember(2));
    rig.dispatcher.removeNode("a1");
    rig.run(
        Gang.builder("j").minMember(2).member(Member.of(cards("again", 8)).withSegments(PAIRS)));

    assertThat(rig.actions(Action.Stop.class))
        .flatMap(Action.Stop::attempts)
        .map(Attempt::node)
        .containsExactly("a0");
  }

  @Test
  void aMove_neverSplitsASegment() {
    Rig rig = Rig.withRacks(1, 1, 1).occupy("a0", "x", 4, 0).occupy("b0", "y", 4, 0);
    rig.run(segmented("j", 2, 3, PAIRS).movable(true), gang("big", 1, 8));

    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.dispatcher.defragment().moves())
        .noneMatch(move -> move.from().pod().name().startsWith("j"));
  }

  @Test
  void aTenantsSegments_keepToItsCells() {
    Rig rig = Rig.of(Rig.racks(3, 3).quota("red", "RACK", 2).build());
    rig.run(segmented("j", 4, 8, Segment.within(2, "RACK")).tenant("red"));
    assertThat(racks(rig, "j")).matches("(aa|bb|cc){2}");
    assertThat(rig.status("j").guaranteed()).isTrue();
  }

  @Test
  void segmentsThatDoNotNest_areRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                Member.of(cards("p", 1))
                    .withSegments(Segment.within(6, "block"), Segment.within(4, "rack")))
        .withMessageContaining("segments of 4 do not divide those of 6");
  }
}

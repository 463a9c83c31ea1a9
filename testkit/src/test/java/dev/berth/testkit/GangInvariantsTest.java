package dev.berth.testkit;

import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pod;
import static dev.berth.testkit.ForgedTurns.withActions;
import static dev.berth.testkit.ForgedTurns.withAfter;
import static dev.berth.testkit.ForgedTurns.withTerms;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Each check fails on a real turn or state that is changed in one point. */
class GangInvariantsTest {
  private final Host host = new EvictionScene().host;

  private static void fails(String message, ThrowingCallable check) {
    assertThatThrownBy(check).isInstanceOf(AssertionError.class).hasMessageContaining(message);
  }

  private Turn play(Gang.Builder gang, String... nodes) {
    host.submit(gang.allowedNodes(List.of(nodes)).build());
    Turn turn = host.dispatch();
    GangInvariants.assertAll(host, turn);
    return turn;
  }

  private static Gang.Builder pair(int cards) {
    return Gang.builder("gang").members(2, pod(cards).build());
  }

  @Test
  void host_thatMissedAnEndOrARecord() {
    play(gang(2), "x");
    host.pods.get("g1-0").record = PlacementRecord.of(List.of());
    fails("but its record is", () -> GangInvariants.assertHostAgrees(host));
    host.dispatcher().gone("g1-0");
    fails("but booked as", () -> GangInvariants.assertHostAgrees(host));
  }

  @Test
  void start_ofAPodThatRuns() {
    host.submit(gang(2).build());
    host.pods.get("g1-0").node = "x";
    fails("g1-0 is WAITING", host::dispatch);
  }

  @Test
  void card_thatIsBookedTwice() {
    Turn turn = play(gang(8), "x");
    Pod other = Pod.builder("other").gpus(1).build();
    host.dispatcher().bind(other, "x", PlacementRecord.of(List.of(GpuSet.ofBits(1))));
    Turn forged = withAfter(turn, host.dispatcher().snapshot());
    fails("is booked twice", () -> GangInvariants.assertCardsExclusive(forged));
  }

  @Test
  void startOrReservationOrEviction_belowTheMinimum() {
    Turn start = play(pair(4).minMember(1), "x");
    failsWithMinimum(start, "g1", 3);
    Turn eviction = play(gang(4).priority(1), "x");
    failsWithMinimum(eviction, "g1", 2);
    failsWithMinimum(eviction, "g2", 2);
  }

  private void failsWithMinimum(Turn turn, String gang, int minimum) {
    Turn forged = withTerms(turn, gang, terms -> terms.minMember(minimum));
    fails("short of the minimum", () -> GangInvariants.assertAllOrNothing(host, forged));
  }

  @Test
  void wholeGang_thatIsEvictedInPart() {
    play(pair(4).minMember(1), "x");
    Turn turn = play(gang(4).priority(1), "x");
    Action.Evict extra = turn.actions(Action.Evict.class).get(0);
    Action whole =
        new ForgedTurns.Evict("g1", extra.placements(), true, "g2", EvictionReason.PRIORITY);
    fails(
        "leaves some",
        () -> GangInvariants.assertAllOrNothing(host, withActions(turn, List.of(whole))));
  }

  @Test
  void start_inTwoChainsOrOnOtherCards() {
    Turn turn = play(gang(8).members(1, pod(4).build()).anyChain(true), "n1", "box");
    Turn oneChain = withTerms(turn, "g1", terms -> terms.anyChain(false));
    Turn oneType = withTerms(turn, "g1", terms -> terms.cardType("A100"));
    fails("spans chains", () -> GangInvariants.assertAllOrNothing(host, oneChain));
    fails("is not on cards of type", () -> GangInvariants.assertAllOrNothing(host, oneType));
  }

  @Test
  void start_onANodeThatMayNotTakeIt() {
    Turn turn = play(gang(8), "x");
    Node node = host.nodes.get("x");
    for (Node unfit :
        List.of(
            node.withReady(false),
            node.toBuilder().cordoned(true).build(),
            node.withGpuHealthy(0, false),
            node.toBuilder().cpu("3").build())) {
      host.putNode(unfit);
      Turn forged = withAfter(turn, host.dispatcher().snapshot());
      fails("may not start", () -> GangInvariants.assertStartsAllowed(forged));
    }
  }

  @Test
  void start_onANodeThatIsNotAllowed() {
    host.submit(gang(2).build());
    Turn turn = withTerms(host.dispatch(), "g1", terms -> terms.allowedNodes(List.of("other")));
    fails("may not start", () -> GangInvariants.assertStartsAllowed(turn));
  }

  @Test
  void start_besideAPodThatAvoidsIt() {
    Turn turn = play(gang(2), "x");
    PodAffinity away = PodAffinity.awayFrom(Selector.of("app", "web"), Node.HOSTNAME);
    host.dispatcher().bind(Pod.builder("other").podAffinity(away).build(), "x");
    Turn forged = withAfter(turn, host.dispatcher().snapshot());
    fails("must keep away", () -> GangInvariants.assertStartsAllowed(forged));
  }

  @Test
  void start_thatNoActionNames() {
    Turn turn = withActions(play(gang(2), "x"), List.of());
    fails("became", () -> GangInvariants.assertWaitingLeavesNoTrace(turn));
  }

  @Test
  void gang_thatWaitsBesideFreeRoom() {
    host.submit(gang(2).build());
    fails("sleeps", () -> GangInvariants.assertNobodyOverslept(host));
  }
}

package dev.berth.testkit;

import static dev.berth.gang.model.EvictionReason.CELL_OWNER;
import static dev.berth.gang.model.EvictionReason.OVER_SKU;
import static dev.berth.gang.model.EvictionReason.PRIORITY;
import static dev.berth.gang.model.EvictionReason.RECLAIM;
import static dev.berth.gang.model.EvictionReason.TENANT_PRIORITY;
import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.Obstruction;
import dev.berth.testkit.internal.oracle.Obstructions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way to be in the way is found where it holds, and not in the cases nearest to it. */
class ObstructionsTest {
  private static final Selector WEB = Selector.of("app", "web");

  private EvictionScene scene =
      new EvictionScene(
          Queue.builder("capped").max("gpu", "4").build(),
          Queue.builder("assured").guaranteed("gpu", "4").build());

  private static Obstruction find(Turn turn) {
    return Obstructions.check(Eviction.allOf(turn.trace).get(0));
  }

  private Obstruction find(Gang.Builder preemptor, String node, EvictionReason reason) {
    return find(scene.evictFor(preemptor, node, reason));
  }

  private void refuses(Gang.Builder preemptor, String node, EvictionReason reason) {
    Turn turn = scene.evictFor(preemptor, node, reason);
    assertThatThrownBy(() -> GangInvariants.assertVictimsWereInTheWay(scene.host, turn))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("is not in the way");
  }

  @ParameterizedTest
  @EnumSource(
      names = {"OVER_SKU", "MAINTENANCE"},
      mode = EnumSource.Mode.EXCLUDE)
  void node_mustBeShared_whateverOtherGangsGain(EvictionReason reason) {
    scene.running(gang(2), "x").followedBy(gang(2).priority(9), "y");
    assertThat(find(gang(2), "x", reason)).isEqualTo(Obstruction.NODE);
    refuses(gang(2), "y", reason);
    refuses(gang(2), "", reason);
  }

  @Test
  void podRule_mustBeRequired_andReachTheVictim() {
    scene.running(gang(2), "x");
    PodAffinity away = PodAffinity.awayFrom(WEB, "zone");
    Spread spread = Spread.of(WEB, "zone", 1);
    assertThat(find(gang(pod(2).podAffinity(away)), "y", PRIORITY)).isEqualTo(Obstruction.POD_RULE);
    assertThat(find(gang(pod(2).spread(spread)), "y", PRIORITY)).isEqualTo(Obstruction.POD_RULE);
    refuses(gang(pod(2).podAffinity(away.preferred(50))), "y", PRIORITY);
    refuses(gang(pod(2).spread(spread.withRequired(false))), "y", PRIORITY);
    refuses(gang(pod(2).podAffinity(PodAffinity.beside(WEB, "zone").preferred(50))), "y", PRIORITY);
    refuses(gang(pod(2).podAffinity(PodAffinity.awayFrom(WEB, Node.HOSTNAME))), "y", PRIORITY);
    refuses(gang(pod(2).spread(Spread.of(Selector.of("app", "db"), "zone", 1))), "y", PRIORITY);
  }

  @Test
  void tenantQuota_mustBeOfOneChain_andOneTenant() {
    scene.running(gang(2).tenant("red"), "n1");
    assertThat(find(gang(2).tenant("red"), "n2", TENANT_PRIORITY))
        .isEqualTo(Obstruction.TENANT_QUOTA);
    refuses(gang(2).tenant("red"), "box", TENANT_PRIORITY);
    refuses(gang(2).tenant("blue"), "n2", CELL_OWNER);
  }

  @Test
  void sku_needsAPreemptorWithinItsOwn_inTheVictimsChain() {
    scene.running(gang(pod(2).cpu("17")).tenant("red"), "n1");
    assertThat(find(gang(2).tenant("blue"), "n1", OVER_SKU)).isEqualTo(Obstruction.SKU);
    assertThat(find(gang(2).tenant("blue"), "n2", OVER_SKU)).isEqualTo(Obstruction.UNSEEN_SKU);
    refuses(gang(pod(2).cpu("17")).tenant("blue"), "n1", OVER_SKU);
    refuses(gang(2).tenant("blue"), "box", OVER_SKU);
  }

  @Test
  void maximum_mustBeShared_andPassed() {
    scene.running(gang(2).queue("capped"), "x");
    assertThat(find(gang(3).queue("capped"), "y", PRIORITY)).isEqualTo(Obstruction.MAXIMUM);
    refuses(gang(2).queue("capped"), "y", PRIORITY);
    refuses(gang(3).queue("assured"), "y", RECLAIM);
  }

  @Test
  void terminatingPods_mayFillAMaximum() {
    scene.running(gang(2).queue("capped"), "x").running(gang(1).queue("capped"), "x");
    scene.host.dispatcher().terminating("g1-0");
    assertThat(find(gang(2).queue("capped"), "y", PRIORITY))
        .isEqualTo(Obstruction.UNSEEN_STUCK_PODS);
    refuses(gang(1).queue("capped"), "y", PRIORITY);
  }

  @Test
  void guarantee_countsOnlyWhereThePlanReclaims() {
    scene.running(gang(8), "y").running(gang(2).queue("assured"), "x");
    refuses(gang(3).queue("assured"), "y", PRIORITY);
    Turn turn = scene.evictFor(gang(3).queue("assured"), "y", PRIORITY);
    Action reclaim =
        new ForgedTurns.Evict(
            "g1", turn.trace.heldBefore(turn.trace.gang("g1")), true, "preemptor", RECLAIM);
    Turn both =
        ForgedTurns.withActions(
            turn, List.of(turn.actions().get(0), reclaim, turn.actions().get(1)));
    assertThat(find(both)).isEqualTo(Obstruction.GUARANTEE);
  }

  @Test
  void unseenReclaim_needsAGangThatWaitsForTheNode_andAGuaranteeThatOnlyTheVictimPasses() {
    scene.running(gang(2).queue("assured"), "x").waiting(gang(8).allowedNodes(List.of("y")));
    assertThat(find(gang(3).queue("assured"), "y", PRIORITY)).isEqualTo(Obstruction.UNSEEN_RECLAIM);
    refuses(gang(3).queue("assured"), "n1", PRIORITY);
    refuses(gang(2).queue("assured"), "y", PRIORITY);
    refuses(gang(5).queue("assured"), "y", PRIORITY);
  }

  @Test
  void unseenReservation_needsAGangThatOutranksThePreemptor_onTheVictimsNode() {
    scene = new EvictionScene().running(gang(8), "x").followedBy(gang(8).priority(2), "x");
    assertThat(find(gang(8).priority(1), "", PRIORITY)).isEqualTo(Obstruction.UNSEEN_RESERVATION);
    refuses(gang(8).priority(2), "", PRIORITY);
  }

  @Test
  void holderWithoutRoom_isObstructedOnlyUnderAMaximumOfBoth() {
    scene.running(gang(2).queue("capped"), "x");
    EvictionReason overrun = EvictionReason.BACKFILL_OVERRUN;
    assertThat(find(gang(3).queue("capped"), "", overrun)).isEqualTo(Obstruction.HELD_MAXIMUM);
    refuses(gang(2).queue("capped"), "", overrun);
    refuses(gang(3).queue("assured"), "", overrun);
    refuses(gang(3).queue("capped"), "", PRIORITY);
  }
}

package dev.berth.testkit;

import static dev.berth.gang.model.EvictionReason.BACKFILL_OVERRUN;
import static dev.berth.gang.model.EvictionReason.BELOW_MINIMUM;
import static dev.berth.gang.model.EvictionReason.CELL_OWNER;
import static dev.berth.gang.model.EvictionReason.ELASTIC_EXTRA;
import static dev.berth.gang.model.EvictionReason.EVICTION_RULE;
import static dev.berth.gang.model.EvictionReason.OVER_SKU;
import static dev.berth.gang.model.EvictionReason.PRIORITY;
import static dev.berth.gang.model.EvictionReason.RECLAIM;
import static dev.berth.gang.model.EvictionReason.TENANT_PRIORITY;
import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pair;
import static dev.berth.testkit.EvictionScene.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each right is accepted where it holds, and refused for each condition that it lacks. */
class EvictionRightsTest {
  private EvictionScene scene = new EvictionScene();

  private static Gang.Builder red(int priority) {
    return gang(2).tenant("red").priority(priority);
  }

  private void accepts(Gang.Builder preemptor, EvictionReason reason) {
    Turn turn = scene.evictFor(preemptor, "", reason);
    assertThatCode(() -> GangInvariants.assertBordersRespected(scene.host, turn))
        .doesNotThrowAnyException();
  }

  private void refuses(Gang.Builder preemptor, EvictionReason reason, String message) {
    refuses(scene.evictFor(preemptor, "", reason), message);
  }

  private void refuses(Turn turn, String message) {
    assertThatThrownBy(() -> GangInvariants.assertBordersRespected(scene.host, turn))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  @Test
  void priority_needsAHigherOne_ofAGangThatPreempts() {
    scene.running(gang(2).priority(-5), "x");
    accepts(gang(2), PRIORITY);
    refuses(gang(2).priority(-5), PRIORITY, "no higher priority");
    refuses(gang(2).preempts(false), PRIORITY, "evicts nobody");
    refuses(red(Gang.OPPORTUNISTIC), PRIORITY, "evicts nobody");
  }

  @ParameterizedTest
  @EnumSource(names = {"PRIORITY", "ELASTIC_EXTRA", "BELOW_MINIMUM"})
  void extras_doNotEvictBy(EvictionReason reason) {
    refuses(evictionForExtras(reason), "is for elastic extras");
  }

  @Test
  void extras_reclaim() {
    scene = new EvictionScene(Queue.builder("a").build());
    Turn turn = evictionForExtras(RECLAIM);
    assertThatCode(() -> GangInvariants.assertBordersRespected(scene.host, turn))
        .doesNotThrowAnyException();
  }

  private Turn evictionForExtras(EvictionReason reason) {
    Turn turn = scene.running(gang(2), "x").evictFor(gang(2).priority(1).minMember(1), "y", reason);
    List<Action> startFirst = new ArrayList<>(turn.actions());
    startFirst.add(startFirst.remove(0));
    return ForgedTurns.withActions(turn, startFirst);
  }

  @Test
  void elasticExtra_needsAnEqualPriority_andLeavesTheMinimum() {
    scene.running(pair().minMember(1), "x");
    refuses(gang(2), ELASTIC_EXTRA, "takes more than extras");
    scene.takingOnlyAnExtra();
    accepts(gang(2), ELASTIC_EXTRA);
    refuses(gang(2).priority(-1), ELASTIC_EXTRA, "no equal priority");
    scene.running(pair(), "y");
    refuses(gang(2), ELASTIC_EXTRA, "takes more than extras");
  }

  @Test
  void elasticExtra_onATenantsNode_isOnlyForTheSameTenant() {
    scene.takingOnlyAnExtra().running(pair().minMember(1).tenant("red"), "n1");
    accepts(red(0), ELASTIC_EXTRA);
    refuses(gang(2).tenant("blue"), ELASTIC_EXTRA, "of one tenant");
    scene.running(pair().minMember(1), "n2");
    refuses(gang(2), ELASTIC_EXTRA, "is on tenants' nodes");
  }

  @Test
  void belowMinimum_needsALostMember_andNoGuarantee() {
    scene.running(pair().priority(9), "x");
    refuses(gang(2), BELOW_MINIMUM, "has its minimum");
    scene.losingAMember();
    accepts(gang(2), BELOW_MINIMUM);
    scene.running(pair().tenant("red"), "n1").losingAMember();
    refuses(gang(2), BELOW_MINIMUM, "takes guaranteed work");
  }

  @Test
  void onATenantsNode_onlyAnOwnerEvictsABorrower() {
    scene.running(gang(2).priority(5), "n1");
    accepts(red(0), CELL_OWNER);
    refuses(gang(2).priority(9), CELL_OWNER, "is not for an owner");
    refuses(gang(2).priority(9), PRIORITY, "is on tenants' nodes");
    refuses(gang(2), EVICTION_RULE, "is on tenants' nodes");
    refuses(red(9), TENANT_PRIORITY, "not between guaranteed gangs");
    refuses(red(9), OVER_SKU, "not between guaranteed gangs");
  }

  @Test
  void outsideTheCells_nobodyIsAnOwner() {
    scene.running(gang(2), "x");
    refuses(red(0), CELL_OWNER, "is on no tenant's node");
  }

  @Test
  void ruleAndReclaim_belongToDifferentDispatchers() {
    scene.running(gang(2), "x");
    accepts(gang(2), EVICTION_RULE);
    refuses(gang(2), RECLAIM, "reclaims without queues");
    scene = new EvictionScene(Queue.builder("a").build()).running(gang(2), "x");
    accepts(gang(2), RECLAIM);
    refuses(gang(2), EVICTION_RULE, "eviction rule beside queues");
  }

  @ParameterizedTest
  @EnumSource(names = {"PRIORITY", "EVICTION_RULE", "RECLAIM", "CELL_OWNER"})
  void guaranteedWork_isNoBorrower(EvictionReason reason) {
    scene = reason == RECLAIM ? new EvictionScene(Queue.builder("a").build()) : scene;
    scene.running(red(0), "n1");
    refuses(gang(2).tenant("blue").priority(9), reason, "takes guaranteed work");
  }

  @Test
  void lazyGang_isABorrowerOnlyOnceItsTenantHasOutrankedIt() {
    scene.running(red(0).lazyPreemption(true), "n1").waiting(red(1));
    refuses(gang(2).tenant("blue"), CELL_OWNER, "takes guaranteed work");
  }

  @Test
  void tenantPriority_needsOneTenantAndAHigherPriority() {
    scene.running(red(1), "n1");
    accepts(red(2), TENANT_PRIORITY);
    refuses(red(1), TENANT_PRIORITY, "no higher priority");
    refuses(gang(2).tenant("blue").priority(2), TENANT_PRIORITY, "of one tenant");
    refuses(gang(2).priority(2), TENANT_PRIORITY, "of one tenant");
    refuses(gang(2).tenant("blue"), OVER_SKU, "is within its SKU");
  }

  @Test
  void overSku_needsAnotherTenant_andOverridesProtection() {
    Member greedy = Member.of(pod(2).cpu("17").build()).withEvictable(false);
    scene.running(Gang.builder("gang").member(greedy).tenant("red"), "n1");
    accepts(gang(2).tenant("blue"), OVER_SKU);
    refuses(red(1), OVER_SKU, "of two tenants");
  }

  @ParameterizedTest
  @EnumSource(
      names = {"CELL_OWNER", "OVER_SKU"},
      mode = EnumSource.Mode.EXCLUDE)
  void protection_yieldsOnlyToAnOwnersReasons(EvictionReason reason) {
    scene.running(
        Gang.builder("gang").member(Member.of(pod(2).build()).withEvictable(false)), "n1");
    accepts(red(1), CELL_OWNER);
    refuses(red(1), reason, "takes a protected pod");
  }

  @Test
  void daemon_yieldsToNobody() {
    scene.running(gang(pod(2).kind(Pod.Kind.DAEMON)), "n1");
    refuses(red(1), CELL_OWNER, "takes a protected pod");
  }

  @Test
  void overrun_needsABackfilledGangPastItsRunTime() {
    scene.running(gang(4).runtime(Duration.ofHours(1)), "x");
    refuses(gang(8), BACKFILL_OVERRUN, "was not backfilled");
    scene.running(gang(8), "x").running(gang(2).runtime(Duration.ofMinutes(1)), "x");
    refuses(gang(8), BACKFILL_OVERRUN, "has run time left");
    scene.host.pass(Duration.ofMinutes(2));
    Turn turn = scene.host.dispatch();
    assertThat(turn.actions(Action.Evict.class))
        .map(Action.Evict::reason)
        .containsExactly(BACKFILL_OVERRUN);
    GangInvariants.assertAll(scene.host, turn);
  }
}

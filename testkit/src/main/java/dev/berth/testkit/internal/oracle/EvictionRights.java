package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.util.List;

/** Checks the right that an eviction's reason claims. {@link QueueRules} has the queues' part. */
public final class EvictionRights {
  private final Eviction eviction;
  private final DispatchTrace trace;
  private final Gang victim;

  private final List<Placement> taken;
  private boolean inferredADemotion;

  private EvictionRights(Eviction eviction) {
    this.eviction = eviction;
    trace = eviction.trace();
    victim = eviction.victim();

    taken = eviction.action().placements();
  }

  /**
   * Throws if the right is lacking. Returns whether it rests on a demotion that no action shows.
   */
  public static boolean check(Eviction eviction, boolean hasQueues) {
    EvictionRights rights = new EvictionRights(eviction);
    rights.check(hasQueues);
    return rights.inferredADemotion;
  }

  private void check(boolean hasQueues) {
    EvictionReason reason = eviction.action().reason();
    eviction.require(
        victim.members().stream()
            .filter(member -> taken.stream().anyMatch(held -> held.pod().equals(member.pod())))
            .allMatch(
                m -> !m.pod().kind().permanent() && (m.evictable() || eviction.isByAnOwner())),
        "takes a protected pod");
    if (eviction.isADrain()) {
      return;
    }
    SharerRule.check(eviction);
    if (reason == EvictionReason.BACKFILL_OVERRUN) {
      checkOverrun();
      return;
    }
    eviction.require(
        eviction.preemptor().preempts()
            && (eviction.preemptor().tenant().isEmpty() || isGuaranteed(eviction.preemptor())),
        "is for a gang that evicts nobody");
    eviction.require(
        eviction.isByAnOwner()
            || eviction.isAMove()
            || reason == EvictionReason.RECLAIM
            || !eviction.headcount(eviction.preemptor()).hasMinimum(),
        "is for elastic extras");
    switch (reason) {
      case PRIORITY -> {
        checkHigherPriority();
        checkVictimBorrows();
        checkOutsideTenantsNodes();
      }
      case EVICTION_RULE -> {
        eviction.require(!hasQueues, "claims an eviction rule beside queues");
        checkVictimBorrows();
        checkOutsideTenantsNodes();
      }
      case RECLAIM -> {
        eviction.require(hasQueues, "reclaims without queues");
        checkVictimBorrows();
      }
      case CELL_OWNER -> {
        eviction.require(isGuaranteed(eviction.preemptor()), "is not for an owner");
        checkVictimBorrows();
        eviction.require(taken.stream().anyMatch(this::isOnTenantsNode), "is on no tenant's node");
      }
      case OVER_SKU -> {
        checkBothGuaranteed(false);
        eviction.require(
            taken.stream().anyMatch(held -> Cells.exceedsSku(trace.cells(), held)),
            "is within its SKU");
      }
      case TENANT_PRIORITY -> {
        checkBothGuaranteed(true);
        checkHigherPriority();
      }
      case ELASTIC_EXTRA -> checkExtraOfAPeer();
      case ORDER -> {
        eviction.require(trace.order().preempts(), "is under an order that evicts nobody");
        checkPeers();
      }
      case MOVE -> checkMove();
      case BELOW_MINIMUM -> {
        checkVictimBorrows();
        eviction.require(!eviction.headcount(victim).hasMinimum(), "has its minimum");
      }
      default -> eviction.require(false, "has a reason that this check does not know");
    }
  }

  private void checkExtraOfAPeer() {
    checkPeers();
    eviction.require(
        !eviction.action().wholeGang()
            && Headcount.of(trace, victim, eviction.planEnd()).hasMinimum(),
        "takes more than extras");
  }

  private void checkPeers() {
    eviction.require(eviction.preemptor().priority() == victim.priority(), "has no equal priority");
    if (isGuaranteed(victim) && !demotionIsAnnounced()) {
      checkBothGuaranteed(true);
    } else {
      checkOutsideTenantsNodes();
    }
  }

  private void checkMove() {
    eviction.require(victim.movable(), "is not movable");
    eviction.require(
        eviction.action().wholeGang() && eviction.headcount(victim).hasMinimum(),
        "is not of a whole gang");
    eviction.require(
        trace.heldBefore(victim).stream()
            .allMatch(
                held -> held.state() == Placement.State.RUNNING || Placements.isReserved(held)),
        "has pods that do not run");
    for (Placement pod : taken) {
      eviction.require(
          Placements.destinationOf(pod, trace.after())
              .filter(room -> room.pod().requests().equals(pod.pod().requests()))
              .isPresent(),
          "leaves " + pod.pod().name() + " without a destination");
    }
    eviction.require(!eviction.gainedBy(eviction.preemptor()).isEmpty(), "gains nothing");
  }

  private void checkOverrun() {
    PlacementRecord record = trace.records(victim, eviction.planStart()).get(0);
    eviction.require(record.backfilled(), "was not backfilled");
    Duration elapsed = Duration.between(record.startedAt().orElseThrow(), trace.now());
    eviction.require(
        victim.runtime().filter(runtime -> runtime.compareTo(elapsed) <= 0).isPresent(),
        "has run time left");
  }

  private void checkHigherPriority() {
    eviction.require(eviction.preemptor().priority() > victim.priority(), "has no higher priority");
  }

  private void checkVictimBorrows() {
    inferredADemotion = isGuaranteed(victim) && !demotionIsAnnounced();
    eviction.require(!inferredADemotion || couldHaveBeenDemoted(), "takes guaranteed work");
  }

  private void checkOutsideTenantsNodes() {
    eviction.require(!taken.stream().allMatch(this::isOnTenantsNode), "is on tenants' nodes");
  }

  private void checkBothGuaranteed(boolean oneTenant) {
    eviction.require(
        isGuaranteed(eviction.preemptor())
            && isGuaranteed(victim)
            && victim.tenant().equals(eviction.preemptor().tenant()) == oneTenant,
        "is not between guaranteed gangs of " + (oneTenant ? "one tenant" : "two tenants"));
  }

  private boolean demotionIsAnnounced() {
    return trace.actions(Action.UpdateRecord.class).stream()
        .anyMatch(update -> update.gang().equals(victim.name()) && !update.record().guaranteed());
  }

  /**
   * A gang that one dispatch demotes and evicts gets no new record. Either a restart had left it
   * uncharged, or it allows lazy preemption and a higher priority of its tenant got a new place.
   */
  private boolean couldHaveBeenDemoted() {
    List<PlacementRecord> left = trace.records(victim, trace.actions().size());
    if (!left.isEmpty() && left.stream().noneMatch(PlacementRecord::guaranteed)) {
      return true;
    }
    boolean outranked =
        trace.gangs().values().stream()
            .filter(other -> other.tenant().equals(victim.tenant()))
            .filter(other -> other.preempts() && other.priority() > victim.priority())
            .anyMatch(other -> trace.heldAfter(other).stream().anyMatch(this::isNew));
    boolean charged = trace.records(victim, 0).stream().allMatch(PlacementRecord::guaranteed);
    return trace.live(victim, trace.actions().size()).isEmpty()
        && (!charged || (victim.lazyPreemption() && outranked));
  }

  private boolean isNew(Placement held) {
    return held.state() != Placement.State.TERMINATING
        && !trace.before().placements().contains(held);
  }

  private boolean isGuaranteed(Gang gang) {
    return trace.isGuaranteed(gang, eviction.planStart());
  }

  private boolean isOnTenantsNode(Placement held) {
    return Cells.hasTenants(trace.cells(), held);
  }
}

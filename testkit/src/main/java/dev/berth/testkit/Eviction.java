package dev.berth.testkit;

import static dev.berth.testkit.GangInvariants.require;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.List;

/** One eviction of a turn, judged from the host's books. */
record Eviction(Host host, Turn turn, Action.Evict action) {
  /** Returns a turn's evictions, but for those of gangs that overran on held room. */
  static List<Eviction> ofPlans(Host host, Turn turn) {
    return turn.actions(Action.Evict.class).stream()
        .map(action -> new Eviction(host, turn, action))
        .filter(eviction -> !eviction.isForAnOverrun())
        .toList();
  }

  private Gang victim() {
    return turn.gang(action.gang());
  }

  private Gang preemptor() {
    return turn.gang(action.forGang());
  }

  boolean isForAnOverrun() {
    return action.wholeGang() && turn.overrunning.contains(action.gang());
  }

  /** False for an overrun, and where an owner takes back what is its own. */
  boolean needsARightFromQueues() {
    return !isForAnOverrun() && !takesBackWhatWasBorrowed();
  }

  /** Whether an owner takes back a node that has tenants, or what a pod uses beyond its SKU. */
  boolean takesBackWhatWasBorrowed() {
    boolean amongTenants =
        host.cells().chains().stream()
            .filter(chain -> !chain.quotas().isEmpty() || !chain.pins().isEmpty())
            .anyMatch(
                chain ->
                    action.placements().stream().anyMatch(p -> chain.nodes().contains(p.node())));
    boolean byAnOwner = preemptor().tenant().isPresent() && !takesGuaranteedWorkOfItsOwn();
    return byAnOwner && (amongTenants || takesBeyondSku());
  }

  private boolean takesGuaranteedWorkOfItsOwn() {
    return turn.guaranteed.contains(action.gang())
        && victim().tenant().equals(preemptor().tenant())
        && !mayHaveBeenDemoted();
  }

  private boolean takesBeyondSku() {
    return action.placements().stream().anyMatch(held -> exceedsSku(host.cells(), held));
  }

  void requireARight() {
    boolean owner = preemptor().tenant().isPresent();
    require(
        preemptor().preempts() && (!owner || preemptor().priority() >= 0),
        () -> action + " is for a gang that evicts nobody");
    require(
        !takesGuaranteedWorkOfItsOwn() || preemptor().priority() > victim().priority(),
        () -> action + " has no higher priority");
    require(
        !turn.guaranteed.contains(action.gang())
            || victim().tenant().equals(preemptor().tenant())
            || (owner && takesBeyondSku())
            || mayHaveBeenDemoted(),
        () -> action + " crosses a tenant's border");
    require(
        owner
            || victim().members().stream()
                .filter(m -> action.placements().stream().anyMatch(p -> p.pod().equals(m.pod())))
                .allMatch(Member::evictable),
        () -> action + " takes a protected pod");
  }

  private boolean mayHaveBeenDemoted() {
    Gang victim = victim();
    return victim.lazyPreemption()
        && turn.gangs.values().stream()
            .filter(other -> other.tenant().equals(victim.tenant()))
            .anyMatch(other -> other.priority() > victim.priority() && moved(other));
  }

  private boolean moved(Gang gang) {
    return !turn.formerlyHeldBy(gang).equals(turn.heldBy(gang));
  }

  void requireAnOverlap() {
    List<Placement> placement = turn.heldBy(preemptor());
    List<Placement> taken = new ArrayList<>(action.placements());
    if (action.wholeGang()) {
      // What was in the way may be room that the victim had reserved.
      taken.addAll(turn.formerlyHeldBy(victim()));
    }
    require(
        taken.stream().anyMatch(t -> placement.stream().anyMatch(p -> p.node().equals(t.node())))
            || mayHaveHadAStartTakenBack()
            || freesQuota()
            || unbindsCellsOfAHog()
            || sharesAMaximum(host.tree(), "")
            || hasRulesBetweenPods(preemptor())
            || hasRulesBetweenPods(victim())
            || anotherGangGained(),
        () -> action + " is not in the way of " + placement);
  }

  /** The member in the way may have started in this very turn, which no action then shows. */
  private boolean mayHaveHadAStartTakenBack() {
    return action.wholeGang() && couldStart(victim());
  }

  private boolean couldStart(Gang gang) {
    return turn.formerlyHeldBy(gang).size() < gang.members().size();
  }

  private boolean freesQuota() {
    return turn.guaranteed.contains(action.gang())
        && victim().tenant().equals(preemptor().tenant());
  }

  /** With its cells unbound, the owner that it crowded out may bind others, on another node. */
  private boolean unbindsCellsOfAHog() {
    return turn.guaranteed.contains(action.gang())
        && preemptor().tenant().isPresent()
        && takesBeyondSku();
  }

  /** A queue's own lesser work may also go to bring it within the guarantee that it reclaims. */
  private boolean sharesAMaximum(List<Queue> queues, String above) {
    for (Queue queue : queues) {
      String prefix = above + queue.name() + ".";
      if ((victim().queue() + ".").startsWith(prefix)
          && (preemptor().queue() + ".").startsWith(prefix)) {
        return !queue.max().isEmpty() || reclaims() || sharesAMaximum(queue.children(), prefix);
      }
    }
    return false;
  }

  /** What it reclaims may be a start of this very turn, which no action shows. */
  private boolean reclaims() {
    boolean ownWork = victim().queue().equals(preemptor().queue());
    return turn.gangs.values().stream()
        .filter(other -> !other.queue().equals(preemptor().queue()))
        .anyMatch(other -> moved(other) || (ownWork && (couldStart(other) || heldItsRoom(other))));
  }

  /** A hold that was reclaimed may be made again at once on the same cards, and so seem unmoved. */
  private boolean heldItsRoom(Gang other) {
    return turn.formerlyHeldBy(other).stream()
        .filter(GangInvariants::isReserved)
        .anyMatch(
            held -> turn.heldBy(preemptor()).stream().anyMatch(p -> p.node().equals(held.node())));
  }

  private static boolean hasRulesBetweenPods(Gang gang) {
    return gang.members().stream()
        .map(Member::pod)
        .anyMatch(pod -> !pod.podAffinities().isEmpty() || !pod.spreads().isEmpty());
  }

  private boolean anotherGangGained() {
    return turn.gangs.values().stream()
        .filter(other -> !other.name().equals(action.forGang()))
        .anyMatch(
            other ->
                turn.heldBy(other).stream()
                    .filter(held -> held.state() != Placement.State.TERMINATING)
                    .anyMatch(held -> !turn.formerlyHeldBy(other).contains(held)));
  }

  static boolean exceedsSku(CellConfig cells, Placement held) {
    return cells.chains().stream()
        .filter(chain -> chain.nodes().contains(held.node()))
        .map(Chain::sku)
        .anyMatch(
            sku ->
                sku.names().stream()
                    .anyMatch(
                        r ->
                            held.pod().requests().get(r)
                                > sku.get(r) * held.gpuCost() / Gpu.WHOLE));
  }
}

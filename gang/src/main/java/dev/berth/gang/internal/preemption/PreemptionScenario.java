package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The victims of one attempt, in the caller's transaction. A victim is first chosen, which draws on
 * its allowances, and then taken off the ledger.
 */
final class PreemptionScenario {
  private final SearchContext context;
  private final DispatcherState state;
  private final Ledger ledger;
  private final Job job;
  private final UndoableSet<Victim> chosen;
  private final UndoableMap<Job, Victim> wholeGangs;
  private final UndoableSet<Victim> stillBooked;
  private final Undoable<PreemptionCost> cost;

  PreemptionScenario(SearchContext context) {
    this.context = context;
    this.state = context.state();
    this.ledger = state.ledger();
    this.job = context.request().job();
    chosen = new UndoableSet<>(ledger);
    wholeGangs = new UndoableMap<>(ledger);
    stillBooked = new UndoableSet<>(ledger);
    cost = new Undoable<>(ledger, PreemptionCost.NOTHING);
  }

  Collection<Victim> chosen() {
    return chosen.elements();
  }

  /** The cost of what has been chosen. */
  PreemptionCost cost() {
    return cost.get();
  }

  boolean isChosen(Victim victim) {
    return chosen.contains(victim);
  }

  /** Whether a victim has been chosen, by itself or with its gang. */
  boolean has(Victim victim) {
    return chosen.contains(victim) || wholeGangs.containsKey(victim.job());
  }

  /** Returns whether the allowances permit it. If not, the caller must roll back. */
  boolean choose(Victim victim) {
    return chooseAlone(victim) && Iterables.all(victim.companions(), this::chooseAlone);
  }

  private boolean chooseAlone(Victim victim) {
    if (has(victim)) {
      return true;
    }
    if (victim.kind() == Victim.Kind.GANG) {
      wholeGangs.put(victim.job(), victim);
      if (victim.pods().size() > 1
          || victim.job().spec().lazyPreemption()
          || victim.job().minimum() < victim.job().present()) {
        dropPartsOf(victim.job());
      }
    }
    chosen.add(victim);
    stillBooked.add(victim);
    cost.set(cost().plus(victim.cost()));
    VictimPool.Rules rules = context.pool().rules();
    for (Allowance.Draw draw : victim.draws()) {
      Allowance allowance = draw.allowance();
      allowance.draw(draw, 1, ledger);
      if (!allowance.holds(rules != VictimPool.Rules.KEEP_GUARANTEES)
          && !(rules == VictimPool.Rules.EXPLAIN && allowance.isObstacle())) {
        return false;
      }
    }
    return true;
  }

  /** A gang is one victim, so it includes what was chosen of it before. */
  private void dropPartsOf(Job gang) {
    List<Victim> parts = chosen().stream().filter(part -> part.job().equals(gang)).toList();
    for (Victim part : parts) {
      chosen.remove(part);
      part.draws().forEach(draw -> draw.allowance().draw(draw, -1, ledger));
    }
    if (!parts.isEmpty()) {
      cost.set(PreemptionCost.of(chosen()));
    }
  }

  /** Takes what has been chosen off the ledger. */
  void takeChosen() {
    for (Victim victim : stillBooked.drain()) {
      Evictor.simulate(victim, ledger);
      if (victim.reason() == EvictionReason.OVER_SKU) {
        victim.pods().stream()
            .filter(Allocation::isLive)
            .map(this::cardsAlone)
            .forEach(ledger::add);
      }
    }
  }

  /** Chooses and takes all the victims, or none if that is not allowed. */
  boolean take(Collection<Victim> victims) {
    try (Transaction step = ledger.begin()) {
      if (!Iterables.all(victims, this::choose)) {
        return false;
      }
      takeChosen();
      step.commit();
      return true;
    }
  }

  /** Only what a pod uses beyond its SKU may be taken, so its cards and cells stay booked. */
  private Allocation cardsAlone(Allocation allocation) {
    Pod.Builder pod = Pod.builder(allocation.name());
    DeviceFit.statedClaims(allocation.pod()).forEach(pod::gpuClaim);
    allocation.pod().deviceClaims().forEach(pod::deviceClaim);
    return allocation
        .copyFor(pod.build(), ledger.nodeOf(allocation))
        .ownedBy(allocation.owner())
        .chargedTo(allocation.charge())
        .in(Placement.State.TERMINATING);
  }

  /**
   * With these members booked, returns the maximum or guarantee that is still passed, or null. If
   * it has a shortage, more victims from the queue that it names may help.
   */
  @Nullable Reason excess(List<Allocation> placed) {
    return excess(context.state(), context.rights(), job, placed, chosen());
  }

  static @Nullable Reason excess(
      DispatcherState state,
      PreemptionRights rights,
      Job job,
      List<Allocation> placed,
      Collection<Victim> victims) {
    Resources total = state.chargeFor(job, placed);
    Reason overLimit = state.overLimit(job, total, total);
    List<Job> givers = victims.stream().filter(Victim::isReclaimed).map(Victim::job).toList();
    if (overLimit != null || givers.isEmpty()) {
      return overLimit;
    }
    return rights.excess(
        total,
        givers,
        queue ->
            Victim.total(
                victims.stream()
                    .filter(victim -> state.policy().order().isIn(victim.job().spec(), queue))
                    .flatMap(victim -> victim.pods().stream())
                    .toList()),
        resource -> lacked(state.ledger(), resource, placed, victims));
  }

  /** Whether some node of the members could not have the victims back, for want of a resource. */
  private static boolean lacked(
      Ledger ledger, Resource resource, List<Allocation> placed, Collection<Victim> victims) {
    Map<String, Long> freed = new HashMap<>();
    victims.forEach(
        victim ->
            victim
                .pods()
                .forEach(pod -> freed.merge(pod.node(), Job.costOf(pod).get(resource), Long::sum)));
    return placed.stream()
        .anyMatch(
            member ->
                Job.costOf(member).get(resource) > 0
                    && freed.getOrDefault(member.node(), 0L)
                        > ledger.nodeOf(member).free(resource));
  }

  /**
   * Returns the victims not yet chosen that would lessen an excess, the cheapest for what they free
   * first.
   */
  List<Victim> remediesFor(Reason excess) {
    Resource resource = excess.shortage().map(Shortage::resource).orElse(null);
    if (resource == null) {
      return List.of();
    }
    Map<Victim, Long> freed = new LinkedHashMap<>();
    for (Victim victim : context.pool().inQueue(excess.subject())) {
      // What a sibling borrows does not count against a guarantee, so taking that back does not
      // help.
      boolean helps = !(victim.isReclaimed() && excess.code() == ReasonCode.QUEUE_GUARANTEE);
      helps &=
          excess.code() != ReasonCode.USER_LIMIT || state.countsTowards(excess, job, victim.job());
      if (helps && !has(victim) && victim.kind() != Victim.Kind.DEMOTION) {
        freed.put(
            victim,
            Math.min(
                excess.shortage().orElseThrow().shortfall(),
                Victim.total(victim.pods()).get(resource)));
      }
    }
    return freed.keySet().stream()
        .filter(victim -> freed.getOrDefault(victim, 0L) > 0)
        .sorted(
            Comparator.<Victim>comparingLong(victim -> victim.cost().rank())
                .thenComparingDouble(
                    victim ->
                        (double) victim.cost().work() / (double) freed.getOrDefault(victim, 1L))
                .thenComparing(Victim::cost))
        .toList();
  }

  /** Returns the plan with these members booked, or null if the victims' reasons do not hold. */
  @Nullable Plan plan(List<Allocation> placed) {
    boolean justified =
        chosen().stream()
                .allMatch(
                    victim ->
                        victim.reason() != EvictionReason.OVER_SKU || crowdsOut(victim, placed))
            && excess(placed) == null;
    return justified ? Plan.of(List.copyOf(placed), List.copyOf(chosen())) : null;
  }

  /** Another tenant's work gives way only to a neighbour within its SKU. */
  private boolean crowdsOut(Victim victim, List<Allocation> placed) {
    return victim.pods().stream()
        .filter(this::exceedsSku)
        .anyMatch(
            theirs ->
                placed.stream()
                    .anyMatch(ours -> ours.node().equals(theirs.node()) && !exceedsSku(ours)));
  }

  private boolean exceedsSku(Allocation allocation) {
    return state
        .cluster()
        .cells()
        .exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node());
  }

  /**
   * Puts back, the costliest first, each victim beside which the booked members can stay as they
   * are.
   */
  void reprieve(List<Allocation> placed) {
    long reclaimed = reclaimed();
    reprieveEach(placed);
    // Own work that went only to keep within the guarantee can stay once less is reclaimed.
    if (reclaimed() < reclaimed && chosen().size() > reclaimed()) {
      reprieveEach(placed);
    }
  }

  private long reclaimed() {
    return chosen().stream().filter(Victim::isReclaimed).count();
  }

  private void reprieveEach(List<Allocation> placed) {
    Map<String, List<Allocation>> byNode =
        placed.stream().collect(Collectors.groupingBy(Allocation::node));
    boolean withinLimits = excess(placed) == null;
    List<Victim> doubtful = new ArrayList<>(chosen());
    doubtful.removeIf(victim -> sharesWholeCards(victim, byNode));
    doubtful.sort(Comparator.comparing(Victim::cost).reversed());
    boolean anyCompanions = Iterables.any(chosen(), victim -> !victim.companions().isEmpty());
    for (Victim victim : Iterables.filter(doubtful, this::isChosen)) {
      List<Victim> group =
          anyCompanions
              ? chosen().stream().filter(it -> it.equals(victim) || it.needs(victim)).toList()
              : List.of(victim);
      // An exclusive gang also closes nodes that it is not on.
      List<Allocation> affected =
          context.local() && !Iterables.any(group, each -> each.job().isExclusive())
              ? group.stream()
                  .flatMap(each -> each.pods().stream())
                  .map(Allocation::node)
                  .distinct()
                  .flatMap(node -> byNode.getOrDefault(node, List.of()).stream())
                  .toList()
              : placed;
      if (spare(
          group, affected.isEmpty() ? placed.subList(0, 1) : affected, placed, withinLimits)) {
        withinLimits = withinLimits || excess(placed) == null;
      }
    }
  }

  /** A cheap test that spares the trial. */
  private static boolean sharesWholeCards(
      Victim victim, Map<String, List<Allocation>> membersByNode) {
    for (Allocation pod :
        victim.kind() == Victim.Kind.DEMOTION ? List.<Allocation>of() : victim.pods()) {
      for (Allocation member : membersByNode.getOrDefault(pod.node(), List.of())) {
        if ((member.gpus().bits() & pod.gpus().bits()) != 0
            && member.pod().deviceClaims().isEmpty()
            && Iterables.all(member.pod().gpuClaims(), GpuClaim::isWhole)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Puts some victims back, unless the members or their limits need them gone. */
  private boolean spare(
      List<Victim> group,
      List<Allocation> affected,
      List<Allocation> placed,
      boolean withinLimits) {
    try (Transaction step = ledger.begin()) {
      affected.forEach(member -> ledger.remove(member.name()));
      if (!Iterables.all(group, this::putBack)) {
        return false;
      }
      if (!state.cluster().rebook(affected)
          || (withinLimits ? excess(placed) != null : !state.withinLimit(job, placed))) {
        return false;
      }
      step.commit();
      return true;
    }
  }

  private boolean putBack(Victim victim) {
    for (Allocation allocation : victim.pods()) {
      boolean takenApart =
          ledger.remove(allocation.name()) == null
              && victim.kind() == Victim.Kind.DEMOTION
              && allocation.isLive();
      if (!state.cluster().quotas().canBook(allocation)) {
        return false;
      }
      if (!takenApart) {
        ledger.add(allocation);
      }
    }
    chosen.remove(victim);
    return true;
  }
}

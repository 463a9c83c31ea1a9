package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Victims taken off the ledger for one attempt, in the caller's transaction. */
final class Trial {
  /** A victim with the allocations that it had. */
  record Taken(Victim victim, List<Allocation> allocations) {
    boolean stopsPods() {
      return victim.kind() == Victim.Kind.EXTRA || victim.kind() == Victim.Kind.GANG;
    }
  }

  private final Office office;
  private final Ledger ledger;
  private final Ask ask;
  private List<Taken> taken = List.of();

  Trial(Office office, Ask ask) {
    this.office = office;
    this.ledger = office.ledger();
    this.ask = ask;
  }

  List<Taken> taken() {
    return taken;
  }

  Cost cost() {
    return Cost.of(taken.stream().map(Taken::victim).toList());
  }

  /** Takes all the victims, or none if their minimums, budgets or guarantees do not allow it. */
  boolean take(Collection<Victim> victims) {
    try (Transaction step = ledger.begin()) {
      List<Taken> after = new ArrayList<>(taken);
      for (Victim victim : victims) {
        if (!take(victim, after)) {
          return false;
        }
      }
      set(after);
      boolean allowed =
          (office.budgets.isEmpty()
                  || office.budgets.allow(
                      allocations(t -> t.stopsPods() && !t.victim().claim().overridesProtection())))
              && office.rules.mayHaveLost(ask.job, ask.least(), this::outranked);
      if (allowed) {
        step.commit();
      }
      return allowed;
    }
  }

  private void set(List<Taken> next) {
    List<Taken> before = taken;
    ledger.onRollback(() -> taken = before);
    taken = next;
  }

  private boolean take(Victim victim, List<Taken> all) {
    Job job = victim.job();
    List<Allocation> allocations = victim.allocations(ledger);
    if (allocations.isEmpty() || allocations.get(0).state() == Placement.State.TERMINATING) {
      return true;
    }
    if (victim.kind() == Victim.Kind.EXTRA
        && !job.canSpare(job.seat(allocations.get(0).name()).role())) {
      return false;
    }
    for (Allocation allocation : allocations) {
      ledger.remove(allocation.name());
      if (victim.kind() == Victim.Kind.DEMOTION && Job.isLive(allocation.state())) {
        ledger.add(allocation.chargedTo(null));
      } else if (victim.claim() == Victim.Claim.BEYOND_SKU && Job.isLive(allocation.state())) {
        ledger.add(cardsAlone(allocation));
      }
    }
    all.add(
        new Taken(
            victim,
            victim.kind() == Victim.Kind.GANG ? withEarlier(job, allocations, all) : allocations));
    return true;
  }

  /** What a pod has within its SKU is not to be had, so its cards and cells stay on the books. */
  private Allocation cardsAlone(Allocation allocation) {
    Pod.Builder pod = Pod.builder(allocation.name());
    allocation.pod().gpuClaims().forEach(pod::gpuClaim);
    return Allocation.of(
            pod.build(), requireNonNull(ledger.node(allocation.node())), allocation.gpusByClaim())
        .ownedBy(allocation.owner())
        .chargedTo(allocation.charge())
        .in(Placement.State.TERMINATING);
  }

  /** A broken gang is one victim, so what was taken from it before is folded in. */
  private static List<Allocation> withEarlier(
      Job job, List<Allocation> allocations, List<Taken> all) {
    Map<String, Allocation> byName = new LinkedHashMap<>();
    allocations.forEach(allocation -> byName.put(allocation.name(), allocation));
    for (Iterator<Taken> each = all.iterator(); each.hasNext(); ) {
      Taken earlier = each.next();
      if (earlier.victim().job().equals(job)) {
        earlier.allocations().forEach(allocation -> byName.put(allocation.name(), allocation));
        each.remove();
      }
    }
    return List.copyOf(byName.values());
  }

  private List<Allocation> outranked() {
    return allocations(t -> t.victim().claim() == Victim.Claim.OUTRANKED);
  }

  private List<Allocation> allocations(Predicate<Taken> which) {
    return taken.stream().filter(which).flatMap(t -> t.allocations().stream()).toList();
  }

  /** Whether the victims' grounds hold with these members booked. */
  boolean justifies(List<Allocation> placed) {
    return taken.stream()
            .allMatch(t -> t.victim().claim() != Victim.Claim.BEYOND_SKU || crowdsOut(t, placed))
        && office.rules.approves(ask.job, placed, outranked());
  }

  /** Another tenant's work gives way only to a neighbour within its SKU. */
  private boolean crowdsOut(Taken hog, List<Allocation> placed) {
    return hog.allocations().stream()
        .filter(this::exceedsSku)
        .anyMatch(
            theirs ->
                placed.stream()
                    .anyMatch(ours -> ours.node().equals(theirs.node()) && !exceedsSku(ours)));
  }

  private boolean exceedsSku(Allocation allocation) {
    return office.space.cells.exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node());
  }

  /** Puts back, dearest first, each victim beside which the booked members can stay as they are. */
  void reprieve(List<Allocation> placed, boolean local) {
    Map<String, List<Allocation>> byNode =
        placed.stream().collect(Collectors.groupingBy(Allocation::node));
    List<Taken> dearestFirst = new ArrayList<>(taken);
    dearestFirst.sort(Comparator.comparing((Taken t) -> t.victim().cost()).reversed());
    boolean approved = office.rules.approves(ask.job, placed, outranked());
    for (Taken candidate : dearestFirst) {
      List<Allocation> affected =
          local
              ? candidate.allocations().stream()
                  .map(Allocation::node)
                  .distinct()
                  .flatMap(node -> byNode.getOrDefault(node, List.of()).stream())
                  .toList()
              : placed;
      if (spare(
          candidate, affected.isEmpty() ? placed.subList(0, 1) : affected, placed, approved)) {
        approved = approved || office.rules.approves(ask.job, placed, outranked());
      }
    }
  }

  /** Puts one victim back, unless the members or the grounds of an approved plan need it gone. */
  private boolean spare(
      Taken candidate, List<Allocation> affected, List<Allocation> placed, boolean approved) {
    try (Transaction step = ledger.begin()) {
      affected.forEach(member -> ledger.remove(member.name()));
      for (Allocation allocation : candidate.allocations()) {
        ledger.remove(allocation.name());
        if (!office.space.quotas.canBook(allocation)) {
          return false;
        }
        ledger.add(allocation);
      }
      if (!office.rebook(affected) || !office.withinLimit(ask.job, placed)) {
        return false;
      }
      set(without(candidate));
      if (approved && !office.rules.approves(ask.job, placed, outranked())) {
        return false;
      }
      step.commit();
      return true;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Comparing their allocations would take far longer.
  private List<Taken> without(Taken spared) {
    return taken.stream().filter(other -> other != spared).toList();
  }
}

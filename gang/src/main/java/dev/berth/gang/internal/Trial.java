package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Holding;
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
  /** A victim with the holdings that it had. */
  record Taken(Victim victim, List<Holding> holdings) {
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
                      holdings(t -> t.stopsPods() && !t.victim().claim().overridesProtection())))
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
    List<Holding> holdings = victim.holdings(ledger);
    if (holdings.isEmpty() || holdings.get(0).state() == Placement.State.TERMINATING) {
      return true;
    }
    if (victim.kind() == Victim.Kind.EXTRA
        && !job.canSpare(job.seat(holdings.get(0).name()).role())) {
      return false;
    }
    for (Holding holding : holdings) {
      ledger.remove(holding.name());
      if (victim.kind() == Victim.Kind.DEMOTION && Job.isLive(holding.state())) {
        ledger.add(holding.chargedTo(null));
      } else if (victim.claim() == Victim.Claim.BEYOND_SKU && Job.isLive(holding.state())) {
        ledger.add(cardsAlone(holding));
      }
    }
    all.add(
        new Taken(
            victim,
            victim.kind() == Victim.Kind.GANG ? withEarlier(job, holdings, all) : holdings));
    return true;
  }

  /** What a pod has within its SKU is not to be had, so its cards and cells stay on the books. */
  private Holding cardsAlone(Holding holding) {
    Pod.Builder pod = Pod.builder(holding.name());
    holding.pod().gpuClaims().forEach(pod::gpuClaim);
    return Holding.of(
            pod.build(), requireNonNull(ledger.node(holding.node())), holding.gpusByClaim())
        .ownedBy(holding.owner())
        .chargedTo(holding.charge())
        .in(Placement.State.TERMINATING);
  }

  /** A broken gang is one victim, so what was taken from it before is folded in. */
  private static List<Holding> withEarlier(Job job, List<Holding> holdings, List<Taken> all) {
    Map<String, Holding> byName = new LinkedHashMap<>();
    holdings.forEach(holding -> byName.put(holding.name(), holding));
    for (Iterator<Taken> each = all.iterator(); each.hasNext(); ) {
      Taken earlier = each.next();
      if (earlier.victim().job().equals(job)) {
        earlier.holdings().forEach(holding -> byName.put(holding.name(), holding));
        each.remove();
      }
    }
    return List.copyOf(byName.values());
  }

  private List<Holding> outranked() {
    return holdings(t -> t.victim().claim() == Victim.Claim.OUTRANKED);
  }

  private List<Holding> holdings(Predicate<Taken> which) {
    return taken.stream().filter(which).flatMap(t -> t.holdings().stream()).toList();
  }

  /** Whether the victims' grounds hold with these members booked. */
  boolean justifies(List<Holding> placed) {
    return taken.stream()
            .allMatch(t -> t.victim().claim() != Victim.Claim.BEYOND_SKU || crowdsOut(t, placed))
        && office.rules.approves(ask.job, placed, outranked());
  }

  /** Another tenant's work gives way only to a neighbour within its SKU. */
  private boolean crowdsOut(Taken hog, List<Holding> placed) {
    return hog.holdings().stream()
        .filter(this::exceedsSku)
        .anyMatch(
            theirs ->
                placed.stream()
                    .anyMatch(ours -> ours.node().equals(theirs.node()) && !exceedsSku(ours)));
  }

  private boolean exceedsSku(Holding holding) {
    return office.space.cells.exceedsSku(holding.pod(), holding.gpuCost(), holding.node());
  }

  /** Puts back, dearest first, each victim beside which the booked members can stay as they are. */
  void reprieve(List<Holding> placed, boolean local) {
    Map<String, List<Holding>> byNode =
        placed.stream().collect(Collectors.groupingBy(Holding::node));
    List<Taken> dearestFirst = new ArrayList<>(taken);
    dearestFirst.sort(Comparator.comparing((Taken t) -> t.victim().cost()).reversed());
    boolean approved = office.rules.approves(ask.job, placed, outranked());
    for (Taken candidate : dearestFirst) {
      List<Holding> affected =
          local
              ? candidate.holdings().stream()
                  .map(Holding::node)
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
      Taken candidate, List<Holding> affected, List<Holding> placed, boolean approved) {
    try (Transaction step = ledger.begin()) {
      affected.forEach(member -> ledger.remove(member.name()));
      for (Holding holding : candidate.holdings()) {
        ledger.remove(holding.name());
        if (!office.space.quotas.canBook(holding)) {
          return false;
        }
        ledger.add(holding);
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

  @SuppressWarnings("ReferenceEquality") // Comparing their holdings would take far longer.
  private List<Taken> without(Taken spared) {
    return taken.stream().filter(other -> other != spared).toList();
  }
}

package dev.berth.gang.internal;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/*
 * Finds victims and a placement together, on the state after all terminating pods have gone.
 *
 * With few possible victims it tries every set of them, cheapest first, which is exact. With more it
 * builds a plan node by node. That cannot see room which a victim frees elsewhere (a tenant's quota,
 * a queue's maximum, a rule between pods), so where those matter it also takes the cheapest victims
 * in doubling numbers until the gang fits. Either way it then spares every victim that it can.
 */
final class Planner {
  private static final int MAX_EXHAUSTIVE = 8;

  /**
   * Victims times members up to which sparing one is judged by a new search, not the same seats.
   */
  private static final int MAX_RESEARCH = 1024;

  /** Once there is a plan, a cheaper one is sought wholesale among at most this many victims. */
  private static final int MAX_SECOND_OPINION = 256;

  private static final int MAX_OPINIONS = 8;

  /** The most victims of one tier that are taken on trial at once. */
  private static final int MAX_WHOLESALE = 2048;

  private final Office office;
  private final Ledger ledger;
  private final Ask ask;
  private final Victims victims;
  private final boolean local;

  Planner(Office office, Ask ask, boolean patient) {
    this.office = office;
    this.ledger = office.ledger();
    this.ask = ask;
    this.victims = new Victims(office, ask, patient);
    this.local = ask.isLocal(office.space.engine);
  }

  /** Returns a plan, or null. The ledger is left as it was. */
  @Nullable Plan plan() {
    Runnable letGo =
        victims.patient && ask.job.guaranteed()
            ? office.space.quotas.keepBound(ask.job.terms.tenant().orElseThrow())
            : () -> {};
    try (Transaction later = ledger.begin()) {
      List<Allocation> leaving = office.leaving();
      leaving.forEach(allocation -> ledger.remove(allocation.name()));
      Plan plan = leaving.isEmpty() ? null : attempt(List.of(), false);
      if (plan == null && (victims.patient || Victims.mayExist(office, ask))) {
        plan = withVictims();
        if (plan != null) {
          plan = victims.patient ? onTheBlockersRoom(plan) : onTheHogsCards(plan);
        }
      }
      later.rollback();
      return plan == null
          ? null
          : new Plan(plan.placed(), plan.taken(), awaited(plan, leaving), List.of());
    } finally {
      letGo.run();
    }
  }

  /**
   * A job that waits for its own limit should hold the room that frees it, not idle room as well.
   */
  private Plan onTheBlockersRoom(Plan plan) {
    if (office.withinLimit(ask.job, plan.placed())) {
      return plan;
    }
    Set<String> nodes =
        plan.taken().stream()
            .filter(t -> t.victim().kind() == Victim.Kind.BLOCKER)
            .flatMap(t -> t.allocations().stream())
            .map(Allocation::node)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    try (Transaction transaction = ledger.begin()) {
      List<Allocation> placed =
          new Trial(office, ask).take(plan.victims()) ? placeAmong(nodes) : null;
      transaction.rollback();
      return placed == null ? plan : Plan.of(placed, plan.taken());
    }
  }

  /**
   * The cards of a pod beyond its SKU are no ground to evict it. Once it must go they come free all
   * the same, with its cells, and that may spare the other victims.
   */
  private Plan onTheHogsCards(Plan plan) {
    List<Trial.Taken> hogs =
        plan.taken().stream().filter(t -> t.victim().claim() == Victim.Claim.BEYOND_SKU).toList();
    if (hogs.isEmpty() || hogs.size() == plan.taken().size()) {
      return plan;
    }
    List<Victim> others = new ArrayList<>(plan.victims());
    hogs.forEach(hog -> others.remove(hog.victim()));
    try (Transaction transaction = ledger.begin()) {
      hogs.forEach(
          hog -> hog.allocations().forEach(allocation -> ledger.remove(allocation.name())));
      Plan rest = attempt(List.of(), false);
      rest = rest == null ? attempt(others, true) : rest;
      rest = rest == null ? null : withoutSpareVictims(rest);
      transaction.rollback();
      return rest == null || rest.taken().size() == others.size()
          ? plan
          : Plan.of(rest.placed(), Stream.concat(hogs.stream(), rest.taken().stream()).toList());
    }
  }

  private @Nullable List<Allocation> placeAmong(Set<String> nodes) {
    GangSearch search = new GangSearch(office.space, ask, office.rules::overLimit);
    for (Where where : new Locality(office.space, ask).places()) {
      List<Allocation> placed = where.widest() ? search.place(where.among(nodes)) : null;
      if (placed != null) {
        return placed;
      }
    }
    return null;
  }

  private List<String> awaited(Plan plan, List<Allocation> leaving) {
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    boolean farReaching = !local || !office.withinLimit(ask.job, plan.placed());
    Stream<Allocation> taken =
        plan.taken().stream()
            .filter(t -> t.stopsPods() || t.victim().kind() == Victim.Kind.BLOCKER)
            .flatMap(t -> t.allocations().stream())
            .filter(allocation -> Job.isLive(allocation.state()));
    return Stream.concat(
            taken,
            leaving.stream().filter(allocation -> farReaching || nodes.contains(allocation.node())))
        .map(Allocation::name)
        .toList();
  }

  private @Nullable Plan withVictims() {
    if (new GangSearch(office.space, ask, GangSearch.Limit.NONE).quotaShortage() != null
        && !victims.couldFreeQuota()) {
      return null;
    }
    List<Victim> few = victims.all(MAX_EXHAUSTIVE);
    if (few.size() <= MAX_EXHAUSTIVE) {
      return few.isEmpty()
          ? null
          : new VictimSets(office, ask, few).cheapest(set -> attempt(set, false));
    }
    Plan plan = amongMany();
    return plan == null && victims.spareNeighbours() ? amongMany() : plan;
  }

  private @Nullable Plan amongMany() {
    boolean limited = office.rules.overLimit(ask.job, ask.least()) != null;
    NodeByNode nodeByNode = new NodeByNode(office, ask, victims, local);
    Plan best = nodeByNode.plan();
    boolean seesTooLittle = limited || !local || ask.job.guaranteed();
    if (best == null && (seesTooLittle || nodeByNode.foundAPlace())) {
      best = wholesale(victims.all(Integer.MAX_VALUE));
    }
    if (best == null) {
      return null;
    }
    best = demotingInstead(withoutSpareVictims(best));
    boolean improvable =
        (seesTooLittle || ask.members > 1) && nodeByNode.prices.anyLessGraveThan(best.cost());
    return improvable ? lessGrave(best) : best;
  }

  private Plan demotingInstead(Plan plan) {
    List<Victim> gentler = plan.victims().stream().map(Victims::lazily).toList();
    Plan other = gentler.equals(plan.victims()) ? null : attempt(gentler, false);
    return other == null ? plan : other;
  }

  /** Looks for plans whose victims are all less grave than the gravest of the best so far. */
  private Plan lessGrave(Plan first) {
    Plan best = first;
    for (int round = 0; round < MAX_OPINIONS; round++) {
      List<Victim> lesser = victims.lessGraveThan(best.cost(), MAX_SECOND_OPINION);
      Plan other = lesser.size() > MAX_SECOND_OPINION ? null : wholesale(lesser);
      if (other == null) {
        break;
      }
      best = withoutSpareVictims(other);
    }
    return best;
  }

  private @Nullable Plan wholesale(List<Victim> all) {
    // Among equals, those that free the job's own limit come first.
    String lane = office.rules.lane(ask.job.terms);
    all.sort(
        Comparator.comparing(Victim::cost, Cost::compareGravity)
            .thenComparing(victim -> !office.rules.lane(victim.job().terms).equals(lane))
            .thenComparing(Victim::cost));
    Multiset<Integer> byTier = HashMultiset.create();
    all.removeIf(victim -> byTier.add(victim.cost().tier(), 1) >= MAX_WHOLESALE);
    for (int count = 0; count < all.size(); ) {
      count = nextCount(all, count);
      Plan plan = attempt(all.subList(0, count), true);
      if (plan != null) {
        return plan;
      }
    }
    return null;
  }

  /** Doubles, but stops at the end of a tier, so that a graver one is entered only if need be. */
  private static int nextCount(List<Victim> sorted, int count) {
    int limit = Math.min(sorted.size(), Math.max(4, 2 * count));
    int next = count + 1;
    while (next < limit && sorted.get(next).cost().tier() == sorted.get(count).cost().tier()) {
      next++;
    }
    return next;
  }

  private Plan withoutSpareVictims(Plan first) {
    Plan plan = first;
    if ((long) plan.taken().size() * ask.needed <= MAX_RESEARCH) {
      for (Victim victim :
          plan.victims().stream().sorted(Comparator.comparing(Victim::cost).reversed()).toList()) {
        List<Victim> others = new ArrayList<>(plan.victims());
        Plan smaller = others.remove(victim) && !others.isEmpty() ? attempt(others, false) : null;
        plan = smaller == null ? plan : smaller;
      }
    }
    return plan;
  }

  /**
   * With {@code generous}, takes those that it may and then spares what it can; otherwise takes
   * exactly these.
   */
  private @Nullable Plan attempt(Collection<Victim> chosen, boolean generous) {
    try (Transaction transaction = ledger.begin()) {
      Trial trial = new Trial(office, ask);
      if (!trial.take(chosen)) {
        if (!generous) {
          return null;
        }
        chosen.forEach(victim -> trial.take(List.of(victim)));
      }
      List<Allocation> placed = new GangSearch(office.space, ask, office.rules::overLimit).place();
      if (placed != null && generous) {
        trial.reprieve(placed, local);
      }
      Plan plan = placed != null && trial.justifies(placed) ? Plan.of(placed, trial.taken()) : null;
      transaction.rollback();
      return plan;
    }
  }
}

package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.GangSearch.Limit;
import dev.berth.gang.internal.Job;
import dev.berth.queue.NodeSupply.Copy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The new nodes chosen so far, and the cheapest further ones on which one job would fit. */
final class NodeChoice {
  private static final Comparator<List<Copy>> CHEAPEST =
      Comparator.<List<Copy>>comparingDouble(copies -> total(copies, Resource.GPU))
          .thenComparingDouble(copies -> total(copies, Resource.CPU))
          .thenComparingDouble(copies -> total(copies, Resource.MEMORY));

  private final Ledger ledger;
  private final Rehearsal rehearsal;
  private final List<NodeSupply> supplies;
  private final List<Copy> chosen = new ArrayList<>();

  /** For each supply, the positions of the copies that are chosen. */
  private final Map<NodeSupply, NavigableSet<Integer>> taken = new HashMap<>();

  NodeChoice(Ledger ledger, Rehearsal rehearsal, List<NodeSupply> supplies) {
    this.ledger = ledger;
    this.rehearsal = rehearsal;
    this.supplies = supplies;
    supplies.forEach(supply -> taken.put(supply, new TreeSet<>()));
  }

  List<Copy> chosen() {
    return List.copyOf(chosen);
  }

  /** Starts a job's minimum or next extra, on more nodes if need be. Returns whether it could. */
  boolean provideFor(Job job, Limit limit) {
    if (!rehearsal.place(job, limit).isEmpty()) {
      return true;
    }
    List<Copy> best =
        supplies.stream()
            .map(supply -> fewestFor(job, limit, List.of(supply)))
            .filter(copies -> !copies.isEmpty())
            .min(CHEAPEST)
            .orElseGet(() -> supplies.size() > 1 ? fewestFor(job, limit, supplies) : List.of());
    add(best);
    chosen.addAll(best);
    best.forEach(copy -> takenOf(copy.supply()).add(copy.position()));
    return !best.isEmpty() && !rehearsal.place(job, limit).isEmpty();
  }

  /** Returns the nodes that the job uses of the fewest from each supply that let it start. */
  private List<Copy> fewestFor(Job job, Limit limit, List<NodeSupply> from) {
    int members = job.minimumMet() ? 1 : rehearsal.unstarted(job).size();
    // A domain that is partly taken may be too small, and must be passed over.
    int most = members + from.stream().mapToInt(NodeSupply::domainSize).max().orElse(1) - 1;
    int each = Bisection.least(most, count -> !usedBy(job, limit, from, count).isEmpty());
    return each == 0 ? List.of() : usedBy(job, limit, from, each);
  }

  private List<Copy> usedBy(Job job, Limit limit, List<NodeSupply> from, int each) {
    List<Copy> offered = new ArrayList<>();
    for (NodeSupply supply : from) {
      NavigableSet<Integer> positions = takenOf(supply);
      int first = positions.isEmpty() ? 0 : positions.last() + 1;
      int left = supply.template.maxCount() - positions.size();
      // Beyond what is left, the offer slides on into the next domain.
      for (int i = Math.max(0, each - left); i < each; i++) {
        offered.add(supply.copy(first + i));
      }
    }
    try (Transaction trial = ledger.begin()) {
      add(offered);
      List<Copy> used =
          offered.isEmpty() || rehearsal.place(job, limit).isEmpty() ? List.of() : used(offered);
      trial.rollback();
      return used;
    }
  }

  private NavigableSet<Integer> takenOf(NodeSupply supply) {
    return requireNonNull(taken.get(supply));
  }

  static void add(List<Copy> copies) {
    copies.forEach(copy -> copy.supply().add(copy));
  }

  /** Returns the copies on which a pod other than their daemons has started. */
  List<Copy> used(List<Copy> copies) {
    return copies.stream()
        .filter(copy -> livePodsOn(copy) > copy.supply().template.daemons().size())
        .toList();
  }

  private long livePodsOn(Copy copy) {
    return requireNonNull(ledger.node(copy.node().name())).allocations().stream()
        .filter(allocation -> Job.isLive(allocation.state()))
        .count();
  }

  private static double total(List<Copy> copies, Resource resource) {
    return copies.stream()
        .mapToDouble(copy -> (double) copy.node().allocatable().get(resource))
        .sum();
  }
}

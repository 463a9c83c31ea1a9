package dev.berth.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.Job;
import dev.berth.gang.internal.Seat;
import dev.berth.queue.NodeSupply.Copy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/*
 * Chooses nodes for the demand. Each round adds the nodes chosen so far and rehearses the dispatch,
 * then chooses more for each demanded gang that was left out. A round is needed after every change,
 * because scores place pods differently once all the nodes are there. What is reported is always
 * the outcome of a rehearsal on exactly the nodes proposed.
 */
final class Proposer {
  private static final int MAX_TEMPLATES = 1000;
  private static final int MAX_ROUNDS = 64;

  private static final Comparator<List<Copy>> CHEAPEST =
      Comparator.<List<Copy>>comparingDouble(copies -> total(copies, Resource.GPU))
          .thenComparingDouble(copies -> total(copies, Resource.CPU))
          .thenComparingDouble(copies -> total(copies, Resource.MEMORY));

  private record Proposal(
      Map<String, Integer> counts, List<Node> nodes, List<Pod> starts, List<Pod> unmet)
      implements NodeProposal {}

  /** What a rehearsal started of the demand, and the new nodes on which it started anything. */
  private record Outcome(List<Copy> nodes, List<Copy> used, List<Pod> starts) {}

  private final Ledger ledger;
  private final Rehearsal rehearsal;
  private final List<NodeSupply> supplies = new ArrayList<>();
  private final List<Pod> demand;
  private final Set<String> demanded;
  private final List<Copy> chosen = new ArrayList<>();

  /** For each supply, the positions of the copies that are chosen. */
  private final Map<NodeSupply, NavigableSet<Integer>> taken = new HashMap<>();

  Proposer(QueueRules rules, List<NodeTemplate> templates) {
    checkArgument(
        templates.size() <= MAX_TEMPLATES,
        "there are %s templates; use at most %s",
        templates.size(),
        MAX_TEMPLATES);
    ledger = rules.office().ledger();
    Set<String> names = new HashSet<>();
    for (NodeTemplate template : templates) {
      NodeSupply supply = new NodeSupply(template, ledger);
      checkArgument(
          names.add(supply.name()), "two templates are named \"%s\"; rename one", supply.name());
      supplies.add(supply);
      taken.put(supply, new TreeSet<>());
    }
    rehearsal = new Rehearsal(rules);
    demand = new DemandCount(rules).count().pods();
    demanded = demand.stream().map(Pod::name).collect(Collectors.toSet());
  }

  NodeProposal propose() {
    Outcome best = rehearse(List.of(), true);
    int tried = 0;
    for (int round = 0; round < MAX_ROUNDS && chosen.size() > tried; round++) {
      tried = chosen.size();
      Outcome next = rehearse(List.copyOf(chosen), true);
      best = next.starts().size() > best.starts().size() ? next : best;
    }
    if (best.used().size() < best.nodes().size()) {
      Outcome smaller = rehearse(best.used(), false);
      best = smaller.starts().size() >= best.starts().size() ? smaller : best;
    }
    return report(best);
  }

  private NodeProposal report(Outcome outcome) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    supplies.forEach(supply -> counts.put(supply.name(), 0));
    outcome.nodes().forEach(copy -> counts.merge(copy.supply().name(), 1, Integer::sum));
    counts.values().removeIf(count -> count == 0);
    Set<String> started = outcome.starts().stream().map(Pod::name).collect(Collectors.toSet());
    return new Proposal(
        Collections.unmodifiableMap(counts),
        outcome.nodes().stream().map(Copy::node).toList(),
        outcome.starts(),
        demand.stream().filter(pod -> !started.contains(pod.name())).toList());
  }

  private Outcome rehearse(List<Copy> nodes, boolean chooseMore) {
    try (Transaction trial = ledger.begin()) {
      add(nodes);
      rehearsal.run();
      Outcome outcome =
          new Outcome(
              nodes, used(nodes), demand.stream().filter(pod -> started(pod.name())).toList());
      if (chooseMore) {
        for (Job job : rehearsal.jobs) {
          if (!job.minimumMet() && isLeftOut(job)) {
            provideFor(job);
          }
        }
        for (Job job : rehearsal.jobs) {
          boolean grows = job.minimumMet();
          while (grows && isLeftOut(job)) {
            grows = provideFor(job);
          }
        }
      }
      trial.rollback();
      return outcome;
    }
  }

  private boolean started(String pod) {
    Holding holding = ledger.holding(pod);
    return holding != null && Job.isLive(holding.state());
  }

  private boolean isLeftOut(Job job) {
    return unstarted(job).anyMatch(demanded::contains);
  }

  private Stream<String> unstarted(Job job) {
    return Stream.concat(
        job.pending(ledger).stream().map(Seat::name),
        ledger.reservationsOf(job).stream().map(Holding::name));
  }

  /** Starts a job's minimum or next extra, on more nodes if need be. Returns whether it could. */
  private boolean provideFor(Job job) {
    if (!rehearsal.place(job).isEmpty()) {
      return true;
    }
    List<Copy> best =
        supplies.stream()
            .map(supply -> fewestFor(job, List.of(supply)))
            .filter(copies -> !copies.isEmpty())
            .min(CHEAPEST)
            .orElseGet(() -> supplies.size() > 1 ? fewestFor(job, supplies) : List.of());
    add(best);
    chosen.addAll(best);
    best.forEach(copy -> takenOf(copy.supply()).add(copy.position()));
    return !best.isEmpty() && !rehearsal.place(job).isEmpty();
  }

  /** Returns the nodes that the job uses of the fewest from each supply that let it start. */
  private List<Copy> fewestFor(Job job, List<NodeSupply> from) {
    int members = job.minimumMet() ? 1 : (int) unstarted(job).count();
    // A domain that is partly taken may be too small, and must be passed over.
    int most = members + from.stream().mapToInt(NodeSupply::domainSize).max().orElse(1) - 1;
    int each = Bisection.least(most, count -> !usedBy(job, from, count).isEmpty());
    return each == 0 ? List.of() : usedBy(job, from, each);
  }

  private List<Copy> usedBy(Job job, List<NodeSupply> from, int each) {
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
          offered.isEmpty() || rehearsal.place(job).isEmpty() ? List.of() : used(offered);
      trial.rollback();
      return used;
    }
  }

  private NavigableSet<Integer> takenOf(NodeSupply supply) {
    return requireNonNull(taken.get(supply));
  }

  private static void add(List<Copy> copies) {
    copies.forEach(copy -> copy.supply().add(copy));
  }

  private List<Copy> used(List<Copy> copies) {
    return copies.stream()
        .filter(
            copy ->
                requireNonNull(ledger.node(copy.node().name())).holdingCount()
                    > copy.supply().template.daemons().size())
        .toList();
  }

  private static double total(List<Copy> copies, Resource resource) {
    return copies.stream()
        .mapToDouble(copy -> (double) copy.node().allocatable().get(resource))
        .sum();
  }
}

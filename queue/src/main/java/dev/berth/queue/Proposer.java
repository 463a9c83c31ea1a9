package dev.berth.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.Foresight;
import dev.berth.gang.internal.GangSearch.Limit;
import dev.berth.gang.internal.Job;
import dev.berth.gang.model.Action;
import dev.berth.queue.NodeSupply.Copy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/*
 * Chooses nodes for the demand. Each round adds the nodes chosen so far and runs the real dispatch
 * to rest, then undoes it. More nodes are chosen for each demanded gang that was left out, and for
 * each gang that had to evict where demand is concerned. A round is needed after every change,
 * because order and scores differ once all the nodes are there. What is reported is always the
 * outcome of a run on exactly the nodes proposed.
 */
final class Proposer {
  private static final int MAX_TEMPLATES = 1000;
  private static final int MAX_ROUNDS = 64;

  private record Proposal(
      Map<String, Integer> counts, List<Node> nodes, List<Pod> starts, List<Pod> unmet)
      implements NodeProposal {}

  /** The waiting pods that a run started, demanded or not, and the new nodes that they are on. */
  private record Outcome(List<Copy> nodes, List<Copy> used, Set<String> started) {}

  private final QueueRules rules;
  private final Ledger ledger;
  private final Rehearsal rehearsal;
  private final List<NodeSupply> supplies = new ArrayList<>();
  private final NodeChoice choice;
  private final List<Pod> demand;
  private final Set<String> demanded;
  private final List<String> waiting;
  private final Set<String> demandedGangs;

  Proposer(QueueRules rules, List<NodeTemplate> templates) {
    checkArgument(
        templates.size() <= MAX_TEMPLATES,
        "there are %s templates; use at most %s",
        templates.size(),
        MAX_TEMPLATES);
    this.rules = rules;
    ledger = rules.office().ledger();
    Set<String> names = new HashSet<>();
    for (NodeTemplate template : templates) {
      NodeSupply supply = new NodeSupply(template, ledger);
      checkArgument(
          names.add(supply.name()), "two templates are named \"%s\"; rename one", supply.name());
      supplies.add(supply);
    }
    rehearsal = new Rehearsal(rules);
    choice = new NodeChoice(ledger, rehearsal, supplies);
    demand = new DemandCount(rules).count().pods();
    demanded = demand.stream().map(Pod::name).collect(Collectors.toSet());
    waiting = rehearsal.jobs.stream().flatMap(job -> rehearsal.unstarted(job).stream()).toList();
    demandedGangs =
        rehearsal.jobs.stream().filter(this::isLeftOut).map(Job::name).collect(Collectors.toSet());
  }

  NodeProposal propose() {
    if (demand.isEmpty()) {
      return new Proposal(Map.of(), List.of(), List.of(), List.of());
    }
    Outcome best = null;
    for (int round = 1, tried = -1; choice.chosen().size() > tried; round++) {
      tried = choice.chosen().size();
      Outcome next = round < MAX_ROUNDS ? runAndChoose() : run(choice.chosen());
      if (next != null && (best == null || !next.started().equals(best.started()))) {
        best = next;
      }
    }
    return report(withoutIdleNodes(requireNonNull(best)));
  }

  /** An idle node counts towards fair shares, so leaving it out must be proved too. */
  private Outcome withoutIdleNodes(Outcome outcome) {
    if (outcome.used().size() == outcome.nodes().size()) {
      return outcome;
    }
    Outcome smaller = run(outcome.used());
    return smaller.started().containsAll(outcome.started()) ? withoutIdleNodes(smaller) : outcome;
  }

  private NodeProposal report(Outcome outcome) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    supplies.forEach(supply -> counts.put(supply.name(), 0));
    outcome.nodes().forEach(copy -> counts.merge(copy.supply().name(), 1, Integer::sum));
    counts.values().removeIf(count -> count == 0);
    Set<String> started = outcome.started();
    return new Proposal(
        Collections.unmodifiableMap(counts),
        outcome.nodes().stream().map(Copy::node).toList(),
        demand.stream().filter(pod -> started.contains(pod.name())).toList(),
        demand.stream().filter(pod -> !started.contains(pod.name())).toList());
  }

  private Outcome run(List<Copy> nodes) {
    try (Foresight future = new Foresight(rules.office())) {
      add(nodes, future);
      do {
        future.dispatch();
      } while (future.letLeaversGo());
      return outcomeOn(nodes);
    }
  }

  /** Runs on the chosen nodes and chooses more. Returns null if it broke off to spare victims. */
  private @Nullable Outcome runAndChoose() {
    List<Copy> nodes = choice.chosen();
    try (Foresight future = new Foresight(rules.office())) {
      add(nodes, future);
      do {
        provideForPreemptors(future.dispatch());
        if (choice.chosen().size() > nodes.size()) {
          return null;
        }
      } while (future.letLeaversGo());
      Outcome outcome = outcomeOn(nodes);
      provideForLeftOut(rules::overLimit);
      // Given room, a gang may get under its maximum by eviction or backfill. The next run tells.
      if (choice.chosen().size() == nodes.size()) {
        provideForLeftOut(Limit.NONE);
      }
      return outcome;
    }
  }

  private static void add(List<Copy> nodes, Foresight future) {
    if (!nodes.isEmpty()) {
      NodeChoice.add(nodes);
      future.nodesAdded();
    }
  }

  private Outcome outcomeOn(List<Copy> nodes) {
    return new Outcome(
        nodes,
        choice.used(nodes),
        waiting.stream().filter(this::started).collect(Collectors.toSet()));
  }

  private void provideForPreemptors(List<Action> actions) {
    Set<String> preemptors = new HashSet<>();
    for (Action action : actions) {
      if (action instanceof Action.Evict evict
          && (demandedGangs.contains(evict.forGang()) || demandedGangs.contains(evict.gang()))) {
        preemptors.add(evict.forGang());
      }
    }
    try (Transaction trial = ledger.begin()) {
      for (Job job : rehearsal.jobs) {
        if (preemptors.contains(job.name()) && rehearsal.reserves(job)) {
          choice.provideFor(job, rules::overLimit);
        }
      }
      trial.rollback();
    }
  }

  private void provideForLeftOut(Limit limit) {
    for (Job job : rehearsal.jobs) {
      if (!job.minimumMet() && isLeftOut(job)) {
        choice.provideFor(job, limit);
      }
    }
    for (Job job : rehearsal.jobs) {
      boolean grows = job.minimumMet();
      while (grows && isLeftOut(job)) {
        grows = choice.provideFor(job, limit);
      }
    }
  }

  private boolean started(String pod) {
    Allocation allocation = ledger.allocation(pod);
    return allocation != null && Job.isLive(allocation.state());
  }

  private boolean isLeftOut(Job job) {
    return rehearsal.unstarted(job).stream().anyMatch(demanded::contains);
  }
}

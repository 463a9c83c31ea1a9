package dev.berth.gang.internal.preemption;

import com.google.common.math.IntMath;
import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tries every way to make room in one domain, within a budget of steps: each node for each member,
 * with each set of victims there. It is a branch and bound that remembers the states it has been
 * in.
 */
final class BacktrackingVictimSearch {
  /** The recursion takes some frames for each member and victim. */
  static final int MAX_MEMBERS = 64;

  private static final int MAX_REMEDIES = 256;
  private static final int VICTIMS_PER_STEP = 4;

  private final SearchContext context;
  private final Ledger ledger;
  private final CandidateDomain candidate;
  private final List<PodSet> podSets;
  private final List<NodeCapacity> capacities = new ArrayList<>();

  /** By pod set: the nodes that could take a member, and how many fit from each position on. */
  private final List<int[]> slots = new ArrayList<>();

  private final List<int[]> roomFrom = new ArrayList<>();

  private final PreemptionScenario scenario;
  private final GangPlacer placer;
  private final MinMemberTracker progress;
  private final List<Allocation> placed = new ArrayList<>();
  private final Map<List<Object>, PreemptionCost> seen = new HashMap<>();
  private int stepsLeft;
  private @Nullable PreemptionCost bound;
  private @Nullable Plan best;

  /** Only a plan that costs less than the bound is of interest. */
  BacktrackingVictimSearch(
      SearchContext context, CandidateDomain candidate, @Nullable PreemptionCost bound, int steps) {
    this.context = context;
    this.ledger = context.ledger();
    this.candidate = candidate;
    this.bound = bound;
    this.stepsLeft = steps;
    podSets = context.request().largestFirst();
    scenario = new PreemptionScenario(context);
    placer = context.placer();
    progress = new MinMemberTracker(context.request());
    podSets.forEach(this::listNodes);
  }

  private void listNodes(PodSet podSet) {
    NodeCapacity capacity =
        new NodeCapacity(context.cluster(), context.request(), podSet, candidate.cellRequest());
    int[] usable =
        Arrays.stream(context.boundsOf(podSet).slotsIn(candidate.scope()))
            .filter(
                slot ->
                    context.boundsOf(podSet).fitAtMost(slot) > 0
                        && capacity.fits(context.pool().cleared(slot)))
            .toArray();
    int[] room = new int[usable.length + 1];
    for (int i = usable.length - 1; i >= 0; i--) {
      room[i] =
          IntMath.saturatedAdd(room[i + 1], capacity.copies(context.pool().cleared(usable[i])));
    }
    capacities.add(capacity);
    slots.add(usable);
    roomFrom.add(room);
  }

  @Nullable Plan plan() {
    try (Transaction transaction = ledger.begin()) {
      extend(0, 0);
      transaction.rollback();
    }
    return best;
  }

  int stepsLeft() {
    return Math.max(0, stepsLeft);
  }

  private boolean goOn() {
    return --stepsLeft > 0 && (bound == null || scenario.cost().compareTo(bound) < 0);
  }

  private void extend(int firstSet, int firstNode) {
    if (progress.done()) {
      finish(null);
      return;
    }
    List<Object> history = podSets.size() == 1 && context.local() ? history() : null;
    for (int g = firstSet; g < podSets.size(); g++) {
      for (int n = g == firstSet ? firstNode : 0;
          progress.wants(podSets.get(g)) && n < slots.get(g).length && isReachable(g, n) && goOn();
          n++) {
        if (history != null && wasHereForLess(history, n, n == firstNode)) {
          break;
        }
        int set = g;
        int node = n;
        NodeVictimSets.visit(
            context,
            scenario,
            slots.get(g)[n],
            capacities.get(g),
            this::goOn,
            unused -> book(set, node));
      }
    }
  }

  private boolean isReachable(int g, int n) {
    return progress.reachable(
        podSet -> {
          int position = podSets.indexOf(podSet);
          return position < g ? 0 : roomFrom.get(position)[position == g ? n : 0];
        });
  }

  /** All that the choices so far mean for nodes that have not been touched. */
  private List<Object> history() {
    Set<Object> effects = new HashSet<>();
    Map<String, Resources> freedByQueue = new HashMap<>();
    for (Victim victim : scenario.chosen()) {
      victim.draws().forEach(draw -> effects.add(draw.allowance().state()));
      freedByQueue.merge(
          context.state().queueOf(victim.job()), Victim.total(victim.pods()), Resources::plus);
      if (victim.nodeCount() > 1) {
        effects.add(victim);
      }
    }
    return List.of(placed.size(), effects, freedByQueue);
  }

  private boolean wasHereForLess(List<Object> history, int n, boolean touched) {
    int slot = slots.get(0)[n];
    List<Object> key =
        List.of(n, history, touched ? Set.copyOf(ledger.at(slot).allocations()) : Set.of());
    PreemptionCost earlier = seen.get(key);
    if (earlier != null && earlier.compareTo(scenario.cost()) <= 0) {
      return true;
    }
    seen.put(key, scenario.cost());
    return false;
  }

  private void book(int g, int n) {
    PodSet podSet = podSets.get(g);
    try (Transaction step = ledger.begin()) {
      Scope node = Scope.of(List.of(ledger.at(slots.get(g)[n]).name()));
      scenario.takeChosen();
      Allocation member = placer.book(podSet, progress.next(podSet), node, candidate.cellRequest());
      if (member != null) {
        placed.add(member);
        progress.add(podSet, 1);
        extend(g, n);
        progress.add(podSet, -1);
        placed.remove(placed.size() - 1);
      }
      step.rollback();
    }
  }

  /** What is left to try against one limit. */
  private record Remedies(String queue, Resource resource, List<Victim> victims) {}

  /** With all members booked, takes further victims while a maximum or guarantee is passed. */
  private void finish(@Nullable Remedies earlier) {
    // Judging the limits takes time by the number of victims.
    stepsLeft -= scenario.chosen().size() / VICTIMS_PER_STEP;
    Reason excess = scenario.excess(placed);
    Shortage shortage = excess == null ? null : excess.shortage().orElse(null);
    if (excess == null || shortage == null) {
      Plan plan = scenario.plan(placed);
      if (plan != null && (bound == null || scenario.cost().compareTo(bound) < 0)) {
        best = plan;
        bound = scenario.cost();
      }
      return;
    }
    Resource resource = shortage.resource();
    boolean sameLimit =
        earlier != null
            && earlier.queue().equals(excess.subject())
            && earlier.resource().equals(resource);
    List<Victim> victims =
        earlier != null && sameLimit ? earlier.victims() : scenario.remediesFor(excess);
    long available =
        victims.stream()
            .mapToLong(victim -> Victim.total(victim.pods()).get(resource))
            .reduce(0, LongMath::saturatedAdd);
    Set<Object> tried = new HashSet<>();
    for (int i = 0;
        i < victims.size() && victims.size() <= MAX_REMEDIES && available >= shortage.shortfall();
        i++) {
      Victim victim = victims.get(i);
      Resources freed = Victim.total(victim.pods());
      available -= freed.get(resource);
      // Of victims that free and use up the same, the first is the cheapest.
      if (!scenario.has(victim)
          && tried.add(
              List.of(
                  freed,
                  victim.draws(),
                  victim.cost().rank(),
                  context.state().queueOf(victim.job())))) {
        try (Transaction step = ledger.begin()) {
          if (scenario.choose(victim) && goOn()) {
            scenario.takeChosen();
            finish(
                new Remedies(excess.subject(), resource, victims.subList(i + 1, victims.size())));
          }
          step.rollback();
        }
      }
    }
  }
}

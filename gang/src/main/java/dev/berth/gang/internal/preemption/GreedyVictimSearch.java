package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds a plan in one domain, one member at a time, each on the node where room costs least. Nodes
 * wait their turn under a lower bound, so most are never worked out. For one pod this is exact.
 */
final class GreedyVictimSearch {
  /** How many choices of a victim are tried on one node, once a set has been found. */
  private static final int STEPS_PER_NODE = 256;

  private static final int MAX_STEPS_PER_NODE = 8192;

  /** The victims are null while the cost is only a bound. */
  private record Option(
      int slot, PreemptionCost cost, @Nullable List<Victim> victims, long youngest) {}

  private static final Comparator<Option> CHEAPEST_FIRST =
      Comparator.comparing(Option::cost, PreemptionCost::compareWork)
          .thenComparing(option -> option.victims() == null)
          .thenComparing(Option::cost)
          .thenComparingLong(option -> -option.youngest())
          .thenComparingInt(Option::slot);

  private final SearchContext context;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final CandidateDomain candidate;
  private final int sharers;
  private final PreemptionScenario scenario;
  private final GangPlacer placer;
  private final MinMemberTracker progress;
  private final List<Allocation> placed = new ArrayList<>();
  private boolean metALimit;
  private int victimsTried;
  private int steps;
  private @Nullable Option best;

  /**
   * With {@code shareCosts}, a victim's cost is divided among the members that it may make room
   * for.
   */
  GreedyVictimSearch(SearchContext context, CandidateDomain candidate, boolean shareCosts) {
    this.context = context;
    this.ledger = context.ledger();
    this.request = context.request();
    this.candidate = candidate;
    sharers = shareCosts ? request.needed() : 1;
    scenario = new PreemptionScenario(context);
    placer = context.placer();
    progress = new MinMemberTracker(request);
  }

  /** Gives up once its victims lose more work than {@code toBeat}. */
  @Nullable Plan plan(@Nullable PreemptionCost toBeat) {
    try (Transaction transaction = ledger.begin()) {
      request.placementOrder().forEach(podSet -> place(podSet, toBeat));
      Plan plan = null;
      if (progress.done()) {
        liftLimits();
        victimsTried = scenario.chosen().size();
        scenario.reprieve(placed);
        plan = scenario.plan(placed);
      }
      transaction.rollback();
      return plan;
    }
  }

  /**
   * After {@link #plan}: whether room was found, and a maximum or guarantee asked for more victims.
   */
  boolean metALimit() {
    return metALimit;
  }

  /** After {@link #plan}: how many victims it took on trial, if it found room. */
  int victimsTried() {
    return victimsTried;
  }

  private void liftLimits() {
    Reason excess = scenario.excess(placed);
    metALimit = excess != null;
    while (excess != null) {
      long lacking = excess.shortage().map(Shortage::shortfall).orElse(0L);
      long before = lacking;
      for (Victim victim : scenario.remediesFor(excess)) {
        if (lacking > 0 && !scenario.has(victim) && scenario.take(List.of(victim))) {
          lacking -= Victim.total(victim.pods()).get(excess.shortage().orElseThrow().resource());
        }
      }
      excess = lacking == before ? null : scenario.excess(placed);
    }
  }

  private void place(PodSet podSet, @Nullable PreemptionCost toBeat) {
    NodeCapacity capacity =
        new NodeCapacity(context.cluster(), request, podSet, candidate.cellRequest());
    NodeQueue queue = null;
    while (progress.wants(podSet) && (toBeat == null || scenario.cost().compareWork(toBeat) <= 0)) {
      Allocation member =
          placer.book(podSet, progress.next(podSet), candidate.scope(), candidate.cellRequest());
      if (member == null) {
        queue = queue == null ? new NodeQueue(context.boundsOf(podSet)) : queue;
        member = makeRoom(capacity, queue);
      }
      if (member == null) {
        return;
      }
      placed.add(member);
      progress.add(podSet, 1);
    }
  }

  /** The options, with the bounds of untouched nodes joining one by one. */
  private final class NodeQueue {
    private final NodeBounds bounds;
    private final Iterator<NodePrice> untouched;
    private final PriorityQueue<Option> options = new PriorityQueue<>(CHEAPEST_FIRST);
    private int lastJoined = -1;

    NodeQueue(NodeBounds bounds) {
      this.bounds = bounds;
      untouched = bounds.cheapestFirst(candidate.scope(), sharers);
      join();
    }

    private void join() {
      lastJoined = -1;
      if (untouched.hasNext()) {
        NodePrice price = untouched.next();
        lastJoined = price.slot();
        options.add(new Option(lastJoined, price.cost(), null, price.youngest()));
      }
    }

    @Nullable Option poll() {
      Option first = options.poll();
      if (first != null && first.slot() == lastJoined) {
        join();
      }
      return first;
    }

    /** Keeps an option for later if another may be cheaper, and says so. */
    boolean defers(Option option) {
      return !options.isEmpty()
          && CHEAPEST_FIRST.compare(option, options.peek()) > 0
          && options.add(option);
    }

    void reopen(int slot) {
      options.add(new Option(slot, PreemptionCost.NOTHING, null, 0));
    }
  }

  private @Nullable Allocation makeRoom(NodeCapacity capacity, NodeQueue queue) {
    for (Option stale = queue.poll(); stale != null; stale = queue.poll()) {
      Option option = cheapestOn(stale, capacity);
      if (option == null || queue.defers(option)) {
        continue;
      }
      List<Victim> victims = requireNonNull(option.victims());
      Allocation member = book(victims, option.slot(), capacity.podSet());
      // Rules between pods and filters may need more than room. The needless are spared later.
      member =
          member != null || context.roomDecides()
              ? member
              : book(
                  context.pool().on(option.slot()).stream()
                      .filter(victim -> victim.kind() != Victim.Kind.DEMOTION)
                      .toList(),
                  option.slot(),
                  capacity.podSet());
      if (member != null) {
        if (placed.size() + 1 < request.needed()
            && (queue.bounds.fitAtMost(option.slot()) > 1
                || Iterables.any(victims, victim -> victim.nodeCount() > 1))) {
          requeue(option.slot(), victims, queue);
        }
        return member;
      }
    }
    return null;
  }

  /** Room has become cheaper on every node that the victims were on. */
  private void requeue(int slot, List<Victim> victims, NodeQueue queue) {
    int[] domain = candidate.scope().isAll() ? null : candidate.scope().slotsIn(ledger);
    IntStream.concat(
            IntStream.of(slot),
            victims.stream()
                .flatMap(victim -> victim.pods().stream())
                .mapToInt(pod -> ledger.slotOf(pod.node())))
        .distinct()
        .filter(other -> other >= 0 && (domain == null || Arrays.binarySearch(domain, other) >= 0))
        .filter(other -> queue.bounds.fitAtMost(other) > (other == slot ? 1 : 0))
        .forEach(queue::reopen);
  }

  private @Nullable Allocation book(List<Victim> victims, int slot, PodSet podSet) {
    try (Transaction step = ledger.begin()) {
      Scope node = Scope.of(List.of(ledger.at(slot).name()));
      if (!scenario.take(victims)) {
        victims.forEach(victim -> scenario.take(List.of(victim)));
      }
      Allocation member = placer.book(podSet, progress.next(podSet), node, candidate.cellRequest());
      if (member != null) {
        step.commit();
      }
      return member;
    }
  }

  private @Nullable Option cheapestOn(Option stale, NodeCapacity capacity) {
    List<Victim> open = context.pool().on(stale.slot());
    open.removeIf(scenario::has);
    best = null;
    steps = 0;
    NodeVictimSets.visit(
        context,
        scenario,
        stale.slot(),
        capacity,
        () -> ++steps < (best == null ? MAX_STEPS_PER_NODE : STEPS_PER_NODE),
        after -> {
          List<Victim> victims = new ArrayList<>(open);
          victims.removeIf(victim -> !scenario.isChosen(victim));
          int members = Math.min(sharers, request.needed() - placed.size());
          PreemptionCost cost = PreemptionCost.NOTHING;
          for (Victim victim : victims) {
            cost =
                cost.plus(
                    victim
                        .cost()
                        .sharedBy(members == 1 ? 1 : Math.min(members, victim.nodeCount())));
          }
          cost = members == 1 ? cost : cost.sharedBy(Math.min(members, capacity.copies(after)));
          if (best == null || cost.compareTo(best.cost()) < 0) {
            best = new Option(stale.slot(), cost, victims, stale.youngest());
          }
        });
    return best;
  }
}

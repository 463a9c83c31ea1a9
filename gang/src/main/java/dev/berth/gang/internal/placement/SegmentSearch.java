package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Tries each node for each member in turn, as far as required layouts allow, within a budget. */
final class SegmentSearch {
  /** The recursion takes a few frames for each member. */
  private static final int MAX_MEMBERS = 512;

  private static final int NODES_PER_STEP = 8;

  private final GangPlacer placer;
  private final Ledger ledger;
  private final CandidateDomain candidate;
  private final SegmentDomains domains;
  private final List<Task> tasks = new ArrayList<>();
  private final Map<Task, PodSet> podSets = new HashMap<>();
  private final Map<Task, int[]> slotsByFirst = new HashMap<>();
  private final List<Allocation> placed = new ArrayList<>();
  private int stepsLeft;

  SegmentSearch(GangPlacer placer, CandidateDomain candidate, SegmentDomains domains, int steps) {
    this.placer = placer;
    this.ledger = placer.cluster().ledger();
    this.candidate = candidate;
    this.domains = domains;
    this.stepsLeft = steps;
    for (PodSet podSet : placer.request().largestFirst()) {
      NodeCapacity capacity =
          new NodeCapacity(placer.cluster(), placer.request(), podSet, candidate.cellRequest());
      slotsByFirst.put(
          podSet.first(),
          candidate.scope().nodes(ledger).stream()
              .filter(capacity::fits)
              .mapToInt(NodeState::slot)
              .toArray());
      podSet.tasks().forEach(task -> podSets.put(task, podSet));
      tasks.addAll(podSet.tasks());
    }
  }

  /** Returns the allocations, booked in the caller's transaction, or null with none booked. */
  @Nullable List<Allocation> solve() {
    stepsLeft = tasks.size() > MAX_MEMBERS ? 0 : stepsLeft;
    return extend(0) ? placed : null;
  }

  /** None are left if it gave up. */
  int stepsLeft() {
    return Math.max(0, stepsLeft);
  }

  /**
   * Like members of one part take nodes in ascending order, since they can stand in for each other.
   */
  private boolean extend(int lastPosition) {
    if (placed.size() == tasks.size()) {
      return true;
    }
    Task task = tasks.get(placed.size());
    PodSet podSet = requireNonNull(podSets.get(task));
    List<Layout.Cut> cuts =
        SegmentDomains.cutsOf(task).stream().filter(Layout.Cut::required).toList();
    Task previous = task.equals(podSet.first()) ? null : tasks.get(placed.size() - 1);
    boolean follows =
        previous != null
            && Iterables.all(cuts, cut -> task.rank() / cut.size() == previous.rank() / cut.size());
    IntPredicate allowed = domains.allowed(task, cuts);
    int[] slots = requireNonNull(slotsByFirst.get(podSet.first()));
    for (int at = follows ? lastPosition : 0; at < slots.length && stepsLeft > 0; at++) {
      stepsLeft -= at % NODES_PER_STEP == NODES_PER_STEP - 1 ? 1 : 0;
      if (allowed.test(slots[at])
          && podSet.fit().fits(ledger.at(slots[at]))
          && tryNode(task, podSet, slots[at], at)) {
        return true;
      }
    }
    return false;
  }

  private boolean tryNode(Task task, PodSet podSet, int slot, int position) {
    stepsLeft--;
    try (Transaction step = ledger.begin()) {
      Allocation member =
          placer.bookAnywhereIn(
              podSet, task, Scope.of(List.of(ledger.at(slot).name())), candidate.cellRequest());
      if (member == null) {
        return false;
      }
      placed.add(member);
      if (extend(position)) {
        step.commit();
        return true;
      }
      placed.remove(placed.size() - 1);
      return false;
    }
  }
}

package dev.berth.gang.internal.cycle;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.TaskSignature;
import dev.berth.gang.internal.job.Vacancy;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Serves the gangs that have lately fallen below their minimum, before any that waits. It starts
 * their replacements, or keeps room for those that have yet to be submitted.
 */
record RepairReviewer(
    DispatcherState state, CycleState cycleState, ReclaimGuard guard, boolean freeRoomOnly) {
  /** Returns whether anything changed. */
  boolean reviewAll() {
    if (state.jobs().belowMinimum().isEmpty()) {
      return false;
    }
    for (Job job : state.jobs().belowMinimum().stream().sorted(state.jobOrder()).toList()) {
      if (job.isRepairing()
          && (job.reservation() == null || job.keepsRoomForRepair())
          && cycleState.reviews().isDue(job)
          && !cycleState.pending().isSetAside(job)) {
        try {
          if (startReplacements(job) || keepRoom(job)) {
            return true;
          }
          cycleState.reviews().reviewed(job);
        } catch (PluginException e) {
          guard.enqueuer().setAside(job, e);
          return true;
        }
      }
    }
    return false;
  }

  private boolean startReplacements(Job job) {
    PlacementRequest request = PlacementRequest.of(job);
    if (!request.complete()) {
      return false;
    }
    Plan plan;
    try (Transaction trial = state.ledger().begin()) {
      state.ledger().cancelReservations(job);
      plan = freeRoomOnly ? guard.planner().freePlan(request) : guard.planner().anyPlan(request);
      trial.rollback();
    }
    // Without kept room it is in the backlog too, and evicts in its place there.
    boolean now = plan != null && (plan.awaited().isEmpty() || job.keepsRoomForRepair());
    if (plan != null && now) {
      guard.execute(job, plan);
    }
    return now;
  }

  /**
   * Keeps room for as many of the lost members as the minimum lacks, first for roles that are
   * short.
   */
  private boolean keepRoom(Job job) {
    int lacking = PlacementRequest.of(job).needed() - state.ledger().reservationsOf(job).size();
    List<Vacancy> vacancies = new ArrayList<>(job.vacancies());
    vacancies.sort(Comparator.comparing(vacancy -> job.missing(vacancy.task().role()) <= 0));
    Set<TaskSignature> withoutRoom = new HashSet<>();
    int kept = 0;
    for (Vacancy vacancy : vacancies) {
      if (kept < lacking
          && state.ledger().allocation(vacancy.placeholder()) == null
          && !withoutRoom.contains(vacancy.task().signature())) {
        if (keepRoom(job, vacancy)) {
          kept++;
        } else {
          withoutRoom.add(vacancy.task().signature());
        }
      }
    }
    return kept > 0;
  }

  /** Holds give way: those on the node, and others if they keep the member out. */
  private boolean keepRoom(Job job, Vacancy vacancy) {
    Ledger ledger = state.ledger();
    List<Job> holders =
        state.jobs().holders().stream()
            .filter(holder -> job.guaranteed() || !holder.guaranteed())
            .toList();
    Allocation found = roomFor(job, vacancy, holders);
    if (found == null) {
      return false;
    }
    String node = found.node();
    List<Job> yielding = holders;
    for (Job holder : holders) {
      if (ledger.reservationsOf(holder).stream().noneMatch(room -> room.node().equals(node))) {
        // It may have the tenant's last cell, for example.
        List<Job> others = yielding.stream().filter(other -> !other.equals(holder)).toList();
        Allocation beside = roomFor(job, vacancy, others);
        if (beside != null && beside.node().equals(node)) {
          found = beside;
          yielding = others;
        }
      }
    }
    yielding.forEach(Job::cancelReservation);
    job.keepForRepair(
        found
            .copyFor(found.pod().withName(vacancy.placeholder()), ledger.nodeOf(found))
            .ownedBy(job)
            .chargedTo(found.charge()));
    return true;
  }

  /** The member's own node comes first, where it may still be terminating. */
  private @Nullable Allocation roomFor(Job job, Vacancy vacancy, List<Job> yielding) {
    Ledger ledger = state.ledger();
    try (Transaction trial = ledger.begin()) {
      job.allocations(Allocation::isTerminating).forEach(pod -> ledger.remove(pod.name()));
      yielding.forEach(Job::cancelReservation);
      Allocation found =
          state.placer(PlacementRequest.of(job, List.of(vacancy.task()))).findOne(vacancy.node());
      boolean fits = found != null && state.withinLimit(job, List.of(found));
      trial.rollback();
      return fits ? found : null;
    }
  }
}

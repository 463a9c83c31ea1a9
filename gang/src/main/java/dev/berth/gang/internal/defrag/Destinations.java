package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Victim;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds room for gangs that stop in any case. It leaves the ledger as it was. */
public record Destinations(DispatcherState state) {
  /** Returns a move for each movable victim of a plan that has somewhere to go. */
  public List<MovePlan.Move> ofVictims(Plan plan) {
    List<Mover> movers = new ArrayList<>();
    for (Victim victim : plan.victims()) {
      Job job = victim.job();
      if (victim.kind() == Victim.Kind.GANG
          && Movers.mayReallyMove(job, state.now())
          && !plan.isTied(victim)
          && goesOnlyForRoom(victim, plan)) {
        Movers.moverOf(state, job).ifPresent(movers::add);
      }
    }
    if (movers.isEmpty()) {
      return List.of();
    }
    movers.sort(Mover.LARGEST_FIRST);
    List<MovePlan.Move> moves = new ArrayList<>();
    try (Transaction trial = state.ledger().begin()) {
      plan.victims().forEach(victim -> Evictor.simulate(victim, state.ledger()));
      plan.placed().forEach(state.ledger()::add);
      // A cell's owner may evict past a budget, but no move goes past one.
      Set<Job> paidFor = new HashSet<>();
      for (Victim victim : Iterables.filter(plan.victims(), Victim::stopsPods)) {
        if (Iterables.all(state.budgets().selecting(victim.pods()).keySet(), victim::isBoundBy)) {
          state.budgets().spend(victim.pods());
          paidFor.add(victim.job());
        }
      }
      for (Mover mover : movers) {
        List<Allocation> unpaid = paidFor.contains(mover.job()) ? List.of() : mover.pods();
        List<Allocation> to =
            state.budgets().allow(unpaid)
                ? state.placer(mover.request(state.ledger())).place()
                : null;
        if (to != null) {
          state.budgets().spend(unpaid);
          moves.add(new MovePlan.Move(mover, to));
        }
      }
      trial.rollback();
    }
    return moves;
  }

  /**
   * A move needs no guarantee. So if all that a plan reclaims can move, it returns the plan without
   * the work that the job's own queue would have given up for that right.
   */
  public Plan withoutVictimsThatMovesSpare(Job job, Plan first) {
    Plan plan = first;
    if (Iterables.any(plan.victims(), Victim::isReclaimed)
        && !Iterables.all(plan.victims(), Victim::isReclaimed)
        && movesAllReclaimed(plan)) {
      for (Victim victim :
          Iterables.filter(first.victims(), each -> !each.isReclaimed() && !first.isTied(each))) {
        Plan smaller = plan.without(List.of(victim));
        plan = fits(job, smaller) && movesAllReclaimed(smaller) ? smaller : plan;
      }
    }
    return plan;
  }

  private boolean movesAllReclaimed(Plan plan) {
    List<Job> moved = ofVictims(plan).stream().map(move -> move.mover().job()).toList();
    return Iterables.all(
        plan.victims(), victim -> !victim.isReclaimed() || moved.contains(victim.job()));
  }

  private boolean fits(Job job, Plan plan) {
    try (Transaction trial = state.ledger().begin()) {
      plan.awaited().forEach(state.ledger()::remove);
      plan.victims().forEach(victim -> Evictor.simulate(victim, state.ledger()));
      boolean fits = state.cluster().rebook(plan.placed()) && state.withinLimit(job, plan.placed());
      trial.rollback();
      return fits;
    }
  }

  /** A gang that goes so that its own queue may reclaim must not take its share back at once. */
  private static boolean goesOnlyForRoom(Victim victim, Plan plan) {
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    return Iterables.any(victim.pods(), pod -> nodes.contains(pod.node()))
        && (victim.isReclaimed() || !Iterables.any(plan.victims(), Victim::isReclaimed));
  }

  /**
   * For a job whose move has lost its reservation, as by a restart: reserves room on the same nodes
   * if it can. Returns whether it did.
   */
  public boolean reserveAgain(Job job) {
    Ledger ledger = state.ledger();
    Map<String, String> nodes = job.relocation().history().destination();

    Set<String> leaving = new LinkedHashSet<>();
    job.allocations().forEach(pod -> leaving.add(pod.name()));
    nodes.values().stream()
        .map(ledger::node)
        .filter(Objects::nonNull)
        .flatMap(node -> node.allocations().stream())
        .filter(state.jobs()::isExpectedToLeave)
        .forEach(pod -> leaving.add(pod.name()));
    List<Allocation> room = null;
    try (Transaction trial = ledger.begin()) {
      leaving.forEach(ledger::remove);
      job.tasks().forEach(task -> task.setTermination(null));
      job.relocation().recallDeparted();
      List<Task> tasks =
          job.tasks().stream().filter(task -> nodes.containsKey(task.name())).toList();
      if (!tasks.isEmpty()) {
        room = placeOn(nodes, PlacementRequest.of(job, tasks).forExtras(tasks.size()));
      }
      trial.rollback();
    } catch (PluginException e) {
      // The job's own turn reports the failure.
      return false;
    }
    if (room != null) {
      job.relocation().reserve(room, List.copyOf(leaving));
    }
    return room != null;
  }

  private @Nullable List<Allocation> placeOn(Map<String, String> nodes, PlacementRequest request) {
    GangPlacer placer = state.placer(request);
    for (CandidateDomain domain : new DomainSelector(state.cluster(), request).domains()) {
      if (domain.widest()) {
        List<Allocation> room = new ArrayList<>();
        try (Transaction trial = state.ledger().begin()) {
          for (PodSet podSet : request.podSets()) {
            for (Task task : podSet.tasks()) {
              String node = nodes.get(task.name());
              Scope scope = domain.among(node == null ? Set.of() : Set.of(node)).scope();
              Optional.ofNullable(placer.book(podSet, task, scope, domain.cellRequest()))
                  .ifPresent(room::add);
            }
          }
          trial.rollback();
        }
        if (room.size() == request.needed()) {
          return room;
        }
      }
    }
    return null;
  }
}

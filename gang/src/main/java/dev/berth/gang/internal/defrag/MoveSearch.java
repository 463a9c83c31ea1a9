package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the cheapest moves after which a request fits. It leaves the ledger as it was. */
public final class MoveSearch {
  private static final int MAX_NODES_IF_SMALL = 32;

  private MoveSearch() {}

  /** Whether the cluster is so small that a search may well try all that there is. */
  public static boolean isSmall(DispatcherState state) {
    return state.ledger().slotCount() <= MAX_NODES_IF_SMALL;
  }

  /** Whether a request wants cards, and so many are free in all. */
  private static boolean enoughAreFree(PlacementRequest request, Movers movers) {
    return request.needsCards() && request.leastCost().get(Resource.GPU) <= movers.freeGpu();
  }

  /**
   * For a job that does not fit on free room: returns a plan, or null.
   *
   * @param passed the jobs whose holds give way to it. It may also use its own reserved room
   * @param steps what each of the two searches may spend, besides a share for each member
   */
  public static @Nullable MovePlan plan(
      DispatcherState state, Job job, List<Job> passed, Movers movers, Effort effort, long steps) {
    effort.spend(1);
    if (job.reservation() == null && passed.isEmpty()) {
      return plan(state, PlacementRequest.of(job), movers, effort, steps);
    }
    effort.spend(state.ledger().slotCount() / 8);
    try (Transaction trial = state.ledger().begin()) {
      job.cancelReservation();
      passed.forEach(Job::cancelReservation);
      movers.countFreeCards();
      MovePlan plan = plan(state, PlacementRequest.of(job), movers, effort, steps);
      trial.rollback();
      return plan;
    } finally {
      movers.countFreeCards();
    }
  }

  private static @Nullable MovePlan plan(
      DispatcherState state, PlacementRequest request, Movers movers, Effort effort, long steps) {
    // A move frees no quota, since the gang runs again.
    if (!request.complete()
        || !enoughAreFree(request, movers)
        || state.isOverLimit(request)
        || state.placer(request).quotaShortage() != null) {
      return null;
    }
    // Reading the nodes must leave steps for the search, however many there are.
    long forSize =
        20L * state.ledger().slotCount() + 20L * Effort.PLACEMENT * Math.min(request.needed(), 512);
    MovePlan plan =
        new GreedyMoveSearch(state, request, movers, effort.part(steps + forSize)).plan();
    plan = new ExhaustiveMoveSearch(state, request, movers, effort.part(steps)).improve(plan);
    plan = plan == null ? null : withoutDistantMoves(state, request.job(), plan);
    return plan == null || plan.moves().isEmpty() ? null : plan;
  }

  /** A gang on other nodes may have done no more than steer a placement, by taking room first. */
  private static MovePlan withoutDistantMoves(DispatcherState state, Job job, MovePlan first) {
    MovePlan plan = first;
    for (MovePlan.Move move : first.moves()) {
      MovePlan smaller = plan.without(move);
      if (!smaller.takesANodeOf(move.mover()) && holdsWithinLimits(state, job, smaller)) {
        plan = smaller;
      }
    }
    return plan;
  }

  private static boolean holdsWithinLimits(DispatcherState state, Job job, MovePlan plan) {
    try (Transaction trial = state.ledger().begin()) {
      boolean holds =
          book(state, plan)
              && state.withinLimit(job, plan.placed())
              && Iterables.all(
                  plan.moves(), move -> state.withinLimit(move.mover().job(), move.to()));
      trial.rollback();
      return holds;
    }
  }

  /** A pod that was placed early may have counted on a neighbour that then moved. */
  static boolean holdsTogether(DispatcherState state, MovePlan plan) {
    try (Transaction trial = state.ledger().begin()) {
      boolean holds = book(state, plan);
      trial.rollback();
      return holds;
    }
  }

  private static boolean book(DispatcherState state, MovePlan plan) {
    plan.movers().forEach(mover -> mover.lift(state.ledger()));
    return state.cluster().rebook(plan.room());
  }
}

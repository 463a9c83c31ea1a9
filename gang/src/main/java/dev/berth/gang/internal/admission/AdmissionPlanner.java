package dev.berth.gang.internal.admission;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.preemption.VictimRights;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out how a request could be met. It changes nothing. */
public final class AdmissionPlanner {
  private final DispatcherState state;
  private final FailedPreemptionCache failures;
  private final Predicate<Job> mustWait;

  /** The jobs that {@code mustWait} get no plan with victims for now. */
  public AdmissionPlanner(
      DispatcherState state, FailedPreemptionCache failures, Predicate<Job> mustWait) {
    this.mustWait = mustWait;
    this.state = state;
    this.failures = failures;
  }

  /** Returns a plan on free room, or else a {@link #planBeyondFreeRoom}, or null. */
  public @Nullable Plan anyPlan(PlacementRequest request) {
    Plan plan = freePlan(request);
    return plan != null ? plan : planBeyondFreeRoom(request, null);
  }

  public @Nullable Plan freePlan(PlacementRequest request) {
    List<Allocation> placed = state.placer(request).tryPlace();
    return placed == null ? null : Plan.of(placed, List.of());
  }

  /**
   * For a request that does not fit on free room: returns a plan on held room, or else on the room
   * of terminating pods and victims, or null.
   *
   * @param earlier its last search for victims that failed, if one is known
   */
  public @Nullable Plan planBeyondFreeRoom(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    Plan backfill = new Backfill(state).plan(request);
    if (backfill != null) {
      return backfill;
    }
    List<Job> passed =
        state.jobs().holders().stream().filter(holder -> passes(request, holder)).toList();
    if (passed.isEmpty()) {
      return preempt(request, earlier);
    }
    try (Transaction trial = state.ledger().begin()) {
      passed.forEach(Job::cancelReservation);
      Plan plan = freePlan(request);
      plan = plan != null ? plan : preempt(request, earlier);
      trial.rollback();
      return plan == null ? null : plan.passing(passed);
    }
  }

  /** A hold yields to daemons, cell owners, guarantees, repairs and higher priorities. */
  private boolean passes(PlacementRequest request, Job holder) {
    Job job = request.job();
    if (job.equals(holder)) {
      return false;
    }
    if (request.podSets().stream().allMatch(podSet -> podSet.pod().kind().permanent())
        || (job.guaranteed()
            && !(holder.guaranteed() && holder.spec().tenant().equals(job.spec().tenant())))) {
      return true;
    }
    boolean keepsCells = holder.guaranteed() && !state.ledger().reservationsOf(holder).isEmpty();
    if (job.opportunistic() || (keepsCells && !job.guaranteed())) {
      return false;
    }
    return (!job.guaranteed()
            && state.preemption().isGuaranteedAgainst(job, request.leastCost(), holder))
        || (!request.elastic() && (job.isRepairing() || state.preemption().outranks(job, holder)));
  }

  private @Nullable Plan preempt(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    if (mustWait.test(request.job())) {
      return null;
    }
    boolean mayWaitForTerminating =
        state.jobs().index().anyTerminating()
            && (!request.elastic()
                || request.job().guaranteed()
                || state.policy().quota().isGuaranteed(request.job(), request.leastCost()));
    Plan plan =
        (mayWaitForTerminating || VictimRights.mayExist(state, request))
                && !failures.wouldFailAgain(earlier, request)
            ? new Preemptor(state, request).plan()
            : null;
    return plan != null && request.elastic() ? withMoreExtras(request, plan) : plan;
  }

  /**
   * Bisects for the most extras that one plan can make room for, so that their victims leave
   * together.
   */
  private Plan withMoreExtras(PlacementRequest request, Plan forOne) {
    Plan best = forOne;
    int failed = request.members() + 1;
    for (int count = request.members();
        count > best.placed().size();
        count = (best.placed().size() + failed) / 2) {
      PlacementRequest more = request.forExtras(count);
      Plan plan = VictimRights.mayExist(state, more) ? new Preemptor(state, more).plan() : null;
      best = plan == null ? best : plan;
      failed = plan == null ? count : failed;
    }
    return best;
  }
}

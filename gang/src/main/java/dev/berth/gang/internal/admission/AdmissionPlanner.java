package dev.berth.gang.internal.admission;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.preemption.NodeCostIndex;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.preemption.VictimRights;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.StrictLine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out how a request could be met. It changes nothing. */
public final class AdmissionPlanner {
  /**
   * What came of a search.
   *
   * @param lacksRoom whether it has no plan because the nodes would be too few even without any
   *     victim on them
   * @param gaveUp whether a plan may exist although it has none
   */
  public record Outcome(@Nullable Plan plan, boolean lacksRoom, boolean gaveUp) {
    static final Outcome NONE = new Outcome(null, false, false);

    static Outcome of(Plan plan) {
      return new Outcome(plan, false, false);
    }
  }

  private final DispatcherState state;
  private final FailedPreemptionCache failures;
  private final NodeCostIndex costs;
  private final Predicate<Job> mustWait;

  /** The jobs that {@code mustWait} get no plan with victims for now. */
  public AdmissionPlanner(
      DispatcherState state,
      FailedPreemptionCache failures,
      NodeCostIndex costs,
      Predicate<Job> mustWait) {
    this.mustWait = mustWait;
    this.state = state;
    this.failures = failures;
    this.costs = costs;
  }

  /** Returns a plan on free room, or else a {@link #planBeyondFreeRoom}, or null. */
  public @Nullable Plan anyPlan(PlacementRequest request) {
    Plan plan = freePlan(request);
    return plan != null ? plan : planBeyondFreeRoom(request, null).plan();
  }

  /**
   * Whether a request may evict nobody, and would lack room even without holds and terminating
   * pods.
   */
  public boolean isHopeless(PlacementRequest request) {
    return !VictimRights.mayExist(state, request)
        && !state.roomBehind(request, pod -> true).mayFit();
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
  public Outcome planBeyondFreeRoom(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    StrictLine line = state.strictLine();
    return line.ahead(request.job()) != null
        ? Outcome.NONE
        : line.duringTurnOf(request.job(), () -> checkedSearch(request, earlier));
  }

  private Outcome checkedSearch(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    Outcome outcome = isHopeless(request) ? Outcome.NONE : search(request, earlier);
    if (state.shortcuts().areChecked()) {
      state
          .shortcuts()
          .check(
              request.job(),
              Plan.summaryOf(outcome.plan()),
              () -> Plan.summaryOf(search(request, null).plan()));
    }
    return outcome;
  }

  private Outcome search(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    Plan backfill = new Backfill(state).plan(request);
    if (backfill != null) {
      return Outcome.of(backfill);
    }
    List<Job> passed = new ArrayList<>(state.jobs().holders());
    passed.removeIf(holder -> !passes(request, request.leastCost(), holder));
    if (passed.isEmpty()) {
      return preempt(request, earlier);
    }
    try (Transaction trial = state.ledger().begin()) {
      passed.forEach(Job::cancelReservation);
      Plan free = freePlan(request);
      Outcome outcome = free != null ? Outcome.of(free) : preempt(request, earlier);
      trial.rollback();
      Plan plan = outcome.plan();
      if (plan != null && request.job().chargesModels()) {
        // Only now is it known whether its cards are of a model that its queue is guaranteed.
        Resources cost =
            plan.placed().stream().map(Job::costOf).reduce(Resources.none(), Resources::plus);
        if (!Iterables.all(passed, holder -> passes(request, cost, holder))) {
          return preempt(request, earlier);
        }
      }
      return plan == null ? outcome : Outcome.of(plan.passing(passed));
    }
  }

  /** A hold yields to daemons, cell owners, guarantees, repairs and higher priorities. */
  private boolean passes(PlacementRequest request, Resources cost, Job holder) {
    Job job = request.job();
    if (job.equals(holder)) {
      return false;
    }
    if (Iterables.all(request.podSets(), podSet -> podSet.pod().kind().permanent())
        || (job.guaranteed()
            && !(holder.guaranteed() && holder.spec().tenant().equals(job.spec().tenant())))) {
      return true;
    }
    boolean keepsCells = holder.guaranteed() && !state.ledger().reservationsOf(holder).isEmpty();
    if (job.opportunistic() || (keepsCells && !job.guaranteed())) {
      return false;
    }
    return (!job.guaranteed() && state.preemption().isGuaranteedAgainst(job, cost, holder))
        || (!request.elastic() && (job.isRepairing() || state.preemption().outranks(job, holder)));
  }

  private Outcome preempt(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    if (mustWait.test(request.job())
        || !(VictimRights.mayExist(state, request) || mayWaitForTerminating(request))) {
      return Outcome.NONE;
    }
    if (earlier != null && state.shortcuts().apply() && failures.wouldFailAgain(earlier, request)) {
      return new Outcome(null, earlier.lacksRoom(), false);
    }
    Preemptor preemptor = new Preemptor(state, request, costs);
    Plan plan = preemptor.plan();
    return plan == null
        ? new Outcome(null, preemptor.lacksRoom(), preemptor.gaveUp())
        : Outcome.of(request.elastic() ? withMoreExtras(request, plan) : plan);
  }

  private boolean mayWaitForTerminating(PlacementRequest request) {
    return state.jobs().index().anyTerminating()
        && (!request.elastic()
            || request.job().guaranteed()
            || state.policy().quota().isGuaranteed(request.job(), request.leastCost()))
        && !staysOverLimit(request)
        && state.roomBehind(request, Allocation::isTerminating).mayFit();
  }

  private boolean staysOverLimit(PlacementRequest request) {
    if (!state.isOverLimit(request)) {
      return false;
    }
    Predicate<JobView> sharesALimit = state.policy().quota().sharesALimitWith(request.job());
    try (Transaction later = state.ledger().begin()) {
      state.jobs().terminating().stream()
          .filter(pod -> sharesALimit.test(Job.owning(pod)))
          .forEach(pod -> state.ledger().remove(pod.name()));
      boolean over = state.isOverLimit(request);
      later.rollback();
      return over;
    }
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
      Plan plan =
          VictimRights.mayExist(state, more) ? new Preemptor(state, more, costs).plan() : null;
      best = plan == null ? best : plan;
      failed = plan == null ? count : failed;
    }
    return best;
  }
}

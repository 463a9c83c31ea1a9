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
import java.util.Set;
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
  private final Set<String> unseen;

  /**
   * The jobs that {@code mustWait} get no plan with victims for now. The starts of the pods that
   * are {@code unseen} can still be revoked.
   */
  public AdmissionPlanner(
      DispatcherState state,
      FailedPreemptionCache failures,
      NodeCostIndex costs,
      Predicate<Job> mustWait,
      Set<String> unseen) {
    this.unseen = unseen;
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
    Outcome outcome = passing(passed, request, earlier);
    Plan plan = outcome.plan();
    Plan onHeldRoom =
        plan != null && Iterables.any(plan.victims(), it -> it.isReclaimed() && it.stopsPods())
            ? onRoomThatItsQueueHolds(request, passed)
            : null;
    return onHeldRoom == null ? outcome : Outcome.of(onHeldRoom);
  }

  /** A gang waits behind its own queue's holds, but does not reclaim while they idle its room. */
  private @Nullable Plan onRoomThatItsQueueHolds(PlacementRequest request, List<Job> passed) {
    Job job = request.job();
    List<Job> holders = new ArrayList<>(state.jobs().holders());
    holders.removeIf(
        holder ->
            !passed.contains(holder)
                && (holder.equals(job)
                    || holder.guaranteed()
                    || !state.queueOf(holder).equals(state.queueOf(job))));
    if (holders.size() == passed.size()) {
      return null;
    }
    try (Transaction trial = state.ledger().begin()) {
      holders.forEach(Job::cancelReservation);
      Plan plan = freePlan(request);
      trial.rollback();
      return plan != null
              && state.policy().quota().isGuaranteed(job, costOf(plan))
              && state.withinLimit(job, plan.placed())
              && allPassed(passed, request, plan)
          ? plan.passing(holders)
          : null;
    }
  }

  private Outcome passing(
      List<Job> passed, PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    if (passed.isEmpty()) {
      return preempt(request, earlier);
    }
    try (Transaction trial = state.ledger().begin()) {
      passed.forEach(Job::cancelReservation);
      Plan free = freePlan(request);
      Outcome outcome = free != null ? Outcome.of(free) : preempt(request, earlier);
      trial.rollback();
      Plan plan = outcome.plan();
      if (plan == null) {
        return outcome;
      }
      return allPassed(passed, request, plan)
          ? Outcome.of(plan.passing(passed))
          : preempt(request, earlier);
    }
  }

  /** Only a plan tells whether its cards are of a model that its queue is guaranteed. */
  private boolean allPassed(List<Job> holders, PlacementRequest request, Plan plan) {
    Resources cost = costOf(plan);
    return !request.job().chargesModels()
        || Iterables.all(holders, holder -> passes(request, cost, holder));
  }

  private static Resources costOf(Plan plan) {
    return plan.placed().stream().map(Job::costOf).reduce(Resources.none(), Resources::plus);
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
    Plan plan = preemptor.plan(unseen);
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
          VictimRights.mayExist(state, more)
              ? new Preemptor(state, more, costs).plan(unseen)
              : null;
      best = plan == null ? best : plan;
      failed = plan == null ? count : failed;
    }
    return best;
  }
}

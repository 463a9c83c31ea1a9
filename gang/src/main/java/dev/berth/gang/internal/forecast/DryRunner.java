package dev.berth.gang.internal.forecast;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Placement;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.admission.AdmissionPlanner;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.cycle.MoveReviewer;
import dev.berth.gang.internal.defrag.MovePlan;
import dev.berth.gang.internal.events.JobSubmitter;
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Victim;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers questions about a gang that has not been submitted: it submits it, looks, and undoes. */
public final class DryRunner {
  private record Outcome(GangStatus status, List<Action.Evict> evictions, List<String> demoted)
      implements DryRun {}

  private final DispatcherState state;
  private final Ledger ledger;
  private final CycleState cycleState;

  public DryRunner(DispatcherState state, CycleState cycleState) {
    this.state = state;
    this.ledger = state.ledger();
    this.cycleState = cycleState;
  }

  public DryRun dryRun(Gang gang) {
    return asIfSubmitted(gang, this::serveNext);
  }

  /** Serves one job with the cycle's planner and executor, while its victims leave at once. */
  private DryRun serveNext(Job job) {
    StatusReporter reporter = new StatusReporter(state, cycleState.pending());
    Reason rejection = JobValidator.rejection(state, job);
    if (rejection != null) {
      return new Outcome(reporter.rejected(job, rejection), List.of(), List.of());
    }
    cycleState.pending().divideFairShares(List.of(job));
    ActionBuffer actions = new ActionBuffer(state.jobs().events());
    PlanExecutor executor = new PlanExecutor(state, actions);
    List<String> demoted = new ArrayList<>();
    List<String> awaited = new ArrayList<>();
    List<Allocation> delayed = new ArrayList<>();
    for (Plan plan = takeRoom(job, executor); plan != null; plan = takeRoom(job, executor)) {
      plan.victims().stream()
          .filter(victim -> victim.kind() == Victim.Kind.DEMOTION)
          .forEach(victim -> demoted.add(victim.job().name()));
      Reservation reservation = job.reservation();
      if (reservation != null) {
        awaited.addAll(reservation.awaited());
        reservation.awaited().forEach(state.jobs()::forget);
        executor.startReserved(job);
      }
      delayed.addAll(awaited.isEmpty() ? List.of() : plan.placed());
    }
    List<Action.Evict> evictions =
        ImmutableList.copyOf(Iterables.filter(actions.finish(), Action.Evict.class));
    // The status shows the present, in which the victims have yet to leave.
    delayed.forEach(pod -> ledger.put(pod.in(Placement.State.RESERVED)));
    GangStatus status =
        awaited.isEmpty() ? reporter.status(job) : reporter.waitingFor(job, awaited);
    return new Outcome(status, evictions, List.copyOf(demoted));
  }

  /** Carries out the next plan, or moves in its place, and returns what it did. */
  private @Nullable Plan takeRoom(Job job, PlanExecutor executor) {
    Plan plan = nextPlan(job);
    List<Job> passed = plan == null ? List.of() : plan.passed();
    MovePlan moves =
        plan == null || executor.stopsPods(plan)
            ? MoveReviewer.planAtOnce(state, cycleState.moves(), job, passed)
            : null;
    if (moves != null) {
      executor.execute(job, moves, passed);
      return Plan.of(moves.placed(), List.of());
    }
    if (plan != null) {
      executor.execute(job, plan);
    }
    return plan;
  }

  private @Nullable Plan nextPlan(Job job) {
    PlacementRequest request = PlacementRequest.of(job);
    if (request.members() == 0 || !request.complete()) {
      return null;
    }
    try (Transaction trial = ledger.begin()) {
      GangPlacer placer = state.placer(request);
      List<Allocation> placed = request.elastic() ? placer.grow(request.members()) : placer.place();
      trial.rollback();
      return placed != null
          ? Plan.of(placed, List.of())
          : new AdmissionPlanner(
                  state, cycleState.failures(), cycleState.costs(), any -> false, Set.of())
              .planBeyondFreeRoom(request, null)
              .plan();
    }
  }

  /**
   * Returns nodes' verdicts for a gang's first member, under the gang's terms. A known pod of that
   * name is left out of the cluster meanwhile.
   */
  public List<NodeVerdict> verdicts(Gang gang, Scope nodes) {
    checkArgument(!gang.members().isEmpty(), "gang \"%s\" has no members; add one", gang.name());
    ClusterState cluster = state.cluster();
    try (Transaction trial = ledger.begin()) {
      gang.members().forEach(member -> state.jobs().forget(member.pod().name()));
      List<NodeVerdict> verdicts =
          asIfSubmitted(
              gang,
              job -> {
                PlacementRequest request = PlacementRequest.of(job);
                PodSet first = request.podSets().get(0);
                NodeRanker ranker = cluster.loosestRanker(request, first, cluster.cellRequest(job));
                return cluster.engine().verdicts(first.pod(), nodes, ranker);
              });
      trial.rollback();
      return verdicts;
    }
  }

  /** Returns the domains that a gang's minimum fits now, in the order that they would be tried. */
  public List<Domain> domains(Gang gang) {
    return gang.members().isEmpty() ? List.of() : asIfSubmitted(gang, this::domains);
  }

  private List<Domain> domains(Job job) {
    PlacementRequest request = PlacementRequest.of(job);
    Set<Domain> domains = new LinkedHashSet<>();
    for (CandidateDomain candidate : new DomainSelector(state.cluster(), request).rankedNow()) {
      try (Transaction trial = ledger.begin()) {
        if (new GangPlacer(state.cluster(), request, GangPlacer.Limit.NONE).place(candidate)
            != null) {
          domains.add(candidate.area().domain());
        }
        trial.rollback();
      }
    }
    return List.copyOf(domains);
  }

  <T> T asIfSubmitted(Gang gang, Function<Job, T> question) {
    for (Member member : gang.members()) {
      checkArgument(
          state.jobs().task(member.pod().name()) == null,
          "gang \"%s\": pod \"%s\" has been submitted; ask for its status, or use another name",
          gang.name(),
          member.pod().name());
    }
    try (Transaction trial = ledger.begin()) {
      cycleState.pending().dateChanged();
      T answer = question.apply(new JobSubmitter(state).add(gang, Origin.SUBMITTED));
      trial.rollback();
      return answer;
    }
  }
}

package dev.berth.gang.internal.cycle;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.action.ActionValues;
import dev.berth.gang.internal.admission.AdmissionPlanner;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.pending.Backlog;
import dev.berth.gang.internal.pending.Bucket;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Action;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;

/** One dispatch. It repeats {@link #pass} until nothing changes. */
public final class SchedulingCycle {
  /** How much of a dispatch is run. */
  public enum Mode {
    /** All of it. */
    DISPATCH,
    /**
     * The same decisions, for a caller that rolls them back. Plugins and the host learn nothing.
     */
    FORECAST,
    /** A forecast without backfill, preemption or new holds. */
    FREE_ROOM_FORECAST
  }

  private enum Outcome {
    WAITS,
    /** The job has left its bucket, and the order of queues must be worked out again. */
    SERVED,
    /** Other jobs have lost something, or may gain, so the pass starts again. */
    RESTART
  }

  private static final int MAX_ATTEMPTS = 4;

  private final DispatcherState state;
  private final CycleState cycleState;
  private final PendingJobs pending;

  private final Mode mode;

  /** The jobs that may not evict until all others have been served. */
  private final Set<Job> evictLast;

  private final ActionBuffer actions = new ActionBuffer();
  private final AdmissionPlanner planner;
  private final PlanExecutor executor;
  private final Enqueuer enqueuer;
  private final ReclaimGuard guard;
  private final ReservationReviewer reservations;
  private final RepairReviewer repairs;
  private final HoldReviewer holds;

  private SchedulingCycle(
      DispatcherState state, CycleState cycleState, Mode mode, Set<Job> evictLast) {
    this.evictLast = new HashSet<>(evictLast);
    this.state = state;
    this.cycleState = cycleState;
    this.pending = cycleState.pending();

    this.mode = mode;
    planner = new AdmissionPlanner(state, cycleState.failures(), this.evictLast::contains);
    executor = new PlanExecutor(state, actions);
    enqueuer = new Enqueuer(state, cycleState, actions, mode == Mode.DISPATCH);
    guard = new ReclaimGuard(pending.minimums(), planner, executor, enqueuer);
    boolean freeRoomOnly = mode == Mode.FREE_ROOM_FORECAST;
    reservations = new ReservationReviewer(state, cycleState.reviews(), guard);
    repairs = new RepairReviewer(state, cycleState, guard, freeRoomOnly);
    holds = new HoldReviewer(state, cycleState, guard, actions, freeRoomOnly);
  }

  /**
   * Runs a cycle in the caller's transaction, and returns its actions. If a job evicts and then
   * loses its room to another, the cycle is undone and run again with that job evicting last.
   */
  public static List<Action> run(
      DispatcherState state, CycleState cycleState, Mode mode, Instant now) {
    Set<Job> evictLast = new HashSet<>();
    for (int attempt = 1; ; attempt++) {
      try (Transaction transaction = state.ledger().begin()) {
        SchedulingCycle cycle = new SchedulingCycle(state, cycleState, mode, evictLast);
        cycle.decide(now);
        if (attempt == MAX_ATTEMPTS || !evictLast.addAll(cycle.executor.evictedInVain())) {
          List<Action> actions = cycle.report();
          transaction.commit();
          return actions;
        }
      }
    }
  }

  private void decide(Instant now) {
    state.timers().advanceTo(now);
    pending.beginDispatch();
    state.charging().rechargeIfDue();
    boolean anythingDue = pending.isDue();
    boolean again = anythingDue;
    while (again) {
      again = pass() || pending.isDue();
    }
    enqueuer.enqueueChanged();
    enqueuer.watchWaiters();
    if (anythingDue) {
      cycleState.holdBudget().meter(pending.anyQueued());
    }
    actions.started().forEach(state.minRuntimes()::update);
    pending.endDispatch();
    state.jobs().endDispatch();
  }

  /** Returns whether a step did something that the steps before it must see. */
  private boolean pass() {
    // 1. Queue the jobs that have changed, and wake those that a change could help.
    pending.beginPass();
    enqueuer.enqueueChanged();

    pending.wake();
    // 2. Serve preemptors that have reserved room, then repairs, then starving jobs.
    if (reservations.reviewAll()
        || pending.isDue()
        || repairs.reviewAll()
        || holds.reviewAll()
        || pending.isDue()) {
      return true;
    }
    // 3. Serve minimums.
    pending.beginServing();
    if (serve(pending.minimums())) {
      return true;
    }
    // 4. Serve extras.
    enqueuer.enqueueChanged();
    pending.beginServing();
    if (serve(pending.extras())) {
      return true;
    }
    // 5. Let those evict who had to wait for the others.
    if (!evictLast.isEmpty()) {
      evictLast.clear();
      state.jobs().clusterChanged();
      return true;
    }
    // 6. Evict backfilled jobs whose time is up.
    holds.evictOverruns();
    return false;
  }

  /** Serves the queues in their order, which each start may change. */
  private boolean serve(Backlog backlog) {
    if (!backlog.anyWorthTrying()) {
      return false;
    }
    Map<String, PriorityQueue<Bucket>> untried = new HashMap<>();
    Set<String> open = new LinkedHashSet<>(backlog.queues());
    boolean servedAny = false;
    while (!open.isEmpty() && backlog.anyWorthTrying()) {
      for (String queue : state.policy().order().sort(open)) {
        Outcome outcome = serveOne(backlog, untried.computeIfAbsent(queue, backlog::worthTrying));
        if (outcome == Outcome.RESTART) {
          return true;
        }
        if (outcome == Outcome.SERVED) {
          servedAny = true;
          backlog.roomTaken();
          break;
        }
        open.remove(queue);
      }
    }
    return servedAny;
  }

  /** Tries one queue's buckets in order, until a job does not just wait. */
  private Outcome serveOne(Backlog backlog, PriorityQueue<Bucket> buckets) {
    for (Bucket bucket = buckets.poll(); bucket != null; bucket = buckets.poll()) {
      Job job = bucket.first();
      Outcome outcome;
      try {
        outcome = attempt(backlog, bucket, job);
      } catch (PluginException e) {
        enqueuer.setAside(job, e);
        outcome = Outcome.SERVED;
      }
      if (outcome == Outcome.SERVED && !bucket.isEmpty()) {
        buckets.add(bucket);
      }
      if (outcome != Outcome.WAITS) {
        return outcome;
      }
    }
    return Outcome.WAITS;
  }

  /** Tries free room, then backfill and victims; each only if it could succeed. */
  private Outcome attempt(Backlog backlog, Bucket bucket, Job job) {
    if (!bucket.isAwake() && !mayPlan(backlog, bucket)) {
      return Outcome.WAITS;
    }
    PlacementRequest request = PlacementRequest.of(job);
    GangPlacer placer = state.placer(request);
    if (!job.labelsMatter() && !bucket.isUnique() && !placer.isLocal()) {
      enqueuer.splitByLabels(bucket);
      return Outcome.RESTART;
    }
    if (bucket.isAwake() && startOnFreeRoom(bucket, placer)) {
      // A job that is still growing must be queued again before the next turn is given.
      return request.elastic() && pending.isChanged(job) ? Outcome.RESTART : Outcome.SERVED;
    }
    if (mayPlan(backlog, bucket)) {
      Plan plan = planner.planBeyondFreeRoom(request, bucket.failedPreemption());
      bucket.setFailedPreemption(plan == null ? cycleState.failures().failureOf(placer) : null);
      if (plan != null) {
        guard.execute(job, plan);
        return Outcome.RESTART;
      }
    }
    bucket.noPlan(pending.wakeUps(), rightsOf(bucket), state.isOverLimit(request));
    return Outcome.WAITS;
  }

  private boolean mayPlan(Backlog backlog, Bucket bucket) {
    return mode != Mode.FREE_ROOM_FORECAST && backlog.mayPlan(bucket);
  }

  private boolean startOnFreeRoom(Bucket bucket, GangPlacer placer) {
    Job job = placer.request().job();
    // Where several queues want extras, they take turns at a few each.
    int members = placer.request().members();
    int extras = pending.extras().queues().size() == 1 ? members : Math.max(1, members / 32);
    List<Allocation> placed = placer.request().elastic() ? placer.grow(extras) : placer.place();
    if (placed != null) {
      job.setFailure(null);
      executor.start(job, placed);
    } else if (placer.limited() == null) {
      bucket.sleep(!job.guaranteed() && placer.isLocal());
    } else {
      bucket.stayAwake();
    }
    return placed != null;
  }

  private long rightsOf(Bucket bucket) {
    return state.preemption().rightsVersion(bucket.queue(), bucket.priority());
  }

  private List<Action> report() {
    if (mode != Mode.DISPATCH) {
      return actions.finish();
    }
    enqueuer.reportWaits();
    state.timers().sweep();
    List<Action> all = actions.finish();
    List<Action> updates = cycleState.records().drain();
    // A finding is reported only once and is not undone, so this comes after all that could throw.
    state
        .cluster()
        .cells()
        .reportFindings(
            finding -> all.add(new ActionValues.FindingRaised(finding)),
            finding -> all.add(new ActionValues.FindingCleared(finding)));
    all.addAll(updates);
    return List.copyOf(all);
  }
}

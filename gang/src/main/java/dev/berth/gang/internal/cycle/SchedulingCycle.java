package dev.berth.gang.internal.cycle;

import com.google.common.collect.SetMultimap;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.action.ActionValues;
import dev.berth.gang.internal.admission.AdmissionPlanner;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.EvictionRestraints;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.pending.Backlog;
import dev.berth.gang.internal.pending.Bucket;
import dev.berth.gang.internal.pending.Candidate;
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
import java.util.Queue;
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
    /** A forecast without backfill, preemption, moves or new holds. */
    FREE_ROOM_FORECAST
  }

  private enum Outcome {
    WAITS,
    /** The job has left its bucket, and the order of queues must be worked out again. */
    SERVED,
    /** Other jobs have lost something, or may gain, so the pass starts again. */
    RESTART
  }

  private static final int MAX_ATTEMPTS = 12;

  /**
   * Each plan costs more for every reservation before it, and one vain eviction repeats them all.
   */
  private static final int MAX_RESERVATIONS = 64;

  private final DispatcherState state;
  private final CycleState cycleState;
  private final PendingJobs pending;

  private final Mode mode;
  private final int maxReservations;

  /** The jobs that may not evict until all others have been served. */
  private final Set<Job> evictLast;

  private final ActionBuffer actions;
  private final AdmissionPlanner planner;
  private final PlanExecutor executor;
  private final Enqueuer enqueuer;
  private final ReclaimGuard guard;
  private final ReservationReviewer reservations;
  private final RepairReviewer repairs;
  private final HoldReviewer holds;
  private final MoveReviewer moves;

  /** Fair shares stand for a whole dispatch, so that its evictions stop. */
  private boolean divided;

  private SchedulingCycle(DispatcherState state, CycleState cycleState, Mode mode) {
    this.evictLast = new HashSet<>(state.jobs().restraints().evictLast());
    // Otherwise each attempt would bring new jobs in for those that it defers, and some of them in
    // vain.
    this.maxReservations = Math.max(MAX_RESERVATIONS / 4, MAX_RESERVATIONS - evictLast.size());
    this.state = state;
    this.cycleState = cycleState;
    this.pending = cycleState.pending();

    this.mode = mode;
    actions = new ActionBuffer(state.jobs().events());
    planner =
        new AdmissionPlanner(
            state,
            cycleState.failures(),
            cycleState.costs(),
            this::mustWaitToEvict,
            actions.revocablePods());
    executor = new PlanExecutor(state, actions);
    enqueuer = new Enqueuer(state, cycleState, actions, mode == Mode.DISPATCH);
    moves = new MoveReviewer(state, cycleState, executor, enqueuer, this::mustWaitToEvict);
    guard = new ReclaimGuard(pending.minimums(), planner, executor, enqueuer, moves);
    boolean freeRoomOnly = mode == Mode.FREE_ROOM_FORECAST;
    reservations = new ReservationReviewer(state, cycleState.reviews(), guard);
    repairs = new RepairReviewer(state, cycleState, guard, freeRoomOnly);
    holds = new HoldReviewer(state, cycleState, guard, actions, freeRoomOnly);
  }

  /**
   * Runs a cycle in the caller's transaction, and returns its actions. If a job evicts in vain, the
   * cycle is undone and run again under {@link EvictionRestraints}.
   */
  public static List<Action> run(
      DispatcherState state, CycleState cycleState, Mode mode, Instant now) {
    EvictionRestraints restraints = EvictionRestraints.NONE;
    for (int attempt = 1; ; attempt++) {
      try (Transaction transaction = state.ledger().begin()) {
        state.jobs().restrain(restraints);
        SchedulingCycle cycle = new SchedulingCycle(state, cycleState, mode);
        cycle.decide(now);
        SetMultimap<Job, Job> inVain = cycle.actions.evictedInVain(restraints.evictLast());
        // Among so many, deferring some only makes others lose their room.
        EvictionRestraints next =
            cycle.isFull()
                    && !restraints.settled()
                    && !restraints.pinned().containsAll(inVain.keySet())
                ? restraints.pinning(cycle.actions.preemptors())
                : restraints.after(inVain);
        if (next.equals(restraints) || (attempt >= MAX_ATTEMPTS && !next.settled())) {
          List<Action> actions = cycle.report();
          transaction.commit();
          return actions;
        }
        restraints = next;
      }
    }
  }

  private void decide(Instant now) {
    state.timers().advanceTo(now);
    cycleState.timeouts().review();
    pending.beginDispatch();
    reportStopsAndEnds();
    state.charging().rechargeIfDue();
    if (pending.isDue() && !state.cluster().maintenance().all().isEmpty()) {
      new MaintenanceReviewer(state, actions).drain();
    }
    boolean anythingDue = pending.isDue();
    boolean again = anythingDue;
    while (again) {
      again = pass() || pending.isDue();
      if (!again) {
        // A rejection can end a job.
        reportStopsAndEnds();
        again = pending.isDue();
      }
    }
    enqueuer.enqueueChanged();
    enqueuer.watchWaiters();
    if (anythingDue) {
      cycleState.holdBudget().meter(pending.anyQueued());
      state.history().record(state.policy().fairShare());
    }
    actions.started().forEach(state.minRuntimes()::update);
    // A job that was kept off pinned room must not sleep until something else happens.
    boolean unfinished =
        isFull() || (executor.reservations() > 0 && state.jobs().restraints().denyAnybody());
    pending.endDispatch();
    state.jobs().endDispatch();
    if (unfinished) {
      leaveTheRestToTheNextDispatch();
    }
  }

  private boolean isFull() {
    return executor.reservations() >= maxReservations;
  }

  private boolean mustWaitToEvict(Job job) {
    return evictLast.contains(job) || isFull();
  }

  /** Any change makes a dispatch due, and without one the timer does. */
  private void leaveTheRestToTheNextDispatch() {
    state.jobs().publish(new Change.RestraintsLifted());
    long version = state.jobs().version();
    state
        .timers()
        .schedule(
            state.now().plusMillis(1),
            () -> state.jobs().version() == version,
            state.jobs()::requestReview);
  }

  private void reportStopsAndEnds() {
    cycleState.stops().drainTo(actions);
    cycleState.endings().review(pending, actions);
  }

  /** Returns whether a step did something that the steps before it must see. */
  private boolean pass() {
    // 1. Queue the jobs that have changed, and wake those that a change could help.
    pending.beginPass();
    enqueuer.enqueueChanged();
    pending.wake();
    if (!divided) {
      divided = true;
      pending.divideFairShares(List.of());
    }
    // 2. Serve preemptors that have reserved room, then repairs, then starving jobs.
    if (reservations.reviewAll()
        || pending.isDue()
        || repairs.reviewAll()
        || holds.reviewAll()
        || pending.isDue()) {
      return true;
    }
    // 3. Serve minimums, and then move gangs for those that still wait.
    pending.beginServing();
    if (serve(pending.minimums()) || (mode != Mode.FREE_ROOM_FORECAST && moves.reviewAll())) {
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
      state.jobs().publish(new Change.MoreEvictable());
      return true;
    }
    // 6. Evict backfilled jobs whose time is up.
    holds.evictOverruns();
    if (state.shortcuts().areChecked()
        && mode == Mode.DISPATCH
        && !pending.isDue()
        && !state.jobs().restraints().denyAnybody()) {
      checkNobodyWasPassedOver();
    }
    return false;
  }

  private void checkNobodyWasPassedOver() {
    for (Job job : List.copyOf(state.jobs().all())) {
      Bucket bucket = pending.bucketOf(job);
      if (pending.isQueued(job) && (bucket == null || !bucket.isInconclusive())) {
        state
            .shortcuts()
            .check(job, null, () -> Plan.summaryOf(planner.anyPlan(PlacementRequest.of(job))));
      }
    }
  }

  /** Serves the queues in their order, which each start may change. */
  private boolean serve(Backlog backlog) {
    if (!backlog.anyWorthTrying()) {
      return false;
    }
    Map<String, Queue<Candidate>> untried = new HashMap<>();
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

  /** Tries one queue's jobs in order, until one does not just wait. */
  private Outcome serveOne(Backlog backlog, Queue<Candidate> candidates) {
    for (Candidate next = candidates.poll(); next != null; next = candidates.poll()) {
      Bucket bucket = next.bucket();
      Job job = next.job();
      Outcome outcome;
      try {
        outcome =
            next.backfillOnly()
                ? backfill(backlog, next, candidates)
                : attempt(backlog, bucket, job);
      } catch (PluginException e) {
        enqueuer.setAside(job, e);
        outcome = next.backfillOnly() ? Outcome.RESTART : Outcome.SERVED;
      }
      if (outcome == Outcome.SERVED && !bucket.isEmpty()) {
        candidates.add(new Candidate(bucket, bucket.first(), false));
      }
      if (outcome != Outcome.WAITS) {
        return outcome;
      }
    }
    return Outcome.WAITS;
  }

  private Outcome backfill(Backlog backlog, Candidate candidate, Queue<Candidate> rest) {
    Job job = candidate.job();
    if (!candidate.bucket().equals(pending.bucketOf(job))) {
      // It has been served since, and another of its bucket may end in time.
      backlog.addBackfill(candidate.bucket(), rest);
      return Outcome.WAITS;
    }
    if (mode == Mode.FREE_ROOM_FORECAST) {
      return Outcome.WAITS;
    }
    PlacementRequest request = PlacementRequest.of(job);
    Plan plan = new Backfill(state).plan(request);
    if (plan != null) {
      guard.execute(job, plan);
    } else if (!splitIfLabelsMatter(candidate.bucket(), state.placer(request))) {
      return Outcome.WAITS;
    }
    return Outcome.RESTART;
  }

  private boolean splitIfLabelsMatter(Bucket bucket, GangPlacer placer) {
    Job job = placer.request().job();
    boolean splits = !job.labelsMatter() && !bucket.isUnique() && !placer.isLocal();
    if (splits) {
      enqueuer.splitByLabels(bucket, job);
    }
    return splits;
  }

  /** Tries free room, then backfill and victims; each only if it could succeed. */
  private Outcome attempt(Backlog backlog, Bucket bucket, Job job) {
    if (state.strictLine().ahead(job) != null) {
      // Nothing is learned of it, so it must be tried when its turn comes.
      bucket.stayAwake();
      bucket.noPlan(pending.wakeUps() - 1, 0, true);
      return Outcome.WAITS;
    }
    boolean awake = bucket.isAwake();
    if (!awake && !mayPlan(backlog, bucket)) {
      return Outcome.WAITS;
    }
    PlacementRequest request = PlacementRequest.of(job);
    GangPlacer placer = state.placer(request);
    if (splitIfLabelsMatter(bucket, placer)) {
      return Outcome.RESTART;
    }
    if (awake && startOnFreeRoom(bucket, placer)) {
      // A job that is still growing must be queued again before the next turn is given.
      return request.elastic() && pending.isChanged(job) ? Outcome.RESTART : Outcome.SERVED;
    }
    if (mayPlan(backlog, bucket)) {
      AdmissionPlanner.Outcome outcome =
          planner.planBeyondFreeRoom(
              request, bucket.isInconclusive() ? null : bucket.failedPreemption());
      Plan plan = outcome.plan();
      bucket.setFailedPreemption(
          plan == null ? cycleState.failures().failureOf(placer, outcome.lacksRoom()) : null);
      if (plan != null) {
        guard.execute(job, plan);
        return Outcome.RESTART;
      }
      if (outcome.gaveUp()) {
        bucket.searchGaveUp();
      }
      if (serveUsersTurn(bucket, job)) {
        return Outcome.RESTART;
      }
    }
    List<Allocation> survivors = SegmentRepairer.survivorsOf(request);
    if (!survivors.isEmpty()) {
      if (mode != Mode.FREE_ROOM_FORECAST
          && new SegmentRepairer(state, planner).relocate(request, survivors)) {
        cycleState.stops().drainTo(actions);
        return Outcome.RESTART;
      }
      // More than room decides whether they may be stopped.
      bucket.stayAwake();
    }
    bucket.noPlan(
        pending.wakeUps(),
        state.preemption().rightsVersion(bucket.queue(), job.priority(), request.leastCost()),
        state.isOverLimit(request)
            || !((placer.roomDecides() && !state.hasHiddenLimit(job))
                || planner.isHopeless(request)));
    return Outcome.WAITS;
  }

  /** A bucket's first job says nothing of a like one behind it, whose place it may not take. */
  private boolean serveUsersTurn(Bucket bucket, Job first) {
    Job job = state.userTurns().aheadOf(first);
    if (job == null || !bucket.equals(pending.bucketOf(job))) {
      return false;
    }
    Plan plan = planner.anyPlan(PlacementRequest.of(job));
    if (plan != null) {
      guard.execute(job, plan);
    }
    return plan != null;
  }

  private boolean mayPlan(Backlog backlog, Bucket bucket) {
    return mode != Mode.FREE_ROOM_FORECAST
        && (!state.shortcuts().apply() || backlog.mayPlan(bucket));
  }

  private boolean startOnFreeRoom(Bucket bucket, GangPlacer placer) {
    Job job = placer.request().job();
    // Where several queues want extras, they take turns at a few each.
    int members = placer.request().members();
    int extras = pending.extras().queues().size() == 1 ? members : Math.max(1, members / 32);
    List<Allocation> placed = placer.request().elastic() ? placer.grow(extras) : placer.place();
    if (placed == null && placer.gaveUp()) {
      bucket.searchGaveUp();
    }
    if (placed != null) {
      job.setFailure(null);
      executor.start(job, placed);
    } else if (placer.limited() == null && state.shortcuts().apply()) {
      bucket.sleep(placer.onlyRoomHelps());
    } else {
      bucket.stayAwake();
    }
    return placed != null;
  }

  private List<Action> report() {
    if (mode != Mode.DISPATCH) {
      return actions.finish();
    }
    List<Action> all = actions.finish();
    for (Action action : all) {
      if (action instanceof Action.Start start) {
        cycleState.timeouts().watch(start);
      }
    }
    enqueuer.reportWaits(all);
    state.timers().sweep();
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

package dev.berth.gang.internal.cycle;

import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.defrag.Effort;
import dev.berth.gang.internal.defrag.MovePlan;
import dev.berth.gang.internal.defrag.MoveSearch;
import dev.berth.gang.internal.defrag.Movers;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.pending.WaitingLine;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.VictimRights;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Moves movable gangs out of the way of jobs that wait although enough cards are free. */
public final class MoveReviewer {
  /** What the searches of one dispatch may spend on new jobs, and as much again on the others. */
  private static final long STEPS = 20_000;

  private static final long STEPS_PER_SEARCH = 2_000;

  /** A small cluster can be searched to the end, which is worth more steps. */
  private static final int FACTOR_IF_SMALL = 10;

  /** Reading more nodes is too dear for every event, so a sweep that runs out of steps pauses. */
  private static final int MAX_NODES_WITHOUT_PAUSE = 500;

  private final DispatcherState state;
  private final PendingJobs pending;
  private final MoveLog log;
  private final PlanExecutor executor;
  private final Enqueuer enqueuer;
  private final Predicate<Job> mustWait;

  private final Effort forFresh;
  private final Effort forSweep;
  private boolean movedAny;

  /** Nobody is moved for the jobs that {@code mustWait}. */
  MoveReviewer(
      DispatcherState state,
      CycleState cycleState,
      PlanExecutor executor,
      Enqueuer enqueuer,
      Predicate<Job> mustWait) {
    this.state = state;
    this.pending = cycleState.pending();
    this.log = cycleState.moves();
    this.executor = executor;
    this.enqueuer = enqueuer;
    this.mustWait = mustWait;
    forFresh = new Effort(STEPS * factorFor(state));
    forSweep = new Effort(STEPS * factorFor(state));
  }

  /** Returns whether moves have made a plan's victims needless. */
  boolean spareVictimsOf(Job job, Plan plan) {
    return log.anyMovable()
        && !mustWait.test(job)
        && executor.stopsPods(plan)
        && execute(job, planAtOnce(state, log, job, plan.passed()), plan.passed());
  }

  /** Returns the moves for one job whose turn it is, or null. The holds that it passes give way. */
  public static @Nullable MovePlan planAtOnce(
      DispatcherState state, MoveLog log, Job job, List<Job> passed) {
    return log.anyMovable() && !job.minimumMet() && mayCauseMoves(state, job)
        ? MoveSearch.plan(
            state, job, passed, moversOf(state), new Effort(STEPS), STEPS * factorFor(state))
        : null;
  }

  private static int factorFor(DispatcherState state) {
    return MoveSearch.isSmall(state) ? FACTOR_IF_SMALL : 1;
  }

  /** Call when all minimums have been served. Returns whether anything changed. */
  boolean reviewAll() {
    if (!log.anyMovable()) {
      return false;
    }
    Set<Job> fresh = log.takeFresh();
    if (!log.anyWaiting()) {
      return false;
    }
    boolean pauses = state.ledger().slotCount() > MAX_NODES_WITHOUT_PAUSE && log.resumesLater();
    boolean sweeps = !pauses && log.sweep();
    if (!sweeps && fresh.isEmpty()) {
      return false;
    }
    Movers movers = moversOf(state);
    if (sweeps) {
      if (serve(job -> !log.isTried(job), movers, forSweep)) {
        return true;
      }
      if (forSweep.isCutOff()) {
        // The gangs that leave bring another dispatch, in which it may well succeed again.
        if (!movedAny) {
          log.resumeLater();
        }
      } else {
        log.endSweep();
        // What changed during a long sweep may help those that it tried early.
        return log.isOutdated() && reviewAll();
      }
    }
    // A new job does not wait for the sweep to come to it.
    boolean served =
        !fresh.isEmpty()
            && serve(job -> fresh.contains(job) && !log.isTried(job), movers, forFresh);
    if (forFresh.isCutOff()) {
      log.resumeLater();
    }
    return served;
  }

  private boolean serve(Predicate<Job> which, Movers movers, Effort effort) {
    if (effort.isCutOff()) {
      return false;
    }
    WaitingLine line =
        new WaitingLine(
            state,
            pending,
            movers::freeGpu,
            which.and(job -> !mustWait.test(job) && mayCauseMoves(state, job)));
    long steps = STEPS_PER_SEARCH * factorFor(state);
    for (Job job = line.next(); job != null && effort.allowsMore(); job = line.next()) {
      try {
        if (execute(
            job, MoveSearch.plan(state, job, List.of(), movers, effort, steps), List.of())) {
          return true;
        }
      } catch (PluginException e) {
        enqueuer.setAside(job, e);
        return true;
      }
      log.tried(job);
    }
    return false;
  }

  /** A job whose moves were in vain once too often in this dispatch is pinned. */
  private static boolean mayCauseMoves(DispatcherState state, Job job) {
    return job.spec().preempts()
        && !job.opportunistic()
        && !state.jobs().restraints().pinned().contains(job)
        && job.leavingVictims().size() < VictimRights.MAX_LEAVING_SETS;
  }

  private static Movers moversOf(DispatcherState state) {
    return new Movers(state, job -> Movers.mayReallyMove(job, state.now()));
  }

  private boolean execute(Job job, @Nullable MovePlan plan, List<Job> passed) {
    if (plan != null) {
      job.cancelReservation();
      executor.execute(job, plan, passed);
      movedAny = true;
      enqueuer.reportIfWaiting(job);
    }
    return plan != null;
  }
}

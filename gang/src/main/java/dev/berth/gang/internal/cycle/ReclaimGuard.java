package dev.berth.gang.internal.cycle;

import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.admission.AdmissionPlanner;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.pending.Backlog;
import dev.berth.gang.internal.pending.Candidate;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Victim;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * A reclaim may count on a start of this dispatch to leave a queue its guarantee. A waiting job
 * that would revoke that start is served first, so that the reclaim is judged on what remains.
 */
record ReclaimGuard(
    Backlog minimums,
    AdmissionPlanner planner,
    PlanExecutor executor,
    Enqueuer enqueuer,
    MoveReviewer moves) {

  /**
   * Carries out a plan in place of the job's reservation, unless moves will do or another job must
   * be served first.
   */
  void execute(Job job, Plan plan) {
    if (!moves.spareVictimsOf(job, plan) && !serveChallengerOf(job, plan)) {
      job.cancelReservation();
      executor.execute(job, plan);
      enqueuer.reportIfWaiting(job);
    }
  }

  /** Serves one job that would revoke a start which the plan counts on. False if there is none. */
  private boolean serveChallengerOf(Job job, Plan plan) {
    for (Map.Entry<String, Set<Job>> starts : executor.startsCountedOn(job, plan).entrySet()) {
      int lowest = starts.getValue().stream().mapToInt(Job::priority).min().orElseThrow();
      Queue<Candidate> waiting = minimums.firstJobsOf(starts.getKey());
      for (Candidate next = waiting.poll(); next != null; next = waiting.poll()) {
        if (next.job().priority() > lowest && challenge(next.job(), starts.getValue())) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean challenge(Job challenger, Set<Job> started) {
    Plan plan;
    try {
      plan = planner.anyPlan(PlacementRequest.of(challenger));
    } catch (PluginException e) {
      // The job's own turn reports the failure.
      return false;
    }
    if (plan == null || plan.victims().stream().map(Victim::job).noneMatch(started::contains)) {
      return false;
    }
    if (!moves.spareVictimsOf(challenger, plan)) {
      executor.execute(challenger, plan);
      enqueuer.reportIfWaiting(challenger);
    }
    return true;
  }
}

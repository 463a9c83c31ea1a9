package dev.berth.gang.internal;

import dev.berth.core.plugin.PluginException;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;

/**
 * A reclaim may count on a start of the same dispatch to keep the giver at its guarantee. A waiting
 * job that would take that start back goes first, so that the reclaim is judged on what remains.
 */
final class Challenges {
  private final Office office;
  private final Admission admission;
  private final Enactor enactor;
  private final Filing filing;

  Challenges(Office office, Enactor enactor, Filing filing) {
    this.office = office;
    this.admission = new Admission(office);
    this.enactor = enactor;
    this.filing = filing;
  }

  /**
   * Carries out one plan against the starts that a plan counts on. Returns whether there was one.
   */
  boolean settleOneBefore(Job job, Plan plan) {
    for (Map.Entry<String, Set<Job>> starts : enactor.startsBehind(job, plan).entrySet()) {
      int lowest = starts.getValue().stream().mapToInt(Job::priority).min().orElseThrow();
      PriorityQueue<WaitingRoom.Line> lines = filing.minimums.lines(starts.getKey(), true);
      for (WaitingRoom.Line line = lines.poll(); line != null; line = lines.poll()) {
        if (line.priority > lowest && challenge(line.jobs.first(), starts.getValue())) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean challenge(Job challenger, Set<Job> started) {
    Plan plan;
    try {
      plan = admission.anyPlan(Ask.of(challenger, office.ledger()));
    } catch (PluginException e) {
      // Its own turn reports that.
      return false;
    }
    if (plan == null || plan.victims().stream().map(Victim::job).noneMatch(started::contains)) {
      return false;
    }
    enactor.carryOut(challenger, plan, false);
    challenger.reviewedAt = -1;
    filing.toReport.add(challenger);
    return true;
  }
}

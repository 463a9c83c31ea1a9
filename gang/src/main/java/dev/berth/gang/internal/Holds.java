package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which starving jobs hold room. While the longest-waiting one is kept from holding by
 * other holds alone, no later job takes a new one in its way; else small holders would starve it in
 * turn.
 */
final class Holds {
  /** The most jobs that hold room at once, so that an overloaded cluster is not all held. */
  private static final int MAX_HOLDS = 16;

  private static final Comparator<Job> SENIORITY =
      Comparator.comparing((Job job) -> job.waitingSince).thenComparingLong(job -> job.sequence);

  private final Office office;
  private final Ledger ledger;

  /**
   * The job that waits for holds to end, the nodes that it would hold, and whether a limit binds.
   */
  private @Nullable Job next;

  private final Set<String> wanted = new HashSet<>();
  private boolean limited;

  Holds(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  void saveTo(Checkpoint saved) {
    saved.value(next, value -> next = value);
    saved.value(limited, value -> limited = value);
    saved.elements(wanted);
  }

  /** Lets later jobs hold again if the one that they made way for no longer waits. */
  void review() {
    if (next != null && next.line == null && !office.unfiled.contains(next)) {
      clear();
    }
  }

  /** Returns the room that a starving job is to hold, or null. */
  @Nullable Plan plan(Ask ask) {
    review();
    long holds = office.reserving.stream().filter(Job::outwaitsRunningPods).count();
    if (next != null && SENIORITY.compare(next, ask.job) < 0) {
      Plan plan = limited || holds + 1 >= MAX_HOLDS ? null : new Planner(office, ask, true).plan();
      return plan == null || plan.placed().stream().anyMatch(held -> wanted.contains(held.node()))
          ? null
          : plan;
    }
    Plan plan = holds < MAX_HOLDS ? new Planner(office, ask, true).plan() : null;
    Plan alone = plan == null && holds > 0 ? withoutOtherHolds(ask) : null;
    if (alone != null) {
      if (!ask.job.equals(next)) {
        wanted.clear();
      }
      next = ask.job;
      limited = office.rules.overLimit(ask.job, ask.least()) != null;
      alone.placed().forEach(held -> wanted.add(held.node()));
    } else if (ask.job.equals(next)) {
      clear();
    }
    return plan;
  }

  private @Nullable Plan withoutOtherHolds(Ask ask) {
    try (Transaction trial = ledger.begin()) {
      office.reserving.stream()
          .filter(Job::outwaitsRunningPods)
          .forEach(ledger::cancelReservations);
      Plan plan = new Admission(office).freePlan(ask);
      plan = plan == null ? new Planner(office, ask, true).plan() : plan;
      trial.rollback();
      return plan;
    }
  }

  private void clear() {
    next = null;
    wanted.clear();
    office.layout++;
    office.changed = true;
  }
}

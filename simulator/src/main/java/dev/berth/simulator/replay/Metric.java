package dev.berth.simulator.replay;

import dev.berth.formats.internal.text.Unit;

/** The figures that sum up one policy's run. Later releases may add more. */
public enum Metric {
  /** A count of jobs. */
  FINISHED("finished", "Jobs finished", Unit.COUNT),
  /** A count of {@linkplain JobResult.State#REJECTED jobs}. */
  REJECTED("rejected", "Jobs rejected", Unit.COUNT),
  /** A count of {@linkplain JobResult.State#UNFINISHED jobs}. */
  UNFINISHED("unfinished", "Jobs left waiting", Unit.COUNT),
  /** Seconds from the first arrival to the last arrival or departure. */
  MAKESPAN("makespan", "Time to run them all", Unit.SECONDS),
  /** Percent of the cards that pods hold, as a mean over the makespan. */
  ALLOCATED("allocated", "Cards allocated", Unit.PERCENT),
  /** Like {@link #ALLOCATED}, over only the time in which some job waits for cards. */
  ALLOCATED_UNDER_BACKLOG("allocatedUnderBacklog", "Cards allocated while jobs wait", Unit.PERCENT),
  /** Percent of the cards that are free on nodes with cards in use, as a mean over the makespan. */
  FRAGMENTED("fragmented", "Cards free on partly used nodes", Unit.PERCENT),
  /** Seconds, over the finished jobs. */
  MEAN_WAIT("meanWait", "Mean wait", Unit.SECONDS),
  /** Seconds that 95% of the finished jobs do not exceed. */
  P95_WAIT("p95Wait", "95th percentile wait", Unit.SECONDS),
  /** Seconds, over the finished jobs. */
  MAX_WAIT("maxWait", "Longest wait", Unit.SECONDS),
  /** The least of {@link PolicyResult#fairShareReceived}, in percent, if there are two or more. */
  FAIRNESS("fairness", "Fair share received, worst queue", Unit.PERCENT),
  /** How often a whole job was evicted. */
  EVICTIONS("evictions", "Evictions", Unit.COUNT),
  /** The work done again after evictions, moves and failures, in hours of one card. */
  LOST_GPU_HOURS("lostGpuHours", "Card-hours lost", Unit.AMOUNT),
  /** How often a movable job was stopped and restarted elsewhere. */
  MOVES("moves", "Moves", Unit.COUNT),
  /** How often a node's failure stopped a job. */
  FAILURES("failures", "Stops by node failures", Unit.COUNT),
  /** A count of {@linkplain JobResult.State#FAILED jobs}. */
  FAILED("failed", "Jobs given up", Unit.COUNT),
  /** Percent of the cards that are idle and reserved for a job, as a mean over the makespan. */
  HELD("held", "Cards idle in held room", Unit.PERCENT),
  /** Seconds from arrival to finish, over the finished jobs that arrived in the window. */
  MEAN_COMPLETION("meanCompletion", "Mean completion time", Unit.SECONDS),
  /** Seconds that 95% of those jobs do not exceed. */
  P95_COMPLETION("p95Completion", "95th percentile completion time", Unit.SECONDS),
  /** The mean {@linkplain JobResult#slowdown slowdown} of those jobs. */
  MEAN_SLOWDOWN("meanSlowdown", "Mean slowdown", Unit.AMOUNT),
  /** The slowdown that 95% of those jobs do not exceed. */
  P95_SLOWDOWN("p95Slowdown", "95th percentile slowdown", Unit.AMOUNT),
  /** Like {@link #ALLOCATED}, over only the window. */
  ALLOCATED_IN_WINDOW("allocatedInWindow", "Cards allocated", Unit.PERCENT),
  /**
   * Percent of the window's card time that went into work which was kept: what was allocated, less
   * what went to lost work, start-ups and the slowdown of gangs that span domains.
   */
  GOODPUT("goodput", "Cards doing work that was kept", Unit.PERCENT);

  final String key;
  final String label;
  final Unit unit;

  Metric(String key, String label, Unit unit) {
    this.key = key;
    this.label = label;
    this.unit = unit;
  }
}

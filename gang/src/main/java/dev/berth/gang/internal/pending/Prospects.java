package dev.berth.gang.internal.pending;

import dev.berth.gang.internal.state.DispatcherState;
import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What one queue's jobs could gain other than free room. Valid until the ledger changes. */
final class Prospects {
  private final DispatcherState state;
  private final String queue;
  private final Outlook outlook;
  private final boolean byGuarantee;
  private int lastPriority;
  private @Nullable Boolean lastMayPreempt;

  /**
   * What is the same for all queues.
   *
   * @param lastGeneralWakeUp the last one that could have given any job a plan
   * @param lowestHolder the lowest priority that has a hold, if any has
   */
  record Outlook(
      long wakeUp,
      long lastGeneralWakeUp,
      boolean anyTerminating,
      OptionalInt lowestHolder,
      Duration longestBackfill) {}

  Prospects(DispatcherState state, String queue, Outlook outlook) {
    this.state = state;
    this.queue = queue;
    this.outlook = outlook;
    byGuarantee =
        state.preemption().mayReclaim(queue)
            || (mayWait() && state.preemption().rightsVersion(queue, Integer.MIN_VALUE) != 0);
  }

  long wakeUp() {
    return outlook.wakeUp();
  }

  long lastGeneralWakeUp() {
    return outlook.lastGeneralWakeUp();
  }

  long rightsVersion(int priority) {
    return state.preemption().rightsVersion(queue, priority);
  }

  /** Whether a job may have a right to evict, or by a guarantee to pass a hold. */
  boolean mayEvict(int priority, boolean guaranteed) {
    if (guaranteed || byGuarantee) {
      return true;
    }
    if (lastMayPreempt == null || priority != lastPriority) {
      lastPriority = priority;
      lastMayPreempt = state.mayPreempt(queue, priority);
    }
    return lastMayPreempt;
  }

  /** Whether there is any held room, or room of terminating pods. */
  boolean mayWait() {
    return outlook.anyTerminating() || outlook.lowestHolder().isPresent();
  }

  boolean mayUseLaterRoom(EquivalenceClass jobs, int priority) {
    return outlook.anyTerminating()
        || jobs.areDaemons()
        || jobs.endsWithin(outlook.longestBackfill())
        || priority > outlook.lowestHolder().orElse(priority);
  }
}

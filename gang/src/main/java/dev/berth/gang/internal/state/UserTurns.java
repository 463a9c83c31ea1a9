package dev.berth.gang.internal.state;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.undo.UndoableMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For each user of a queue, the starving job that keeps its place under that user's limits. It is a
 * hold that needs no search, and concerns no other user.
 */
public final class UserTurns {
  private record Turn(Job job, Resources quota) {}

  private final DispatcherState state;
  private final UndoableMap<FairShare.Account, Turn> byUser;
  private final UndoableMap<Job, FairShare.Account> users;

  UserTurns(DispatcherState state) {
    this.state = state;
    byUser = new UndoableMap<>(state.ledger());
    users = new UndoableMap<>(state.ledger());
    state
        .jobs()
        .subscribe(
            change -> {
              if (change instanceof Change.JobChanged event) {
                if (end(event.job())) {
                  state.jobs().publish(new Change.LimitLifted());
                }
              } else if (change instanceof Change.JobStarted event) {
                end(event.job());
              } else if (change instanceof Change.JobReserved event) {
                end(event.job());
              }
            });
  }

  /**
   * Returns whether a job waits for a limit of its user. If so it gets the turn, unless that is
   * taken.
   */
  public boolean takeIfLimited(Job job) {
    if (job.spec().user().isEmpty() || !state.policy().quota().hasMaximum(job)) {
      return false;
    }
    Resources least = PlacementRequest.ofUnstarted(job).least();
    Reason limit = state.policy().quota().overLimit(job, least, Resources.none());
    boolean limited = limit != null && limit.code() == ReasonCode.USER_LIMIT;
    boolean never = limit != null && limit.shortage().isPresent() && !limit.evictionCouldHelp();
    if (limited && !never && !byUser.containsKey(userOf(job))) {
      byUser.put(userOf(job), new Turn(job, least));
      users.put(job, userOf(job));
    }
    return limited;
  }

  /** Ends the turns of all other jobs. Returns whether there were any. */
  public boolean keepOnly(Set<Job> jobs) {
    List<Job> others = users.keys().stream().filter(job -> !jobs.contains(job)).toList();
    others.forEach(this::end);
    return !others.isEmpty();
  }

  /** Returns whether it had a turn. */
  @CanIgnoreReturnValue
  private boolean end(Job job) {
    FairShare.Account user = users.size() == 0 ? null : users.remove(job);
    if (user != null) {
      byUser.remove(user);
    }
    return user != null;
  }

  /** Returns the other job of this one's user that has the turn, or null. */
  public @Nullable Job aheadOf(Job job) {
    Turn turn = byUser.size() == 0 ? null : byUser.get(userOf(job));
    return turn == null || turn.job().equals(job) ? null : turn.job();
  }

  /** Returns the job whose place this one would take, or null. */
  @Nullable Job passedBy(Job job, Resources wanted, Resources booked) {
    Turn turn = byUser.size() == 0 ? null : byUser.get(userOf(job));
    return turn != null
            && !turn.job().equals(job)
            && job.priority() <= turn.job().priority()
            && !job.isRepairing()
            && state.policy().quota().takesFromHolder(job, wanted, booked, turn.job(), turn.quota())
        ? turn.job()
        : null;
  }

  private FairShare.Account userOf(Job job) {
    return new FairShare.Account(state.queueOf(job), job.spec().user());
  }
}

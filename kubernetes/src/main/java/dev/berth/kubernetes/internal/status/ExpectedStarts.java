package dev.berth.kubernetes.internal.status;

import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * The waiting jobs' estimated starts. Estimating cannot give the lock back halfway, so it looks
 * only a short way ahead, and its answer is kept for long enough to make the cost small.
 */
final class ExpectedStarts {
  /** It begins no dispatch after this long. */
  private static final Duration TURN = Duration.ofMillis(250);

  private static final int MAX_DISPATCHES = 2000;

  /** An answer is kept for this many times as long as it took. */
  private static final int REST = 100;

  private Map<String, Instant> starts = Map.of();
  private Instant keptUntil = Instant.MIN;

  /** Takes the lock, if the last answer is too old. */
  void refresh(SessionState state) {
    if (state.now().isBefore(keptUntil)) {
      return;
    }
    state.runLocked(
        () -> {
          Instant start = state.now();
          starts =
              state
                  .dispatcher()
                  .expectedStarts(made -> made < MAX_DISPATCHES && state.isWithin(TURN, start));
          keptUntil = start.plus(Duration.between(start, state.now()).multipliedBy(REST));
        });
  }

  /** A start that is due is given as now. */
  Optional<Instant> of(JobDetail job, Instant now) {
    return Optional.ofNullable(starts.get(job.line().gang()))
        .or(() -> job.status().flatMap(GangStatus::expectedStart))
        .filter(start -> job.line().waits())
        .map(start -> start.isBefore(now) ? now : start);
  }
}

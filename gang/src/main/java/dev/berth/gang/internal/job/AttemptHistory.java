package dev.berth.gang.internal.job;

import com.google.common.collect.ImmutableSet;
import com.google.common.math.IntMath;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A member's attempts so far.
 *
 * @param last the id of the latest, or 0
 * @param confirmed whether the host has said that the latest started
 * @param retries how often it has been run again after failing
 * @param failedStarts how many starts in a row have failed
 * @param failedOn the nodes of those starts
 */
public record AttemptHistory(
    long last, int count, boolean confirmed, int retries, int failedStarts, Set<String> failedOn) {
  static final AttemptHistory NONE = new AttemptHistory(0, 0, false, 0, 0, Set.of());

  AttemptHistory begun(long id) {
    return new AttemptHistory(
        id, IntMath.saturatedAdd(count, 1), false, retries, failedStarts, failedOn);
  }

  AttemptHistory started() {
    return new AttemptHistory(last, count, true, retries, 0, Set.of());
  }

  AttemptHistory retried() {
    return new AttemptHistory(last, count, confirmed, retries + 1, 0, Set.of());
  }

  AttemptHistory startFailedOn(@Nullable String node) {
    Set<String> nodes =
        node == null ? failedOn : ImmutableSet.<String>builder().addAll(failedOn).add(node).build();
    return new AttemptHistory(
        last, count, false, retries, IntMath.saturatedAdd(failedStarts, 1), nodes);
  }
}

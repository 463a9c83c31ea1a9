package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the first fault found in a pod. Translation goes on without the faulty part, because a
 * bound pod must be booked whatever is wrong with it.
 */
final class Faults {
  private static final int MAX_MESSAGE = 400;

  private @Nullable Refusal first;

  void add(Refusal.Cause cause, String place, String problem) {
    // A fault that will not pass is worth more to the user than a reason to wait.
    if (first == null || first.cause() == Refusal.Cause.MISSING_POD_GROUP) {
      String message = Ascii.truncate(place + ": " + problem, MAX_MESSAGE, "...");
      first = new Refusal(cause, CharMatcher.javaIsoControl().replaceFrom(message, ' '));
    }
  }

  /** Runs a step that throws {@link IllegalArgumentException} on a bad value. */
  void attempt(Refusal.Cause cause, String place, Runnable step) {
    try {
      step.run();
    } catch (IllegalArgumentException e) {
      add(cause, place, nullToEmpty(e.getMessage()));
    }
  }

  /** Like {@link #attempt}, for a step with a result. */
  <T> Optional<T> read(Refusal.Cause cause, String place, Supplier<T> step) {
    try {
      return Optional.of(step.get());
    } catch (IllegalArgumentException e) {
      add(cause, place, nullToEmpty(e.getMessage()));
      return Optional.empty();
    }
  }

  Optional<Refusal> first() {
    return Optional.ofNullable(first);
  }
}

package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the first fault found in a pod. Translation goes on without the faulty part, because a
 * bound pod must be booked whatever is wrong with it.
 */
final class Faults {
  private static final int MAX_MESSAGE = 400;

  private @Nullable Refusal first;

  void add(Refusal.Cause cause, String place, String problem) {
    // A missing object may still appear, so any other fault is reported before it.
    if (first == null || (first.cause().passes() && cause != Refusal.Cause.OWNER_MAY_LAG)) {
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

  /** Parses an annotation. Returns nothing if it is absent, or if the parser refuses it. */
  <T> Optional<T> parse(Map<String, String> annotations, String key, Function<String, T> parser) {
    try {
      return Optional.ofNullable(annotations.get(key)).map(parser);
    } catch (IllegalArgumentException e) {
      add(Refusal.Cause.BAD_ANNOTATION, key, nullToEmpty(e.getMessage()));
      return Optional.empty();
    }
  }

  Optional<Refusal> first() {
    return Optional.ofNullable(first);
  }
}

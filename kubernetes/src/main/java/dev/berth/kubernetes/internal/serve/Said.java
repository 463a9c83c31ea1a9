package dev.berth.kubernetes.internal.serve;

import java.time.Duration;
import java.time.Instant;

/** The last Event about an object, so that one is repeated only before it would be deleted. */
final class Said {
  private static final Duration REPEAT = Duration.ofMinutes(30);

  private String message = "";
  private Instant at = Instant.MIN;

  /** Returns whether this is worth saying now, and if so takes it as said. */
  boolean isNews(String text, Instant now) {
    if (text.equals(message) && now.isBefore(at.plus(REPEAT))) {
      return false;
    }
    message = text;
    at = now;
    return true;
  }
}

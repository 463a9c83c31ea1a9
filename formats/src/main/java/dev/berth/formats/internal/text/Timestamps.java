package dev.berth.formats.internal.text;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Dates and times with the year first, since 01/02/2026 is two different days. */
public final class Timestamps {
  private static final Pattern TIMESTAMP =
      Pattern.compile(
          "(?i)(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)"
              + "(?:[T ](\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:[.,](\\d{1,9}))?)?"
              + " ?(?:Z|UTC|([+-]\\d\\d(?::?\\d\\d)?))?)?");

  private Timestamps() {}

  /** Returns nothing if the text is malformed. A time without an offset is UTC. */
  public static Optional<Instant> parse(String text) {
    Matcher parts = TIMESTAMP.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String nanos = (requireNonNullElse(parts.group(7), "") + "0".repeat(9)).substring(0, 9);
    try {
      return Optional.of(
          LocalDateTime.of(
                  number(parts, 1),
                  number(parts, 2),
                  number(parts, 3),
                  number(parts, 4),
                  number(parts, 5),
                  number(parts, 6),
                  Integer.parseInt(nanos))
              .toInstant(ZoneOffset.of(requireNonNullElse(parts.group(8), "Z"))));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  private static int number(Matcher parts, int group) {
    return Integer.parseInt(requireNonNullElse(parts.group(group), "0"));
  }
}

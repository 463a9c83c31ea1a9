package dev.berth.formats.internal.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as Kubernetes spells them, such as {@code 1h30m}, and days too. */
public final class Durations {
  public static final Duration LONGEST = Duration.ofDays(36_500);

  private static final Pattern PART =
      Pattern.compile("\\G(\\d{1,15}(?:\\.\\d{1,9})?) ?(ms|s|m|h|d) ?");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

  private Durations() {}

  /** Returns nothing if the text is malformed, or the time is longer than {@link #LONGEST}. */
  public static Optional<Duration> parse(String text) {
    if (text.equals("0")) {
      return Optional.of(Duration.ZERO);
    }
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
      BigDecimal unit = BigDecimal.valueOf(MILLIS.getOrDefault(part.group(2), 0L));
      millis = millis.add(new BigDecimal(part.group(1)).multiply(unit));
    }
    boolean tooLong = millis.compareTo(BigDecimal.valueOf(LONGEST.toMillis())) > 0;
    return end == 0 || end < text.length() || tooLong
        ? Optional.empty()
        : Optional.of(Duration.ofMillis(millis.longValue()));
  }

  /** Returns the seconds, to the millisecond and without trailing zeros. */
  public static BigDecimal seconds(Duration time) {
    BigDecimal seconds = BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros();
    return seconds.setScale(Math.max(0, seconds.scale()));
  }
}

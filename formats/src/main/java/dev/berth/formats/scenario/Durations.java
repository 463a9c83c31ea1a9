package dev.berth.formats.scenario;

import com.google.common.base.Ascii;
import dev.berth.formats.internal.tree.Value;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lengths of time as Kubernetes spells them, such as {@code 1h30m}, and days too. */
final class Durations {
  private static final Pattern PART =
      Pattern.compile("\\G(\\d{1,15}(?:\\.\\d{1,9})?) ?(ms|s|m|h|d) ?");
  private static final Map<String, Long> MILLIS =
      Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
  private static final BigDecimal LONGEST = BigDecimal.valueOf(Duration.ofDays(36_500).toMillis());

  private Durations() {}

  static Duration read(Value value) {
    String text = value.text().strip();
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
      BigDecimal unit = BigDecimal.valueOf(MILLIS.getOrDefault(part.group(2), 0L));
      millis = millis.add(new BigDecimal(part.group(1)).multiply(unit));
    }
    if (end == 0 || end < text.length() || millis.compareTo(LONGEST) > 0) {
      throw value.error(
          "is \"%s\"; use a time with its unit, such as 90s, 10m, 1h30m or 2d, up to 100 years"
              .formatted(Ascii.truncate(text, 40, "...")));
    }
    return Duration.ofMillis(millis.longValue());
  }
}

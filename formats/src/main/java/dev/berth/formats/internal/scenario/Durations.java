package dev.berth.formats.internal.scenario;

import com.google.common.base.Ascii;
import dev.berth.formats.internal.text.Times;
import dev.berth.formats.internal.tree.Value;
import java.time.Duration;

/** Reads lengths of time. */
final class Durations {
  private Durations() {}

  static Duration read(Value value) {
    String text = value.text().strip();
    return Times.parse(text)
        .orElseThrow(
            () ->
                value.error(
                    "is \"%s\"; use a time with its unit, such as 90s, 10m, 1h30m or 2d, up to 100 years"
                        .formatted(Ascii.truncate(text, 40, "..."))));
  }
}

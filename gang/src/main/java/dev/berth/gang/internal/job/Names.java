package dev.berth.gang.internal.job;

import com.google.common.collect.Iterables;
import java.util.List;

/** Lists of names as messages show them. */
public final class Names {
  private static final int SHOWN = 3;

  private Names() {}

  /** Such as {@code a, b, c and 5 more}. */
  public static String some(List<String> names) {
    return String.join(", ", Iterables.limit(names, SHOWN))
        + (names.size() > SHOWN ? " and " + (names.size() - SHOWN) + " more" : "");
  }
}

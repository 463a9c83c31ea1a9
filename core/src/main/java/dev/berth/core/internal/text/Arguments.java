package dev.berth.core.internal.text;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;

/** Refuses a container that is null or holds a null, by the argument's name. */
public final class Arguments {
  private Arguments() {}

  public static void requireNoNulls(Iterable<?> elements, String name) {
    for (Object element : requireNonNull(elements, name)) {
      if (element == null) {
        throw new NullPointerException(name + " holds null");
      }
    }
  }

  public static void requireNoNulls(Object[] elements, String name) {
    requireNoNulls(Arrays.asList(requireNonNull(elements, name)), name);
  }

  public static void requireNoNulls(Map<?, ?> entries, String name) {
    requireNonNull(entries, name)
        .forEach(
            (key, value) -> {
              if (key == null || value == null) {
                throw new NullPointerException(name + " holds " + key + "=" + value);
              }
            });
  }
}

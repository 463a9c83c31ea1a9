package dev.berth.core.internal.text;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Refuses a container that is null or holds a null, by the argument's name. */
public final class Arguments {
  private Arguments() {}

  /** Walks the elements only once, since an iterable may be a stream's. */
  public static <T> List<T> checkedList(Iterable<T> elements, String name) {
    List<T> list = Lists.newArrayList(requireNonNull(elements, name));
    requireNoNulls(list, name);
    return list;
  }

  public static void requireNoNulls(Collection<?> elements, String name) {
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

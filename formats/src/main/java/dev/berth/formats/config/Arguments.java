package dev.berth.formats.config;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.internal.text.Spelling;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** A plugin's {@code args}. It notes which keys are looked up, so that a misspelt one is caught. */
final class Arguments extends AbstractMap<String, String> {
  private final ImmutableMap<String, String> given;
  private final Set<String> asked = new ConcurrentSkipListSet<>();

  Arguments(Map<String, String> given) {
    this.given = ImmutableMap.copyOf(given);
  }

  @Override
  public @Nullable String get(@Nullable Object key) {
    asked.add(String.valueOf(key));
    return given.get(key);
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return get(key) != null;
  }

  @Override
  public int size() {
    return given.size();
  }

  @Override
  public Set<Map.Entry<String, String>> entrySet() {
    asked.addAll(given.keySet());
    return given.entrySet();
  }

  void checkAllUsed(String plugin) {
    for (String key : given.keySet()) {
      if (!asked.contains(key)) {
        throw new IllegalArgumentException(
            "%s has no argument \"%s\"; %s"
                .formatted(
                    plugin,
                    key,
                    asked.isEmpty()
                        ? "it looked up none while it was made"
                        : Spelling.remedy(key, asked)));
      }
    }
  }
}

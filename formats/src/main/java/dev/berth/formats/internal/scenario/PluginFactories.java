package dev.berth.formats.internal.scenario;

import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Score;
import dev.berth.formats.internal.tree.Value;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** The plugins that a policy may name. Each factory takes the entry's {@code args}. */
public record PluginFactories(
    Map<String, Function<Map<String, String>, Filter>> filters,
    Map<String, Function<Map<String, String>, Score>> scores) {
  /** The entry of {@code scores} that stands for all those of the default profile. */
  public static final String DEFAULT_SCORES = "default";

  /** Returns the stock scores, which take no {@code args}. */
  public static PluginFactories stock() {
    Map<String, Function<Map<String, String>, Score>> scores = new LinkedHashMap<>();
    StockScores.BY_NAME.forEach(
        (name, reader) -> scores.put(name, args -> reader.apply(Value.absent())));
    return new PluginFactories(Map.of(), Collections.unmodifiableMap(scores));
  }
}

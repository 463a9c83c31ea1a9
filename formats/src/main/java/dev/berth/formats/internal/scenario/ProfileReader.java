package dev.berth.formats.internal.scenario;

import com.google.common.collect.Sets;
import dev.berth.core.internal.text.Spelling;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.WeightedScore;
import dev.berth.formats.internal.tree.Value;
import dev.berth.scoring.Scores;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Makes the filters and scores that a policy lists. An entry is a mapping, or just a name. */
final class ProfileReader {
  private ProfileReader() {}

  static Profile read(Value policy, PluginFactories known) {
    Value scores = policy.get("scores");
    Profile profile = scores.present() ? Profile.empty() : Scores.defaultProfile();
    for (Value entry : entries(policy, "filters")) {
      entry.only("name", "args");
      profile = profile.plus(custom(entry, "filter", known.filters()));
    }
    for (Value entry : entries(policy, "scores")) {
      entry.only("name", "weight", "resources", "shape", "scale", "rounded", "args");
      if (entry.get("name").text().equals(PluginFactories.DEFAULT_SCORES)) {
        profile = plusDefaults(profile, entry.only("name"));
        continue;
      }
      Score score = score(entry, known);
      int weight = entry.get("weight").integerOr(1, 1, Profile.MAX_TOTAL_WEIGHT);
      Profile before = profile;
      profile = entry.checked(() -> before.plus(score, weight));
    }
    return profile;
  }

  private static Profile plusDefaults(Profile start, Value entry) {
    Profile profile = start;
    for (WeightedScore each : Scores.defaultProfile().scores()) {
      Profile before = profile;
      profile = entry.checked(() -> before.plus(each.score(), each.weight()));
    }
    return profile;
  }

  private static List<Value> entries(Value policy, String key) {
    return policy.get(key).items().stream()
        .map(entry -> entry.isScalar() ? entry.under("name") : entry)
        .toList();
  }

  private static Score score(Value entry, PluginFactories known) {
    Function<Value, Score> stock = StockScores.BY_NAME.get(entry.get("name").text());
    if (stock != null) {
      return entry.checked(() -> stock.apply(entry));
    }
    Score score = custom(entry, "score", known.scores());
    entry.only("name", "weight", "args");
    return score;
  }

  private static <P> P custom(
      Value entry, String kind, Map<String, Function<Map<String, String>, P>> factories) {
    String name = entry.get("name").name();
    Function<Map<String, String>, P> factory = factories.get(name);
    if (factory == null) {
      Set<String> others = kind.equals("score") ? Set.of(PluginFactories.DEFAULT_SCORES) : Set.of();
      throw entry.get("name").error(unknown(kind, name, Sets.union(factories.keySet(), others)));
    }
    Map<String, String> args = entry.get("args").textByKey();
    return entry.checked(() -> factory.apply(args));
  }

  private static String unknown(String kind, String name, Set<String> known) {
    return "unknown %s \"%s\"; %s %s"
        .formatted(
            kind,
            name,
            Spelling.closest(name, known)
                .map(likely -> "did you mean \"" + likely + "\"?")
                .orElse("if it is your own, give its jar with --plugins."),
            known.isEmpty()
                ? "The standard filters are always on, and no others are loaded"
                : "Known: " + String.join(", ", known));
  }
}

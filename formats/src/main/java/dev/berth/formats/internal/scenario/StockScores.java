package dev.berth.formats.internal.scenario;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Score;
import dev.berth.formats.internal.tree.Value;
import dev.berth.scoring.RoundedScore;
import dev.berth.scoring.Scores;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** Reads the settings of the stock scores, each under the name of its factory in {@link Scores}. */
final class StockScores {
  static final Map<String, Function<Value, Score>> BY_NAME =
      ImmutableMap.<String, Function<Value, Score>>builder()
          .put("packing", plain(Scores::packing))
          .put("berth", plain(Scores::berth))
          .put("fgd", plain(Scores::fgd))
          .put("balancedAllocation", overResources(Scores::balancedAllocation))
          .put("balanceChange", overResources(Scores::balanceChange))
          .put("leastAllocated", overResources(Scores::leastAllocated))
          .put("mostAllocated", overResources(Scores::mostAllocated))
          .put("requestedToCapacityRatio", StockScores::ratio)
          .put("bestFit", StockScores::bestFit)
          .put("idleGpuAvoidance", plain(Scores::idleGpuAvoidance))
          .put("nodeAffinity", plain(Scores::nodeAffinity))
          .put("taintToleration", plain(Scores::taintToleration))
          .put("podAffinity", plain(Scores::podAffinity))
          .put("topologySpread", plain(Scores::topologySpread))
          .buildOrThrow();

  private StockScores() {}

  private static Function<Value, Score> plain(Supplier<Score> factory) {
    return entry -> {
      entry.only("name", "weight");
      return factory.get();
    };
  }

  private static Function<Value, Score> overResources(
      Function<Map<String, Integer>, RoundedScore> factory) {
    return entry -> {
      entry.only("name", "weight", "resources", "rounded");
      return rounding(entry, factory.apply(weights(entry.get("resources"))));
    };
  }

  private static Score ratio(Value entry) {
    entry.only("name", "weight", "resources", "shape", "rounded");
    return rounding(
        entry,
        Scores.requestedToCapacityRatio(
            weights(entry.get("resources")), shape(entry.get("shape"))));
  }

  private static Score bestFit(Value entry) {
    Value scale = entry.only("name", "weight", "scale", "rounded").get("scale").only("cpu", "gpu");
    return rounding(
        entry,
        scale.present()
            ? Scores.bestFit(Amounts.one(scale, "cpu").plus(Amounts.one(scale, "gpu")))
            : Scores.bestFit());
  }

  private static Score rounding(Value entry, RoundedScore score) {
    return entry.get("rounded").flagOr(true) ? score : score.unrounded();
  }

  private static Map<String, Integer> weights(Value resources) {
    if (!resources.present()) {
      return Map.of("cpu", 1, "memory", 1);
    }
    Map<String, Integer> weights = new LinkedHashMap<>();
    for (Resource resource : Amounts.names(resources)) {
      weights.put(resource.name(), resources.get(resource.name()).integer(0, Integer.MAX_VALUE));
    }
    return weights;
  }

  private static Map<Integer, Integer> shape(Value points) {
    if (!points.present()) {
      return Map.of(0, 0, 100, 10);
    }
    Map<Integer, Integer> shape = new LinkedHashMap<>();
    for (Value point : points.items()) {
      Value utilization = point.only("utilization", "score").get("utilization");
      if (shape.put(utilization.integer(0, 100), point.get("score").integer(0, 10)) != null) {
        throw utilization.error(utilization.text() + " is given twice; keep one");
      }
    }
    return shape;
  }
}

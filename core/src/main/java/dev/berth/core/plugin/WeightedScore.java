package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

/** A score with its weight in a {@link Profile}. */
public record WeightedScore(Score score, int weight) {
  public WeightedScore {
    requireNonNull(score, "score");
  }
}

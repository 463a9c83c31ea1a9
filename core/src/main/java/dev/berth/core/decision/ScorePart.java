package dev.berth.core.decision;

import static java.util.Objects.requireNonNull;

/**
 * One score's part in a node's total.
 *
 * @param score from 0 to 100, before weighting
 */
public record ScorePart(String name, double score, int weight) {
  public ScorePart {
    requireNonNull(name, "name");
  }

  public double weighted() {
    return score * weight;
  }
}

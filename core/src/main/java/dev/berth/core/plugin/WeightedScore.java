package dev.berth.core.plugin;

/** A score with its weight in a {@link Profile}. */
public record WeightedScore(Score score, int weight) {}

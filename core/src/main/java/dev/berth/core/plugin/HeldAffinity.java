package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.PodAffinity;

/**
 * An affinity term that placed pods state.
 *
 * @param holders how many pods state it in each of its domains
 */
public record HeldAffinity(PodAffinity term, DomainCounts holders) {
  public HeldAffinity {
    requireNonNull(term, "term");
    requireNonNull(holders, "holders");
  }
}

package dev.berth.gang.model;

import dev.berth.topology.Domain;

/** Rates whole domains for a gang. It must be pure, and is asked only about domains with room. */
@FunctionalInterface
public interface DomainScore {
  /** Higher is better. Return a finite number. */
  double of(Gang gang, Domain domain);
}

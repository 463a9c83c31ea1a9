package dev.berth.gang.model;

/**
 * Says who may evict whom, or take their reservation. It is pure and should never let two gangs
 * evict each other. Tenants' borders, protection and budgets apply whatever it says.
 */
@FunctionalInterface
public interface EvictionRule {
  boolean mayEvict(Gang preemptor, Gang victim);
}

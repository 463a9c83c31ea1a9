package dev.berth.gang.model;

/**
 * Says who may evict whom, or take their reservation. It is pure and should never let two gangs
 * evict each other. Tenants' borders, protection and budgets apply whatever it says.
 */
@FunctionalInterface
public interface EvictionRule {
  /**
   * Asked under the dispatcher's lock, for every possible victim of each plan, so it must be quick.
   * If it throws, the preemptor waits with that reason.
   */
  boolean mayEvict(Gang preemptor, Gang victim);
}

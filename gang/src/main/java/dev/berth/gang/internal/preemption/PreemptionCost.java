package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.model.EvictionReason;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * What victims cost. This is the whole order of victims: costs are compared field by field, and the
 * lower goes first.
 *
 * @param tier the highest among them
 * @param level the highest priority in that tier, or for blockers the latest end
 * @param gangs how many gangs stop
 * @param cards in thousandths
 * @param sequenceSum of their places in the order of submission. Here the higher goes first, since
 *     the young have lost less work
 */
public record PreemptionCost(
    Tier tier, long level, int gangs, long cards, int pods, long sequenceSum)
    implements Comparable<PreemptionCost> {

  /** Any number of victims of one tier cost less than one victim of a later tier. */
  public enum Tier {
    NONE,
    // What a hold waits for.
    BLOCKER_WITH_RUN_TIME,
    BATCH_BLOCKER,
    SERVICE_BLOCKER,
    // What a preemptor takes.
    RESERVATION,
    EXTRA,
    GANG,
    OVER_SKU_EXTRA,
    OVER_SKU_GANG,
    DEMOTION,
    OWN_TENANTS_EXTRA,
    OWN_TENANTS_GANG
  }

  static final PreemptionCost NOTHING = new PreemptionCost(Tier.NONE, 0, 0, 0, 0, 0);

  static PreemptionCost ofEviction(
      Job job, EvictionReason reason, boolean whole, List<Allocation> pods) {
    Tier tier =
        switch (reason) {
          case PRIORITY, EVICTION_RULE, RECLAIM, CELL_OWNER, BACKFILL_OVERRUN ->
              whole ? Tier.GANG : Tier.EXTRA;
          case OVER_SKU -> whole ? Tier.OVER_SKU_GANG : Tier.OVER_SKU_EXTRA;
          case TENANT_PRIORITY -> whole ? Tier.OWN_TENANTS_GANG : Tier.OWN_TENANTS_EXTRA;
        };
    long cards = 0;
    for (Allocation pod : pods) {
      cards += pod.gpuCost();
    }
    return new PreemptionCost(
        tier, job.priority(), whole ? 1 : 0, cards, pods.size(), job.sequence());
  }

  static PreemptionCost ofReservation(Job job) {
    return new PreemptionCost(Tier.RESERVATION, job.priority(), 0, 0, 1, 0);
  }

  static PreemptionCost ofBlocker(Job job, Allocation pod) {
    Optional<Instant> end = job.expectedEnd();
    Tier endless = pod.pod().kind() == Pod.Kind.BATCH ? Tier.BATCH_BLOCKER : Tier.SERVICE_BLOCKER;
    Tier tier = end.isPresent() ? Tier.BLOCKER_WITH_RUN_TIME : endless;
    return new PreemptionCost(
        tier, end.map(Instant::getEpochSecond).orElse(0L), 1, pod.gpuCost(), 1, 0);
  }

  static PreemptionCost of(Collection<Victim> victims) {
    PreemptionCost sum = NOTHING;
    for (Victim victim : victims) {
      sum = sum.plus(victim.cost());
    }
    return sum;
  }

  PreemptionCost in(Tier other) {
    return new PreemptionCost(other, level, gangs, cards, pods, sequenceSum);
  }

  PreemptionCost plus(PreemptionCost other) {
    PreemptionCost higher = compareTier(other) >= 0 ? this : other;
    return new PreemptionCost(
        higher.tier,
        higher.level,
        gangs + other.gangs,
        cards + other.cards,
        pods + other.pods,
        sequenceSum + other.sequenceSum);
  }

  /** Compares by tier and level alone. */
  int compareTier(PreemptionCost other) {
    return tier != other.tier ? tier.compareTo(other.tier) : Long.compare(level, other.level);
  }

  @Override
  public int compareTo(PreemptionCost other) {
    int order = compareTier(other);
    order = order != 0 ? order : Integer.compare(gangs, other.gangs);
    order = order != 0 ? order : Long.compare(cards, other.cards);
    order = order != 0 ? order : Integer.compare(pods, other.pods);
    return order != 0 ? order : Long.compare(other.sequenceSum, sequenceSum);
  }
}

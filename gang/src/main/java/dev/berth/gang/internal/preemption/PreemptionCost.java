package dev.berth.gang.internal.preemption;

import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.model.EvictionReason;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/**
 * What victims cost. This is the whole order of victims, and the lower goes first:
 *
 * <ol>
 *   <li>the highest rank among them, which is their {@link Tier} and then their priority;
 *   <li>the work lost at that rank, and then likewise at each lower rank;
 *   <li>how many gangs stop, then cards, then pods;
 *   <li>the youngest gangs, and their last members.
 * </ol>
 */
public final class PreemptionCost implements Comparable<PreemptionCost> {
  /** Any number of victims of one tier cost less than one victim of a later tier. */
  enum Tier {
    // What a hold waits for.
    BLOCKER_THAT_ENDS_SOON,
    YOUNG_BLOCKER,
    BLOCKER_THAT_ENDS_LATE,
    OLD_BLOCKER,
    // What a preemptor takes.
    RESERVATION,
    BELOW_MINIMUM,
    BORROWED_EXTRA,
    BORROWED_GANG,
    // Without these, their queue is below its guarantee.
    STRADDLING_EXTRA,
    STRADDLING_GANG,
    OWN_QUEUES_EXTRA,
    OWN_QUEUES_GANG,
    OVER_SKU_EXTRA,
    OVER_SKU_GANG,
    DEMOTION,
    OWN_TENANTS_EXTRA,
    OWN_TENANTS_GANG,
    /** Only for explanations: it may not be taken. */
    SHIELDED
  }

  static final PreemptionCost NOTHING = new PreemptionCost(new long[0], 0, 0, 0, 0, 0);

  /** Enough for a priority, or for a time in seconds. */
  private static final int LEVEL_BITS = 48;

  /** Pairs of a rank and the work lost at it, the highest rank first. */
  private final long[] work;

  private final int gangs;
  private final long cards;
  private final int pods;
  private final long sequenceSum;
  private final long memberSum;

  private PreemptionCost(
      long[] work, int gangs, long cards, int pods, long sequenceSum, long memberSum) {
    this.work = work;
    this.gangs = gangs;
    this.cards = cards;
    this.pods = pods;
    this.sequenceSum = sequenceSum;
    this.memberSum = memberSum;
  }

  @SuppressWarnings("EnumOrdinal") // The order of the tiers is their meaning.
  static long rank(Tier tier, long level) {
    return ((long) tier.ordinal() << LEVEL_BITS) + (1L << (LEVEL_BITS - 1)) + level;
  }

  static Tier tierOf(EvictionReason reason, boolean whole, boolean straddles, boolean ownTenant) {
    return switch (reason) {
      case BELOW_MINIMUM -> Tier.BELOW_MINIMUM;
      case RECLAIM, CELL_OWNER, BACKFILL_OVERRUN ->
          straddles
              ? (whole ? Tier.STRADDLING_GANG : Tier.STRADDLING_EXTRA)
              : (whole ? Tier.BORROWED_GANG : Tier.BORROWED_EXTRA);
      case ORDER ->
          tierOf(
              ownTenant ? EvictionReason.TENANT_PRIORITY : EvictionReason.PRIORITY,
              whole,
              straddles,
              ownTenant);
      case PRIORITY, EVICTION_RULE -> whole ? Tier.OWN_QUEUES_GANG : Tier.OWN_QUEUES_EXTRA;
      case ELASTIC_EXTRA -> ownTenant ? Tier.OWN_TENANTS_EXTRA : Tier.OWN_QUEUES_EXTRA;
      case OVER_SKU -> whole ? Tier.OVER_SKU_GANG : Tier.OVER_SKU_EXTRA;
      case TENANT_PRIORITY -> whole ? Tier.OWN_TENANTS_GANG : Tier.OWN_TENANTS_EXTRA;
      case MOVE, MAINTENANCE ->
          throw new IllegalArgumentException(reason + " is no right to a victim");
    };
  }

  /**
   * The cost of one victim. The member is its position in its gang, if it is one pod of several.
   */
  static PreemptionCost of(
      long rank, long work, boolean stopsGang, List<Allocation> pods, long sequence, int member) {
    long cards = 0;
    for (int i = 0; i < pods.size(); i++) {
      cards += pods.get(i).gpuCost();
    }
    return new PreemptionCost(
        new long[] {rank, work}, stopsGang ? 1 : 0, cards, pods.size(), sequence, member);
  }

  /** A cost of work alone, as a bound. */
  static PreemptionCost of(long rank, long work) {
    return new PreemptionCost(new long[] {rank, work}, 0, 0, 0, 0, 0);
  }

  static PreemptionCost of(Collection<Victim> victims) {
    PreemptionCost sum = NOTHING;
    for (Victim victim : victims) {
      sum = sum.plus(victim.cost());
    }
    return sum;
  }

  /** The highest rank, or -1 for nothing. */
  long rank() {
    return work.length == 0 ? -1 : work[0];
  }

  /** The work lost at the highest rank. */
  long work() {
    return work.length == 0 ? 0 : work[1];
  }

  boolean isBelow(Tier tier) {
    return rank() >> LEVEL_BITS < rank(tier, 0) >> LEVEL_BITS;
  }

  boolean isInTierOf(PreemptionCost other) {
    return rank() >> LEVEL_BITS == other.rank() >> LEVEL_BITS;
  }

  /** The cost of one victim, at another rank. */
  PreemptionCost at(long rank) {
    return new PreemptionCost(
        new long[] {rank, work()}, gangs, cards, pods, sequenceSum, memberSum);
  }

  /** Each one's part, if so many share the work lost. */
  PreemptionCost sharedBy(int count) {
    if (count <= 1) {
      return this;
    }
    long[] parts = work.clone();
    for (int i = 1; i < parts.length; i += 2) {
      parts[i] /= count;
    }
    return new PreemptionCost(parts, gangs, cards, pods, sequenceSum, memberSum);
  }

  PreemptionCost plus(PreemptionCost other) {
    long[] sum = new long[work.length + other.work.length];
    int length = 0;
    for (int i = 0, j = 0; i < work.length || j < other.work.length; length += 2) {
      long ours = i < work.length ? work[i] : -1;
      long theirs = j < other.work.length ? other.work[j] : -1;
      sum[length] = Math.max(ours, theirs);
      sum[length + 1] =
          LongMath.saturatedAdd(
              ours < theirs ? 0 : work[i + 1], theirs < ours ? 0 : other.work[j + 1]);
      i += ours < theirs ? 0 : 2;
      j += theirs < ours ? 0 : 2;
    }
    return new PreemptionCost(
        Arrays.copyOf(sum, length),
        gangs + other.gangs,
        cards + other.cards,
        pods + other.pods,
        sequenceSum + other.sequenceSum,
        memberSum + other.memberSum);
  }

  /** Compares by ranks and work lost alone. */
  public int compareWork(PreemptionCost other) {
    return Arrays.compare(work, other.work);
  }

  /** Compares by all but age. */
  int compareSize(PreemptionCost other) {
    int order = compareWork(other);
    order = order != 0 ? order : Integer.compare(gangs, other.gangs);
    order = order != 0 ? order : Long.compare(cards, other.cards);
    return order != 0 ? order : Integer.compare(pods, other.pods);
  }

  @Override
  public int compareTo(PreemptionCost other) {
    int order = compareSize(other);
    order = order != 0 ? order : Long.compare(other.sequenceSum, sequenceSum);
    return order != 0 ? order : Long.compare(other.memberSum, memberSum);
  }
}

package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.model.EvictionReason;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that a plan may take. {@link VictimCandidates} lists them, and {@link Evictor} says
 * what taking each kind does.
 *
 * @param reason null for a blocker, which is not evicted
 * @param pod the one allocation of an extra or a blocker; null for the kinds that take a whole job
 */
public record Victim(
    Job job,
    Kind kind,
    @Nullable EvictionReason reason,
    @Nullable Allocation pod,
    PreemptionCost cost) {

  /** What is taken. */
  public enum Kind {
    /** Reserved room. No pod stops. */
    RESERVATION,
    /** One member above the minimum. */
    EXTRA,
    /** Every member. */
    GANG,
    /** Its starts of this dispatch. Only {@link StartRevocation} makes one. */
    REVOCATION,
    /** Its tenant's guarantee. It runs on. */
    DEMOTION,
    /** Nothing: a running pod that a hold waits for. */
    BLOCKER
  }

  /** Returns what taking it would take of all that is on the ledger now. */
  List<Allocation> allocations(Ledger ledger) {
    return switch (kind) {
      case RESERVATION -> ledger.reservationsOf(job);
      case GANG, REVOCATION, DEMOTION -> job.allocations(member -> !member.isTerminating());
      case EXTRA, BLOCKER ->
          Stream.ofNullable(ledger.allocation(requireNonNull(pod).name())).toList();
    };
  }

  public boolean stopsPods() {
    return kind == Kind.EXTRA || kind == Kind.GANG;
  }

  /** Whether the right to it comes from the preemption policy, and not from a tenant's cells. */
  public boolean isByPolicy() {
    return reason != null && isByPolicy(reason);
  }

  static boolean isByPolicy(EvictionReason reason) {
    return switch (reason) {
      case PRIORITY, EVICTION_RULE, RECLAIM -> true;
      case CELL_OWNER, OVER_SKU, TENANT_PRIORITY, BACKFILL_OVERRUN -> false;
    };
  }

  /** A cell's owner is bound neither by budgets nor by members that are not evictable. */
  static boolean overridesProtection(@Nullable EvictionReason reason) {
    return reason == EvictionReason.CELL_OWNER || reason == EvictionReason.OVER_SKU;
  }

  /** Returns the demotion that could stand in for it, or else itself. */
  Victim asDemotion() {
    return kind == Kind.GANG
            && reason == EvictionReason.TENANT_PRIORITY
            && job.spec().lazyPreemption()
        ? new Victim(job, Kind.DEMOTION, reason, null, cost.in(PreemptionCost.Tier.DEMOTION))
        : this;
  }
}

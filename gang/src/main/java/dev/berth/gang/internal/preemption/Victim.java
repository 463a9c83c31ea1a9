package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that a plan may take, valid for one search. {@link VictimCandidates} lists them, and
 * {@link Evictor} says what taking each kind does.
 */
public final class Victim {
  /** What is taken. */
  public enum Kind {
    /** Reserved room. No pod stops. */
    RESERVATION(false),
    /** One member, or one segment, above the minimum. */
    EXTRA(true),
    /** Every member, and any room that the gang has reserved. */
    GANG(true),
    /** Its starts of this dispatch. Only {@link StartRevocation} makes one. */
    REVOCATION(false),
    /** Its tenant's guarantee. It runs on. */
    DEMOTION(false),
    /** Nothing: a running pod that a hold waits for. */
    BLOCKER(false);

    private final boolean stopsPods;

    Kind(boolean stopsPods) {
      this.stopsPods = stopsPods;
    }
  }

  private final Job job;
  private final Kind kind;
  private final @Nullable EvictionReason reason;
  private final List<Allocation> pods;
  private final PreemptionCost cost;
  private final List<Allowance.Draw> draws;
  private final @Nullable Reason shield;
  private List<Victim> companions = List.of();
  private int nodeCount;

  Victim(
      Job job,
      Kind kind,
      @Nullable EvictionReason reason,
      List<Allocation> pods,
      PreemptionCost cost,
      List<Allowance.Draw> draws,
      @Nullable Reason shield) {
    this.job = job;
    this.kind = kind;
    this.reason = reason;
    this.pods = pods;
    this.cost = cost;
    this.draws = draws;
    this.shield = shield;
  }

  public Job job() {
    return job;
  }

  public Kind kind() {
    return kind;
  }

  /** Null for a blocker, which is not evicted. */
  @Nullable EvictionReason reason() {
    return reason;
  }

  /** What is taken, as it was booked when the search began. */
  public List<Allocation> pods() {
    return pods;
  }

  PreemptionCost cost() {
    return cost;
  }

  /** What taking it uses up. */
  List<Allowance.Draw> draws() {
    return draws;
  }

  /** Why it may not be taken at all. Only a search for an explanation lists such victims. */
  @Nullable Reason shield() {
    return shield;
  }

  /** The victims that must go with it, and with those in turn. See {@link Sharers}. */
  List<Victim> companions() {
    return companions;
  }

  void setCompanions(List<Victim> companions) {
    this.companions = companions;
  }

  PreemptionCost costWithCompanions() {
    return companions.isEmpty() ? cost : cost.plus(PreemptionCost.of(companions));
  }

  /** Whether it cannot be taken while another stays. */
  boolean needs(Victim other) {
    return Iterables.any(companions, it -> Iterables.any(it.pods, other::includes));
  }

  /** Whether taking it takes all of another. */
  boolean covers(Victim other) {
    return equals(other) || Iterables.all(other.pods, this::includes);
  }

  /** Returns it as one that may not be taken. */
  Victim shieldedBy(Reason reason) {
    PreemptionCost last =
        cost.at(PreemptionCost.rank(PreemptionCost.Tier.SHIELDED, job.priority()));
    return new Victim(job, kind, this.reason, pods, last, draws, reason);
  }

  public boolean stopsPods() {
    return kind.stopsPods;
  }

  public boolean isReclaimed() {
    return reason == EvictionReason.RECLAIM;
  }

  /** A cell's owner is bound neither by protection nor by minimum run times. */
  static boolean overridesProtection(@Nullable EvictionReason reason) {
    return reason == EvictionReason.CELL_OWNER || reason == EvictionReason.OVER_SKU;
  }

  static boolean isBoundBy(DisruptionBudget budget, @Nullable EvictionReason reason) {
    return budget.enforced() || !overridesProtection(reason);
  }

  public boolean isBoundBy(DisruptionBudget budget) {
    return isBoundBy(budget, reason);
  }

  /** On how many nodes it has pods. */
  int nodeCount() {
    if (nodeCount == 0) {
      nodeCount =
          pods.size() == 1 ? 1 : (int) pods.stream().map(Allocation::node).distinct().count();
    }
    return nodeCount;
  }

  /** Whether taking it frees an allocation, its own or a companion's. */
  boolean frees(Allocation allocation) {
    return includes(allocation)
        || (!companions.isEmpty() && Iterables.any(companions, it -> it.includes(allocation)));
  }

  private boolean includes(Allocation allocation) {
    return job.equals(allocation.owner())
        && switch (kind) {
          case EXTRA, BLOCKER -> Iterables.any(pods, pod -> pod.name().equals(allocation.name()));
          case REVOCATION -> pods.contains(allocation);
          case RESERVATION -> allocation.isReserved();
          case GANG -> !allocation.isTerminating();
          case DEMOTION -> false;
        };
  }

  /** How much of a resource taking it frees on a node. */
  long freedOn(NodeState node, Resource resource) {
    long freed = 0;
    for (int i = 0; i < node.allocationCount(); i++) {
      freed += frees(node.allocation(i)) ? node.allocation(i).cost().get(resource) : 0;
    }
    return freed;
  }

  /** Returns the demotion that could stand in for it, or else itself. */
  Victim asDemotion() {
    return kind == Kind.GANG
            && reason == EvictionReason.TENANT_PRIORITY
            && job.spec().lazyPreemption()
        ? new Victim(
            job,
            Kind.DEMOTION,
            reason,
            pods,
            cost.at(PreemptionCost.rank(PreemptionCost.Tier.DEMOTION, job.priority())),
            List.of(),
            null)
        : this;
  }

  static Resources total(List<Allocation> pods) {
    Resources sum = pods.isEmpty() ? Resources.none() : Job.costOf(pods.get(0));
    for (int i = 1; i < pods.size(); i++) {
      sum = sum.plus(Job.costOf(pods.get(i)));
    }
    return sum;
  }
}

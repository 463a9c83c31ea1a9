package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Sharing;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whose turn it is, how much each may have, and who may evict whom. Jobs wait in lanes. Every
 * answer is about the ledger as it is at the call, which in a trial lacks the victims and
 * terminating pods.
 */
public interface SharingRules {
  /** The public face of some rules, which keeps their methods out of the API. */
  abstract class Source implements Sharing {
    protected abstract SharingRules rules();

    public static SharingRules rulesOf(Sharing sharing) {
      checkArgument(
          sharing instanceof Source, "%s is not from the queue module; use its Queues", sharing);
      return ((Source) sharing).rules();
    }
  }

  /** On what ground one job may evict another. */
  enum Right {
    NONE,
    /** Does not reach onto nodes that have tenants. */
    PRIORITY,
    /** Takes back what was lent. It reaches any pod without a tenant's guarantee. */
    RECLAIM
  }

  /** Called once, before anything else and before the ledger has any allocation. */
  void attach(Office office);

  /** The lane in which a gang waits. */
  String lane(Gang gang);

  /** Returns why a gang is invalid, or null. */
  @Nullable Reason rejection(Gang gang);

  /** Like {@link #rejection(Gang)}, and sees the members that arrived after the terms. */
  default @Nullable Reason rejection(Job job) {
    return rejection(job.terms());
  }

  /** Returns the lanes in the order in which they are served now. */
  List<String> order(Collection<String> lanes);

  /**
   * Returns the limit that the job would pass by taking {@code wanted}, or null. Every allocation
   * counts, reserved and terminating ones too.
   *
   * @param booked the part of {@code wanted} that is on the ledger already
   */
  @Nullable Reason overLimit(Job job, Resources wanted, Resources booked);

  default @Nullable Reason overLimit(Job job, Resources more) {
    return overLimit(job, more, Resources.none());
  }

  /**
   * False if no job of this lane, of this priority or lower, has a right to evict. Must be cheap.
   */
  boolean mayEvictAny(String lane, int priority);

  /** False if this job has no right to evict anybody for so much. Must be cheap. */
  default boolean mayEvictAny(Job job, Resources wanted) {
    return mayEvictAny(lane(job.terms()), job.priority());
  }

  /**
   * A first sieve, asked before any victim is taken. {@code wanted} is the least that will start.
   */
  Right right(Job preemptor, Resources wanted, Job victim);

  /** Whether one guaranteed job may evict another of the same tenant. */
  boolean outranks(Job preemptor, Job victim);

  /**
   * A second sieve: whether these allocations of one job, still on the ledger, may all be taken.
   */
  boolean mayLose(Job preemptor, Resources wanted, List<Allocation> allocations);

  /**
   * Whether victims that are now off the ledger were not too many. Asked again as more are taken.
   */
  boolean mayHaveLost(Job preemptor, Resources wanted, Supplier<List<Allocation>> taken);

  /** The last word on a plan, with its victims off the ledger and the preemptor's pods on it. */
  boolean approves(Job preemptor, List<Allocation> placed, List<Allocation> taken);

  /** Whether the pods of a lane count towards a guarantee that a victim must leave intact. */
  default boolean countsTowardsGuarantee(String lane, Job preemptor, Job victim) {
    return false;
  }

  /** Whether the only right to evict is that of a higher priority. Must be cheap. */
  default boolean evictsOnlyLowerPriority() {
    return false;
  }

  /** False if jobs of one lane, priority and shape may still differ in whom they may evict. */
  default boolean judgesJobsAlike() {
    return true;
  }

  /** Changes whenever a right may have been gained, other than by a change of settings. */
  long rightsVersion();

  /** Like {@link #rightsVersion()}, for the rights of one lane's jobs of one priority. */
  default long rightsVersion(String lane, int priority) {
    return rightsVersion();
  }
}

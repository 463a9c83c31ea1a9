package dev.berth.gang.internal.job;

import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.immutables.value.Value;
import org.jspecify.annotations.Nullable;

/** All that a job's transitions change. It is immutable, so an undo puts the old value back. */
@Value.Immutable(builder = false)
abstract class JobState {
  enum Phase {
    /** Below its minimum. It may have a reservation. */
    WAITING,
    /** The host knows that it runs. It may have a reservation for extras. */
    RUNNING,
    REMOVED
  }

  @Value.Parameter
  abstract Gang spec();

  /** Its place in the order of submission, which survives a restart. */
  @Value.Parameter
  abstract long sequence();

  @Value.Parameter
  abstract Instant submittedAt();

  @Value.Parameter
  abstract Instant waitingSince();

  /** False while it states no time of submission and no dispatch has seen it. */
  @Value.Parameter
  abstract boolean dated();

  @Value.Parameter
  abstract LifecycleState lifecycle();

  /** Whether its wait begins anew at the next dispatch. */
  @Value.Default
  boolean resumed() {
    return false;
  }

  @Value.Default
  Phase phase() {
    return Phase.WAITING;
  }

  abstract @Nullable Reservation reservation();

  abstract @Nullable Instant startedAt();

  /** How long it waited for its present run, once a repair has begun its wait anew. */
  @Value.Default
  Duration earlierWait() {
    return Duration.ZERO;
  }

  /** Until when it is no victim, because the host refused to evict it. */
  abstract @Nullable Instant sparedUntil();

  @Value.Default
  Service service() {
    return Service.NONE;
  }

  /** The last checkpoint that the host reported. */
  abstract @Nullable Instant checkpointedAt();

  /** When its minimum run time ends. Null while its start can still be revoked. */
  abstract @Nullable Instant shieldedUntil();

  /** When the order may let more jobs evict it. */
  abstract @Nullable Instant reviewAt();

  abstract @Nullable HoldRound holdRound();

  /** Whether, in its present turn, another queue's guarantee has taken room that it held. */
  @Value.Default
  boolean lostRoomToAGuarantee() {
    return false;
  }

  /** The member that it lost last, while it is below its minimum. */
  abstract @Nullable Vacancy vacancy();

  /** While it runs below its minimum: when its time for repair ends, or ended. */
  abstract @Nullable Instant repairUntil();

  /** Whether its time for repair has run out. */
  @Value.Default
  boolean stalled() {
    return false;
  }

  /** The pods of each plan that has evicted for it, as far as some may still be leaving. */
  @Value.Default
  List<List<String>> victims() {
    return List.of();
  }

  /** The queues from which its room was reclaimed, by it or by those that it evicted. */
  @Value.Default
  Set<String> lenders() {
    return Set.of();
  }

  /** How often its reservation has expired since it last started. */
  @Value.Default
  int expiries() {
    return 0;
  }

  /** The gangs that overran on its held room. By name, since one submitted anew would again. */
  @Value.Default
  Set<String> barred() {
    return Set.of();
  }

  /** What a plugin threw when it was last tried. */
  abstract @Nullable PluginException failure();

  /** How many members have succeeded, by role. */
  @Value.Default
  Map<String, Integer> succeeded() {
    return Map.of();
  }

  /** Whether any member that it has had asked for a {@link Layout}. */
  @Value.Default
  boolean hasLayout() {
    return false;
  }

  /** The minimum where none is stated: the most members that it has had at once. */
  @Value.Default
  int impliedMinimum() {
    return 0;
  }

  /** Whether it has lost its tenant's guarantee for as long as it runs. */
  @Value.Default
  boolean demoted() {
    return false;
  }

  /** Whether this run was let onto held room because it would end in time. */
  @Value.Default
  boolean backfilled() {
    return false;
  }

  /** Whether the host has been told that members wait, and nothing has changed since. */
  @Value.Default
  boolean waitReported() {
    return false;
  }

  /** Whether a rule between pods has concerned it, so that its labels tell it from other jobs. */
  @Value.Default
  boolean labelsMatter() {
    return false;
  }
}

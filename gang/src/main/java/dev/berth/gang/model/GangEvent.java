package dev.berth.gang.model;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A decision about a gang, with its cause. Immutable. Berth implements this; users only read it.
 */
public interface GangEvent {
  /** Each says what its {@link #cause} can be. Later releases may add kinds and causes. */
  enum Kind {
    /**
     * {@code FREE_ROOM}, {@code PREEMPTION}, {@code HOLD}, {@code BACKFILL}, {@code REPAIR}, {@code
     * EXTRA} or {@code MOVE}.
     */
    STARTED,
    /** The name of a {@code ReasonCode}. It comes with each {@link Action.Wait}. */
    WAITING,
    /** The name of an {@link EvictionReason}. */
    EVICTED,
    /** The name of a {@link StopReason}. */
    STOPPED,
    /**
     * A member waits to run again: {@code EVICTED}, {@code MOVED}, {@code LOST}, {@code FAILED},
     * {@code START_FAILED}, or the name of a {@link StopReason}.
     */
    REQUEUED,
    /** It is not tried for a while: {@code START_TIMEOUT} or {@code START_FAILED}. */
    BACKED_OFF,
    /**
     * It lost its tenant's guarantee, and runs on: {@code TENANT_PRIORITY} or {@code TENANT_QUOTA}.
     */
    DEMOTED,
    /** {@code INVALID_REQUEST}. */
    REJECTED,
    /** The name of its last {@link GangStatus.State}. */
    ENDED
  }

  /** The time of the dispatch that reported it. */
  Instant time();

  Kind kind();

  String gang();

  /** The gang's queue. Empty for none. */
  String queue();

  /** The members concerned. Empty if it is about the gang as a whole. */
  List<String> pods();

  /** A stable code, fit for a metric's label. */
  String cause();

  /** The gang that an eviction or demotion serves. */
  Optional<String> forGang();

  /** For people. The wording may change between releases. */
  String message();
}

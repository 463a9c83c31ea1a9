package dev.berth.gang.internal.job;

import dev.berth.core.decision.Reason;
import java.time.Instant;
import org.immutables.value.Value;
import org.jspecify.annotations.Nullable;

/** The part of a job's state that its {@link Lifecycle} changes. All of it is stored. */
@Value.Immutable(builder = false)
public abstract class LifecycleState {
  @Value.Parameter
  public abstract Origin origin();

  /** Whether it named no queue, so that one is chosen for it. */
  @Value.Parameter
  public abstract boolean queueImplied();

  @Value.Default
  public boolean suspended() {
    return false;
  }

  /** Why it is to end as soon as its pods are gone, or did. */
  public abstract @Nullable Reason ending();

  public abstract @Nullable Instant endedAt();

  /** Whether the host has been told of its end. */
  @Value.Default
  public boolean announced() {
    return false;
  }

  @Value.Default
  public int requeues() {
    return 0;
  }

  /** Whether it has been started, and the host has yet to confirm its minimum. */
  @Value.Default
  public boolean stillStarting() {
    return false;
  }

  /** Whether pods were evicted or room was held for it since a start of it last failed. */
  @Value.Default
  public boolean clearedRoom() {
    return false;
  }

  /** How many starts on such room have failed since it last ran. */
  @Value.Default
  public int wastedClearings() {
    return 0;
  }

  /** How many of its starts have timed out since it last ran. */
  @Value.Default
  public int timeouts() {
    return 0;
  }

  /** Until when its waiting members are not tried. */
  public abstract @Nullable Instant backoffUntil();

  @Value.Default
  public MoveHistory moves() {
    return MoveHistory.NONE;
  }

  public static LifecycleState of(Origin origin, boolean queueImplied) {
    return ImmutableLifecycleState.of(origin, queueImplied);
  }

  public abstract LifecycleState withOrigin(Origin origin);

  public abstract LifecycleState withQueueImplied(boolean implied);

  public abstract LifecycleState withSuspended(boolean suspended);

  public abstract LifecycleState withEnding(@Nullable Reason ending);

  public abstract LifecycleState withEndedAt(@Nullable Instant time);

  public abstract LifecycleState withAnnounced(boolean announced);

  public abstract LifecycleState withRequeues(int count);

  public abstract LifecycleState withStillStarting(boolean stillStarting);

  public abstract LifecycleState withClearedRoom(boolean cleared);

  public abstract LifecycleState withWastedClearings(int count);

  public abstract LifecycleState withTimeouts(int count);

  public abstract LifecycleState withMoves(MoveHistory moves);

  public abstract LifecycleState withBackoffUntil(@Nullable Instant time);
}

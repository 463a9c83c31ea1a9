package dev.berth.kubernetes.internal.session;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.effects.Effects;
import dev.berth.kubernetes.internal.sync.AssumedPods;
import dev.berth.kubernetes.internal.sync.ClusterEventHandler;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes changes in, dispatches, and sends the results out. It has no threads. Each leader session
 * builds a new one from a fresh list, so only what is stored with the pods outlives it.
 */
public final class SchedulingLoop {
  /** How long one step may keep a filter call waiting with tasks that could be done later. */
  private static final Duration TURN = Duration.ofMillis(5);

  private static final Duration TICK = Duration.ofMillis(500);
  private static final int MAX_ROUNDS = 8;

  private final SessionState state;
  private final PodEventHandler podEvents;
  private final ClusterEventHandler clusterEvents;
  private final AssumedPods assumed;
  private final Effects effects;
  private @Nullable Instant dispatchedAt;

  public SchedulingLoop(
      SessionState state, Api api, List<? extends Executor> writers, Executor binders) {
    this.state = state;
    podEvents = new PodEventHandler(state);
    clusterEvents = new ClusterEventHandler(state, podEvents);
    assumed = new AssumedPods(state);
    effects = new Effects(state, podEvents, assumed, api, writers, binders);
  }

  public SessionState state() {
    return state;
  }

  public PodEventHandler podEvents() {
    return podEvents;
  }

  public ClusterEventHandler clusterEvents() {
    return clusterEvents;
  }

  public AssumedPods assumed() {
    return assumed;
  }

  public Effects effects() {
    return effects;
  }

  /** Runs the tasks that the first lists have posted. */
  void takeFirstLists() {
    for (Runnable task = state.tasks().next(); task != null; task = state.tasks().next()) {
      state.contain("reading the first list", task);
    }
  }

  /**
   * Call it before any step or verb. If the policy does not suit the nodes, nothing has changed.
   */
  public void begin(Policy policy) {
    clusterEvents.firstPolicy(policy);
    podEvents.flush();
    state.caughtUp();
    if (!state.settings().stateless()) {
      effects.takeOver();
    }
  }

  /** Does what is due, beginning with a task that the caller has taken from the queue. */
  public void step(@Nullable Runnable first) {
    state.runLocked(
        () -> {
          long end = System.nanoTime() + TURN.toNanos();
          Runnable task = first == null ? state.tasks().next() : first;
          for (; task != null; task = System.nanoTime() < end ? state.tasks().next() : null) {
            state.contain("handling a change", task);
          }
          podEvents.flush();
          if (state.settings().stateless()) {
            state.discardFollowUps();
          } else {
            act();
          }
        });
  }

  private void act() {
    // The dispatcher counts waits from its last dispatch, so its time must not fall far behind.
    if (!state.hasChanged() && !state.isWithin(TICK, dispatchedAt)) {
      state.contain("deciding", () -> dispatch(false));
    }
    // Not contained: a broken dispatcher throws here, and the supervisor starts a new session.
    if (state.dispatcher().nextDeadline().filter(due -> !due.isAfter(state.now())).isPresent()) {
      state.markChanged();
    }
    state.contain("deciding", this::decide);
    effects.flush();
  }

  /** Dispatches until every change so far is reflected in the plans. Needs the lock. */
  public void decide() {
    for (int round = 0; round < MAX_ROUNDS; round++) {
      podEvents.flush();
      if (assumed.giveUpOvertaken()) {
        // A pod that changed while it had its plan must not be planned again as it was.
        podEvents.flush();
      }
      effects.afterSync();
      if (!state.hasChanged()) {
        return;
      }
      long start = System.nanoTime();
      dispatch(true);
      state.metrics().dispatched(System.nanoTime() - start);
    }
  }

  /** Binds a planned pod, and waits for the API server. Returns the error, or empty text. */
  public String bind(PodCalls pod, String node) {
    Supplier<String> call =
        state.locked(
            () -> {
              decide();
              return effects.binder().prepare(pod, node);
            });
    return call.get();
  }

  private void dispatch(boolean afterChange) {
    dispatchedAt = state.now();
    effects.carryOut(state.dispatch(dispatchedAt), afterChange);
  }
}

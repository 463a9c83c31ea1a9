package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Binds planned pods without the pass over every node that kube-scheduler would make for each.
 *
 * <p>kube-scheduler reports a pod as failed if it is bound while kube-scheduler works on it. But it
 * works on one pod at a time, so the others are bound while its filter call for that one waits.
 */
public final class DirectBinder {
  /** How long a filter call is made to wait at most, before the last answers are awaited. */
  public static final Duration LONGEST_TURN = Duration.ofMillis(1500);

  private static final Duration LAST_ANSWERS = Duration.ofSeconds(3);
  private static final int CONCURRENT = 32;

  /** For kube-scheduler's watch to show the last bindings. */
  private static final Duration LAG = Duration.ofMillis(30);

  /** How often a pod is left to kube-scheduler so that a filter call comes. */
  private static final Duration WAKE_PERIOD = Duration.ofMillis(200);

  private final SessionState state;
  private final Binder binder;
  private final Executor calls;
  private final Set<PodState> queue = new LinkedHashSet<>();
  private boolean inTurn;
  private @Nullable Instant wokeAt;

  DirectBinder(SessionState state, Binder binder, Executor calls) {
    this.state = state;
    this.binder = binder;
    this.calls = calls;
  }

  /** Takes pods that start together, unless one of them needs kube-scheduler. */
  void offer(List<PodState> pods) {
    if (state.settings().mode() == Settings.Mode.DIRECT_BINDING
        && pods.stream().noneMatch(PodState::needsScheduler)) {
      queue.addAll(pods);
    }
  }

  /** Whether it is going to bind the pod, so that kube-scheduler need not be woken for it. */
  boolean has(PodState pod) {
    return isQueued(pod) && state.plan(pod).isPresent();
  }

  boolean isBusy() {
    return inTurn || queue.size() > CONCURRENT;
  }

  boolean isQueued(PodState pod) {
    return queue.contains(pod);
  }

  void flush() {
    if (!queue.isEmpty() && !inTurn && !state.isWithin(WAKE_PERIOD, wokeAt)) {
      PodState pod = poll();
      if (pod != null) {
        state.recheck(pod);
        wokeAt = queue.isEmpty() ? null : state.now();
      }
    }
  }

  /**
   * Takes a turn at binding, from within the filter call for a pod and without the lock.
   *
   * @return whether any time has passed
   */
  public boolean bindOthers(String filtered) {
    if (!state.locked(() -> beginTurn(filtered))) {
      return false;
    }
    Semaphore free = new Semaphore(CONCURRENT);
    List<PodState> sent = new ArrayList<>();
    long end = System.nanoTime() + LONGEST_TURN.toNanos();
    try {
      while (free.tryAcquire(end - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        Runnable call = System.nanoTime() < end ? state.locked(() -> next(filtered, sent)) : null;
        if (call == null) {
          free.release();
          break;
        }
        calls.execute(
            () -> {
              try {
                call.run();
              } finally {
                free.release();
              }
            });
      }
      awaitLanding(free, sent);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      state.runLocked(this::endTurn);
    }
    return true;
  }

  private boolean beginTurn(String filtered) {
    state.pod(filtered).ifPresent(queue::remove);
    if (inTurn || queue.isEmpty()) {
      return false;
    }
    inTurn = true;
    return true;
  }

  private void endTurn() {
    inTurn = false;
    wokeAt = null;
  }

  private @Nullable Runnable next(String filtered, List<PodState> sent) {
    for (PodState pod = poll(); pod != null; pod = poll()) {
      if (pod.key().equals(filtered) || pod.gated() || !pod.watched()) {
        state.recheck(pod);
      } else {
        sent.add(pod);
        return binder.prepareDirect(pod, state.plan(pod).orElseThrow().node());
      }
    }
    return null;
  }

  /** Returns the next pod that still has its plan. */
  private @Nullable PodState poll() {
    for (Iterator<PodState> pods = queue.iterator(); pods.hasNext(); ) {
      PodState pod = pods.next();
      pods.remove();
      if (state.plan(pod).isPresent() && !pod.committed()) {
        return pod;
      }
    }
    return null;
  }

  private void awaitLanding(Semaphore free, List<PodState> sent) throws InterruptedException {
    long end = System.nanoTime() + LAST_ANSWERS.toNanos();
    if (free.tryAcquire(CONCURRENT, LAST_ANSWERS.toNanos(), TimeUnit.NANOSECONDS)) {
      // Our watch is about as far behind as kube-scheduler's.
      while (System.nanoTime() < end && state.locked(() -> sent.stream().anyMatch(this::unseen))) {
        Thread.sleep(5);
      }
      Thread.sleep(sent.isEmpty() ? 0 : LAG.toMillis());
    }
  }

  private boolean unseen(PodState pod) {
    return state.tracks(pod) && !pod.node().isEmpty() && pod.translated().node().isEmpty();
  }
}

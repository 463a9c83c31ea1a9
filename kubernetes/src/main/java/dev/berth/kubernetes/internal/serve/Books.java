package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queues;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one term share. Who holds what is in the dispatcher alone; the rest is how far
 * each pod has come with kube-scheduler. All but {@link #post} and {@link #inCharge} need the lock.
 */
final class Books {
  private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(5);

  private record Timer(Instant due, long order, Runnable task) {}

  final Dispatcher dispatcher;
  final Queues queues;
  final Settings settings;
  final Metrics metrics;

  /** By their names in the dispatcher, which differ for each UID. */
  final Map<String, Tracked> pods = new HashMap<>();

  final Map<String, Crew> crews = new HashMap<>();

  /** Pods for which filter may now have another answer. */
  final Set<Tracked> toReview = new LinkedHashSet<>();

  /** Gangs whose changes the dispatcher has just been given. */
  final Set<Crew> reconciled = new LinkedHashSet<>();

  /** Nodes on which cards have just been taken without a plan. */
  final Set<String> overtaken = new LinkedHashSet<>();

  /** When each node last changed in a way that kube-scheduler may learn of later than we do. */
  final Map<String, Instant> easedAt = new HashMap<>();

  final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();

  /** Whether the dispatcher has been told something since its last dispatch. */
  boolean changed;

  private final BooleanSupplier inCharge;

  /** Fair, so that a filter call waits for one short turn of the loop at most. */
  private final ReentrantLock lock = new ReentrantLock(true);

  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparing(Timer::due).thenComparingLong(Timer::order));
  private long timersSet;

  Books(
      Dispatcher dispatcher,
      Queues queues,
      Settings settings,
      Metrics metrics,
      BooleanSupplier inCharge) {
    this.dispatcher = dispatcher;
    this.queues = queues;
    this.settings = settings;
    this.metrics = metrics;
    this.inCharge = inCharge;
  }

  static Duration backoff(Duration first, int earlierTries) {
    Duration doubled = first.multipliedBy(1L << Math.min(earlierTries, 16));
    return doubled.compareTo(LONGEST_BACKOFF) < 0 ? doubled : LONGEST_BACKOFF;
  }

  <T> T locked(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  /** Whether we may write to the cluster at this instant. */
  boolean inCharge() {
    return inCharge.getAsBoolean();
  }

  /** Has the loop run a task under the lock. */
  void post(Runnable task) {
    inbox.add(task);
  }

  /** Runs a task so that its failure stops no other. */
  void contain(String doing, Runnable task) {
    try {
      task.run();
    } catch (RuntimeException e) {
      metrics.fault(doing, e);
    }
  }

  Instant now() {
    return settings.clock().instant();
  }

  boolean isWithin(Duration time, @Nullable Instant since) {
    return since != null && now().isBefore(since.plus(time));
  }

  void after(Duration wait, Runnable task) {
    timers.add(new Timer(now().plus(wait), timersSet++, task));
  }

  /** Whether the loop has work even if nothing is posted. */
  boolean busy() {
    Timer first = timers.peek();
    return first != null && !first.due().isAfter(now());
  }

  /** Returns a timer that is due, or else the oldest posted task. */
  @Nullable Runnable nextTask() {
    return busy() ? timers.remove().task() : inbox.poll();
  }

  /** Whether the pod still exists, and no later one has taken its name. */
  boolean tracks(Tracked pod) {
    return pod.equals(pods.get(pod.key));
  }

  /** Returns the place that a pod has been given and not yet bound to. */
  Optional<Placement> plan(Tracked pod) {
    return pod.stage == Tracked.Stage.SUBMITTED && tracks(pod)
        ? dispatcher.placement(pod.key).filter(held -> held.state() == Placement.State.STARTING)
        : Optional.empty();
  }

  /** Returns the planned node or else the phrase of refusal, which no node is named like. */
  String answer(Tracked pod) {
    return plan(pod).map(Placement::node).orElse(pod.phrase);
  }
}

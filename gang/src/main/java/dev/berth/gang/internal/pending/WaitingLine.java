package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Walks over the jobs that wait for their minimum although so many cards are free: those that hold
 * room, and then the backlog in its order. Of like jobs in a queue, one stands for all.
 */
public final class WaitingLine {
  private final DispatcherState state;
  private final Backlog backlog;
  private final LongSupplier freeGpu;
  private final Predicate<Job> wanted;
  private final Deque<Job> holders;
  private final Set<String> open;
  private final Map<String, Queue<Candidate>> untried = new HashMap<>();
  private final Deque<String> queues = new ArrayDeque<>();
  private @Nullable Candidate last;

  /** It passes over the jobs that are not wanted. Free cards are in thousandths. */
  public WaitingLine(
      DispatcherState state, PendingJobs pending, LongSupplier freeGpu, Predicate<Job> wanted) {
    this.state = state;
    this.backlog = pending.minimums();
    this.freeGpu = freeGpu;
    this.wanted = wanted;
    holders = new ArrayDeque<>(state.jobs().holders().stream().filter(wanted).toList());
    open = new LinkedHashSet<>(backlog.queues());
  }

  /** Returns null at the end. */
  public @Nullable Job next() {
    last = null;
    if (!holders.isEmpty()) {
      return holders.remove();
    }
    while (last == null && !open.isEmpty()) {
      if (queues.isEmpty()) {
        queues.addAll(state.policy().order().sort(open));
      }
      last = untried.computeIfAbsent(queues.element(), this::candidatesOf).poll();
      if (last == null) {
        open.remove(queues.remove());
      }
    }
    return last == null ? null : last.job();
  }

  private Queue<Candidate> candidatesOf(String queue) {
    long free = freeGpu.getAsLong();
    return backlog.firstJobsOf(
        queue, bucket -> bucket.leastGpu() <= free && wanted.test(bucket.first()));
  }

  /** The last job has started, so the next of its kind has a turn and the order may differ. */
  public void served() {
    queues.clear();
    if (last != null && !last.bucket().isEmpty()) {
      Bucket bucket = last.bucket();
      requireNonNull(untried.get(bucket.queue())).add(new Candidate(bucket, bucket.first(), false));
    }
  }
}

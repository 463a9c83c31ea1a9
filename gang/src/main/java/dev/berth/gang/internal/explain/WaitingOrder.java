package dev.berth.gang.internal.explain;

import com.google.common.collect.Multimaps;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Ranks waiting jobs afresh, as they would be served if each started in its turn. */
public final class WaitingOrder {
  /** One user's jobs, and what that user has once those before them have started. */
  private record Line(Deque<Job> jobs, double share) {}

  private WaitingOrder() {}

  /** Returns each waiting job's position from 1, by queue and position. */
  public static Map<Job, Integer> of(DispatcherState state, Predicate<String> queues) {
    Map<String, List<Job>> byQueue = new TreeMap<>();
    for (Job job : state.jobs().all()) {
      if (QueuePositions.waits(job) && queues.test(state.queueOf(job))) {
        byQueue.computeIfAbsent(state.queueOf(job), unused -> new ArrayList<>()).add(job);
      }
    }
    Map<Job, Integer> positions = new LinkedHashMap<>();
    byQueue.forEach(
        (queue, jobs) -> {
          jobs.sort(state.jobOrder());
          int position = 0;
          for (Job job :
              state.ordering().isFairToUsers(queue) ? byUsersShares(state, queue, jobs) : jobs) {
            positions.put(job, ++position);
          }
        });
    return positions;
  }

  private static List<Job> byUsersShares(DispatcherState state, String queue, List<Job> jobs) {
    QueueOrder order = state.policy().order();
    PriorityQueue<Line> lines =
        new PriorityQueue<>(
            (one, other) ->
                state
                    .ordering()
                    .compare(
                        one.jobs().element(), one.share(), other.jobs().element(), other.share()));
    Multimaps.index(jobs, job -> job.spec().user())
        .asMap()
        .forEach(
            (user, own) -> lines.add(new Line(new ArrayDeque<>(own), order.shareOf(queue, user))));
    List<Job> ranked = new ArrayList<>();
    for (Line line = lines.poll(); line != null; line = lines.poll()) {
      Job job = line.jobs().remove();
      ranked.add(job);
      if (!line.jobs().isEmpty()) {
        lines.add(new Line(line.jobs(), line.share() + order.shareOf(job.leastRequest())));
      }
    }
    return ranked;
  }
}

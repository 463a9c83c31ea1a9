package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import dev.berth.gang.internal.Job;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Serves jobs in the dispatcher's order of lanes, which is worked out again after each grant. */
final class Turns {
  private Turns() {}

  /**
   * Offers each job until it is refused, and returns whether any offer was taken.
   *
   * @param jobs in their order within lanes
   */
  static boolean serve(QueueRules rules, List<Job> jobs, Predicate<Job> grant) {
    Map<String, Deque<Job>> lanes = new HashMap<>();
    for (Job job : jobs) {
      lanes.computeIfAbsent(rules.lane(job.terms()), unused -> new ArrayDeque<>()).add(job);
    }
    boolean any = false;
    while (!lanes.isEmpty()) {
      for (String name : rules.order(lanes.keySet())) {
        Deque<Job> lane = requireNonNull(lanes.get(name));
        while (!lane.isEmpty() && !grant.test(lane.getFirst())) {
          lane.removeFirst();
        }
        if (!lane.isEmpty()) {
          any = true;
          break;
        }
        lanes.remove(name);
      }
    }
    return any;
  }
}

package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Grants demand in the dispatcher's order of queues, which is worked out again after each grant.
 */
final class GrantOrder {
  private GrantOrder() {}

  /**
   * Asks for each job until it is refused.
   *
   * @param jobs in their order within queues
   */
  static <T> void serve(
      DispatcherState state, List<T> jobs, Function<T, String> queueOf, Predicate<T> grant) {
    Map<String, Deque<T>> queues = new HashMap<>();
    for (T job : jobs) {
      queues.computeIfAbsent(queueOf.apply(job), unused -> new ArrayDeque<>()).add(job);
    }

    while (!queues.isEmpty()) {
      String name = state.policy().order().first(queues.keySet());
      Deque<T> queue = requireNonNull(queues.get(name));
      while (!queue.isEmpty() && !grant.test(queue.getFirst())) {
        queue.removeFirst();
      }
      if (queue.isEmpty()) {
        queues.remove(name);
      }
    }
  }
}

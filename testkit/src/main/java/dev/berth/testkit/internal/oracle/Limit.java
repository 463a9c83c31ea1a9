package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A queue's maximum, or one user's in it, and the gangs that count against it. */
record Limit(String owner, Resources amounts, Predicate<Gang> counts) {
  /** Those that bind a gang. */
  static List<Limit> on(Gang gang, DispatchTrace trace) {
    QueuePath path = trace.queueOf(gang);
    List<Limit> limits = new ArrayList<>();
    for (int depth = 0; depth < path.queues().size(); depth++) {
      Queue queue = path.queues().get(depth);
      Predicate<Gang> inQueue = trace.isIn(path, depth);
      limits.add(new Limit(queue.name(), queue.max(), inQueue));
      if (!gang.user().isEmpty()) {
        limits.add(
            new Limit(
                gang.user() + " in " + queue.name(),
                queue.maxPerUser(),
                inQueue.and(other -> other.user().equals(gang.user()))));
      }
    }
    limits.removeIf(limit -> limit.amounts.isEmpty());
    return limits;
  }
}

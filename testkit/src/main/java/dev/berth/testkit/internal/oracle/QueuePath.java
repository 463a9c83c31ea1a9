package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.queue.Queue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The queues that a gang is charged to, from the top level down to the last one that exists. */
record QueuePath(List<Queue> queues, Map<String, Long> fairShares) {
  /** Stands for the queue of gangs that name none, which has a fair share too. */
  private static final Queue UNNAMED = Queue.builder("no-queue").build();

  static QueuePath of(List<Queue> level, String name, Map<String, Long> fairShares) {
    List<Queue> path = queuesOf(level, name);
    return path.isEmpty() && !fairShares.isEmpty()
        ? new QueuePath(List.of(UNNAMED), Map.of(UNNAMED.name(), fairShares.getOrDefault("", 0L)))
        : new QueuePath(path, fairShares);
  }

  private static List<Queue> queuesOf(List<Queue> level, String name) {
    List<Queue> path = new ArrayList<>();
    for (Queue queue : level) {
      if ((name + ".").startsWith(queue.name() + ".")) {
        path.add(queue);
        path.addAll(queuesOf(queue.children(), name.replaceFirst("[^.]*[.]?", "")));
      }
    }
    return path;
  }

  /** How many queues both paths begin with, which is the depth at which they part. */
  int sharedDepth(QueuePath other) {
    int depth = 0;
    while (depth < Math.min(queues.size(), other.queues.size())
        && queues.get(depth).equals(other.queues.get(depth))) {
      depth++;
    }
    return depth;
  }

  /**
   * The guarantee of the queue at a depth, as it applies to this path. A resource that a parent has
   * only from its other children does not apply, unless the child on this path has no guarantee.
   */
  Resources guarantee(int depth) {
    if (depth == queues.size()) {
      return Resources.none();
    }
    Resources below = guarantee(depth + 1);
    Resources amounts = guarantee(queues.get(depth));
    Long share =
        fairShares.isEmpty()
            ? null
            : fairShares.get(
                queues.stream()
                    .limit(depth + 1L)
                    .map(Queue::name)
                    .collect(Collectors.joining(".")));
    amounts = share == null ? amounts : amounts.with(Resource.GPU, share);
    for (Resource name : amounts.names()) {
      if (!below.isEmpty() && !below.has(name) && !queues.get(depth).guaranteed().has(name)) {
        amounts = amounts.without(name);
      }
    }
    return amounts;
  }

  /** The minimum run time that is stated nearest to the leaf. */
  Optional<Duration> minRuntime() {
    return queues.stream()
        .flatMap(queue -> queue.minRuntime().stream())
        .reduce((above, below) -> below);
  }

  /** The paths to the other children of the queue at a depth. */
  List<QueuePath> siblingsBelow(int depth) {
    return queues.get(depth).children().stream()
        .filter(child -> !child.equals(queues.get(depth + 1)))
        .map(
            child ->
                new QueuePath(
                    Stream.concat(queues.stream().limit(depth + 1L), Stream.of(child)).toList(),
                    fairShares))
        .toList();
  }

  private static Resources guarantee(Queue queue) {
    Resources sum =
        queue.children().stream()
            .map(QueuePath::guarantee)
            .reduce(Resources.none(), Resources::plus);
    for (Resource name : queue.guaranteed().names()) {
      sum = sum.with(name, queue.guaranteed().get(name));
    }
    return sum;
  }
}

package dev.berth.scoring;

import dev.berth.core.model.Pod;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The latest submissions, and when a score should learn from them again. Learning drops the
 * search's caches, which cost time by the node to fill, so larger clusters learn less often.
 */
final class RecentPods {
  private static final int CAPACITY = 8192;
  private static final int SHORTEST_PERIOD = 128;
  private static final double PERIOD_BY_NODE = 0.4;

  private final Deque<PodDemand> demands = new ArrayDeque<>();
  private long submissions;
  private long nextUpdate;

  /** Adds a submission, and returns whether it is time to learn. */
  boolean add(Pod pod) {
    for (PodDemand demand : PodDemand.of(pod)) {
      if (demands.size() == CAPACITY) {
        demands.removeFirst();
      }
      demands.addLast(demand);
    }
    return ++submissions >= nextUpdate;
  }

  /** Returns the demands, oldest first, and sets when to learn next. */
  List<PodDemand> startPeriod(int nodes) {
    long period = Math.max(SHORTEST_PERIOD, (long) (PERIOD_BY_NODE * nodes));
    nextUpdate = submissions + Math.min(submissions, period);
    return new ArrayList<>(demands);
  }
}

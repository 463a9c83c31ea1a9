package dev.berth.core.plugin;

import static java.util.Objects.requireNonNull;

/** A {@link Score} prepared for one pod. */
@FunctionalInterface
public interface NodeScore extends Prepared {
  /**
   * Rates a node that has room for the pod, as it is before the pod is added. An undeclared filter
   * may yet refuse it.
   *
   * @return from 0 to {@link #max}; differences below 0.0000001 are ties
   */
  double score(NodeView node);

  /**
   * No node scores above this, which is at most 100. Where scores are not cached, the search stops
   * once no other node can catch up, so a tight value makes it fast.
   */
  default double max() {
    return 100;
  }

  /**
   * No node of the range that has room for the pod scores above this. A declared score need not
   * give it, but one that equals the score for a range of one node lets all pod shapes share one
   * index, which is the fastest search.
   */
  default double max(NodeRange nodes) {
    return max();
  }

  /** Says that the score does not apply to this pod. */
  static NodeScore skip() {
    return Skip.INSTANCE;
  }

  /**
   * Returns the rating with a declaration; see {@link Prepared}. It keeps a {@link GpuScore} one.
   */
  static NodeScore declared(Reads reads, Object key, NodeScore rating) {
    requireNonNull(reads, "reads");
    requireNonNull(key, "key");
    requireNonNull(rating, "rating");
    return rating instanceof GpuScore cards
        ? new DeclaredScore.OfGpus(reads, key, cards)
        : new DeclaredScore(reads, key, rating);
  }
}

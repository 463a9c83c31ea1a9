package dev.berth.core.plugin;

/** A {@link Score} prepared for one pod. */
@FunctionalInterface
public interface NodeScore extends Prepared {
  /**
   * Rates a node that fits the pod, as it is before the pod is added.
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

  /** Says that the score does not apply to this pod. */
  static NodeScore skip() {
    return Skip.INSTANCE;
  }

  /**
   * Returns the rating with a declaration; see {@link Prepared}. It keeps a {@link GpuScore} one.
   */
  static NodeScore declared(Reads reads, Object key, NodeScore rating) {
    return rating instanceof GpuScore cards
        ? new DeclaredScore.OfGpus(reads, key, cards)
        : new DeclaredScore(reads, key, rating);
  }
}

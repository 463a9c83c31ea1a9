package dev.berth.core.plugin;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;

/** Adds a declaration to a rating. */
class DeclaredScore implements NodeScore {
  private final Reads reads;
  private final Object key;
  private final NodeScore rating;

  DeclaredScore(Reads reads, Object key, NodeScore rating) {
    this.reads = reads;
    this.key = key;
    this.rating = rating;
  }

  @Override
  public double score(NodeView node) {
    return rating.score(node);
  }

  @Override
  public double max() {
    return rating.max();
  }

  @Override
  public double max(NodeRange nodes) {
    return rating.max(nodes);
  }

  @Override
  public Reads reads() {
    return reads;
  }

  @Override
  public Object key() {
    return key;
  }

  static final class OfGpus extends DeclaredScore implements GpuScore {
    private final GpuScore cards;

    OfGpus(Reads reads, Object key, GpuScore cards) {
      super(reads, key, cards);
      this.cards = cards;
    }

    @Override
    public double score(NodeView node, GpuClaim claim, GpuSet gpus) {
      return cards.score(node, claim, gpus);
    }

    @Override
    public GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
      return cards.choose(node, claim, candidates);
    }
  }
}

package dev.berth.core.plugin;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;

/** Adds a declaration to a rating. */
interface DeclaredScore extends NodeScore {
  NodeScore rating();

  @Override
  default double score(NodeView node) {
    return rating().score(node);
  }

  @Override
  default double max() {
    return rating().max();
  }

  @Override
  default double max(NodeRange nodes) {
    return rating().max(nodes);
  }

  record OfNodes(Reads reads, Object key, NodeScore rating) implements DeclaredScore {}

  record OfGpus(Reads reads, Object key, GpuScore rating) implements DeclaredScore, GpuScore {
    @Override
    public double score(NodeView node) {
      return rating.score(node);
    }

    @Override
    public double score(NodeView node, GpuClaim claim, GpuSet gpus) {
      return rating.score(node, claim, gpus);
    }

    @Override
    public GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
      return rating.choose(node, claim, candidates);
    }
  }
}

package dev.berth.examples;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.testkit.PluginContract;

/** A score that looks right and passes simple tests, and the contract test that finds its fault. */
public final class TestingAScore {
  private TestingAScore() {}

  /** Prefers the nodes with the most cpu free, measured against the largest node. */
  static final class Roomiest implements Score {
    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      long largest = largestCpu(cluster);
      return NodeScore.declared(Reads.NODE_STATE, "", node -> points(node, largest));
    }
  }

  /** The same, with the key that it needs. */
  static final class MendedRoomiest implements Score {
    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      long largest = largestCpu(cluster);
      return NodeScore.declared(Reads.NODE_STATE, largest, node -> points(node, largest));
    }
  }

  private static long largestCpu(ClusterView cluster) {
    return cluster.nodes().stream()
        .mapToLong(node -> node.allocatable(Resource.CPU))
        .reduce(1, Math::max);
  }

  private static double points(NodeView node, long largest) {
    return Math.min(100, 100.0 * node.free(Resource.CPU) / largest);
  }

  /** Prints what the test says of the faulty score. */
  public static void main(String[] args) {
    PluginContract.ofScore(MendedRoomiest::new).verify();
    try {
      PluginContract.ofScore(Roomiest::new).verify();
    } catch (AssertionError caught) {
      System.out.println(caught.getMessage());
    }
  }
}

package dev.berth.core;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import java.util.List;

/**
 * Facts about nodes, so that one feed can serve a {@link Scheduler} and a {@code Dispatcher}. Each
 * is accepted whatever the capacity, and may be repeated.
 */
public interface ClusterUpdates {
  /**
   * Adds a node, or changes the one of its name. Its pods stay, whatever its new size or health.
   */
  void putNode(Node node);

  /** Removes a node and its pods in one step, and returns those. An unknown name does nothing. */
  List<Placement> removeNode(String node);

  /**
   * Says whether a node takes new pods. Those it has stay on its books. Returns false, and does
   * nothing, if the node is not known.
   */
  boolean setNodeReady(String node, boolean ready);

  /** Like {@link #setNodeReady} for one card. Returns false if the node or card is not known. */
  boolean setGpuHealthy(String node, int gpu, boolean healthy);

  /**
   * Reports that a pod runs on a node, which need not be known yet. It keeps the cards it holds
   * there, or else gets {@linkplain Placement#provisional provisional} ones.
   */
  Placement bind(Pod pod, String node);

  /** Returns an immutable view for any thread. After a change it copies one reference a node. */
  ClusterView snapshot();
}

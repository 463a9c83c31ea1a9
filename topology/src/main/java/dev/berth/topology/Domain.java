package dev.berth.topology;

import java.util.List;

/**
 * Nodes that are close to each other.
 *
 * @param level a node label, a cell type, {@link #NODE} or {@link #CLUSTER}
 * @param name unique within the level
 */
public record Domain(String level, String name, List<String> nodes) {
  /** The level whose domains are single nodes. */
  public static final String NODE = "node";

  /** The level whose one domain is every node. */
  public static final String CLUSTER = "cluster";

  public Domain {
    nodes = List.copyOf(nodes);
  }
}

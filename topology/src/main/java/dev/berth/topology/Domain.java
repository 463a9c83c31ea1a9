package dev.berth.topology;

import java.util.List;

/**
 * Nodes that are close to each other. An immutable value that Berth implements and users only read.
 */
public interface Domain {
  /** The level whose domains are single nodes. */
  String NODE = "node";

  /** The level whose one domain is every node. */
  String CLUSTER = "cluster";

  /** A node label, a cell type, {@link #NODE} or {@link #CLUSTER}. */
  String level();

  /** Unique within the level. */
  String name();

  /** The nodes' names, in the order that they were added. */
  List<String> nodes();
}

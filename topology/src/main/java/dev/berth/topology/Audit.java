package dev.berth.topology;

import dev.berth.core.model.Resource;
import java.util.List;

/**
 * What nodes really have left for their cards once daemon and foreign pods are counted. It and its
 * parts are immutable values that Berth implements and users only read.
 */
public interface Audit {
  /** The problems, one for each node and resource, ordered by the node's name. */
  List<Finding> findings();

  /** For each card type, the most cpu and memory that every card can be promised. */
  List<SafeSku> safeSkus();

  /** A node has less of a resource than its cells promise. */
  interface Finding {
    String node();

    Resource resource();

    /** What is missing, in the {@linkplain Resource resource's unit}. */
    long deficit();

    /** How many cards are missing, or cannot be used with their SKU. */
    int strandedGpus();

    /** Those who may be given this node, by name. */
    List<String> tenants();

    /** One line for people. The wording may change. */
    String message();
  }

  /** The largest amount for each card that strands none. */
  interface SafeSku {
    /** A leaf type, or for nodes in no cell a card model or {@code unnamed}. */
    String cardType();

    Resource resource();

    /** In the {@linkplain Resource resource's unit}, rounded down. */
    long perGpu();

    /** The node with the least for each card, the first by name among equals. */
    String limitingNode();
  }
}

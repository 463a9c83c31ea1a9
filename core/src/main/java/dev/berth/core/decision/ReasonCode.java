package dev.berth.core.decision;

/** The kinds of {@link Reason}. Names are stable. Later releases may add more. */
public enum ReasonCode {
  /** There is no node to consider. */
  NO_NODES(false, true),
  NODE_NOT_READY(false, true),
  NODE_CORDONED(false, true),
  /** The node selector or required node affinity does not match. */
  NODE_AFFINITY(false, true),
  /** The subject is the key of a taint that the pod does not tolerate. */
  TAINT(false, true),
  /** The subject is a resource with too little free. */
  INSUFFICIENT_RESOURCE(true, true),
  /** The node's cards are not of an acceptable model. */
  GPU_MODEL(false, true),
  /** Too few cards have the memory free. */
  GPU_MEMORY(true, true),
  /** The pod would fit but for unhealthy cards. */
  GPU_UNHEALTHY(false, true),
  /** The node has enough of its cards free in all, but not on the same cards. */
  GPU_FRAGMENTED(true, true),
  /** The subject is a port that is taken. */
  HOST_PORT(true, true),
  /** The subject is the topology key in whose domain no selected pod runs. */
  POD_AFFINITY(false, true),
  /** The subject is the topology key in whose domain a selected pod runs. */
  POD_ANTI_AFFINITY(true, true),
  /** A pod that is already placed keeps this one out of the domain. */
  EXISTING_ANTI_AFFINITY(true, true),
  /** The subject is the topology key over which the skew would be too large. */
  SPREAD(true, true),
  /** The subject is a label that a spread constraint needs and the node lacks. */
  MISSING_TOPOLOGY_LABEL(false, true),
  /** The subject is the name of a custom filter. */
  FILTER(true, true);

  final boolean evictionCouldHelp;
  final boolean newNodesCouldHelp;

  ReasonCode(boolean evictionCouldHelp, boolean newNodesCouldHelp) {
    this.evictionCouldHelp = evictionCouldHelp;
    this.newNodesCouldHelp = newNodesCouldHelp;
  }
}

package dev.berth.core.decision;

/** The kinds of {@link Reason}. Names are stable. Later releases may add more. */
public enum ReasonCode {
  /** There is no node to consider. */
  NO_NODES(false, true),
  NODE_NOT_READY(false, true),
  NODE_CORDONED(false, true),
  /** The node selector or required node affinity does not match. */
  NODE_AFFINITY(false, true),
  /** One of the pod's volumes is out of the node's reach, or not ready for any node. */
  VOLUME(false, true),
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
  FILTER(true, true),
  /** The node is not among those that the gang, or this member of it, may use. */
  NODE_NOT_ALLOWED(false, false),
  /** The node has room, but not in the cells that the pod may use. The subject is its tenant. */
  OUTSIDE_CELLS(true, false),

  /** The node's domain is one gang's alone, or is to be. The subject is the level. */
  EXCLUSIVE_DOMAIN(true, true),
  /** The subject is a maintenance window that opens before the gang would end. */
  MAINTENANCE(false, true),

  // The rest are about a gang as a whole.

  /**
   * Fewer members have been submitted than the minimum. The subject is the role, if it is one's.
   */
  TOO_FEW_MEMBERS(false, false),
  /** The subject is a queue that would pass its maximum. */
  QUEUE_LIMIT(true, false),
  /** The gang's user would pass a limit for each user. The subject is the queue that has it. */
  USER_LIMIT(true, false),
  /** The order is strict. The subject is a gang that waits ahead of this one. */
  BEHIND_ANOTHER(false, true),
  /** The subject is a tenant whose cells have too little left. */
  TENANT_QUOTA(true, false),
  /** The nodes have too little room now. The subject is the member that found none. */
  CAPACITY(true, true),
  /** There are enough cards in all, but not together. The subject is the member that found none. */
  FRAGMENTATION(true, true),
  /** The gang would fit, but not within one domain of the level that is the subject. */
  LOCALITY(true, true),
  /** Room is reserved, and pods that are leaving still hold it. */
  WAITING_FOR_VICTIMS(false, false),
  /** Room is held as running pods end. */
  HOLDING_ROOM(true, true),
  /** The gang would not fit today's nodes even with all but daemon and foreign pods gone. */
  NEVER_FITS(false, true),
  /** The search ended at its limit, so a placement may exist. */
  SEARCH_GAVE_UP(true, true),
  /** This pod would fit, or has not been tried, and waits for the rest of its gang. */
  WAITING_FOR_GANG(false, false),
  /** The gang fits, and the next dispatch will consider it. */
  NOT_TRIED(false, false),
  /** The gang would fit but for room that is reserved. The subject is a gang that holds some. */
  HELD_FOR_ANOTHER(false, false),
  /** The subject is a plugin that threw. */
  PLUGIN_FAILED(false, false),
  /** The gang names a tenant, pinned cell, card type or queue that it cannot have. */
  INVALID_REQUEST(false, false),

  // These follow a gang's cause, and say why nobody is evicted for it.

  /** The subject is a disruption budget that has too little left. */
  DISRUPTION_BUDGET(false, true),
  /**
   * The subject is a gang with a member that is not evictable, or that the host would not evict.
   */
  PROTECTED(false, true),
  /** The subject is a gang that has not yet had its minimum run time. */
  MIN_RUNTIME(false, true),
  /**
   * The subject is a queue that would fall below its guarantee, or the gang's own that would pass
   * it.
   */
  QUEUE_GUARANTEE(false, true),

  /** No start can be estimated, since gangs in the way state no run time or have overrun it. */
  NO_RUN_TIME(false, true),

  // These are about a gang's lifecycle.

  /** The gang waits to be resumed. */
  SUSPENDED(false, false),
  /** The gang's starts have failed or timed out, so it is not tried for a while. */
  BACKING_OFF(false, false),
  /** The gang starts again only when the pods of its last run are gone. */
  STILL_STOPPING(false, false),
  CANCELLED(false, false),
  /** The subject is a member that failed for good, and without which the minimum cannot be met. */
  MEMBER_FAILED(false, false),
  /** The gang was evicted or lost members, and has no requeue left. */
  REQUEUE_LIMIT(false, false),

  // These are about one node's devices.

  /**
   * The node has too few devices that match. The subject is the request, as {@code claim/request}.
   */
  NO_SUCH_DEVICES(false, true),
  /** Too few of the matching devices are free. The subject is the request. */
  DEVICES_IN_USE(true, true),
  /** Each request has devices free, but none that go together. The subject is the claims' names. */
  DEVICE_CONSTRAINT(true, true),
  /** One of the pod's device claims is not ready for any node. The subject is the claim. */
  DEVICE_CLAIM(false, false);

  final boolean evictionCouldHelp;
  final boolean newNodesCouldHelp;

  ReasonCode(boolean evictionCouldHelp, boolean newNodesCouldHelp) {
    this.evictionCouldHelp = evictionCouldHelp;
    this.newNodesCouldHelp = newNodesCouldHelp;
  }
}

package dev.berth.gang.model;

/** By what right pods are evicted. Later releases may add reasons, so give a switch a default. */
public enum EvictionReason {
  /** The preemptor has a higher priority, and is in the same queue if there are queues. */
  PRIORITY,
  /** The dispatcher's {@link EvictionRule} allows it. */
  EVICTION_RULE,
  /** The preemptor's queue takes back what another queue has borrowed of its guarantee. */
  RECLAIM,
  /** A tenant's guaranteed gang takes back a node of the cells from a gang without a guarantee. */
  CELL_OWNER,
  /** The victim is another tenant's, and crowds the preemptor out by using more than its SKU. */
  OVER_SKU,
  /** Both are guaranteed gangs of one tenant, and the preemptor outranks the victim. */
  TENANT_PRIORITY,
  /** The victim was backfilled onto room held for the preemptor, and has used up its run time. */
  BACKFILL_OVERRUN,
  /**
   * The victim is an elastic extra, and yields to the minimum of an equal priority in its queue.
   */
  ELASTIC_EXTRA,
  /** The victim has been below its minimum for longer than the repair timeout. */
  BELOW_MINIMUM,
  /**
   * The gang is {@linkplain Gang#movable movable}, and runs again on room that is reserved for it.
   */
  MOVE,
  /** A {@link Maintenance} window has opened on its nodes. The preemptor is the window's name. */
  MAINTENANCE,
  /**
   * The dispatcher's {@link JobOrder} lets the preemptor go ahead of an equal priority in its
   * queue.
   */
  ORDER
}

package dev.berth.testkit.internal.oracle;

/** How a victim was in its preemptor's way. The unseen ones are inferred: no action shows them. */
public enum Obstruction {
  /** They share a node. */
  NODE,
  /** They share a domain that one of them must have to itself. */
  EXCLUSIVE_DOMAIN,
  /** A pod over its SKU shares a node with one of the preemptor's that is within it. */
  SKU,
  /** A required affinity, anti-affinity or spread ties them. */
  POD_RULE,
  /** The victim shares something with another of its plan, which was in the way. */
  SHARER,

  /** The victim held its tenant's cells in a chain that the preemptor uses. */
  TENANT_QUOTA,
  /** With the victim, a queue or user of both would pass a maximum. */
  MAXIMUM,
  /** The holder has no room yet, and with the victim its minimum would pass a maximum of both. */
  HELD_MAXIMUM,
  /** With the victim, a queue of both would pass the guarantee that the same plan reclaims. */
  GUARANTEE,
  /** Like {@link #SKU}, but once the victim's cells were unbound the preemptor went elsewhere. */
  UNSEEN_SKU,
  /** Like {@link #MAXIMUM}, but only beside terminating pods that are no longer waited for. */
  UNSEEN_STUCK_PODS,
  /** Like {@link #GUARANTEE}, but the plan reclaimed a reservation, or a start of its dispatch. */
  UNSEEN_RECLAIM,
  /**
   * The preemptor lost its reservation at once, to a gang that the victim was in the way of too.
   */
  UNSEEN_RESERVATION
}

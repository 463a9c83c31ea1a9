package dev.berth.gang.internal.job;

/** How a job came to the dispatcher, which says who runs its lifecycle. */
public enum Origin {
  /** Berth keeps each member's outcome, and ends the job. */
  CREATED,
  /** Its pods are another system's, so a member that ends is forgotten. */
  SUBMITTED,
  /** A lone pod that was only reported on a node. Like the node, it is not stored. */
  BOUND
}

package dev.berth.core.plugin;

/** What a prepared filter or score looks at. The less it reads, the more the search can cache. */
public enum Reads {
  /** Only {@link NodeView#node}: labels, taints, allocatable resources and cards. */
  NODE_SPEC,

  /** Only the {@link NodeView} it is given, usage and pods included. */
  NODE_STATE,

  /** Other nodes, {@link DomainCounts} or outside data. Never cached. */
  ANYTHING
}

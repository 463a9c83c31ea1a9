package dev.berth.core.decision;

import java.util.List;

/** No node takes the pod. Berth implements this; users only read it. */
public non-sealed interface Refused extends Decision {
  /** How many nodes were considered. */
  int nodeCount();

  /**
   * Why, those that cover the most nodes first. A node counts under the first rule that it breaks,
   * or under every resource that it is short of.
   */
  List<Reason> reasons();

  /**
   * Whether the pod would not fit even with all but daemon and foreign pods gone. Rules about other
   * pods and filters that read usage are assumed to give way.
   */
  boolean neverFits();

  /** False if no eviction can make room. True is no promise that one would. */
  default boolean evictionCouldHelp() {
    return !neverFits() && reasons().stream().anyMatch(Reason::evictionCouldHelp);
  }

  /** False if no further node could take the pod, as when it must join a pod on a full one. */
  default boolean newNodesCouldHelp() {
    return reasons().stream().anyMatch(Reason::newNodesCouldHelp);
  }
}

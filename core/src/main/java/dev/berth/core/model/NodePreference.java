package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;

import org.immutables.value.Value;

/** A preferred node affinity term. It raises a score and never removes a node. */
@Value.Immutable
public abstract class NodePreference {
  NodePreference() {}

  /** Returns a preference for the selected nodes, with a weight from 1 to 100. */
  public static NodePreference of(Selector selector, int weight) {
    checkArgument(weight >= 1 && weight <= 100, "weight is %s; use 1 to 100", weight);
    return ImmutableNodePreference.builder().selector(selector).weight(weight).build();
  }

  public abstract Selector selector();

  public abstract int weight();
}

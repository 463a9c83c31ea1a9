package dev.berth.core.internal.rules;

import dev.berth.core.decision.Reason;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeView;

/** A standard filter about other pods, prepared for one pod. */
public interface PodRule extends NodeFilter {
  /** Says why this node, which the rule does not allow, is refused. */
  Reason reason(NodeView node);
}

package dev.berth.core.internal.evaluation;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.PodRule;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.Reads;
import org.jspecify.annotations.Nullable;

/** A prepared filter, with the plugin to blame for it; null for a standard one. */
record PreparedFilter(NodeFilter filter, @Nullable Filter plugin, Pod pod) {
  boolean allows(NodeState node) {
    if (plugin == null) {
      return filter.allows(node);
    }
    try {
      return filter.allows(node);
    } catch (Throwable e) {
      throw PluginFailures.of(plugin.name(), pod.name(), e);
    }
  }

  Reason reason(NodeState node) {
    if (plugin == null) {
      return ((PodRule) filter).reason(node);
    }
    return Reason.of(ReasonCode.FILTER, plugin.name(), "refused by " + plugin.name())
        .withEvictionCouldHelp(filter.reads() != Reads.NODE_SPEC);
  }
}

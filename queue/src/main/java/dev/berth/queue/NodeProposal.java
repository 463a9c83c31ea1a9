package dev.berth.queue;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import java.util.List;
import java.util.Map;

/** Nodes to add, and what would then start. Immutable; users only read it. */
public interface NodeProposal {
  /** How many nodes of each template, by its name, in the order given. Unused ones are left out. */
  Map<String, Integer> counts();

  /** The nodes as they were tried, named {@code <template>-<n>}, with their domains' labels. */
  List<Node> nodes();

  /**
   * The demanded pods that run once all the {@link #nodes} are added, in that order, and dispatch
   * has come to rest. It assumes that terminating pods, victims included, go after each dispatch,
   * and that nothing else happens.
   */
  List<Pod> starts();

  /**
   * The other demanded pods, which further nodes would not start: no template suits them, too few
   * nodes are allowed, or a gang that is served earlier takes the rest of a maximum.
   */
  List<Pod> unmet();
}

package dev.berth.core.plugin;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * All nodes and pods. A snapshot is immutable and can be read from any thread. The view that a
 * plugin is given is live, and valid only during that decision. Berth implements this interface.
 */
public interface ClusterView {
  /** The nodes in the order they were added, which is the order of ties. Takes linear time. */
  List<NodeView> nodes();

  /** Takes constant time, as {@link #placement} does, after a snapshot's first such call. */
  Optional<NodeView> node(String name);

  /** Returns the placement of the pod with this name. */
  Optional<Placement> placement(String pod);

  /** Every placement, including those on nodes not reported yet. Takes linear time. */
  List<Placement> placements();

  /** The soft taints that any node has, in any order. A live view answers in constant time. */
  Set<Taint> softTaints();

  /**
   * Counts the pods that one of this pod's affinity terms selects. A snapshot looks at every pod
   * each time. A live view does so once, and then follows changes.
   */
  DomainCounts count(Pod pod, PodAffinity term);

  /**
   * Counts the pods that one of this pod's spread constraints selects, over its eligible nodes.
   * Terminating pods are left out.
   */
  DomainCounts count(Pod pod, Spread spread);

  /** The other direction: the affinity terms of placed pods that select this one, in any order. */
  List<HeldAffinity> affinitiesSelecting(Pod pod);
}

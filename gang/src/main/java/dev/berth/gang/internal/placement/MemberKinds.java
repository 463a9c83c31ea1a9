package dev.berth.gang.internal.placement;

import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PodSet;
import java.util.List;
import java.util.stream.Stream;

/** The pod sets of a request as numbers. A kind is a pod set's position, and fits in a bit mask. */
final class MemberKinds {
  static final int MAX = Long.SIZE;

  final List<PodSet> podSets;
  final List<Resource> resources;

  /** By kind and then by resource. */
  final long[][] asks;

  /** By kind, the kinds that cannot share a node with it. It may be among them. */
  final long[] rivals;

  /** By resource, the largest amount that divides every request. */
  private final long[] grains;

  MemberKinds(List<PodSet> podSets, List<NodeState> nodes) {
    this.podSets = podSets;
    resources =
        Stream.concat(
                Stream.of(Resource.PODS),
                podSets.stream().flatMap(podSet -> podSet.pod().requests().names().stream()))
            .distinct()
            .toList();
    asks = new long[size()][resources.size()];
    grains = new long[resources.size()];
    rivals = new long[size()];
    for (int kind = 0; kind < size(); kind++) {
      for (int r = 0; r < grains.length; r++) {
        asks[kind][r] = r == 0 ? 1 : pod(kind).requests().get(resources.get(r));
        grains[r] = LongMath.gcd(grains[r], asks[kind][r]);
      }
      for (int other = 0; other < size(); other++) {
        if (repels(pod(kind), pod(other), nodes)) {
          rivals[kind] |= 1L << other;
          rivals[other] |= 1L << kind;
        }
      }
    }
  }

  private static boolean repels(Pod pod, Pod other, List<NodeState> nodes) {
    for (HostPort port : pod.hostPorts()) {
      if (other.hostPorts().stream().anyMatch(port::conflictsWith)) {
        return true;
      }
    }
    for (PodAffinity term : pod.podAffinities()) {
      if (term.anti()
          && term.required()
          && term.selects(pod.namespace(), other)
          && nodes.stream().allMatch(node -> node.label(term.topologyKey()) != null)) {
        return true;
      }
    }
    return false;
  }

  int size() {
    return podSets.size();
  }

  Pod pod(int kind) {
    return podSets.get(kind).pod();
  }

  /** Drops the part of an amount that no members could use, so that more nodes are alike. */
  long usable(int resource, long free) {
    return grains[resource] == 0 || free <= 0 ? 0 : free - free % grains[resource];
  }
}

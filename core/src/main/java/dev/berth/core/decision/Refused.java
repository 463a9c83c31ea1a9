package dev.berth.core.decision;

import dev.berth.core.model.Pod;
import java.util.List;
import java.util.stream.Collectors;

/**
 * No node takes the pod.
 *
 * @param nodes how many nodes were considered
 * @param reasons why, those that cover the most nodes first. A node counts under the first rule
 *     that it breaks, or under every resource that it is short of.
 * @param neverFits whether the pod would not fit even with all but daemon and foreign pods gone.
 *     Rules about other pods and filters that read usage are assumed to give way.
 */
public record Refused(Pod pod, int nodes, List<Reason> reasons, boolean neverFits)
    implements Decision {
  public Refused {
    reasons = List.copyOf(reasons);
  }

  /** False if no eviction can make room. True is no promise that one would. */
 public boolean evictionCouldHelp() {
    return !neverFits && reasons.stream().anyMatch(Reason::evictionCouldHelp);
  }

  /** False if no further node could take the pod, as when it must join a pod on a full one. */
 public boolean newNodesCouldHelp() {
    return reasons.stream().anyMatch(Reason::newNodesCouldHelp);
  }

  @Override
  public String explain() {
    return reasons.stream()
        .map(
            reason ->
                reason.nodes() == 0 ? reason.message() : reason.nodes() + " " + reason.message())
        .collect(Collectors.joining("; ", "0/" + nodes + " nodes fit: ", ""));
  }
}

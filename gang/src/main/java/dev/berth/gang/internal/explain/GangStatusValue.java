package dev.berth.gang.internal.explain;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.MemberStatus;
import dev.berth.topology.Domain;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A gang's status.
 *
 * @param stoppedWith the members that are like the one that blocked
 * @param unstarted the members that wait or are reserved
 */
record GangStatusValue(
    String gang,
    State state,
    boolean guaranteed,
    List<Placement> placements,
    List<String> waiting,
    int minimum,
    int fitted,
    List<Reason> reasons,
    Optional<String> blockedBy,
    Optional<Domain> closestDomain,
    Optional<Instant> expectedStart,
    Set<String> stoppedWith,
    Set<String> unstarted,
    String queue,
    int priority,
    OptionalInt position,
    List<MemberStatus> members,
    int requeues,
    Map<String, String> destination,
    Optional<Instant> endedAt)
    implements GangStatus {

  @Override
  public List<Reason> reasonsFor(String pod) {
    requireNonNull(pod, "pod");
    if (reasons.isEmpty() || !unstarted.contains(pod)) {
      return List.of();
    }
    if (blockedBy.isEmpty() || stoppedWith.contains(pod)) {
      return reasons;
    }
    Reason cause = reasons.get(0);
    return List.of(
        Reason.of(ReasonCode.WAITING_FOR_GANG, gang, "waits for its gang: " + cause.message())
            .withEvictionCouldHelp(cause.evictionCouldHelp())
            .withNewNodesCouldHelp(cause.newNodesCouldHelp()));
  }

  @Override
  public String toString() {
    return gang
        + " "
        + state
        + " "
        + placements
        + (reasons.isEmpty() ? "" : ": " + reasons.get(0).message());
  }
}

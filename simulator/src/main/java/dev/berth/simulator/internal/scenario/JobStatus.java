package dev.berth.simulator.internal.scenario;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Estimate;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A job at one moment.
 *
 * @param pods those that hold a node
 * @param reserved those that are promised room which others still hold
 * @param waiting those that have neither
 * @param position for a job that waits; 1 is next in its queue
 * @param expectedStart counted from the scenario's start
 */
public record JobStatus(
    String name,
    State state,
    boolean guaranteed,
    List<Placement> pods,
    List<Placement> reserved,
    List<String> waiting,
    List<Reason> reasons,
    OptionalInt position,
    Optional<Duration> expectedStart) {

  /** By the number at the end, since a dispatcher lists a replacement last. */
  private static final Comparator<String> POD_ORDER =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  /** Where a job is in its life. */
  public enum State {
    RUNNING,
    WAITING,
    RESERVING,
    EVICTED,
    FINISHED,
    REJECTED
  }

  static JobStatus of(GangStatus gang) {
    State state =
        switch (gang.state()) {
          case RUNNING -> State.RUNNING;
          case WAITING -> State.WAITING;
          case RESERVING -> State.RESERVING;
          case REJECTED -> State.REJECTED;
          default -> throw new IllegalStateException("job " + gang.gang() + " is " + gang.state());
        };
    List<Placement> placements =
        gang.placements().stream()
            .sorted(Comparator.comparing(held -> held.pod().name(), POD_ORDER))
            .toList();
    return new JobStatus(
        gang.gang(),
        state,
        gang.guaranteed() && state != State.REJECTED,
        placements.stream().filter(held -> !isReserved(held)).toList(),
        placements.stream().filter(JobStatus::isReserved).toList(),
        state == State.REJECTED ? List.of() : gang.waiting().stream().sorted(POD_ORDER).toList(),
        gang.reasons(),
        gang.position(),
        gang.expectedStart().map(start -> Duration.between(ScenarioHost.START, start)));
  }

  /** A job that is over, though its evicted pods may still be leaving. */
  static JobStatus ended(String name, State state, List<Placement> leaving, List<Reason> reasons) {
    return new JobStatus(
        name,
        state,
        false,
        leaving,
        List.of(),
        List.of(),
        reasons,
        OptionalInt.empty(),
        Optional.empty());
  }

  private static boolean isReserved(Placement held) {
    return held.state() == Placement.State.RESERVED;
  }

  /** The same job once it has started on the room that it reserves. */
  JobStatus started() {
    List<Placement> all =
        Stream.concat(pods.stream(), reserved.stream())
            .sorted(Comparator.comparing(held -> held.pod().name(), POD_ORDER))
            .toList();
    return new JobStatus(
        name,
        State.RUNNING,
        guaranteed,
        all,
        List.of(),
        waiting,
        List.of(),
        OptionalInt.empty(),
        Optional.empty());
  }

  /** Where the estimate has no start, that of its hold stands. */
  JobStatus with(Estimate estimate) {
    return new JobStatus(
        name,
        state,
        guaranteed,
        pods,
        reserved,
        waiting,
        reasons,
        OptionalInt.of(estimate.position()),
        estimate
            .start()
            .map(start -> Duration.between(ScenarioHost.START, start))
            .or(() -> expectedStart));
  }

  boolean waits() {
    return state == State.WAITING || state == State.RESERVING;
  }

  /** Whether the two differ in more than the numbers behind their reasons. */
  boolean differsFrom(JobStatus other) {
    return state != other.state
        || guaranteed != other.guaranteed
        || !assignments(pods).equals(assignments(other.pods))
        || !assignments(reserved).equals(assignments(other.reserved))
        || !waiting.equals(other.waiting)
        || !causes().equals(other.causes());
  }

  private static List<List<Object>> assignments(List<Placement> pods) {
    return pods.stream()
        .map(
            held ->
                List.<Object>of(
                    held.pod().name(),
                    held.node(),
                    held.gpusByClaim(),
                    held.state() == Placement.State.TERMINATING))
        .toList();
  }

  private Set<String> causes() {
    return reasons.stream()
        .map(reason -> reason.code() + " " + reason.subject())
        .collect(Collectors.toSet());
  }
}

package dev.berth.simulator.scenario;

import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.Placement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A job at one moment.
 *
 * @param pods those that hold a node
 * @param refusal why it waits
 */
public record JobStatus(String name, State state, List<Placement> pods, Optional<Refused> refusal) {
  /** Where a job is in its life. */
  public enum State {
    RUNNING,
    WAITING,
    EVICTED,
    FINISHED
  }

  static JobStatus of(String name, Decision decision) {
    return decision instanceof Placed placed
        ? running(name, placed.placement())
        : new JobStatus(name, State.WAITING, List.of(), Optional.of((Refused) decision));
  }

  static JobStatus running(String name, Placement pod) {
    return new JobStatus(name, State.RUNNING, List.of(pod), Optional.empty());
  }

  static JobStatus ended(String name, State state) {
    return new JobStatus(name, state, List.of(), Optional.empty());
  }

  public List<Reason> reasons() {
    return refusal.map(Refused::reasons).orElse(List.of());
  }

  /** Whether the two differ in more than the numbers behind their reasons. */
  boolean differsFrom(JobStatus other) {
    return state != other.state
        || !seats().equals(other.seats())
        || !causes().equals(other.causes());
  }

  private List<String> seats() {
    return pods.stream().map(pod -> pod.node() + " " + pod.gpusByClaim()).toList();
  }

  private Set<String> causes() {
    return reasons().stream()
        .map(reason -> reason.code() + " " + reason.subject())
        .collect(Collectors.toSet());
  }
}

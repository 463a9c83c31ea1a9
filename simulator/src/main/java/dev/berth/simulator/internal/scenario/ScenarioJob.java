package dev.berth.simulator.internal.scenario;

import dev.berth.core.decision.Reason;
import dev.berth.gang.model.Gang;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the cluster around the dispatcher knows of a job. */
final class ScenarioJob {
  private final String name;

  /** The names of the pods that still exist. */
  final Set<String> members = new LinkedHashSet<>();

  /** The attempts of those that are on a node, by pod. */
  final Map<String, Long> attempts = new HashMap<>();

  /** The pods that have been evicted and still hold their room. */
  final Set<String> leaving = new HashSet<>();

  /** The pods that have been told to stop for a move, and are to run again. */
  final Set<String> moving = new HashSet<>();

  /** The state that it ends in, once all its pods are gone or leaving. */
  JobStatus.State ending = JobStatus.State.FINISHED;

  List<Reason> rejection = List.of();

  ScenarioJob(Gang gang) {
    name = gang.name();
    gang.members().forEach(member -> members.add(member.pod().name()));
  }

  String name() {
    return name;
  }

  boolean isOver() {
    return members.size() == leaving.size();
  }

  void forget(String pod) {
    members.remove(pod);
    attempts.remove(pod);
    leaving.remove(pod);
    moving.remove(pod);
  }
}

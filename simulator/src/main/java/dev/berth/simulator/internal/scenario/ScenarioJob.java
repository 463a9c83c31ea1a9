package dev.berth.simulator.internal.scenario;

import dev.berth.core.decision.Reason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a host knows of a job, and keeps across a restart of its dispatcher. */
final class ScenarioJob {
  /** As submitted, with its time. */
  final Gang spec;

  /** The pods that still exist, by name. */
  final Map<String, Member> members = new LinkedHashMap<>();

  /** The encoded record of each placed pod whose cards are known. */
  final Map<String, String> records = new HashMap<>();

  /** The pods that have been evicted and still hold their room. */
  final Set<String> leaving = new HashSet<>();

  /** The state that it ends in, once all its pods are gone or leaving. */
  JobStatus.State ending = JobStatus.State.FINISHED;

  List<Reason> rejection = List.of();

  @Nullable Instant checkpointedAt;

  ScenarioJob(Gang spec) {
    this.spec = spec;
    spec.members().forEach(member -> members.put(member.pod().name(), member));
  }

  String name() {
    return spec.name();
  }

  boolean isOver() {
    return members.size() == leaving.size();
  }

  void forget(String pod) {
    members.remove(pod);
    records.remove(pod);
    leaving.remove(pod);
  }
}

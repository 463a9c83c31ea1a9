package dev.berth.simulator.internal.scenario;

import com.google.common.base.Suppliers;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multimap;
import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Estimate;
import dev.berth.topology.Audit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Notes what a step touches, and works out from that what it changed. */
final class Journal {
  /** Node visits for a whole run, spent on asking untouched jobs why they still wait. */
  private static final long REVIEW_WORK = 5_000_000;

  /** What it costs to explain a pod, beyond one visit to each node. */
  private static final int WORK_PER_POD = 50;

  /** Dispatches for a whole run, spent on estimating starts. */
  private static final int ESTIMATE_WORK = 100_000;

  private final long workPerStep;
  private final int dispatchesPerStep;
  private final Map<String, JobStatus> last = new LinkedHashMap<>();
  private final Map<String, ScenarioJob> touched = new LinkedHashMap<>();

  /** Jobs with members that wait, the one whose reasons are oldest first. */
  private final Map<String, ScenarioJob> waiting = new LinkedHashMap<>();

  /** Checked at every step, because no action says that a reservation is lost. */
  private final Map<String, ScenarioJob> reserving = new LinkedHashMap<>();

  /** Jobs whose cards are guessed. A change to their node can move those without an action. */
  private final Multimap<String, ScenarioJob> guessedByNode = LinkedHashMultimap.create();

  private final List<String> evicted = new ArrayList<>();
  private final List<String> moved = new ArrayList<>();
  private final Map<List<Object>, Audit.Finding> openFindings = new HashMap<>();

  /** For each finding that this step has raised or cleared, what was open before the step. */
  private final Map<List<Object>, Optional<Audit.Finding>> findingsBefore = new LinkedHashMap<>();

  private @Nullable String subject;

  Journal(int steps) {
    dispatchesPerStep = Math.max(2, ESTIMATE_WORK / Math.max(1, steps));
    workPerStep = REVIEW_WORK / Math.max(1, steps);
  }

  /** Marks the step's own job, which is listed first, changed or not. */
  void subject(ScenarioJob job) {
    subject = job.name();
    touch(job);
  }

  void touch(ScenarioJob job) {
    touched.put(job.name(), job);
  }

  void nodeChanged(String node) {
    guessedByNode.get(node).forEach(job -> touched.putIfAbsent(job.name(), job));
  }

  void evicted(String pod) {
    evicted.add(pod);
  }

  void moved(String pod) {
    moved.add(pod);
  }

  void raised(Audit.Finding finding) {
    openFindings.put(noteTouched(finding), finding);
  }

  void cleared(Audit.Finding finding) {
    openFindings.remove(noteTouched(finding));
  }

  private List<Object> noteTouched(Audit.Finding finding) {
    List<Object> key = List.of(finding.node(), finding.resource());
    findingsBefore.putIfAbsent(key, Optional.ofNullable(openFindings.get(key)));
    return key;
  }

  /** Every job as it was last seen. */
  List<JobStatus> jobs() {
    return List.copyOf(last.values());
  }

  /**
   * Returns what has changed since the last call. Without any stated times, no start is estimated.
   */
  Changes take(Dispatcher dispatcher, int nodes, boolean anyTimes) {
    Supplier<Map<String, Estimate>> estimates =
        Suppliers.memoize(() -> dispatcher.estimates(dispatchesPerStep));
    reserving.forEach(touched::putIfAbsent);
    touchWaiting(nodes);
    List<JobStatus> jobs = new ArrayList<>();
    for (ScenarioJob job : touched.values()) {
      JobStatus status = statusOf(job, dispatcher);
      Estimate estimate = anyTimes && status.waits() ? estimates.get().get(job.name()) : null;
      status = estimate == null ? status : status.with(estimate);
      JobStatus before = remember(job, status);
      if (job.name().equals(subject) || before == null || status.differsFrom(before)) {
        jobs.add(status);
      }
    }
    List<Audit.Finding> raised = new ArrayList<>();
    List<Audit.Finding> cleared = new ArrayList<>();
    // Skips a finding that a restart raised again, or that came and went within the step.
    findingsBefore.forEach(
        (key, before) -> {
          Audit.Finding open = openFindings.get(key);
          if (open == null) {
            before.ifPresent(cleared::add);
          } else if (!before.equals(Optional.of(open))) {
            raised.add(open);
          }
        });
    Changes changes =
        new Changes(
            List.copyOf(jobs),
            List.copyOf(evicted),
            List.copyOf(moved),
            List.copyOf(raised),
            List.copyOf(cleared));
    touched.clear();
    evicted.clear();
    moved.clear();
    findingsBefore.clear();
    subject = null;
    return changes;
  }

  /** In a large run waiting jobs take turns, or each step would cost as much as the backlog. */
  private void touchWaiting(int nodes) {
    long work = 0;
    for (ScenarioJob job : waiting.values()) {
      work += (long) job.members.size() * WORK_PER_POD + nodes;
      touched.putIfAbsent(job.name(), job);
      if (work > workPerStep) {
        return;
      }
    }
  }

  private static JobStatus statusOf(ScenarioJob job, Dispatcher dispatcher) {
    if (!job.isOver()) {
      return JobStatus.of(dispatcher.status(job.name()).orElseThrow());
    }
    List<Placement> leaving =
        job.members.stream().flatMap(pod -> dispatcher.placement(pod).stream()).toList();
    boolean rejected = job.ending == JobStatus.State.REJECTED;
    return JobStatus.ended(job.name(), job.ending, leaving, rejected ? job.rejection : List.of());
  }

  private @Nullable JobStatus remember(ScenarioJob job, JobStatus status) {
    JobStatus before = last.put(job.name(), status);
    if (before != null) {
      before.pods().forEach(held -> guessedByNode.remove(held.node(), job));
    }
    status.pods().stream()
        .filter(Placement::provisional)
        .forEach(held -> guessedByNode.put(held.node(), job));
    waiting.remove(job.name());
    reserving.remove(job.name());
    if (!status.reserved().isEmpty()) {
      reserving.put(job.name(), job);
    } else if (!status.waiting().isEmpty()) {
      waiting.put(job.name(), job);
    }
    return before;
  }
}

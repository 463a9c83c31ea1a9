package dev.berth.simulator.scenario;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multimap;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Explanation;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.formats.scenario.Job;
import dev.berth.formats.scenario.Policy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The only class of the runner that calls the scheduler. It keeps the jobs, tries the waiting ones
 * again and notes which ones change. Callers have checked the names.
 */
final class Driver {
  private static final Comparator<Entry> ORDER =
      Comparator.<Entry>comparingInt(entry -> entry.job.priority())
          .reversed()
          .thenComparingInt(entry -> entry.age);

  private static final class Entry {
    final Job job;
    final int age;
    JobStatus status;

    Entry(Job job, int age, JobStatus status) {
      this.job = job;
      this.age = age;
      this.status = status;
    }
  }

  private final Map<String, Node> nodes = new LinkedHashMap<>();
  private final Map<String, Entry> jobs = new LinkedHashMap<>();
  private final Map<String, Entry> jobsByPod = new HashMap<>();
  private final Multimap<String, Entry> runningByNode = LinkedHashMultimap.create();
  private final Set<Entry> waiting = new TreeSet<>(ORDER);
  private final Map<String, JobStatus> changed = new LinkedHashMap<>();
  private Policy policy;
  private Scheduler scheduler;
  private int submissions;

  Driver(Policy policy) {
    this.policy = policy;
    scheduler = Scheduler.builder().profile(policy.profile()).build();
  }

  Map<String, Node> nodes() {
    return nodes;
  }

  Set<String> jobNames() {
    return jobs.keySet();
  }

  Optional<JobStatus> job(String name) {
    return Optional.ofNullable(jobs.get(name)).map(entry -> entry.status);
  }

  Optional<JobStatus> jobOfPod(String pod) {
    return Optional.ofNullable(jobsByPod.get(pod)).map(entry -> entry.status);
  }

  ClusterView cluster() {
    return scheduler.snapshot();
  }

  /** Returns the jobs that changed since the last call. */
  List<JobStatus> takeChanged() {
    List<JobStatus> taken = List.copyOf(changed.values());
    changed.clear();
    return taken;
  }

  void putNodes(List<Node> changes) {
    for (Node node : changes) {
      nodes.put(node.name(), node);
      scheduler.putNode(node);
      followCards(node.name());
    }
    retry(true);
  }

  /** Returns the pods that went with the node. */
  List<String> removeNode(String node) {
    nodes.remove(node);
    List<String> lost = scheduler.removeNode(node).stream().map(held -> held.pod().name()).toList();
    for (Entry entry : List.copyOf(runningByNode.get(node))) {
      update(entry, JobStatus.ended(entry.job.name(), JobStatus.State.EVICTED));
    }
    retry(true);
    return lost;
  }

  void bind(Job job, String node, List<GpuSet> cards) {
    Placement held =
        cards.isEmpty() ? scheduler.bind(pod(job), node) : scheduler.bind(pod(job), node, cards);
    add(job, JobStatus.running(job.name(), held));
    followCards(node);
    retry(!cards.isEmpty());
  }

  void submit(Job job) {
    Decision decision =
        job.allowedNodes()
            .map(allowed -> scheduler.schedule(pod(job), allowed))
            .orElseGet(() -> scheduler.schedule(pod(job)));
    add(job, JobStatus.of(job.name(), decision));
    if (decision instanceof Placed) {
      retry(false);
    }
  }

  Explanation explain(Job job) {
    return job.allowedNodes()
        .map(allowed -> scheduler.explain(pod(job), allowed))
        .orElseGet(() -> scheduler.explain(pod(job)));
  }

  void finish(String name) {
    Entry entry = requireNonNull(jobs.get(name));
    boolean released = scheduler.release(pod(entry.job).name());
    update(entry, JobStatus.ended(name, JobStatus.State.FINISHED));
    if (released) {
      retry(true);
    }
  }

  void setPolicy(Policy next) {
    policy = next;
    scheduler.setProfile(next.profile());
    retry(true);
  }

  void restart() {
    scheduler = Scheduler.builder().profile(policy.profile()).build();
    nodes.values().forEach(scheduler::putNode);
    for (Entry entry : jobs.values()) {
      entry
          .status
          .pods()
          .forEach(held -> scheduler.bind(held.pod(), held.node(), held.gpusByClaim()));
    }
    retry(true);
  }

  /**
   * Tries waiting jobs, by priority and then age, until none starts. Where no room came free, only
   * a rule about other pods can have become true.
   */
  private void retry(boolean roomMayBeFree) {
    Set<Entry> candidates = new TreeSet<>(ORDER);
    waiting.stream()
        .filter(entry -> roomMayBeFree || dependsOnPods(entry))
        .forEach(candidates::add);
    List<Entry> mayFollow = new ArrayList<>();
    while (!candidates.isEmpty()) {
      Entry entry = candidates.iterator().next();
      candidates.remove(entry);
      Pod pod = pod(entry.job);
      Decision decision =
          entry
              .job
              .allowedNodes()
              .map(allowed -> scheduler.retry(pod, allowed))
              .orElseGet(() -> scheduler.retry(pod));
      update(entry, JobStatus.of(entry.job.name(), decision));
      if (decision instanceof Placed) {
        candidates.addAll(mayFollow);
        mayFollow.clear();
      } else if (dependsOnPods(entry)) {
        mayFollow.add(entry);
      }
    }
  }

  private static boolean dependsOnPods(Entry entry) {
    return !pod(entry.job).podAffinities().isEmpty() || !pod(entry.job).spreads().isEmpty();
  }

  /** Cards that were guessed for a bound pod may move when a fact about its node comes. */
  private void followCards(String node) {
    for (Entry entry : List.copyOf(runningByNode.get(node))) {
      if (entry.status.pods().get(0).provisional()) {
        Placement now = scheduler.placement(pod(entry.job).name()).orElseThrow();
        update(entry, JobStatus.running(entry.job.name(), now));
      }
    }
  }

  private void add(Job job, JobStatus status) {
    Entry entry = new Entry(job, submissions++, status);
    jobs.put(job.name(), entry);
    job.members().forEach(pod -> jobsByPod.put(pod.name(), entry));
    changed.put(job.name(), status);
    update(entry, status);
  }

  private void update(Entry entry, JobStatus status) {
    if (status.differsFrom(entry.status) || changed.containsKey(status.name())) {
      changed.put(status.name(), status);
    }
    entry.status.pods().forEach(held -> runningByNode.remove(held.node(), entry));
    status.pods().forEach(held -> runningByNode.put(held.node(), entry));
    entry.status = status;
    if (status.state() == JobStatus.State.WAITING) {
      waiting.add(entry);
    } else {
      waiting.remove(entry);
    }
  }

  private static Pod pod(Job job) {
    return job.members().get(0);
  }
}

package dev.berth.simulator.internal.scenario;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Toleration;
import dev.berth.formats.internal.scenario.PolicySpec;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Domain;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Plays the cluster around a dispatcher: it reports facts, carries out actions and stores records.
 * It decides nothing. Callers have checked the names.
 */
final class ScenarioHost {
  static final Instant START = Instant.EPOCH;

  private final Journal journal;
  private final ScenarioNodes nodes = new ScenarioNodes();

  /** In the order of submission. */
  private final Map<String, ScenarioJob> jobs = new LinkedHashMap<>();

  private final Map<String, ScenarioJob> jobsByPod = new HashMap<>();
  private final Map<String, DisruptionBudget> budgets = new LinkedHashMap<>();
  private PolicySpec policy;
  private CellConfig cells;
  private Queues queues = Queues.of();
  private Dispatcher dispatcher;
  private Instant now = START;

  ScenarioHost(PolicySpec policy, List<Node> stated, Journal journal) {
    this.journal = journal;
    this.policy = policy;
    cells = policy.cells(stated);
    stated.forEach(nodes::state);
    nodes.imply(cells);
    dispatcher = Dispatcher.builder().queues(queues).build();
    configure();
    settle();
  }

  private void configure() {
    nodes.all().forEach(dispatcher::putNode);
    policy.applyTo(dispatcher, queues, cells);
    budgets.values().forEach(dispatcher::putBudget);
  }

  /** For questions only. A restart replaces it. */
  Dispatcher dispatcher() {
    return dispatcher;
  }

  Queues queues() {
    return queues;
  }

  ScenarioNodes nodes() {
    return nodes;
  }

  boolean evictsSlowly() {
    return policy.slowEviction();
  }

  /** The policy's levels, the cell types, and the two built-in levels. */
  Set<String> levels() {
    Set<String> levels = new LinkedHashSet<>(policy.levels());
    cells.chains().forEach(chain -> levels.addAll(chain.types()));
    levels.addAll(List.of(Domain.NODE, Domain.CLUSTER));
    return levels;
  }

  Set<String> jobNames() {
    return jobs.keySet();
  }

  Set<String> budgetNames() {
    return budgets.keySet();
  }

  Optional<ScenarioJob> job(String name) {
    return Optional.ofNullable(jobs.get(name));
  }

  Optional<ScenarioJob> jobOfPod(String pod) {
    return Optional.ofNullable(jobsByPod.get(pod));
  }

  ScenarioJob submit(Gang gang) {
    ScenarioJob job = new ScenarioJob(gang.withSubmittedAt(now));
    jobs.remove(job.name());
    jobs.put(job.name(), job);
    job.members.keySet().forEach(pod -> jobsByPod.put(pod, job));
    dispatcher.submit(job.spec);
    journal.subject(job);
    return job;
  }

  void bind(Step.Bind bind) {
    Member member = bind.job().members().get(0);
    Pod pod = member.pod();
    Optional<PlacementRecord> record = recordOf(bind, pod);
    if (bind.preemptible() || pod.kind().permanent()) {
      bindAs(bind, member, record);
      return;
    }
    bindAs(bind, member.withPod(pod.withKind(Pod.Kind.FOREIGN)), record);
    if (record.filter(PlacementRecord::guaranteed).isEmpty()) {
      return;
    }
    // Only a dispatch shows whether the quota covers the pod. As a foreign pod it survives that.
    settle();
    Optional<PlacementRecord> covered =
        dispatcher.record(pod.name()).filter(PlacementRecord::guaranteed);
    // The audit counts a foreign pod as lost capacity, so bind it again as a protected member.
    if (covered.isPresent()) {
      dispatcher.withdraw(bind.job().name());
      bindAs(bind, member.withEvictable(false), covered);
    }
  }

  /** Empty if the dispatcher is to guess the cards. */
  private Optional<PlacementRecord> recordOf(Step.Bind bind, Pod pod) {
    boolean owner = bind.job().tenant().isPresent();
    if (!bind.gpusByClaim().isEmpty() || pod.gpuClaims().isEmpty()) {
      return Optional.of(PlacementRecord.of(bind.gpusByClaim()).withGuaranteed(owner));
    }
    return owner && bind.job().priority() > Gang.OPPORTUNISTIC
        ? freeCardsInQuota(bind, pod).map(cards -> PlacementRecord.of(cards).withGuaranteed(true))
        : Optional.empty();
  }

  /** Asks for the pod's cards alone, because a bound pod is accepted whatever else it lacks. */
  private Optional<List<GpuSet>> freeCardsInQuota(Step.Bind bind, Pod pod) {
    Pod.Builder cardsAlone = Pod.builder(pod.name()).toleration(Toleration.everything());
    pod.gpuClaims().forEach(cardsAlone::gpuClaim);
    Gang.Builder probe =
        Gang.builder(bind.job().name())
            .member(cardsAlone.build())
            .allowedNodes(List.of(bind.node()))
            .preempts(false);
    bind.job().tenant().ifPresent(probe::tenant);
    bind.job().pinnedCell().ifPresent(probe::pinnedCell);
    return dispatcher.dryRun(probe.build()).status().placements().stream()
        .filter(held -> held.state() != Placement.State.RESERVED)
        .findFirst()
        .map(Placement::gpusByClaim);
  }

  private void bindAs(Step.Bind bind, Member member, Optional<PlacementRecord> record) {
    ScenarioJob job = submit(bind.job().withMembers(List.of(member)));
    record.ifPresent(known -> job.records.put(member.pod().name(), known.encode()));
    report(job, member.pod(), bind.node());
    journal.nodeChanged(bind.node());
  }

  private void report(ScenarioJob job, Pod pod, String node) {
    String record = job.records.get(pod.name());
    if (record == null) {
      dispatcher.bind(pod, node);
    } else {
      dispatcher.bind(pod, node, PlacementRecord.parse(record));
    }
  }

  void finishJob(ScenarioJob job) {
    journal.subject(job);
    job.ending = job.isOver() ? job.ending : JobStatus.State.FINISHED;
    List.copyOf(job.members.keySet()).forEach(job::forget);
    dispatcher.withdraw(job.name());
  }

  void finishPod(ScenarioJob job, String pod) {
    journal.subject(job);
    if (job.leaving.contains(pod)) {
      drop(job, pod);
    } else if (job.members.containsKey(pod)) {
      job.ending = JobStatus.State.FINISHED;
      dispatcher.succeeded(pod);
      forget(job, pod);
    }
  }

  void failPod(ScenarioJob job, String pod) {
    journal.subject(job);
    dispatcher.gone(pod);
    replace(job, List.of(pod));
  }

  void checkpoint(ScenarioJob job) {
    journal.subject(job);
    job.checkpointedAt = now;
    dispatcher.checkpointed(job.name(), now);
  }

  private void replace(ScenarioJob job, List<String> pods) {
    pods.forEach(job.records::remove);
    dispatcher.submit(job.spec.withMembers(pods.stream().map(job.members::get).toList()));
  }

  private void drop(ScenarioJob job, String pod) {
    dispatcher.gone(pod);
    forget(job, pod);
  }

  private void forget(ScenarioJob job, String pod) {
    job.forget(pod);
    if (job.members.isEmpty()) {
      dispatcher.withdraw(job.name());
    }
  }

  void addNode(Node node) {
    nodes.state(node);
    changeNode(node);
  }

  void changeNode(Node node) {
    nodes.change(node);
    dispatcher.putNode(node);
    journal.nodeChanged(node.name());
  }

  void removeNode(String node) {
    nodes.remove(node);
    Map<ScenarioJob, List<String>> lost = new LinkedHashMap<>();
    for (Placement held : dispatcher.removeNode(node)) {
      String pod = held.pod().name();
      ScenarioJob job = requireNonNull(jobsByPod.get(pod));
      journal.touch(job);
      if (job.leaving.contains(pod)) {
        forget(job, pod);
      } else {
        journal.evicted(pod);
        lost.computeIfAbsent(job, unused -> new ArrayList<>()).add(pod);
      }
    }
    lost.forEach(
        (job, pods) -> {
          if (hasRunningPod(job)) {
            replace(job, pods);
          } else {
            endByEviction(job);
          }
        });
  }

  private boolean hasRunningPod(ScenarioJob job) {
    return job.members.keySet().stream()
        .flatMap(pod -> dispatcher.placement(pod).stream())
        .anyMatch(held -> held.state() == Placement.State.RUNNING);
  }

  /** Also drops the members that still wait. */
  private void endByEviction(ScenarioJob job) {
    job.ending = JobStatus.State.EVICTED;
    List.copyOf(job.members.keySet()).stream()
        .filter(pod -> !job.leaving.contains(pod))
        .forEach(pod -> drop(job, pod));
  }

  void putBudget(DisruptionBudget budget) {
    budgets.put(budget.name(), budget);
    dispatcher.putBudget(budget);
  }

  void removeBudget(String name) {
    budgets.remove(name);
    dispatcher.removeBudget(name);
  }

  void setPolicy(PolicySpec next) {
    cells = next.cells(nodes.all());
    policy = next;
    nodes.imply(cells).forEach(this::changeNode);
    policy.applyTo(dispatcher, queues, cells);
    touchAll();
  }

  void restart() {
    Dispatcher old = dispatcher;
    queues = Queues.of();
    dispatcher = Dispatcher.builder().queues(queues).build();
    configure();
    for (ScenarioJob job : jobs.values()) {
      if (!job.members.isEmpty()) {
        dispatcher.submit(job.spec.withMembers(job.members.values()));
      }
      if (job.checkpointedAt != null) {
        dispatcher.checkpointed(job.name(), job.checkpointedAt);
      }
      for (String pod : job.members.keySet()) {
        old.placement(pod)
            .filter(held -> held.state() != Placement.State.RESERVED)
            .ifPresent(held -> report(job, held.pod(), held.node()));
        if (job.leaving.contains(pod)) {
          dispatcher.terminating(pod);
        }
      }
    }
    touchAll();
  }

  private void touchAll() {
    jobs.values().stream().filter(job -> !job.members.isEmpty()).forEach(journal::touch);
  }

  void advance(Duration time) {
    Instant end = now.plus(time);
    for (Optional<Instant> due = dispatcher.nextDeadline();
        due.isPresent() && due.get().isBefore(end);
        due = dispatcher.nextDeadline()) {
      now = Comparators.max(now, due.get());
      settle();
    }
    now = end;
  }

  /** Dispatches until nothing more happens. */
  void settle() {
    for (List<Action> actions = dispatcher.dispatch(now);
        !actions.isEmpty();
        actions = dispatcher.dispatch(now)) {
      actions.forEach(this::carryOut);
      // After all actions, because other members of an evicted gang may have started meanwhile.
      for (Action action : actions) {
        if (action instanceof Action.Evict evict && evict.wholeGang()) {
          job(evict.gang()).filter(job -> !hasRunningPod(job)).ifPresent(this::endByEviction);
        }
      }
    }
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      ScenarioJob job = touch(start.gang());
      start.records().forEach((pod, record) -> job.records.put(pod, record.encode()));
      start.records().keySet().forEach(dispatcher::started);
    } else if (action instanceof Action.Evict evict) {
      ScenarioJob job = touch(evict.gang());
      evict.placements().forEach(held -> evict(job, held.pod()));
    } else if (action instanceof Action.UpdateRecord update) {
      touch(update.gang()).records.put(update.pod(), update.record().encode());
    } else if (action instanceof Action.Wait wait) {
      touch(wait.status().gang());
    } else if (action instanceof Action.BelowMinimum below) {
      touch(below.gang());
    } else if (action instanceof Action.Reject reject) {
      ScenarioJob job = touch(reject.gang());
      job.ending = JobStatus.State.REJECTED;
      job.rejection = List.of(reject.reason());
      reject.pods().forEach(pod -> forget(job, pod));
    } else if (action instanceof Action.FindingRaised raised) {
      journal.raised(raised.finding());
    } else if (action instanceof Action.FindingCleared cleared) {
      journal.cleared(cleared.finding());
    }
  }

  private void evict(ScenarioJob job, Pod pod) {
    journal.evicted(pod.name());
    job.ending = JobStatus.State.EVICTED;
    budgets.replaceAll((name, budget) -> afterEvicting(pod, budget));
    if (policy.slowEviction()) {
      job.leaving.add(pod.name());
    } else {
      drop(job, pod.name());
    }
  }

  /** A cluster keeps its budgets' balances, so a restart does not refill them. */
  private static DisruptionBudget afterEvicting(Pod pod, DisruptionBudget budget) {
    boolean covered =
        pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels());
    return covered && budget.allowed() > 0
        ? DisruptionBudget.of(
            budget.name(), budget.namespace(), budget.pods(), budget.allowed() - 1)
        : budget;
  }

  private ScenarioJob touch(String name) {
    ScenarioJob job = requireNonNull(jobs.get(name));
    journal.touch(job);
    return job;
  }
}

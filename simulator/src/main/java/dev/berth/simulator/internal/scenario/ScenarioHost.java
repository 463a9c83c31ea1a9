package dev.berth.simulator.internal.scenario;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Toleration;
import dev.berth.formats.internal.scenario.PolicySpec;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.StateBatch;
import dev.berth.gang.model.StopReason;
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
 * Plays the cluster around a dispatcher: it reports facts, carries out actions and stores the
 * state. It decides nothing. Callers have checked the names.
 */
final class ScenarioHost implements JobHost {
  static final Instant START = Instant.EPOCH;

  private final Journal journal;
  private final ScenarioNodes nodes = new ScenarioNodes();

  /** In the order of submission. */
  private final Map<String, ScenarioJob> jobs = new LinkedHashMap<>();

  private final Map<String, ScenarioJob> jobsByPod = new HashMap<>();
  private final Map<String, DisruptionBudget> budgets = new LinkedHashMap<>();
  private final List<Maintenance> windows = new ArrayList<>();
  private final Map<String, String> store = new HashMap<>();
  private boolean anyRuntime;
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
    dispatcher = newDispatcher();
    settle();
  }

  private Dispatcher newDispatcher() {
    queues = Queues.of();
    Dispatcher next =
        Dispatcher.builder()
            .queues(queues)
            .listener(event -> job(event.gang()).ifPresent(journal::touch))
            .build();
    nodes.all().forEach(next::putNode);
    policy.applyTo(next, queues, cells);
    budgets.values().forEach(next::putBudget);
    windows.forEach(next::putMaintenance);
    next.restore(store.values());
    return next;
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

  /** Whether any job has stated a run time, or there has been a maintenance window. */
  boolean statesTimes() {
    return anyRuntime || !windows.isEmpty();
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

  /**
   * In a scenario, failed pods are always replaced and evicted ones never, and no minimum shrinks.
   */
  ScenarioJob submit(Gang gang) {
    anyRuntime |= gang.runtime().isPresent();
    ScenarioJob job = new ScenarioJob(gang);
    jobs.remove(job.name());
    jobs.put(job.name(), job);
    job.members.forEach(pod -> jobsByPod.put(pod, job));
    dispatcher.withdraw(job.name());
    dispatcher.create(
        gang.toBuilder()
            .minMember(gang.minMember().orElse(gang.members().size()))
            .submittedAt(now)
            .maxRequeues(0)
            .maxRetries(Integer.MAX_VALUE)
            .build());
    journal.subject(job);
    return job;
  }

  void bind(Step.Bind bind) {
    dispatcher.withdraw(bind.job().name());
    Member member = bind.job().members().get(0);
    Optional<PlacementRecord> record = recordOf(bind, member.pod());
    if (!bind.preemptible() && !member.pod().kind().permanent()) {
      // The audit counts a foreign pod as lost capacity, so a guaranteed one is protected instead.
      boolean guaranteed =
          record
              .filter(PlacementRecord::guaranteed)
              .filter(known -> dispatcher.wouldGuarantee(bind.job(), bind.node(), known))
              .isPresent();
      member =
          guaranteed
              ? member.withEvictable(false)
              : member.withPod(member.pod().withKind(Pod.Kind.FOREIGN));
    }
    Pod pod = member.pod();
    ScenarioJob job = submit(bind.job().withMembers(List.of(member)));
    record.ifPresentOrElse(
        known -> dispatcher.bind(pod, bind.node(), known), () -> dispatcher.bind(pod, bind.node()));
    job.attempts.put(
        pod.name(),
        dispatcher.status(job.name()).orElseThrow().members().get(0).attempt().orElseThrow().id());
    journal.nodeChanged(bind.node());
  }

  /** Empty if the dispatcher is to guess the cards. */
  private Optional<PlacementRecord> recordOf(Step.Bind bind, Pod pod) {
    boolean owner = bind.job().tenant().isPresent();
    if (!bind.gpusByClaim().isEmpty()
        || (pod.gpuClaims().isEmpty() && pod.deviceClaims().isEmpty())) {
      return Optional.of(PlacementRecord.of(bind.gpusByClaim()).withGuaranteed(owner));
    }
    return owner && bind.job().priority() > Gang.OPPORTUNISTIC
        ? freeCardsInQuota(bind, pod)
            .map(
                held ->
                    PlacementRecord.of(held.gpusByClaim())
                        .withDevices(held.devices())
                        .withGuaranteed(true))
        : Optional.empty();
  }

  /**
   * Asks for the pod's cards and devices alone, because a bound pod is accepted whatever else it
   * lacks.
   */
  private Optional<Placement> freeCardsInQuota(Step.Bind bind, Pod pod) {
    Pod.Builder cardsAlone = Pod.builder(pod.name()).toleration(Toleration.everything());
    pod.gpuClaims().stream()
        .filter(claim -> claim.deviceRequest().isEmpty())
        .forEach(cardsAlone::gpuClaim);
    pod.deviceClaims().forEach(cardsAlone::deviceClaim);
    Gang.Builder probe =
        Gang.builder(bind.job().name())
            .member(cardsAlone.build())
            .allowedNodes(List.of(bind.node()))
            .preempts(false);
    bind.job().tenant().ifPresent(probe::tenant);
    bind.job().pinnedCell().ifPresent(probe::pinnedCell);
    return dispatcher.dryRun(probe.build()).status().placements().stream()
        .filter(held -> held.state() != Placement.State.RESERVED)
        .findFirst();
  }

  void finishJob(ScenarioJob job) {
    journal.subject(job);
    job.ending = job.isOver() ? job.ending : JobStatus.State.FINISHED;
    dispatcher.cancel(job.name());
    job.attempts.values().forEach(dispatcher::gone);
    List.copyOf(job.members).forEach(job::forget);
  }

  void finishPod(ScenarioJob job, String pod) {
    journal.subject(job);
    if (job.moving.contains(pod)) {
      fail(job, pod);
      return;
    }
    Long attempt = job.attempts.get(pod);
    if (attempt != null && job.leaving.contains(pod)) {
      dispatcher.gone(attempt);
    } else if (attempt != null) {
      job.ending = JobStatus.State.FINISHED;
      dispatcher.succeeded(attempt);
    } else if (dispatcher.removeMember(job.name(), pod)) {
      job.ending = JobStatus.State.FINISHED;
    }
    forget(job, pod);
  }

  void failPod(ScenarioJob job, String pod) {
    journal.subject(job);
    fail(job, pod);
  }

  private void fail(ScenarioJob job, String pod) {
    job.moving.remove(pod);
    Optional.ofNullable(job.attempts.remove(pod)).ifPresent(dispatcher::gone);
  }

  void checkpoint(ScenarioJob job) {
    journal.subject(job);
    dispatcher.checkpointed(job.name(), now);
  }

  private void forget(ScenarioJob job, String pod) {
    job.forget(pod);
    if (job.members.isEmpty()) {
      dispatcher.cancel(job.name());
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
    Set<ScenarioJob> hit = new LinkedHashSet<>();
    for (Placement held : dispatcher.snapshot().node(node).orElseThrow().placements()) {
      String pod = held.pod().name();
      if (held.state() != Placement.State.RESERVED) {
        ScenarioJob job = touch(held.gang().orElseThrow());
        boolean moves = job.moving.contains(pod);
        fail(job, pod);
        if (job.leaving.contains(pod)) {
          forget(job, pod);
        } else if (!moves) {
          journal.evicted(pod);
          hit.add(job);
        }
      }
    }
    dispatcher.removeNode(node);
    hit.stream()
        .filter(job -> job.attempts.size() == job.leaving.size())
        .forEach(this::endByEviction);
  }

  /** Also drops the members that still wait. */
  private void endByEviction(ScenarioJob job) {
    job.ending = JobStatus.State.EVICTED;
    job.members.retainAll(job.attempts.keySet());
    dispatcher.cancel(job.name());
  }

  void putBudget(DisruptionBudget budget) {
    budgets.put(budget.name(), budget);
    dispatcher.putBudget(budget);
  }

  Maintenance putMaintenance(List<String> on, Duration after, Duration length) {
    Maintenance window =
        Maintenance.of("maintenance-" + (windows.size() + 1), on, now.plus(after), length);
    windows.add(window);
    dispatcher.putMaintenance(window);
    return window;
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
    dispatcher = newDispatcher();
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
    dispatcher.settle(now, this);
  }

  @Override
  public void store(StateBatch batch) {
    batch.applyTo(store);
  }

  @Override
  public void start(Attempt attempt) {
    touch(attempt.gang()).attempts.put(attempt.pod().name(), attempt.id());
    dispatcher.started(attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    ScenarioJob job = touch(attempt.gang());
    if (job.moving.contains(attempt.pod().name())) {
      if (!policy.slowEviction()) {
        fail(job, attempt.pod().name());
      }
    } else if (policy.slowEviction() || job.leaving.contains(attempt.pod().name())) {
      job.leaving.add(attempt.pod().name());
    } else {
      dispatcher.gone(attempt.id());
      forget(job, attempt.pod().name());
    }
  }

  @Override
  public void check(Attempt attempt) {
    dispatcher.started(attempt.id());
  }

  @Override
  public void onAction(Action action) {
    if (action instanceof Action.Evict move && move.reason() == EvictionReason.MOVE) {
      for (Placement held : move.placements()) {
        touch(move.gang()).moving.add(held.pod().name());
        journal.moved(held.pod().name());
        budgets.replaceAll((name, budget) -> afterEvicting(held.pod(), budget));
      }
    } else if (action instanceof Action.Evict evict) {
      ScenarioJob job = touch(evict.gang());
      job.ending = JobStatus.State.EVICTED;
      for (Placement victim : evict.placements()) {
        journal.evicted(victim.pod().name());
        budgets.replaceAll((name, budget) -> afterEvicting(victim.pod(), budget));
      }
      if (evict.wholeGang()) {
        endByEviction(job);
      }
    } else if (action instanceof Action.Reject reject) {
      ScenarioJob job = touch(reject.gang());
      job.ending = JobStatus.State.REJECTED;
      job.rejection = List.of(reject.reason());
      reject.pods().forEach(pod -> forget(job, pod));
    } else if (action instanceof Action.Stop repair
        && repair.reason() == StopReason.SEGMENT_REPAIR) {
      for (Attempt attempt : repair.attempts()) {
        touch(repair.gang()).moving.add(attempt.pod().name());
        journal.moved(attempt.pod().name());
      }
    } else if (action instanceof Action.Stop stop) {
      touch(stop.gang()).members.retainAll(touch(stop.gang()).attempts.keySet());
    } else if (action instanceof Action.Ended ended) {
      touch(ended.gang()).members.clear();
    } else if (action instanceof Action.FindingRaised raised) {
      journal.raised(raised.finding());
    } else if (action instanceof Action.FindingCleared cleared) {
      journal.cleared(cleared.finding());
    }
  }

  @Override
  public void onError(Exception error) {
    throw new IllegalStateException(error);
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

package dev.berth.gang;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.core.ClusterUpdates;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.internal.text.Arguments;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.cycle.SchedulingCycle;
import dev.berth.gang.internal.events.ClusterEvents;
import dev.berth.gang.internal.events.JobSubmitter;
import dev.berth.gang.internal.events.PodEvents;
import dev.berth.gang.internal.explain.GangLister;
import dev.berth.gang.internal.forecast.DryRunner;
import dev.berth.gang.internal.forecast.MoveAdviser;
import dev.berth.gang.internal.forecast.StartEstimator;
import dev.berth.gang.internal.job.AttemptEnd;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.HoldSetting;
import dev.berth.gang.internal.storage.DeviceCodec;
import dev.berth.gang.internal.storage.UsageEntry;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Defragmentation;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.DomainScore;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Estimate;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangSummary;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Sharing;
import dev.berth.topology.Audit;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Domain;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which gangs start, where, and at whose cost. It has no threads, clock or I/O, and equal
 * calls give equal answers. To embed it:
 *
 * <ol>
 *   <li>At each start-up, {@link #restore} all that your {@link JobHost} has stored.
 *   <li>{@linkplain AttemptReports Report} what becomes of each attempt.
 *   <li>Call {@link #settle} after each {@linkplain GangControl act} or report, and at {@link
 *       #nextDeadline}.
 * </ol>
 *
 * <p>An adapter for a system that owns and stores the pods itself, as Kubernetes does, mirrors them
 * instead: with {@link #submit}, {@link #bind}, the reports by a pod's name and {@link #dispatch}.
 * Such a report returns whether the pod is known, and throws if its gang was created.
 *
 * <p>Thread-safe: calls take turns on one lock. A call that is refused changes nothing. If a
 * dispatch throws, it has changed nothing and may be called again. Only if the JVM runs out of
 * memory or stack does every later call throw {@link IllegalStateException}: then restart.
 */
public final class Dispatcher implements ClusterUpdates, GangControl, AttemptReports {
  private static final Duration LONGEST_WAIT = Duration.ofDays(36_500);
  private static final int DISPATCHES_AHEAD = 2_000;
  private static final Instant END_OF_TIME = Instant.parse("+10000-01-01T00:00:00Z");

  private final DispatcherState state;
  private final CycleState cycleState;
  private final DispatcherLock lock;
  private final JobSubmitter submitter;
  private final PodEvents podEvents;
  private final ClusterEvents clusterEvents;
  private final DryRunner dryRunner;
  private final GangLister lister;
  private final HostDriver driver;
  private final @Nullable Sharing queues;

  private Dispatcher(DispatcherState state, @Nullable Sharing queues) {
    this.state = state;
    this.queues = queues;
    cycleState = CycleState.of(state);
    lock = new DispatcherLock(state.ledger());
    submitter = new JobSubmitter(state);
    podEvents = new PodEvents(state);
    clusterEvents = new ClusterEvents(state);
    dryRunner = new DryRunner(state, cycleState);
    lister = new GangLister(state, cycleState.pending());
    driver = new HostDriver(lock, state, cycleState);
  }

  /**
   * Starts with {@link Profile#standard}, no cells or queues, and with priority and then age as the
   * order.
   */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Takes back the gangs of an earlier dispatcher: their terms, successes, attempts, placements and
   * ages. Nodes, queues and other settings are not stored; give them before the first {@link
   * #settle}.
   *
   * @param entries the texts that {@link JobHost#store} was left with, in any order; none for a new
   *     store
   * @throws IllegalArgumentException if an entry is damaged or missing, or is from a later release
   * @throws IllegalStateException if this dispatcher has been given gangs or pods already
   */
  public void restore(Iterable<String> entries) {
    List<String> texts = Arguments.checkedList(entries, "entries");
    lock.run(() -> driver.restore(texts));
  }

  /**
   * Dispatches until nothing more is due. After each dispatch the host stores what has changed, and
   * only then is told to start and stop pods. Once this returns, all earlier calls are durable.
   *
   * <p>Threads take turns, so one that calls this must hold no lock that the host's methods need.
   * Called from one of those methods, it returns at once and leaves the work to the outer call.
   *
   * @param now as for {@link #dispatch}
   * @throws IllegalStateException if {@link #restore} has not been called, or around a checked
   *     exception from {@link JobHost#store}
   */
  public void settle(Instant now, JobHost host) {
    driver.settle(checkNow(now), requireNonNull(host, "host"));
  }

  /**
   * Makes every decision that is due, and returns what the host is to do, in order. Waiting gangs
   * are tried only if something has changed that could help them. A plugin that throws makes its
   * gang wait with that reason until anything changes or {@link #invalidate} is called, and stops
   * no other. A start on free room costs about one search a member, and a plan with victims at most
   * a pass over the placed pods.
   *
   * @param now the host's time; one that goes backwards is read as standing still
   * @throws IllegalArgumentException if it is past the year 9999
   */
  public List<Action> dispatch(Instant now) {
    checkNow(now);
    List<GangEvent> events = new ArrayList<>();
    return lock.call(
        () -> {
          checkState(
              !driver.isInUse(),
              "this dispatcher was restored, so its state must be stored; call settle, not dispatch");
          List<Action> actions =
              SchedulingCycle.run(state, cycleState, SchedulingCycle.Mode.DISPATCH, now);
          events.addAll(state.jobs().events().drain(state.now()));
          return actions;
        },
        actions -> Listeners.tell(state.settings().listeners(), events));
  }

  /** Returns the next time at which a dispatch may be due although nothing else has happened. */
  public Optional<Instant> nextDeadline() {
    return lock.call(state.timers()::next);
  }

  @Override
  public boolean create(Gang gang) {
    requireNonNull(gang, "gang");
    DeviceCodec.checkStorable(gang.members());
    return lock.call(() -> submitter.create(gang));
  }

  @Override
  public boolean addMembers(String gang, List<Member> members) {
    Arguments.requireNoNulls(members, "members");
    requireNonNull(gang, "gang");
    DeviceCodec.checkStorable(members);
    return lock.call(() -> submitter.addMembers(gang, members));
  }

  @Override
  public boolean removeMember(String gang, String pod) {
    requireNonNull(gang, "gang");
    requireNonNull(pod, "pod");
    return lock.call(() -> submitter.removeMember(gang, pod));
  }

  @Override
  public boolean setPriority(String gang, int priority) {
    return act(gang, job -> submitter.setPriority(job, priority));
  }

  @Override
  public boolean setQueue(String gang, String queue) {
    requireNonNull(queue, "queue");
    return act(gang, job -> submitter.setQueue(job, queue));
  }

  @Override
  public boolean suspend(String gang) {
    return act(gang, job -> job.lifecycle().suspend());
  }

  @Override
  public boolean resume(String gang) {
    return act(gang, job -> job.lifecycle().resume());
  }

  @Override
  public boolean cancel(String gang) {
    return act(gang, job -> job.lifecycle().cancel());
  }

  @Override
  public boolean checkpointed(String gang, Instant time) {
    requireNonNull(time, "time");
    return act(gang, job -> job.checkpointed(time));
  }

  private boolean act(String gang, Consumer<Job> act) {
    requireNonNull(gang, "gang");
    return lock.call(
        () -> {
          Job job = state.jobs().job(gang);
          if (job != null) {
            act.accept(job);
          }
          return job != null;
        });
  }

  @Override
  public boolean started(long attempt) {
    return report(attempt, podEvents::started);
  }

  @Override
  public boolean startFailed(long attempt) {
    return report(attempt, task -> podEvents.startFailed(task, null));
  }

  @Override
  public boolean succeeded(long attempt) {
    return lock.call(() -> podEvents.succeeded(attempt));
  }

  @Override
  public boolean gone(long attempt) {
    return report(attempt, task -> podEvents.ended(task, AttemptEnd.GONE));
  }

  @Override
  public boolean lost(long attempt) {
    return report(attempt, task -> podEvents.ended(task, AttemptEnd.LOST));
  }

  @Override
  public boolean evictionRefused(long attempt) {
    return report(attempt, podEvents::evictionRefused);
  }

  private boolean report(long attempt, Consumer<Task> report) {
    return lock.call(() -> podEvents.byAttempt(attempt, report));
  }

  private boolean report(String pod, Consumer<Task> report) {
    requireNonNull(pod, "pod");
    return lock.call(() -> podEvents.byName(pod, report));
  }

  /**
   * Mirrors a gang whose pods another system owns. If one of this name is known, its terms are
   * replaced and the members are added, so they may arrive one by one. One that has started keeps
   * its queue unless another is named. A gang is forgotten once it has no members left, unless some
   * have succeeded and it still lacks others; {@link #withdraw} ends that too.
   *
   * <p>A member whose name is known is not added again, even if it is terminating: submit a victim
   * anew only once it is {@link #gone}. What a placed pod asks for changes only by {@code bind}.
   *
   * @throws IllegalArgumentException if a pod's name is in use in another gang, or the {@linkplain
   *     Builder#order order} throws on this gang, or the gang has placed pods and its new terms
   *     would be {@linkplain Action.Reject rejected}
   */
  public void submit(Gang gang) {
    requireNonNull(gang, "gang");
    lock.run(
        () -> {
          checkStorable(gang.members());
          submitter.submit(gang, Origin.SUBMITTED);
        });
  }

  /**
   * Submits a gang of one, named after its pod.
   *
   * @throws IllegalArgumentException as {@link #submit(Gang)} does, or if a gang of other pods has
   *     this name
   */
  public void submit(Pod pod) {
    requireNonNull(pod, "pod");
    lock.run(
        () -> {
          checkStorable(List.of(Member.of(pod)));
          submitter.submitAlone(pod, Origin.SUBMITTED);
        });
  }

  private void checkStorable(List<Member> members) {
    if (driver.isInUse()) {
      DeviceCodec.checkStorable(members);
    }
  }

  /**
   * Forgets a gang, ended or not, so that its name is free. It frees all that the gang holds at
   * once.
   *
   * @throws IllegalArgumentException if the gang was created and has pods on nodes: {@link #cancel}
   *     it
   */
  public void withdraw(String gang) {
    requireNonNull(gang, "gang");
    lock.run(() -> submitter.withdraw(gang));
  }

  /**
   * Reports that at least so many members of a submitted gang, by role, succeeded before this
   * dispatcher was built. Returns false if the gang is not known.
   */
  public boolean succeededEarlier(String gang, Map<String, Integer> byRole) {
    Arguments.requireNoNulls(byRole, "byRole");
    return act(gang, job -> submitter.succeededEarlier(job, byRole));
  }

  /**
   * Reports that a gang whose pods were bound has never had its minimum confirmed, so that {@link
   * Builder#gangTimeout} applies to it. Returns false if the gang is not known.
   */
  public boolean partlyStarted(String gang) {
    return act(gang, job -> job.lifecycle().foundPartlyStarted());
  }

  /** Confirms a start. */
  public boolean started(String pod) {
    return report(pod, podEvents::started);
  }

  /**
   * Frees the room of a pod that could not be started. It waits again, and for a while avoids the
   * nodes that it failed on. If it is already being evicted, it is {@link #gone}. After {@link
   * #started} this does nothing.
   */
  public boolean startFailed(String pod) {
    return report(pod, task -> podEvents.startFailed(task, null));
  }

  /** Like {@link #startFailed(String)}, but the pod avoids just that node, for this long. */
  public boolean startFailed(String pod, Duration avoidNodeFor) {
    requireNonNull(avoidNodeFor, "avoidNodeFor");
    checkTime("avoidNodeFor", avoidNodeFor);
    return report(pod, task -> podEvents.startFailed(task, avoidNodeFor));
  }

  /** Keeps a pod from being placed on these nodes, for this long from the latest dispatch. */
  public boolean avoid(String pod, Collection<String> nodes, Duration time) {
    Arguments.requireNoNulls(nodes, "nodes");
    requireNonNull(time, "time");
    checkTime("time", time);
    return report(pod, task -> state.avoid(task, nodes, time));
  }

  /**
   * Reports that a pod is on its way out. It holds its room, and others may reserve it. One that
   * only waits is {@link #gone}.
   */
  public boolean terminating(String pod) {
    return report(pod, podEvents::terminating);
  }

  /**
   * Reports that a placed pod has ended well, even if it was being evicted. It goes on counting
   * towards its gang's minimum.
   */
  public boolean succeeded(String pod) {
    return report(pod, task -> podEvents.ended(task, AttemptEnd.SUCCEEDED));
  }

  /**
   * Reports that a pod failed, was evicted or was deleted. To replace it, submit another member.
   */
  public boolean gone(String pod) {
    return report(pod, task -> podEvents.ended(task, AttemptEnd.GONE));
  }

  /** Like {@link #evictionRefused(long)}. */
  public boolean evictionRefused(String pod) {
    return report(pod, podEvents::evictionRefused);
  }

  /**
   * Reports that a victim was not evicted because another of its plan could not be. Unlike after
   * {@link #evictionRefused(String)}, the next plan may choose it again at once.
   */
  public boolean evictionCalledOff(String pod) {
    return report(pod, podEvents::evictionCalledOff);
  }

  /**
   * Reports that what refused a pod's eviction has changed, so that its gang is no longer left
   * alone for the rest of {@link Builder#evictionRetry}. Returns false if the pod is not known.
   */
  public boolean evictionAllowed(String pod) {
    return report(pod, task -> task.job().stopSparing());
  }

  /**
   * Returns the past usage of queues and users, as lines of text, for an adapter to store. {@link
   * #settle} stores it by itself.
   */
  public List<String> usageHistory() {
    return lock.call(() -> UsageEntry.textsOf(state.history()));
  }

  /**
   * Takes back what {@link #usageHistory} gave. Call it before the first dispatch.
   *
   * @throws IllegalArgumentException if a line is damaged, or is from a later release
   */
  public void restoreUsageHistory(Iterable<String> lines) {
    List<String> texts = Arguments.checkedList(lines, "lines");
    lock.run(() -> UsageEntry.restore(texts, state.history()));
  }

  /**
   * Reports that a pod runs on a node, which need not be known yet. It keeps the cards it holds
   * there, or else gets provisional ones and no guarantee. A pod that was never submitted becomes a
   * gang of one; give it {@link Pod.Kind#FOREIGN} or {@link Pod.Kind#DAEMON} if it must not be
   * evicted.
   */
  @Override
  public Placement bind(Pod pod, String node) {
    requireNonNull(pod, "pod");
    requireNonNull(node, "node");
    return lock.call(() -> podEvents.bind(pod, node, null));
  }

  /** Like {@link #bind(Pod, String)}, with the cards and guarantee that a record gives. */
  public Placement bind(Pod pod, String node, PlacementRecord record) {
    requireNonNull(pod, "pod");
    requireNonNull(node, "node");
    requireNonNull(record, "record");
    return lock.call(() -> podEvents.bind(pod, node, record));
  }

  @Override
  public void putNode(Node node) {
    requireNonNull(node, "node");
    lock.run(() -> clusterEvents.putNode(node));
  }

  /** Removes a node, and returns its pods, which are {@link #lost}. */
  @Override
  public List<Placement> removeNode(String node) {
    requireNonNull(node, "node");
    return lock.call(() -> clusterEvents.removeNode(node));
  }

  @Override
  public boolean setNodeReady(String node, boolean ready) {
    requireNonNull(node, "node");
    return lock.call(() -> clusterEvents.setNodeReady(node, ready));
  }

  @Override
  public boolean setGpuHealthy(String node, int gpu, boolean healthy) {
    requireNonNull(node, "node");
    return lock.call(() -> clusterEvents.setGpuHealthy(node, gpu, healthy));
  }

  /** Adds a budget, or replaces the one of its name. */
  public void putBudget(DisruptionBudget budget) {
    requireNonNull(budget, "budget");
    lock.run(() -> clusterEvents.putBudget(budget));
  }

  /** Removes a budget, if there is one of this name. */
  public void removeBudget(String name) {
    requireNonNull(name, "name");
    lock.run(() -> clusterEvents.removeBudget(name));
  }

  /**
   * Adds a maintenance window, or replaces the one of its name. From now until it ends, a gang
   * starts on its nodes only if its {@linkplain Gang#runtime run time} ends before it opens. What
   * still runs there then is evicted, as far as budgets and protection allow. Takes time linear in
   * gangs.
   */
  public void putMaintenance(Maintenance window) {
    requireNonNull(window, "window");
    lock.run(() -> clusterEvents.putMaintenance(window));
  }

  /** Ends or calls off a maintenance window, if there is one of this name. */
  public void removeMaintenance(String name) {
    requireNonNull(name, "name");
    lock.run(() -> clusterEvents.removeMaintenance(name));
  }

  /**
   * Replaces the cells and tenants. No pod stops; gangs that no longer fit their quota become
   * opportunistic, the lowest priority first and then the youngest. Takes linear time.
   */
  public void setCells(CellConfig cells) {
    requireNonNull(cells, "cells");
    lock.run(() -> clusterEvents.setCells(cells));
  }

  /** Sets the node labels that nest, widest first, such as zone and rack. */
  public void setLevels(List<String> labels) {
    Arguments.requireNoNulls(labels, "labels");
    lock.run(() -> clusterEvents.setLevels(List.copyOf(labels)));
  }

  /** The plugins and search settings in force. */
  public Profile profile() {
    return lock.call(() -> state.cluster().engine().profile());
  }

  /** Replaces the plugins and search settings. Placements stay. */
  public void setProfile(Profile profile) {
    requireNonNull(profile, "profile");
    lock.run(() -> clusterEvents.setProfile(profile));
  }

  /**
   * Lets a gang that has waited this long hold room as it frees up, in place of the default of 12
   * hours. Gangs whose stated run time ends before its start may use that room meanwhile. Unlike
   * under the default, they are evicted if they overrun.
   */
  public void setReserveAfter(Duration wait) {
    requireNonNull(wait, "wait");
    checkTime("reserveAfter", wait);
    lock.run(() -> clusterEvents.setHolds(HoldSetting.after(wait)));
  }

  /** Turns holds off, so that small gangs can starve a large one. */
  public void setReserveNever() {
    lock.run(() -> clusterEvents.setHolds(HoldSetting.NEVER));
  }

  /**
   * Goes back to the default: a gang holds room after 12 hours, and nobody is evicted for a hold.
   */
  public void clearReserveAfter() {
    lock.run(() -> clusterEvents.setHolds(HoldSetting.DEFAULT));
  }

  /**
   * Keeps a gang's minimum from being evicted this soon after its start, unless its queue has a
   * time of its own. The default is zero. Extras are not shielded, and a cell's owner is not bound.
   */
  public void setMinRuntime(Duration time) {
    requireNonNull(time, "time");
    checkTime("minRuntime", time);
    lock.run(() -> state.minRuntimes().setDefault(time));
  }

  /**
   * Sets which gang of a queue and priority goes first; {@link JobOrder#age} by default. Service is
   * counted only under orders other than that and {@link JobOrder#strict}. Takes time linear in
   * gangs.
   */
  public void setJobOrder(JobOrder order) {
    requireNonNull(order, "order");
    lock.run(() -> state.ordering().set(order));
  }

  /**
   * Drops cached answers and retries waiting gangs. Call it when outside data that a plugin reads
   * has changed.
   */
  public void invalidate() {
    lock.run(clusterEvents::invalidate);
  }

  /** Returns where a gang stands now. Reasons are worked out afresh. */
  public Optional<GangStatus> status(String gang) {
    requireNonNull(gang, "gang");
    return lock.call(() -> lister.status(gang));
  }

  /**
   * Lists gangs by queue: first those that wait, in their order, then the others by age, and last
   * those that have ended. Each costs what its {@link #status} does, so limit a long backlog.
   */
  public List<GangStatus> gangs(GangQuery query) {
    requireNonNull(query, "query");
    return lock.call(() -> lister.list(query));
  }

  /** Lists what {@link #gangs} does, without the reasons, and so is quick on a long backlog. */
  public List<GangSummary> summaries(GangQuery query) {
    requireNonNull(query, "query");
    return lock.call(() -> lister.summaries(query));
  }

  /** Returns what a pod holds now, in constant time. */
  public Optional<Placement> placement(String pod) {
    requireNonNull(pod, "pod");
    return lock.call(() -> Optional.ofNullable(state.ledger().allocation(pod)));
  }

  /** Returns the present record of a pod that has been started. */
  public Optional<PlacementRecord> record(String pod) {
    requireNonNull(pod, "pod");
    return lock.call(
        () ->
            Optional.ofNullable(state.ledger().allocation(pod))
                .filter(allocation -> !allocation.isReserved())
                .map(allocation -> Job.owning(allocation).recordOf(allocation)));
  }

  /**
   * Returns what would become of a gang if it were served next, and changes nothing.
   *
   * @throws IllegalArgumentException if a pod's name is in use
   * @throws PluginException if a plugin fails
   */
  public DryRun dryRun(Gang gang) {
    requireNonNull(gang, "gang");
    return lock.call(() -> dryRunner.dryRun(gang));
  }

  /** Like {@link #estimates(int)}, with at most 2,000 dispatches. */
  public Map<String, Estimate> estimates() {
    return estimates(DISPATCHES_AHEAD);
  }

  /**
   * Returns each waiting gang's place and start, by its name, and changes nothing. It runs the
   * dispatcher ahead from the latest dispatch, once for each time at which gangs end, and holds the
   * lock for as long as so many dispatches take.
   */
  public Map<String, Estimate> estimates(int maxDispatches) {
    checkArgument(maxDispatches > 0, "maxDispatches is %s; use one or more", maxDispatches);
    return lock.call(() -> StartEstimator.ofAll(state, cycleState, maxDispatches));
  }

  /**
   * Returns the starts that {@link #estimates(int)} would, by gang, for a host that must bound how
   * long it holds the lock. It works out no reasons for the gangs that have none.
   *
   * @param goOn is given the number of dispatches so far, and says whether to make another
   */
  public Map<String, Instant> expectedStarts(IntPredicate goOn) {
    requireNonNull(goOn, "goOn");
    return lock.call(() -> StartEstimator.starts(state, cycleState, goOn));
  }

  /**
   * Like {@link #estimates()}, for a gang as if it were submitted now.
   *
   * @throws IllegalArgumentException if a pod's name is in use
   */
  public Estimate estimate(Gang gang) {
    requireNonNull(gang, "gang");
    return lock.call(() -> StartEstimator.ofNew(state, cycleState, gang, DISPATCHES_AHEAD));
  }

  /**
   * Returns the moves that would start gangs which wait although enough cards are free, and changes
   * nothing. It proposes any running gang, {@linkplain Gang#movable movable} or not, that budgets,
   * protection and minimum run times allow to stop. Waiting gangs are taken in their order, each
   * with the moves that lose the least work. The search is bounded, but on a large cluster it can
   * hold the lock for seconds.
   */
  public Defragmentation defragment() {
    return lock.call(() -> MoveAdviser.advise(state, cycleState));
  }

  /** Returns each node's verdict and scores for a gang's first member, known or not. */
  public List<NodeVerdict> verdicts(Gang gang) {
    requireNonNull(gang, "gang");
    return lock.call(() -> dryRunner.verdicts(gang, Scope.all()));
  }

  /** Like {@link #verdicts(Gang)} for these nodes alone. */
  public List<NodeVerdict> verdicts(Gang gang, Collection<String> nodes) {
    Arguments.requireNoNulls(nodes, "nodes");
    requireNonNull(gang, "gang");
    return lock.call(() -> dryRunner.verdicts(gang, Scope.of(nodes)));
  }

  /**
   * Returns whether a tenant's gang of one would be guaranteed if it were bound with this record,
   * and changes nothing.
   */
  public boolean wouldGuarantee(Gang gang, String node, PlacementRecord record) {
    requireNonNull(gang, "gang");
    requireNonNull(node, "node");
    requireNonNull(record, "record");
    return lock.call(() -> podEvents.wouldGuarantee(gang, node, record));
  }

  /**
   * Lists the domains in which a gang that is not submitted could start now, tightest and
   * best-fitting first.
   */
  public List<Domain> domains(Gang gang) {
    requireNonNull(gang, "gang");
    return lock.call(() -> dryRunner.domains(gang));
  }

  /** Returns the queues that it was built with. */
  public Optional<Sharing> queues() {
    return Optional.ofNullable(queues);
  }

  /** Checks cells and SKUs against what the nodes have left. Takes linear time. */
  public Audit audit() {
    return lock.call(() -> state.cluster().cells().audit());
  }

  @Override
  public ClusterView snapshot() {
    return lock.call(() -> state.cluster().engine().snapshot());
  }

  private static Instant checkNow(Instant now) {
    checkArgument(
        requireNonNull(now, "now").isBefore(END_OF_TIME),
        "now is %s; use a time before the year 10000",
        now);
    return now;
  }

  private static Duration checkTime(String what, Duration time) {
    requireNonNull(time, what);
    checkArgument(
        !time.isNegative() && time.compareTo(LONGEST_WAIT) <= 0,
        "%s is %s; use zero to 100 years",
        what,
        time);
    return time;
  }

  /** Builds a dispatcher. Each method checks its argument at once. Not thread-safe. */
  public static final class Builder {
    private Profile profile = Profile.standard();
    private CellConfig cells = CellConfig.none();
    private List<String> levels = List.of();
    private Comparator<Gang> order =
        (one, other) -> Integer.compare(other.priority(), one.priority());
    private JobOrder jobOrder = JobOrder.age();
    private @Nullable EvictionRule evictionRule;
    private @Nullable Sharing queues;
    private Consumer<DispatcherAccess> attachQueues = dispatcher -> {};
    private HoldSetting holds = HoldSetting.DEFAULT;
    private Duration minRuntime = Duration.ZERO;
    private Duration repairTimeout = Duration.ofMinutes(10);
    private @Nullable EvictionCost evictionCost;
    private Duration reservationTimeout = Duration.ofMinutes(15);
    private Duration evictionRetry = Duration.ofMinutes(1);
    private @Nullable Duration startTimeout;
    private @Nullable Duration gangTimeout;
    private int keepEnded = 10_000;
    private final List<Map.Entry<String, DomainScore>> domainScores = new ArrayList<>();
    private final List<Consumer<GangEvent>> listeners = new ArrayList<>();

    private Builder() {}

    /**
     * Sets the filters and scores in place of the standard ones, such as the scoring module's
     * default profile.
     */
    public Builder profile(Profile value) {
      requireNonNull(value, "value");
      profile = value;
      return this;
    }

    /** See {@link Dispatcher#setCells}. */
    public Builder cells(CellConfig value) {
      requireNonNull(value, "value");
      cells = value;
      return this;
    }

    /** See {@link Dispatcher#setLevels}. */
    public Builder levels(List<String> labels) {
      Arguments.requireNoNulls(labels, "labels");
      levels = List.copyOf(labels);
      return this;
    }

    /**
     * Adds a score for the domains of a level. A gang takes the best rated ones that it fits,
     * however tight others would be, unless its pods' preferences say otherwise. Several scores add
     * up.
     */
    public Builder domainScore(String level, DomainScore score) {
      domainScores.add(Map.entry(requireNonNull(level, "level"), requireNonNull(score, "score")));
      return this;
    }

    /**
     * Sets which waiting gang of a queue goes first. Ties go by age. It sees gangs as they were
     * submitted, so {@link Gang#submittedAt} may be absent. It must be pure. Each gang is compared
     * with itself when it is submitted, and refused if that throws; if it throws later, so does the
     * call that compared them.
     */
    public Builder order(Comparator<Gang> value) {
      requireNonNull(value, "value");
      order = value;
      return this;
    }

    /** See {@link Dispatcher#setJobOrder}. It decides where {@link #order} ties. */
    public Builder jobOrder(JobOrder value) {
      jobOrder = requireNonNull(value, "value");
      return this;
    }

    /**
     * Replaces the rule that a higher priority evicts a lower. It cannot be combined with {@link
     * #queues}.
     */
    public Builder evictionRule(EvictionRule rule) {
      requireNonNull(rule, "rule");
      checkState(queues == null, "queues bring their own eviction rule; set only one of them");
      evictionRule = rule;
      return this;
    }

    /** Takes the queue module's {@code Queues}. One instance serves one dispatcher. */
    public Builder queues(Sharing value) {
      requireNonNull(value, "value");
      checkState(
          evictionRule == null, "queues bring their own eviction rule; set only one of them");
      attachQueues = SharingPolicy.Source.attacherOf(value);
      queues = value;
      return this;
    }

    /** See {@link Dispatcher#setReserveAfter}. */
    public Builder reserveAfter(Duration wait) {
      requireNonNull(wait, "wait");
      holds = HoldSetting.after(checkTime("reserveAfter", wait));
      return this;
    }

    /** See {@link Dispatcher#setReserveNever}. */
    public Builder reserveNever() {
      holds = HoldSetting.NEVER;
      return this;
    }

    /** See {@link Dispatcher#setMinRuntime}. */
    public Builder minRuntime(Duration time) {
      requireNonNull(time, "time");
      minRuntime = checkTime("minRuntime", time);
      return this;
    }

    /**
     * Replaces {@link EvictionCost.Candidate#workLost} as the price of victims, with queues or
     * without.
     */
    public Builder evictionCost(EvictionCost cost) {
      requireNonNull(cost, "cost");
      evictionCost = cost;
      return this;
    }

    /**
     * Sets how long the room of a lost member is kept for its replacement; 10 minutes by default. A
     * gang that is still below its minimum then yields to any gang that can use its room.
     */
    public Builder repairTimeout(Duration timeout) {
      requireNonNull(timeout, "timeout");
      repairTimeout = checkPositive("repairTimeout", timeout);
      return this;
    }

    /**
     * Sets how long a preemptor waits for its victims; 15 minutes by default. Then it loses its
     * reservation, and plans no longer count on those pods leaving. While they stay, it evicts at
     * most one further set. Its next reservation lasts twice as long.
     */
    public Builder reservationTimeout(Duration timeout) {
      requireNonNull(timeout, "timeout");
      reservationTimeout = checkPositive("reservationTimeout", timeout);
      return this;
    }

    /** Sets how long a gang is left alone after its eviction was refused; one minute by default. */
    public Builder evictionRetry(Duration wait) {
      requireNonNull(wait, "wait");
      evictionRetry = checkPositive("evictionRetry", wait);
      return this;
    }

    /**
     * Sets how long a start may go without any of its pods being confirmed. They are then stopped
     * and wait again, and the gang backs off. By default it is 10 minutes for gangs that were
     * created, and endless for those that were submitted.
     */
    public Builder startTimeout(Duration timeout) {
      requireNonNull(timeout, "timeout");
      startTimeout = checkPositive("startTimeout", timeout);
      return this;
    }

    /**
     * Sets how long some of a gang's pods may run before its minimum is confirmed. All are then
     * stopped, and the gang waits again. The default is that of {@link #startTimeout}.
     */
    public Builder gangTimeout(Duration timeout) {
      requireNonNull(timeout, "timeout");
      gangTimeout = checkPositive("gangTimeout", timeout);
      return this;
    }

    /**
     * Sets how many ended gangs are kept, the latest first; 10,000 by default. An older one is no
     * longer listed or stored, and its name can be created again.
     */
    public Builder keepEnded(int gangs) {
      checkArgument(gangs >= 0, "keepEnded is %s; use zero or more", gangs);
      keepEnded = gangs;
      return this;
    }

    /**
     * Adds a listener, which gets each decision in order once it is final and stored. It may ask
     * the dispatcher questions. What it throws goes to the {@link System.Logger}, and changes
     * nothing.
     */
    public Builder listener(Consumer<GangEvent> listener) {
      listeners.add(requireNonNull(listener, "listener"));
      return this;
    }

    private static Duration checkPositive(String what, Duration time) {
      checkArgument(!checkTime(what, time).isZero(), "%s is zero; use more", what);
      return time;
    }

    /**
     * Returns a dispatcher without nodes or gangs.
     *
     * @throws IllegalStateException if its queues serve another dispatcher
     */
    public Dispatcher build() {
      DispatcherState state =
          new DispatcherState(
              profile,
              new DispatcherState.Settings(
                  order,
                  evictionRule,
                  reservationTimeout,
                  evictionRetry,
                  repairTimeout,
                  evictionCost,
                  startTimeout,
                  gangTimeout,
                  keepEnded,
                  List.copyOf(listeners)));
      state.cluster().setDomainScores(List.copyOf(domainScores));
      Dispatcher dispatcher = new Dispatcher(state, queues);
      dispatcher.setLevels(levels);
      attachQueues.accept(new LockedAccess(dispatcher.lock, state, dispatcher.cycleState));
      dispatcher.setCells(cells);
      dispatcher.lock.run(() -> dispatcher.clusterEvents.setHolds(holds));
      dispatcher.setMinRuntime(minRuntime);
      dispatcher.setJobOrder(jobOrder);
      return dispatcher;
    }
  }
}

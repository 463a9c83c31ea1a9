package dev.berth.gang;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.core.ClusterUpdates;
import dev.berth.core.decision.NodeVerdict;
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
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.forecast.DryRunner;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.HoldSetting;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Sharing;
import dev.berth.topology.Audit;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Domain;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which gangs start, where, and at whose cost. The host tells it of submissions, facts and
 * the outcomes of its actions, then calls {@link #dispatch} and carries out what that returns. It
 * has no threads, clock or I/O, and equal calls give equal answers.
 *
 * <p>Facts are accepted whatever the capacity. A report about a pod returns false and does nothing
 * if the pod is not known, so it may be repeated until the name is used again. To restart, {@link
 * #submit} each gang with its submission time, its {@code minMember} and the members that have not
 * ended, then {@link #bind(Pod, String, PlacementRecord)} its placed pods, all before the first
 * dispatch.
 *
 * <p>Thread-safe: calls take turns on one lock. A call that is refused changes nothing. If a
 * dispatch throws, it has changed nothing and may be called again. Only if the JVM runs out of
 * memory or stack does every later call throw {@link IllegalStateException}: then restart.
 */
public final class Dispatcher implements ClusterUpdates {
  private static final Duration LONGEST_WAIT = Duration.ofDays(36_500);
  private static final Instant END_OF_TIME = Instant.parse("+10000-01-01T00:00:00Z");

  private final DispatcherState state;
  private final CycleState cycleState;
  private final DispatcherLock lock;
  private final JobSubmitter submitter;
  private final PodEvents podEvents;
  private final ClusterEvents clusterEvents;
  private final DryRunner dryRunner;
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
  }

  /** Starts with no scores, cells or queues, and with priority and then age as the order. */
  public static Builder builder() {
    return new Builder();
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
    checkArgument(now.isBefore(END_OF_TIME), "now is %s; use a time before the year 10000", now);
    return lock.call(
        () -> SchedulingCycle.run(state, cycleState, SchedulingCycle.Mode.DISPATCH, now));
  }

  /** Returns the next time at which a dispatch may be due although nothing else has happened. */
  public Optional<Instant> nextDeadline() {
    return lock.call(state.timers()::next);
  }

  /**
   * Submits a gang. If one of this name is known, its terms are replaced and the members are added,
   * so they may arrive one by one. A gang is forgotten once it has no members left, unless some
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
    lock.run(() -> submitter.submit(gang));
  }

  /**
   * Submits a gang of one, named after its pod.
   *
   * @throws IllegalArgumentException as {@link #submit(Gang)} does, or if a gang of other pods has
   *     this name
   */
  public void submit(Pod pod) {
    lock.run(() -> submitter.submitAlone(pod));
  }

  /**
   * Forgets a gang, running or not, and frees all that it holds at once, so stop its pods first.
   */
  public void withdraw(String gang) {
    lock.run(() -> submitter.withdraw(gang));
  }

  /**
   * Reports that a gang saved its work at this time, so that evicting it loses only what came
   * after. Report it again after a restart. Returns false if the gang is not known.
   */
  public boolean checkpointed(String gang, Instant time) {
    return lock.call(() -> submitter.checkpointed(gang, requireNonNull(time)));
  }

  /** Confirms a start. */
  public boolean started(String pod) {
    return lock.call(() -> podEvents.started(pod));
  }

  /**
   * Frees the room of a pod that could not be started. It waits again, and may well get the same
   * node. If it is already being evicted, it is {@link #gone}. After {@link #started} this does
   * nothing.
   */
  public boolean startFailed(String pod) {
    return startFailed(pod, Duration.ZERO);
  }

  /** Like {@link #startFailed(String)}, and keeps that pod off that node for a while. */
  public boolean startFailed(String pod, Duration avoidNodeFor) {
    checkTime("avoidNodeFor", avoidNodeFor);
    return lock.call(() -> podEvents.startFailed(pod, avoidNodeFor));
  }

  /**
   * Reports that a pod is on its way out. It holds its room, and others may reserve it. One that
   * only waits is {@link #gone}.
   */
  public boolean terminating(String pod) {
    return lock.call(() -> podEvents.terminating(pod));
  }

  /** Reports that a placed pod has ended well. It goes on counting towards its gang's minimum. */
  public boolean succeeded(String pod) {
    return lock.call(() -> podEvents.gone(pod, true));
  }

  /**
   * Reports that a pod failed, was evicted or was deleted. To replace it, submit another member.
   */
  public boolean gone(String pod) {
    return lock.call(() -> podEvents.gone(pod, false));
  }

  /**
   * Reports that a pod will not be evicted after all. Plans are made without its gang for a while.
   */
  public boolean evictionRefused(String pod) {
    return lock.call(() -> podEvents.evictionRefused(pod));
  }

  /**
   * Reports that a pod runs on a node, which need not be known yet. It keeps the cards it holds
   * there, or else gets provisional ones and no guarantee. A pod that was never submitted becomes a
   * gang of one; give it {@link Pod.Kind#FOREIGN} or {@link Pod.Kind#DAEMON} if it must not be
   * evicted.
   */
  @Override
  public Placement bind(Pod pod, String node) {
    return lock.call(() -> podEvents.bind(pod, node, null));
  }

  /** Like {@link #bind(Pod, String)}, with the cards and guarantee that a record gives. */
  public Placement bind(Pod pod, String node, PlacementRecord record) {
    return lock.call(() -> podEvents.bind(pod, node, requireNonNull(record)));
  }

  @Override
  public void putNode(Node node) {
    lock.run(() -> clusterEvents.putNode(node));
  }

  /** Removes a node, and returns its pods, which are {@link #gone}. */
  @Override
  public List<Placement> removeNode(String node) {
    return lock.call(() -> clusterEvents.removeNode(node));
  }

  @Override
  public boolean setNodeReady(String node, boolean ready) {
    return lock.call(() -> clusterEvents.setNodeReady(node, ready));
  }

  @Override
  public boolean setGpuHealthy(String node, int gpu, boolean healthy) {
    return lock.call(() -> clusterEvents.setGpuHealthy(node, gpu, healthy));
  }

  /** Adds a budget, or replaces the one of its name. */
  public void putBudget(DisruptionBudget budget) {
    lock.run(() -> clusterEvents.putBudget(budget));
  }

  /** Removes a budget, if there is one of this name. */
  public void removeBudget(String name) {
    lock.run(() -> clusterEvents.removeBudget(name));
  }

  /**
   * Replaces the cells and tenants. No pod stops; gangs that no longer fit their quota become
   * opportunistic, the lowest priority first and then the youngest. Takes linear time.
   */
  public void setCells(CellConfig cells) {
    lock.run(() -> clusterEvents.setCells(requireNonNull(cells)));
  }

  /** Sets the node labels that nest, widest first, such as zone and rack. */
  public void setLevels(List<String> labels) {
    lock.run(() -> clusterEvents.setLevels(List.copyOf(labels)));
  }

  /** Replaces the plugins and search settings. Placements stay. */
  public void setProfile(Profile profile) {
    lock.run(() -> clusterEvents.setProfile(requireNonNull(profile)));
  }

  /**
   * Lets a gang that has waited this long hold room as it frees up, in place of the default of 12
   * hours. Gangs whose stated run time ends before its start may use that room meanwhile. Unlike
   * under the default, they are evicted if they overrun.
   */
  public void setReserveAfter(Duration wait) {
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
    checkTime("minRuntime", time);
    lock.run(() -> state.minRuntimes().setDefault(time));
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
    return lock.call(
        () ->
            Optional.ofNullable(state.jobs().job(gang))
                .map(new StatusReporter(state, cycleState.pending())::status));
  }

  /** Returns what a pod holds now, in constant time. */
  public Optional<Placement> placement(String pod) {
    return lock.call(() -> Optional.ofNullable(state.ledger().allocation(pod)));
  }

  /** Returns the present record of a pod that has been started. */
  public Optional<PlacementRecord> record(String pod) {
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
    return lock.call(() -> dryRunner.dryRun(gang));
  }

  /**
   * Returns each node's verdict and scores for the first member of a gang that is not submitted.
   */
  public List<NodeVerdict> verdicts(Gang gang) {
    return lock.call(() -> dryRunner.verdicts(gang));
  }

  /**
   * Lists the domains in which a gang that is not submitted could start now, tightest and
   * best-fitting first.
   */
  public List<Domain> domains(Gang gang) {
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

  private static Duration checkTime(String what, Duration time) {
    checkArgument(
        !time.isNegative() && time.compareTo(LONGEST_WAIT) <= 0,
        "%s is %s; use zero to 100 years",
        what,
        time);
    return time;
  }

  /** Builds a dispatcher. Each method checks its argument at once. Not thread-safe. */
  public static final class Builder {
    private Profile profile = Profile.empty();
    private CellConfig cells = CellConfig.none();
    private List<String> levels = List.of();
    private Comparator<Gang> order =
        (one, other) -> Integer.compare(other.priority(), one.priority());
    private @Nullable EvictionRule evictionRule;
    private @Nullable Sharing queues;
    private Consumer<DispatcherAccess> attachQueues = dispatcher -> {};
    private HoldSetting holds = HoldSetting.DEFAULT;
    private Duration minRuntime = Duration.ZERO;
    private Duration repairTimeout = Duration.ofMinutes(10);
    private @Nullable EvictionCost evictionCost;
    private Duration reservationTimeout = Duration.ofMinutes(15);
    private Duration evictionRetry = Duration.ofMinutes(1);

    private Builder() {}

    /** Sets the filters and scores, such as the scoring module's default profile. */
    public Builder profile(Profile value) {
      profile = requireNonNull(value);
      return this;
    }

    /** See {@link Dispatcher#setCells}. */
    public Builder cells(CellConfig value) {
      cells = requireNonNull(value);
      return this;
    }

    /** See {@link Dispatcher#setLevels}. */
    public Builder levels(List<String> labels) {
      levels = List.copyOf(labels);
      return this;
    }

    /**
     * Sets which waiting gang of a queue goes first. Ties go by age. It sees gangs as they were
     * submitted, so {@link Gang#submittedAt} may be absent. It must be pure. Each gang is compared
     * with itself when it is submitted, and refused if that throws; if it throws later, so does the
     * call that compared them.
     */
    public Builder order(Comparator<Gang> value) {
      order = requireNonNull(value);
      return this;
    }

    /**
     * Replaces the rule that a higher priority evicts a lower. It cannot be combined with {@link
     * #queues}.
     */
    public Builder evictionRule(EvictionRule rule) {
      checkState(queues == null, "queues bring their own eviction rule; set only one of them");
      evictionRule = requireNonNull(rule);
      return this;
    }

    /** Takes the queue module's {@code Queues}. One instance serves one dispatcher. */
    public Builder queues(Sharing value) {
      checkState(
          evictionRule == null, "queues bring their own eviction rule; set only one of them");
      attachQueues = SharingPolicy.Source.attacherOf(value);
      queues = value;
      return this;
    }

    /** See {@link Dispatcher#setReserveAfter}. */
    public Builder reserveAfter(Duration wait) {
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
      minRuntime = checkTime("minRuntime", time);
      return this;
    }

    /**
     * Replaces {@link EvictionCost.Candidate#workLost} as the price of victims, with queues or
     * without.
     */
    public Builder evictionCost(EvictionCost cost) {
      evictionCost = requireNonNull(cost);
      return this;
    }

    /**
     * Sets how long the room of a lost member is kept for its replacement; 10 minutes by default. A
     * gang that is still below its minimum then yields to any gang that can use its room.
     */
    public Builder repairTimeout(Duration timeout) {
      repairTimeout = checkPositive("repairTimeout", timeout);
      return this;
    }

    /**
     * Sets how long a preemptor waits for its victims; 15 minutes by default. Then it loses its
     * reservation, and plans no longer count on those pods leaving. While they stay, it evicts at
     * most one further set. Its next reservation lasts twice as long.
     */
    public Builder reservationTimeout(Duration timeout) {
      reservationTimeout = checkPositive("reservationTimeout", timeout);
      return this;
    }

    /** Sets how long a gang is left alone after its eviction was refused; one minute by default. */
    public Builder evictionRetry(Duration wait) {
      evictionRetry = checkPositive("evictionRetry", wait);
      return this;
    }

    private static Duration checkPositive(String what, Duration time) {
      checkArgument(!time.isZero(), "%s is zero; use more", what);
      return checkTime(what, time);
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
                  evictionCost));
      Dispatcher dispatcher = new Dispatcher(state, queues);
      dispatcher.setLevels(levels);
      attachQueues.accept(new LockedAccess(dispatcher.lock, state, dispatcher.cycleState));
      dispatcher.setCells(cells);
      dispatcher.lock.run(() -> dispatcher.clusterEvents.setHolds(holds));
      dispatcher.setMinRuntime(minRuntime);
      return dispatcher;
    }
  }
}

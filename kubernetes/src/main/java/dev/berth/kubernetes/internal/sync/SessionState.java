package dev.berth.kubernetes.internal.sync;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.kubernetes.internal.dra.DynamicResources;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.translate.Budgets;
import dev.berth.kubernetes.internal.translate.ClaimRules;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.translate.VolumeRules;
import dev.berth.kubernetes.internal.volume.Storage;
import dev.berth.queue.Queues;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The dispatcher, pods and gangs of one leader session. Only the dispatcher knows who holds what.
 * Everything that reads or changes them runs in {@link #locked}.
 */
public final class SessionState {
  final Queues queues = Queues.of();
  final Dispatcher dispatcher;
  final Settings settings;
  final Metrics metrics;
  final TranslationContext context;
  final Storage storage;
  final DynamicResources devices;
  final ClaimSync claims;
  final VolumeSync volumes = new VolumeSync(this);
  final Budgets budgets = new Budgets();
  final StandIns standIns = new StandIns(this);

  /** The namespace of each change to a budget that the watch has shown. */
  final Multiset<String> budgetChanges = HashMultiset.create();

  /** The scheduler names that are known to be ours: those given, or else those that have called. */
  final Set<String> ownNames;

  /** By their names in the dispatcher, which differ for each UID. */
  final Map<String, PodState> pods = new HashMap<>();

  final Map<String, GangState> gangs = new HashMap<>();

  /** Gangs whose changes the dispatcher has just been given. */
  final Set<GangState> reconciled = new LinkedHashSet<>();

  /**
   * Pods that changed while they had a plan, which the dispatcher takes only now that it is off.
   */
  final Set<PodState> replanned = new LinkedHashSet<>();

  /** Nodes on which cards or devices have just been taken without a plan. */
  final Set<String> overtaken = new LinkedHashSet<>();

  /**
   * When each node last changed or gained room. kube-scheduler may learn of it later than we do.
   */
  final Map<String, Instant> nodeChangedAt = new HashMap<>();

  /** The nodes that the watch shows with our taint. */
  private final Set<String> taintedNodes = new HashSet<>();

  private final Set<PodState> toRecheck = new LinkedHashSet<>();
  private final TaskQueue tasks;
  private final BooleanSupplier leading;

  /** Fair, so that a filter call waits for one short turn of the loop at most. */
  private final ReentrantLock lock = new ReentrantLock(true);

  private boolean changed;

  List<String> levels = List.of();

  public SessionState(Settings settings, Metrics metrics, BooleanSupplier leading) {
    this.settings = settings;
    this.metrics = metrics;
    this.leading = leading;
    dispatcher =
        Dispatcher.builder()
            .queues(queues)
            .startTimeout(settings.planTimeout())
            .gangTimeout(settings.gangTimeout())
            .build();
    context = new TranslationContext(settings.schedulerNames());
    storage = Storage.of(context);
    devices = DynamicResources.of(context);
    claims = new ClaimSync(this, devices);
    if (settings.stateless()) {
      // No plan is made, and kube-scheduler has checked volumes and claims on each node that it
      // offers.
      context.setVolumeRules(VolumeRules.NONE);
      context.setClaimRules(ClaimRules.NONE);
    }
    ownNames = new HashSet<>(settings.schedulerNames());
    tasks = new TaskQueue(settings.clock());
  }

  public Dispatcher dispatcher() {
    return dispatcher;
  }

  public Queues queues() {
    return queues;
  }

  public Settings settings() {
    return settings;
  }

  public Metrics metrics() {
    return metrics;
  }

  public TranslationContext context() {
    return context;
  }

  public Set<String> taintedNodes() {
    return Collections.unmodifiableSet(taintedNodes);
  }

  /** Notes whether a node has our taint, which its translation leaves out. */
  void noteTaint(String node, @Nullable NodeSpec spec) {
    if (spec != null
        && spec.getTaints() != null
        && spec.getTaints().stream()
            .anyMatch(
                it ->
                    Keys.RESERVED.equals(it.getKey())
                        && settings.identity().equals(it.getValue()))) {
      taintedNodes.add(node);
    } else if (taintedNodes.remove(node) && spec != null) {
      nodeChangedAt.put(node, now());
    }
  }

  public Budgets budgets() {
    return budgets;
  }

  public long budgetChanges(String namespace) {
    return budgetChanges.count(namespace);
  }

  public ClaimSync claims() {
    return claims;
  }

  public StandIns standIns() {
    return standIns;
  }

  /** Whether a scheduler's name is known to be ours. */
  public boolean isOwnName(String schedulerName) {
    return ownNames.contains(schedulerName);
  }

  /** Whether we schedule the pod. Nothing is held for another scheduler's, or written to it. */
  public boolean isOurs(PodState pod) {
    return ownNames.contains(pod.schedulerName());
  }

  /** The node labels that the policy nests, widest first. */
  public List<String> levels() {
    return levels;
  }

  public TaskQueue tasks() {
    return tasks;
  }

  public <T> T locked(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  public void runLocked(Runnable work) {
    locked(
        () -> {
          work.run();
          return this;
        });
  }

  /** Whether we may write to the cluster at this instant. Needs no lock. */
  public boolean isLeader() {
    return leading.getAsBoolean();
  }

  /** Runs a task so that its failure stops no other. */
  public void contain(String doing, Runnable task) {
    try {
      task.run();
    } catch (RuntimeException e) {
      metrics.fault(doing, e);
    }
  }

  public Instant now() {
    return settings.clock().instant();
  }

  public boolean isWithin(Duration time, @Nullable Instant since) {
    return since != null && now().isBefore(since.plus(time));
  }

  public Collection<PodState> pods() {
    return Collections.unmodifiableCollection(pods.values());
  }

  public Optional<PodState> pod(String key) {
    return Optional.ofNullable(pods.get(key));
  }

  public Optional<GangState> gang(String name) {
    return Optional.ofNullable(gangs.get(name));
  }

  /** Whether the pod still exists, and no later one has taken its name. */
  public boolean tracks(PodState pod) {
    return pod.equals(pods.get(pod.key));
  }

  /** Returns the place that a pod has been given and not yet bound to. */
  public Optional<Placement> plan(PodState pod) {
    return pod.stage == PodState.Stage.SUBMITTED && tracks(pod)
        ? dispatcher.placement(pod.key).filter(held -> held.state() == Placement.State.STARTING)
        : Optional.empty();
  }

  /** Notes that the dispatcher has been told something, and so must dispatch again. */
  public void markChanged() {
    changed = true;
  }

  public boolean hasChanged() {
    return changed;
  }

  public List<Action> dispatch(Instant now) {
    changed = false;
    return dispatcher.dispatch(now);
  }

  /** Notes that filter may now have another answer for a pod. */
  public void recheck(PodState pod) {
    toRecheck.add(pod);
  }

  /** Notes that filter has just answered for a pod, and wakes the loop for the rest of its gang. */
  public void answered(PodState pod) {
    toRecheck.remove(pod);
    if (!toRecheck.isEmpty()) {
      tasks.post(() -> {});
    }
  }

  public List<PodState> takeToRecheck() {
    return drain(toRecheck);
  }

  public List<GangState> takeReconciled() {
    return drain(reconciled);
  }

  /** For the stateless mode, which never acts on a change. */
  public void discardFollowUps() {
    List.of(reconciled, overtaken, toRecheck).forEach(Set::clear);
  }

  /** Ends the first list. Its nodes are old news to kube-scheduler, so none counts as changed. */
  public void caughtUp() {
    gangs.values().stream()
        .filter(GangState::wasLeftPartlyBound)
        .forEach(gang -> dispatcher.partlyStarted(gang.name));
    nodeChangedAt.clear();
  }

  static <T> List<T> drain(Set<T> items) {
    List<T> all = List.copyOf(items);
    items.clear();
    return all;
  }
}

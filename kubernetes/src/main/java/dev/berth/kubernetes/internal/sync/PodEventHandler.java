package dev.berth.kubernetes.internal.sync;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Notes changes to pods, and has each changed gang reconciled once before the next dispatch. */
public final class PodEventHandler {
  /** Is shown every version of a pod, also those that do not matter to scheduling. */
  public interface Observer {
    /**
     * Takes a version that is now the pod's {@linkplain PodState#source source}.
     *
     * @param first whether this leader has seen no earlier one
     */
    void seen(PodState pod, boolean first, boolean deleted);
  }

  /** How long the watch has to show a pod that a filter call showed first. */
  private static final Duration WATCH_DELAY = Duration.ofSeconds(5);

  private final SessionState state;
  private final Reconciler reconciler;
  private final List<Observer> observers = new ArrayList<>();
  private final Set<PodState> bypassed = new LinkedHashSet<>();
  private final Set<PodState> adopted = new LinkedHashSet<>();
  private final Set<GangState> changed = new LinkedHashSet<>();

  private final SetMultimap<ObjectKey, PodState> readers = LinkedHashMultimap.create();

  /** Keeps a late filter call from bringing a pod back. */
  private final Cache<String, Boolean> deleted =
      CacheBuilder.newBuilder().maximumSize(20_000).build();

  public PodEventHandler(SessionState state) {
    this.state = state;
    this.reconciler = new Reconciler(state);
  }

  public void addObserver(Observer observer) {
    observers.add(observer);
  }

  public void podChanged(Pod source) {
    PodState pod = state.pods.get(Names.ofPod(source));
    String version = source.getMetadata().getResourceVersion();
    if (pod == null
        || !pod.watched
        || version == null
        || !version.equals(pod.source.getMetadata().getResourceVersion())) {
      pod = track(source);
      boolean first = !pod.watched;
      pod.watched = true;
      state.budgets.putPod(source);
      if (pod.gated() || pod.translated.record().isPresent()) {
        learnSchedulerName(pod);
      }
      show(pod, first, /* deleted= */ false);
    }
  }

  private void show(PodState pod, boolean first, boolean deleted) {
    if (!state.settings.stateless() && state.isOurs(pod)) {
      observers.forEach(observer -> observer.seen(pod, first, deleted));
    }
  }

  /** Where no names are given, a scheduler is ours once one of its pods has shown that. */
  private void learnSchedulerName(PodState pod) {
    if (state.settings.schedulerNames().isEmpty() && state.ownNames.add(pod.schedulerName())) {
      for (PodState other : state.pods.values()) {
        if (other.schedulerName().equals(pod.schedulerName())
            && other.stage == PodState.Stage.IGNORED) {
          adopted.add(other);
          touch(other);
        }
      }
    }
  }

  /**
   * Returns the pods that have turned out to be ours, and that an earlier leader may have refused.
   */
  public List<PodState> takeAdopted() {
    return SessionState.drain(adopted);
  }

  /** Takes the pod's last state, which may be the only one that shows its success. */
  public void podDeleted(Pod source) {
    deleted.put(Names.ofPod(source), true);
    state.budgets.removePod(source);
    PodState pod = state.pods.get(Names.ofPod(source));
    if (pod != null) {
      pod.source = source;
      pod.translated = Pods.translate(source, state.context).keepingGangOf(pod.translated);
      forget(pod);
      show(pod, !pod.watched, /* deleted= */ true);
    }
  }

  /**
   * Returns the pod of a filter call. kube-scheduler's watch is often ahead of ours, so its copy
   * stands in until ours shows the pod.
   */
  public @Nullable PodState podInFilter(String key, Supplier<Pod> copy) {
    PodState known = state.pods.get(key);
    if (known != null) {
      learnSchedulerName(known);
      return known;
    }
    Pod source = copy.get();
    if (deleted.getIfPresent(key) != null
        || source.getSpec() == null
        || source.getSpec().getNodeName() != null) {
      return null;
    }
    PodState pod = track(source);
    learnSchedulerName(pod);
    state
        .tasks()
        .after(
            WATCH_DELAY,
            () -> {
              if (!pod.watched && state.tracks(pod) && !pod.committed()) {
                forget(pod);
              }
            });
    return pod;
  }

  private PodState track(Pod source) {
    PodState pod = state.pods.get(Names.ofPod(source));
    if (pod == null) {
      Set<ObjectKey> reads = new HashSet<>();
      pod = new PodState(source, translate(source, reads));
      setReads(pod, reads);
      state.pods.put(pod.key, pod);
      awaitOwner(pod);
      join(pod);
      return pod;
    }
    List<String> gates = pod.gates();
    pod.source = source;
    if (!gates.equals(pod.gates())) {
      state.recheck(pod);
      touch(pod);
    }
    reread(pod);
    state.claims.podChanged(pod);
    return pod;
  }

  /** The owner is older than the pod, so its watch soon shows it if it exists at all. */
  private void awaitOwner(PodState pod) {
    pod.awaitsOwner = pod.translated.refusal().isPresent();
    if (pod.awaitsOwner) {
      state
          .tasks()
          .after(
              WATCH_DELAY,
              () -> {
                pod.awaitsOwner = false;
                if (state.tracks(pod) && pod.lacksOnlyOwner()) {
                  touch(pod);
                }
              });
    }
  }

  private TranslatedPod translate(Pod source, Set<ObjectKey> reads) {
    return state.context.noting(reads, () -> Pods.translate(source, state.context));
  }

  private void setReads(PodState pod, Set<ObjectKey> reads) {
    pod.reads.forEach(key -> readers.remove(key, pod));
    pod.reads = Set.copyOf(reads);
    reads.forEach(key -> readers.put(key, pod));
  }

  /** Notes that every object of a kind is known from now on. */
  public void kindListed(Kind kind) {
    if (!state.context.isListed(kind)) {
      state.context.markListed(kind);
      List.copyOf(state.pods.values()).forEach(this::reread);
    }
  }

  void rereadReadersOf(Set<ObjectKey> keys) {
    if (!keys.isEmpty()) {
      state.standIns.outdate(keys);
    }
    keys.stream()
        .flatMap(key -> readers.get(key).stream())
        .distinct()
        .toList()
        .forEach(this::reread);
  }

  /** Returns the pods whose translations looked for an object. */
  public Set<PodState> readersOf(ObjectKey key) {
    return Collections.unmodifiableSet(readers.get(key));
  }

  void reread(PodState pod) {
    Set<ObjectKey> reads = new HashSet<>();
    TranslatedPod translated = translate(pod.source, reads).keepingGangOf(pod.translated);
    setReads(pod, reads);
    if (translated.equals(pod.translated)) {
      return;
    }
    boolean moves = !translated.gang().name().equals(pod.translated.gang().name());
    if (moves
        && translated.phase() == TranslatedPod.Phase.PENDING
        && (pod.bindingMayLand() || !pod.boundTo.isEmpty())) {
      // Its room must stay booked until the watch shows where the binding left it.
      state.tasks().after(Duration.ofSeconds(1), () -> rereadIfTracked(pod));
      return;
    }
    noteIfBypassed(pod, translated);
    if (translated.phase() == TranslatedPod.Phase.SUCCEEDED
        || translated.phase() == TranslatedPod.Phase.GONE) {
      state.volumes.podEnded(pod);
    } else if (state.plan(pod).isPresent()
        && !translated.pod().volumeAffinities().equals(pod.translated.pod().volumeAffinities())) {
      // The plan is older than this, so its node must be checked.
      pod.leaveToScheduler();
    }
    pod.translated = translated;
    if (moves) {
      leave(pod);
      pod.stage = PodState.Stage.NEW;
      join(pod);
    }
    touch(pod);
  }

  /** A pod that asks for cards only by annotation has nothing else to keep it off a full node. */
  private void noteIfBypassed(PodState pod, TranslatedPod now) {
    if (!state.settings.stateless()
        && pod.translated.phase() == TranslatedPod.Phase.PENDING
        && now.phase() == TranslatedPod.Phase.BOUND
        && now.record().isEmpty()
        && !pod.binding
        && pod.boundTo.isEmpty()
        && !now.pod().kind().permanent()
        && !now.pod().gpuClaims().isEmpty()
        && now.pod().requests().names().stream()
            .noneMatch(asked -> Nodes.countsCards(asked.name()))) {
      bypassed.add(pod);
    }
  }

  /** Returns the pods that were bound without Berth since the last call. */
  public List<PodState> takeBypassed() {
    return SessionState.drain(bypassed);
  }

  private void rereadIfTracked(PodState pod) {
    if (state.tracks(pod)) {
      reread(pod);
    }
  }

  private void join(PodState pod) {
    pod.gang = state.gangs.computeIfAbsent(pod.translated.gang().name(), GangState::new);
    pod.gang.members.add(pod);
    touch(pod);
  }

  private void leave(PodState pod) {
    reconciler.end(pod);
    GangState gang = pod.gang();
    gang.members.remove(pod);
    changed.add(gang);
    if (gang.members.isEmpty()) {
      changed.remove(gang);
      state.gangs.remove(gang.name);
      state.standIns.dismiss(gang);
      withdrawIfAbandoned(gang.name);
    }
  }

  /** A gang that moves keeps its destination for the pods that its controller has yet to create. */
  private void withdrawIfAbandoned(String gang) {
    if (state.gangs.containsKey(gang)) {
      return;
    }
    if (state.dispatcher.status(gang).filter(it -> !it.destination().isEmpty()).isPresent()) {
      state.tasks().after(Duration.ofMinutes(1), () -> withdrawIfAbandoned(gang));
    } else {
      state.dispatcher.withdraw(gang);
    }
  }

  private void forget(PodState pod) {
    leave(pod);
    setReads(pod, Set.of());
    state.volumes.podEnded(pod);
    state.claims.podEnded(pod);
    state.pods.remove(pod.key);
  }

  private void touch(PodState pod) {
    pod.stale = true;
    state.claims.podChanged(pod);
    changed.add(pod.gang());
  }

  /** Takes a pod out of the dispatcher, with all that it holds, and submits it again. */
  public void resubmit(PodState pod) {
    state.dispatcher.gone(pod.key);
    pod.stage = PodState.Stage.NEW;
    state.markChanged();
    state.recheck(pod);
    touch(pod);
  }

  public void reject(PodState pod, String message) {
    reconciler.setAside(pod, PodState.Stage.REJECTED, FilterMessages.INVALID, message);
    state.reconciled.add(pod.gang());
  }

  /** Has waiting pods judged again, those that were rejected included. */
  void policyChanged(Policy policy) {
    reconciler.policy = policy;
    state.levels = policy.levels();
    rereadReadersOf(state.context.setLevels(policy.levels()));
    state.pods.values().stream().filter(PodState::waits).forEach(this::touch);
  }

  /** Gives the dispatcher every change so far. */
  public void flush() {
    state.claims.flush(this);
    state.volumes.flush(key -> rereadReadersOf(ImmutableSet.of(key, key.list())));
    SessionState.drain(state.replanned).stream().filter(state::tracks).forEach(this::touch);
    changed.addAll(state.standIns.takeDismissed());
    for (GangState gang : SessionState.drain(changed)) {
      state.contain("booking gang " + gang.name, () -> reconciler.reconcile(gang));
    }
    if (state.budgets.flushTo(state.dispatcher)) {
      state.markChanged();
    }
  }
}

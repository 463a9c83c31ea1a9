package dev.berth.kubernetes.internal.effects;

import com.google.common.collect.Maps;
import dev.berth.kubernetes.internal.effects.Evictor.Outcome;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.TaskQueue;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Sees evictions through. A gang that has begun to go, under this leader or the last, goes on until
 * none of it runs or its replacements have room.
 */
final class Evictions {
  private static final Duration RETRY = Duration.ofSeconds(2);

  private final SessionState state;
  private final PodEventHandler podEvents;
  private final EvictionMarks marks;
  private final Evictor evictor;

  /** The pods that run on although the rest of their gang has been evicted. */
  private final Map<GangState, Map<PodState, VictimPod>> leftovers = new HashMap<>();

  /** The pods that a budget has refused, each with how often its budgets had changed by then. */
  private final Map<PodState, Long> refusedByBudget = new LinkedHashMap<>();

  Evictions(
      SessionState state,
      PodEventHandler podEvents,
      ApiQueue apiQueue,
      PodWriter writer,
      EventRecorder events) {
    this.state = state;
    this.podEvents = podEvents;
    marks = new EvictionMarks(state, writer);
    evictor = new Evictor(state, apiQueue, marks, events);
  }

  /** Evicts the victims of one of the dispatcher's plans, and tells it of those that stay. */
  void evictAll(List<VictimPod> plan, BooleanSupplier stillWanted) {
    evict(
        plan,
        stillWanted,
        outcomes -> {
          noteLeftovers(outcomes);
          outcomes.forEach((victim, outcome) -> tell(victim.pod(), outcome));
        });
  }

  /** Evicts a pod that the dispatcher has not chosen, and learns of from the watch. */
  void evictAlone(VictimPod victim) {
    evict(List.of(victim), () -> true, outcomes -> {});
  }

  private void evict(
      List<VictimPod> plan, BooleanSupplier stillWanted, Consumer<Map<VictimPod, Outcome>> then) {
    // Counted now, since the answer may be older than a change that comes before it.
    Map<VictimPod, Long> changes = Maps.toMap(plan, victim -> budgetChanges(victim.pod()));
    evictor.evict(
        plan,
        stillWanted,
        outcomes -> {
          then.accept(outcomes);
          changes.forEach(
              (victim, count) -> {
                if (outcomes.get(victim) == Outcome.REFUSED_BY_BUDGET) {
                  refusedByBudget.put(victim.pod(), count);
                }
                release(victim.pod());
              });
        });
  }

  void callOff(List<VictimPod> plan) {
    plan.forEach(victim -> tell(victim.pod(), Outcome.CALLED_OFF));
  }

  private void tell(PodState pod, Outcome outcome) {
    if (outcome.stays()
        && state.tracks(pod)
        && pod.translated().phase() != TranslatedPod.Phase.TERMINATING) {
      if (outcome == Outcome.CALLED_OFF) {
        state.dispatcher().evictionCalledOff(pod.key());
      } else {
        state.dispatcher().evictionRefused(pod.key());
      }
      state.markChanged();
    }
  }

  private void noteLeftovers(Map<VictimPod, Outcome> outcomes) {
    Set<GangState> begun = new HashSet<>();
    outcomes.forEach(
        (victim, outcome) -> {
          if (victim.withGang() && outcome == Outcome.EVICTED) {
            begun.add(victim.pod().gang());
          }
        });
    outcomes.forEach(
        (victim, outcome) -> {
          if (outcome.stays() && begun.contains(victim.pod().gang())) {
            addLeftover(victim.alone());
          }
        });
  }

  private void addLeftover(VictimPod victim) {
    GangState gang = victim.pod().gang();
    if (!leftovers.containsKey(gang)) {
      retryLater(gang, 0);
    }
    leftovers.computeIfAbsent(gang, unused -> new LinkedHashMap<>()).put(victim.pod(), victim);
  }

  private void retryLater(GangState gang, int earlierTries) {
    state
        .tasks()
        .after(
            TaskQueue.backoff(RETRY, earlierTries),
            () -> {
              if (evictLeftovers(gang)) {
                retryLater(gang, earlierTries + 1);
              } else {
                Set<PodState> spared = leftoversOf(gang).keySet();
                leftovers.remove(gang);
                spared.forEach(this::release);
              }
            });
  }

  /** Returns false if there are none, or if the gang has room for new pods and so runs again. */
  private boolean evictLeftovers(GangState gang) {
    Map<PodState, VictimPod> left = leftoversOf(gang);
    List<PodState> placed =
        gang.members().stream()
            .filter(pod -> pod.staysBound() || state.plan(pod).isPresent())
            .toList();
    if (placed.isEmpty() || !left.keySet().containsAll(placed)) {
      return false;
    }
    left.values().stream()
        .filter(victim -> victim.pod().staysBound() && !evictor.isUnderWay(victim.pod()))
        .forEach(this::evictAlone);
    return true;
  }

  private Map<PodState, VictimPod> leftoversOf(GangState gang) {
    return leftovers.getOrDefault(gang, Map.of());
  }

  /**
   * Finishes what the last leader began. Call it before the first dispatch. No pod is evicted until
   * all of its gang are marked, so a gang with a pod that is not marked has either lost none or
   * been made whole again.
   */
  void resume(GangState gang) {
    List<PodState> running = gang.members().stream().filter(PodState::staysBound).toList();
    List<VictimPod> marked =
        running.stream()
            .filter(state::isOurs)
            .flatMap(pod -> EvictionMarks.read(pod).stream())
            .toList();
    if (marked.size() == running.size()) {
      marked.forEach(this::resume);
    }
  }

  private void resume(VictimPod victim) {
    PodState pod = victim.pod();
    addLeftover(victim);
    // So that the preemptor waits for this room, and evicts nobody else for it.
    state.dispatcher().terminating(pod.key());
    state.claims().podChanged(pod);
    evict(
        List.of(victim),
        () -> true,
        outcomes -> {
          if (outcomes.values().stream().anyMatch(Outcome::stays) && pod.staysBound()) {
            podEvents.resubmit(pod);
          }
        });
  }

  /** Takes back what was written for an eviction that is not taking place. */
  void release(PodState pod) {
    if (!evictor.isUnderWay(pod)) {
      marks.track(pod, () -> release(pod));
      if (!leftoversOf(pod.gang()).containsKey(pod)) {
        marks.unmark(pod, () -> release(pod));
      }
    }
  }

  /** Tries again what a budget has refused, once a budget of its namespace has changed. */
  void followBudgets() {
    refusedByBudget.keySet().removeIf(pod -> !pod.staysBound());
    List<PodState> due =
        List.copyOf(
            Maps.filterEntries(refusedByBudget, it -> it.getValue() != budgetChanges(it.getKey()))
                .keySet());
    for (PodState pod : due) {
      refusedByBudget.remove(pod);
      state.dispatcher().evictionAllowed(pod.key());
      state.markChanged();
    }
    due.stream().map(PodState::gang).distinct().forEach(this::evictLeftovers);
  }

  private long budgetChanges(PodState pod) {
    return state.budgetChanges(pod.calls().namespace());
  }
}

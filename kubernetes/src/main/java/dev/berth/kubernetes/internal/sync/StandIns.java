package dev.berth.kubernetes.internal.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.StopReason;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Owner;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Holds room for pods that a controller makes only once others of their gang run. Without it, the
 * leaders of several gangs could start and leave no room for the workers of any.
 *
 * <p>A stand-in is a member that only the dispatcher knows. It counts as started once a real member
 * is bound. When its pod appears it leaves, and the dispatcher gives its room to the replacement.
 */
public final class StandIns {
  private record Seat(String group, OptionalInt rank) {
    static Seat of(TranslatedPod pod) {
      return new Seat(pod.member().group(), pod.member().rank());
    }
  }

  private record Made(
      String after, List<JsonNode> owners, List<TranslatedPod> pods, Set<ObjectKey> reads) {}

  private final SessionState state;
  private final Map<GangState, Made> made = new WeakHashMap<>();
  private final Set<GangState> dismissed = new LinkedHashSet<>();

  StandIns(SessionState state) {
    this.state = state;
  }

  /** Returns the stand-ins that a gang needs now, and takes the others out of the dispatcher. */
  List<TranslatedPod> update(GangState gang, List<PodState> members) {
    List<TranslatedPod> wanted =
        members.stream()
            .filter(pod -> pod.translated.ownership().expectsMore())
            .filter(pod -> pod.waits() || pod.staysBound())
            .findFirst()
            .map(pod -> stillToCome(gang, Set.copyOf(members), pod))
            .orElse(List.of());
    if (wanted.isEmpty() && gang.standIns.isEmpty()) {
      return wanted;
    }
    Set<String> names =
        wanted.stream().map(TranslatedPod::name).collect(ImmutableSet.toImmutableSet());
    for (String name : Sets.difference(gang.standIns, names)) {
      state.dispatcher.gone(name);
      gang.handedOverAt = state.now();
    }
    gang.standIns = names;
    return wanted;
  }

  private List<TranslatedPod> stillToCome(GangState gang, Set<PodState> admitted, PodState early) {
    Map<String, List<Seat>> arrived = new HashMap<>();
    for (PodState pod : gang.members) {
      // One that is set aside has not taken its place yet, and one that fails or leaves gives it
      // up.
      if (admitted.contains(pod)
          ? pod.translated.phase() != TranslatedPod.Phase.TERMINATING
          : pod.succeeded()) {
        arrived
            .computeIfAbsent(pod.translated.member().role(), unused -> new ArrayList<>())
            .add(Seat.of(pod.translated));
      }
    }
    Map<String, List<TranslatedPod>> late =
        latePods(gang, early).stream()
            .filter(pod -> pod.refusal().isEmpty())
            .collect(
                Collectors.groupingBy(
                    pod -> pod.member().role(), TreeMap::new, Collectors.toList()));
    List<TranslatedPod> wanted = new ArrayList<>();
    late.forEach(
        (role, pods) -> {
          List<Seat> seats = arrived.getOrDefault(role, List.of());
          Set<Seat> taken = new HashSet<>(seats);
          pods.stream()
              .filter(pod -> !taken.contains(Seat.of(pod)))
              .limit(Math.max(0, pods.size() - seats.size()))
              .forEach(wanted::add);
        });
    return wanted;
  }

  /** A gang is reconciled as each pod arrives, and translating all the rest each time is slow. */
  private List<TranslatedPod> latePods(GangState gang, PodState early) {
    List<JsonNode> owners =
        early.translated.ownership().found().stream()
            .flatMap(key -> state.context.get(key).stream())
            .toList();
    Made known = made.get(gang);
    if (known == null || !known.after.equals(early.key) || !known.owners.equals(owners)) {
      Set<ObjectKey> reads = new HashSet<>();
      known =
          new Made(
              early.key,
              owners,
              state.context.noting(reads, () -> Owner.latePods(early.source, state.context)),
              reads);
      made.put(gang, known);
    }
    return known.pods;
  }

  /** Has the stand-ins made again whose translations read one of these. */
  void outdate(Set<ObjectKey> changed) {
    for (GangState gang : List.copyOf(made.keySet())) {
      if (!Collections.disjoint(requireNonNull(made.get(gang)).reads, changed)) {
        made.remove(gang);
        dismissed.add(gang);
      }
    }
  }

  boolean haveRead(ObjectKey key) {
    return made.values().stream().anyMatch(each -> each.reads.contains(key));
  }

  /** Whether a gang is short only for the moment in which pods take their stand-ins' room. */
  public boolean isHandingOver(GangState gang) {
    return state.isWithin(Duration.ofSeconds(1), gang.handedOverAt);
  }

  /** Reports a gang's planned stand-ins as started, if some of it is bound. */
  void confirm(GangState gang) {
    if (!gang.standIns.isEmpty() && gang.members.stream().anyMatch(PodState::staysBound)) {
      gang.standIns.stream().filter(this::isPlanned).forEach(state.dispatcher::started);
    }
  }

  private boolean isPlanned(String name) {
    return state
        .dispatcher
        .placement(name)
        .filter(it -> it.state() == Placement.State.STARTING)
        .isPresent();
  }

  /** Returns the room that stand-ins hold or wait for, by gang. */
  public Map<GangState, List<Placement>> placements() {
    Map<GangState, List<Placement>> all = new HashMap<>();
    for (GangState gang : made.keySet()) {
      if (!gang.standIns.isEmpty()) {
        all.put(
            gang,
            gang.standIns.stream()
                .flatMap(name -> state.dispatcher.placement(name).stream())
                .toList());
      }
    }
    return all;
  }

  /** Gives up their plans along with the gang's. */
  void release(GangState gang) {
    gang.standIns.forEach(name -> state.dispatcher.startFailed(name, Duration.ZERO));
  }

  void dismiss(GangState gang) {
    gang.standIns.forEach(state.dispatcher::gone);
    gang.standIns = Set.of();
  }

  /** Does for stand-ins what a decision asks of pods. One that must stop has gone at once. */
  public void follow(Action action) {
    if (action instanceof Action.Start start) {
      state.gang(start.gang()).ifPresent(this::confirm);
    } else if (action instanceof Action.Evict evict) {
      stop(evict.gang(), evict.placements().stream());
    } else if (action instanceof Action.Stop stop && stop.reason() != StopReason.START_TIMEOUT) {
      stop(stop.gang(), stop.attempts().stream().map(Attempt::placement));
    }
  }

  private void stop(String name, Stream<Placement> placements) {
    GangState gang = state.gangs.get(name);
    if (gang != null) {
      placements
          .map(held -> held.pod().name())
          .filter(gang.standIns::contains)
          .forEach(
              standIn -> {
                state.dispatcher.gone(standIn);
                dismissed.add(gang);
                state.markChanged();
              });
    }
  }

  /** Returns the gangs whose stand-ins must be submitted again. */
  List<GangState> takeDismissed() {
    return SessionState.drain(dismissed).stream().filter(gang -> !gang.members.isEmpty()).toList();
  }
}

package dev.berth.kubernetes.internal.effects;

import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.sync.AssumedPods;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Evicts a gang that stays partly bound. Binding many pods is never atomic, and the bound part
 * would hold its cards for nothing.
 */
final class PartialGangs {
  private static final Duration RETRY = Duration.ofMinutes(1);

  private final SessionState state;
  private final AssumedPods assumed;
  private final PodWriter writer;
  private final Set<GangState> toCheck = new LinkedHashSet<>();

  PartialGangs(SessionState state, AssumedPods assumed, PodWriter writer) {
    this.state = state;
    this.assumed = assumed;
    this.writer = writer;
  }

  void check(GangState gang) {
    toCheck.add(gang);
  }

  void checkDue() {
    List<GangState> gangs = List.copyOf(toCheck);
    toCheck.clear();
    gangs.forEach(this::recount);
  }

  private void recount(GangState gang) {
    Instant now = state.now();
    if (gang.recount(now)) {
      state.tasks().after(state.settings().gangTimeout(), () -> evictIfStillPartial(gang, now));
    }
  }

  private void evictIfStillPartial(GangState gang, Instant since) {
    recount(gang);
    if (!gang.partialSince().equals(Optional.of(since))) {
      return;
    }
    // The dispatcher also counts members that succeeded and have been deleted since.
    GangStatus status = state.dispatcher().status(gang.name()).orElse(null);
    if (status == null
        || (status.state() == GangStatus.State.RUNNING
            && gang.members().stream().allMatch(pod -> state.plan(pod).isEmpty()))) {
      gang.markComplete();
      return;
    }
    String message =
        "gang %s was still only partly bound after %d s"
            .formatted(gang.name(), state.settings().gangTimeout().toSeconds());
    for (PodState pod : gang.members()) {
      if (pod.staysBound()) {
        writer.evict(pod, "GangTimeout", message, leaves -> evicted(pod, leaves));
      }
    }
    state.tasks().after(RETRY, () -> evictIfStillPartial(gang, since));
  }

  private void evicted(PodState pod, boolean leaves) {
    if (leaves) {
      state.dispatcher().terminating(pod.key());
      assumed.releaseIfUncommitted(pod.gang());
      check(pod.gang());
    }
  }
}

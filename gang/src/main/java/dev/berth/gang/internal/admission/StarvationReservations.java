package dev.berth.gang.internal.admission;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which starving jobs hold room. While only other holds keep the longest-waiting job from
 * holding, no later job takes a new hold in its way. Otherwise small holders would starve it.
 */
public final class StarvationReservations {
  /** The most jobs that hold room at once, so that an overloaded cluster is not all held. */
  private static final int MAX_HOLDS = 16;

  private static final Comparator<Job> LONGEST_WAITING =
      Comparator.comparing(Job::waitingSince).thenComparingLong(Job::sequence);

  /** The job that waits for holds to end, the nodes that it would hold, and if a limit binds it. */
  private record Blocked(Job job, Set<String> nodes, boolean limited) {}

  private final DispatcherState state;
  private final PendingJobs pending;
  private final Undoable<Optional<Blocked>> blocked;
  private final Undoable<Long> epoch;

  public StarvationReservations(DispatcherState state, PendingJobs pending) {
    this.state = state;
    this.pending = pending;
    blocked = new Undoable<>(state.ledger(), Optional.empty());
    epoch = new Undoable<>(state.ledger(), 0L);
    state.jobs().subscribe(this::onChange);
  }

  /** A hold is planned as if running pods had ended, so their coming and going changes nothing. */
  private void onChange(Change change) {
    if (change instanceof Change.ClusterChanged
        || (change instanceof Change.RoomFreed room
            && (room.allocation().isReserved() || room.allocation().permanent()))
        || (change instanceof Change.PodBound bound && bound.pod().kind().permanent())
        || (change instanceof Change.JobStarted started && started.onReservedRoom())) {
      epoch.set(epoch() + 1);
    }
  }

  /** Counts the changes that could let a job hold room where it could not. */
  public long epoch() {
    return epoch.get();
  }

  /** Returns when a job will have waited long enough to hold room, or null if it never may. */
  public @Nullable Instant starvesAt(Job job) {
    Duration wait = state.reserveAfter();
    return wait == null || job.opportunistic() ? null : job.waitingSince().plus(wait);
  }

  public boolean isStarving(Job job) {
    Instant time = starvesAt(job);
    return time != null && !time.isAfter(state.now());
  }

  /** Lets later jobs hold again if the one that they made way for no longer waits. */
  public void review() {
    Blocked first = blocked.get().orElse(null);
    if (first != null && !pending.isQueued(first.job()) && !pending.isChanged(first.job())) {
      unblock();
    }
  }

  /** Returns the room that a starving job is to hold, or null. */
  public @Nullable Plan plan(PlacementRequest request) {
    review();
    Job job = request.job();
    Blocked first = blocked.get().orElse(null);
    long holds = state.jobs().reserving().stream().filter(Job::hasHold).count();
    if (first != null && LONGEST_WAITING.compare(first.job(), job) < 0) {
      Plan plan = first.limited() || holds + 1 >= MAX_HOLDS ? null : planHold(request);
      return plan == null || plan.placed().stream().anyMatch(r -> first.nodes().contains(r.node()))
          ? null
          : plan;
    }
    Plan plan = holds < MAX_HOLDS ? planHold(request) : null;
    Plan alone = plan == null && holds > 0 ? withoutOtherHolds(request) : null;
    boolean isFirst = first != null && first.job().equals(job);
    if (alone != null) {
      Set<String> nodes = new HashSet<>(first != null && isFirst ? first.nodes() : Set.of());
      alone.placed().forEach(room -> nodes.add(room.node()));
      blocked.set(Optional.of(new Blocked(job, nodes, state.isOverLimit(request))));
    } else if (isFirst) {
      unblock();
    }
    return plan;
  }

  private @Nullable Plan planHold(PlacementRequest request) {
    return new Preemptor(state, request, Reservation.Kind.STARVATION).plan();
  }

  private @Nullable Plan withoutOtherHolds(PlacementRequest request) {
    Ledger ledger = state.ledger();
    try (Transaction trial = ledger.begin()) {
      state.jobs().reserving().stream().filter(Job::hasHold).forEach(ledger::cancelReservations);
      List<Allocation> placed = state.placer(request).tryPlace();
      Plan plan = placed == null ? planHold(request) : Plan.of(placed, List.of());
      trial.rollback();
      return plan;
    }
  }

  private void unblock() {
    blocked.set(Optional.empty());
    epoch.set(epoch() + 1);
    state.jobs().requestReview();
  }
}

package dev.berth.gang.internal.backfill;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.placement.LaterRoom;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job whose run time ends before a hold is expected to start may use the held room meanwhile. */
public final class Backfill {
  private final DispatcherState state;
  private final Ledger ledger;

  public Backfill(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
  }

  /** Returns a plan on held room, or null. */
  public @Nullable Plan plan(PlacementRequest request) {
    List<Job> holders = holdersThatStartLater(request.job());
    // A job that could not be evicted on overrunning is not let in.
    if (holders.isEmpty()
        || !state
            .roomBehind(request, pod -> pod.isReserved() && holders.contains(Job.owning(pod)))
            .mayFit()
        || request.job().tasks().stream()
            .anyMatch(task -> !task.member().evictable() || task.pod().kind().permanent())) {
      return null;
    }
    try (Transaction trial = ledger.begin()) {
      List<Allocation> held = takeOffHeldRoom(holders, request);
      List<Allocation> placed = state.placer(request).place();
      if (placed == null) {
        return null;
      }
      for (Allocation room : held) {
        if (!state.cluster().quotas().canBook(room)) {
          return null;
        }
        ledger.add(room);
      }
      trial.rollback();
      return new Plan(placed, List.of(), List.of(), affectedBy(placed, holders), List.of());
    }
  }

  /** Where only a node's own room counts, the nodes that are still full are left as they are. */
  private List<Allocation> takeOffHeldRoom(List<Job> holders, PlacementRequest request) {
    List<Allocation> held = new ArrayList<>();
    if (!state.shortcuts().apply() || state.reachesBeyondItsNodes(request)) {
      holders.forEach(holder -> held.addAll(ledger.reservationsOf(holder)));
      holders.forEach(Job::cancelReservation);
      return held;
    }
    LaterRoom.View soon = state.cluster().laterRoom().soon();
    soon.slots(Iterables.all(request.podSets(), podSet -> podSet.fit().takesShare())).stream()
        .filter(
            slot -> Iterables.any(request.podSets(), podSet -> podSet.fit().hasRoom(soon.at(slot))))
        .forEach(
            slot ->
                ledger.at(slot).allocations().stream()
                    .filter(pod -> pod.isReserved() && holders.contains(Job.owning(pod)))
                    .forEach(held::add));
    held.forEach(room -> ledger.remove(room.name()));
    return held;
  }

  private List<Job> holdersThatStartLater(Job job) {
    Optional<Duration> runtime = job.spec().runtime();
    if (runtime.isEmpty() || job.live() > 0 || state.jobs().reserving().isEmpty()) {
      return List.of();
    }
    Instant end = state.now().plus(runtime.get());
    return state.jobs().holders().stream()
        .filter(holder -> !holder.equals(job) && !holder.bars(job))
        .filter(holder -> expectedStart(holder).filter(start -> !end.isAfter(start)).isPresent())
        .toList();
  }

  /** The holders that share a node with the placement. If none does, they share a limit with it. */
  private List<Job> affectedBy(List<Allocation> placed, List<Job> holders) {
    Set<Object> owners = new HashSet<>();
    placed.forEach(
        member ->
            ledger.nodeOf(member).allocations().stream()
                .filter(Allocation::isReserved)
                .forEach(room -> owners.add(room.owner())));
    List<Job> sharing = holders.stream().filter(owners::contains).toList();
    return sharing.isEmpty() ? holders : sharing;
  }

  /** Returns when the last pod in the way of a hold ends, if they all state a run time. */
  public Optional<Instant> expectedStart(Job holder) {
    Reservation hold = holder.reservation();
    if (hold == null || !holder.hasHold()) {
      return Optional.empty();
    }
    return hold.lastEnd(state.jobs()).map(end -> Comparators.max(end, state.now()));
  }

  /** Lets a started job into a hold, and has it looked at when its run time ends and just after. */
  public void admit(Job job, Reservation hold) {
    job.backfillInto(hold);
    Instant end = job.expectedEnd().orElseThrow();
    for (Instant due : List.of(end, end.plusMillis(1))) {
      // If it is late already, this dispatch evicts it.
      if (due.isAfter(state.now()) && state.holds().evictsOverruns()) {
        state.timers().schedule(due, () -> !hasLeft(job), state.jobs()::requestReview);
      }
    }
  }

  /** A job that was backfilled into an earlier hold must end in time for a new one too. */
  public void admitAwaited(Reservation hold) {
    backfilledAmong(hold.awaited()).forEach(job -> admit(job, hold));
  }

  /** What a new hold that awaits these pods would have in its way. */
  public Stream<Allocation> inTheWay(List<String> awaited) {
    return Stream.concat(
            awaited.stream().map(ledger::allocation).filter(Objects::nonNull),
            backfilledAmong(awaited).flatMap(job -> job.liveAllocations().stream()))
        .distinct();
  }

  private Stream<Job> backfilledAmong(List<String> pods) {
    return pods.stream()
        .map(pod -> requireNonNull(state.jobs().task(pod)).job())
        .filter(job -> job.isBackfilled() && job.expectedEnd().isPresent())
        .distinct();
  }

  /**
   * Evicts the jobs on a holder's room whose run time is up, as far as protection, sharers, budgets
   * and minimum run times allow.
   */
  public void evictOverruns(Job holder, Evictor evictor) {
    Reservation hold = requireNonNull(holder.reservation());
    hold.backfilled().stream().filter(Backfill::hasLeft).toList().forEach(hold::removeBackfilled);
    for (Job job : inOrderOfEviction(hold, holder)) {
      Instant end = job.expectedEnd().orElse(Instant.MAX);
      boolean lastInTheWay = end.equals(state.now()) && awaitsOnlyBackfilled(hold);
      if (job.live() > 0
          && state.holds().evictsOverruns()
          && job.shieldedUntil(state.now()) == null
          && (end.isBefore(state.now()) || lastInTheWay)
          && isInTheWay(job, holder)
          && !job.isSpared(state.now())
          && !state.jobs().restraints().spared().containsEntry(holder, job)
          && mayStop(job)) {
        holder.bar(job);
        evictor.evict(job, job.liveAllocations(), true, holder, EvictionReason.BACKFILL_OVERRUN);
      }
    }
  }

  private boolean mayStop(Job job) {
    List<Allocation> pods = job.liveAllocations();
    return Iterables.all(pods, pod -> job.task(pod.name()).mayStopAmong(pods))
        && state.budgets().allow(pods);
  }

  /**
   * Those on the held nodes go in any case. Then the largest go first, so that no later eviction
   * makes one for a maximum needless.
   */
  private List<Job> inOrderOfEviction(Reservation hold, Job holder) {
    // It is asked at every dispatch, and mostly nobody is late.
    if (hold.backfilled().size() < 2
        || Iterables.all(
            hold.backfilled(), job -> job.expectedEnd().orElse(Instant.MAX).isAfter(state.now()))) {
      return List.copyOf(hold.backfilled());
    }
    Set<String> held = heldNodes(holder);
    Reason limit = limitOnceAllHaveLeft(holder);
    Resource lacking =
        limit == null
            ? Resource.GPU
            : limit.shortage().map(Shortage::resource).orElse(Resource.GPU);
    return hold.backfilled().stream()
        .sorted(
            Comparator.<Job, Boolean>comparing(
                    job -> !Iterables.any(job.liveAllocations(), pod -> held.contains(pod.node())))
                .thenComparingLong(
                    job ->
                        -job.liveAllocations().stream()
                            .mapToLong(pod -> Job.costOf(pod).get(lacking))
                            .sum()))
        .toList();
  }

  private Set<String> heldNodes(Job holder) {
    return ledger.reservationsOf(holder).stream().map(Allocation::node).collect(Collectors.toSet());
  }

  private @Nullable Reason limitOnceAllHaveLeft(Job holder) {
    try (Transaction later = ledger.begin()) {
      state.jobs().terminating().forEach(pod -> ledger.remove(pod.name()));
      Reason limit = state.overLimit(holder, requireNonNull(holder.reservation()).quota());
      later.rollback();
      return limit;
    }
  }

  /** A hold that has moved awaits the jobs that were backfilled before. */
  private static boolean awaitsOnlyBackfilled(Reservation hold) {
    return hold.inTheWay().allMatch(pod -> hold.backfilled().contains(Job.owning(pod)));
  }

  /** Whether a job is on the held nodes, or keeps the holder out by a maximum, quota or rule. */
  private boolean isInTheWay(Job job, Job holder) {
    Reason limit = limitOnceAllHaveLeft(holder);
    Resource lacking = limit == null ? null : limit.shortage().map(Shortage::resource).orElse(null);
    if (limit != null
        && lacking != null
        && state.countsTowards(limit, holder, job)
        && Iterables.any(job.liveAllocations(), pod -> Job.costOf(pod).get(lacking) > 0)) {
      return true;
    }
    Set<String> held = heldNodes(holder);
    return !held.isEmpty()
        && (job.liveAllocations().stream().anyMatch(pod -> held.contains(pod.node()))
            || (job.guaranteed()
                && holder.guaranteed()
                && job.spec().tenant().equals(holder.spec().tenant()))
            || (!PlacementRequest.ofUnstarted(holder).isLocal(state.cluster().engine())
                && blocksFromAfar(job, holder)));
  }

  /**
   * Whether a rule between pods would keep the holder off its room once all else there has gone.
   */
  private boolean blocksFromAfar(Job job, Job holder) {
    return !couldStartLater(holder, pod -> job.equals(pod.owner()) && pod.isLive())
        && couldStartLater(holder, pod -> false);
  }

  private boolean couldStartLater(Job holder, Predicate<Allocation> stays) {
    List<Allocation> room =
        ledger.reservationsOf(holder).stream()
            .map(held -> held.in(Placement.State.STARTING))
            .toList();
    List<Allocation> leaving = new ArrayList<>(state.jobs().terminating());
    requireNonNull(holder.reservation()).inTheWay().filter(stays.negate()).forEach(leaving::add);
    try (Transaction later = ledger.begin()) {
      state.jobs().cancelReservations(any -> true);
      leaving.forEach(pod -> ledger.remove(pod.name()));
      boolean fits = state.cluster().rebook(room);
      later.rollback();
      return fits;
    }
  }

  private static boolean hasLeft(Job job) {
    return job.live() + job.terminating() == 0;
  }
}

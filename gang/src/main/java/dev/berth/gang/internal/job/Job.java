package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A submitted gang, as a state machine. Each transition changes the ledger and the {@link JobState}
 * together, and rolls back with the ledger. Where others must act on it, it publishes a {@link
 * Change}.
 */
public final class Job extends JobInfo {
  private final JobStore store;
  private final Ledger ledger;
  private final Members members;
  private final Lifecycle lifecycle;

  Job(JobStore store, Gang spec, long sequence, Instant submittedAt, LifecycleState lifecycle) {
    super(
        store.ledger(),
        ImmutableJobState.of(
            spec, sequence, submittedAt, submittedAt, spec.submittedAt().isPresent(), lifecycle));
    this.store = store;
    this.ledger = store.ledger();
    this.members = new Members(this, store);
    this.lifecycle = new Lifecycle(this, store);
  }

  public Members members() {
    return members;
  }

  public Lifecycle lifecycle() {
    return lifecycle;
  }

  public Relocation relocation() {
    return new Relocation(this);
  }

  /** Whether the host has confirmed all its live members. */
  public boolean isConfirmed() {
    return confirmed() == live();
  }

  /** Returns the job that an allocation belongs to. */
  public static Job owning(Allocation allocation) {
    return (Job) requireNonNull(allocation.owner());
  }

  /** What an allocation counts for in its queue: also by card model, if any quota names one. */
  public static Resources costOf(Allocation allocation) {
    return allocation.owner() instanceof Job job && job.chargesModels()
        ? allocation.costByModel()
        : allocation.cost();
  }

  public boolean chargesModels() {
    return store.cardModels().areCharged();
  }

  @Override
  public long cardsGranule() {
    return store.cardModels().anyNodeIsMixed()
        ? 1
        : Math.max(
            1,
            PlacementRequest.ofUnstarted(this).podSets().stream()
                .mapToLong(podSet -> podSet.pod().requests().get(Resource.GPU))
                .reduce(0, LongMath::gcd));
  }

  @Override
  public Set<String> cardModels() {
    return PlacementRequest.ofUnstarted(this).cardModels();
  }

  // Transitions that the host causes.

  /** Takes new terms. Returns whether its pods must be charged to another quota. */
  public boolean changeSpec(Gang next) {
    changed();
    cancelReservation();
    boolean otherQuota =
        !next.tenant().equals(spec().tenant())
            || !next.pinnedCell().equals(spec().pinnedCell())
            || (next.priority() < 0) != (priority() < 0);
    if (otherQuota) {
      uncharge();
      set(state().withDemoted(false));
      tasks().forEach(Task::allowGuarantee);
    }
    next.submittedAt().ifPresent(time -> set(state().withSubmittedAt(time)));
    List<Allocation> held = allocations();
    whileUnbooked(held, () -> set(state().withSpec(next).withWaitReported(false)));
    tasks().forEach(Task::refreshGang);
    if (!held.isEmpty()) {
      store.publish(new Change.TimesChanged(this));
      recordsChanged();
      store.clusterChanged();
    }
    return otherQuota && guaranteed() && !held.isEmpty();
  }

  /** Takes what a member's record says of its gang, as after a restart. */
  public void restore(Task task, PlacementRecord record) {
    changed();
    task.restore(record);
    relocation().restore(task, record);
    members.restoreSuccesses(record.succeeded());
    long sequence = record.sequence().orElse(sequence());
    store.skipSequence(sequence);
    set(state().withBackfilled(state().backfilled() || record.backfilled()).withSequence(sequence));
    // A pod that is leaving may have the record of an earlier run of its gang.
    record
        .startedAt()
        .filter(time -> state().startedAt() == null || time.isAfter(state().startedAt()))
        .ifPresent(time -> setTimes(state().withStartedAt(time)));
    members.raiseImpliedMinimum();
  }

  /** Takes what was stored of it. Call before any member is placed. */
  public void restore(JobProgress progress) {
    store.skipSequence(progress.sequence());
    setTimes(
        state()
            .withSequence(progress.sequence())
            .withSubmittedAt(progress.submittedAt())
            .withWaitingSince(progress.waitingSince())
            .withDated(true)
            .withStartedAt(progress.startedAt())
            .withCheckpointedAt(progress.checkpointedAt())
            .withSucceeded(progress.succeeded())
            .withImpliedMinimum(progress.impliedMinimum())
            .withDemoted(progress.demoted())
            .withBackfilled(progress.backfilled())
            .withService(progress.service())
            .withLenders(progress.lenders()));
  }

  /** A member could not be started. With no other on a node, the job never ran. */
  void startRevoked() {
    if (!isRemoved()) {
      setRunning(isRunning() && live() > 0);
    }
  }

  /** The host is to be told again that it waits. */
  void waitsAnew() {
    set(state().withWaitReported(false));
  }

  /** The time for which it was suspended does not count towards a hold. */
  void restartWait() {
    set(state().withResumed(true).withWaitReported(false).withHoldRound(null));
  }

  /** Has these live members leave, though for no preemptor. */
  void stop(List<Task> tasks, Termination how) {
    changed();
    cancelReservation();
    tasks.forEach(task -> task.terminate(how));
    setRunning(isRunning() && live() > 0 && minimumMet());
  }

  /** The host will not stop a member, so the job runs on and is no victim for a while. */
  public void stopRefused(Task task, Instant sparedUntil) {
    changed();
    lifecycle.refused(task);
    task.setTermination(null);
    // The job may have chosen another domain or chain while the member was leaving.
    cancelReservation();
    if (!isSpared(sparedUntil)) {
      set(state().withSparedUntil(sparedUntil));
    }
    setRunning(true);
    recordsChanged();
  }

  /** The host would no longer refuse to stop it. */
  public void stopSparing() {
    if (state().sparedUntil() != null) {
      set(state().withSparedUntil(null));
      store.clusterChanged();
    }
  }

  /** The host has saved its work. */
  public void checkpointed(Instant time) {
    if (!isRunning()) {
      // Its place in the order may depend on it.
      changed();
    }
    setTimes(state().withCheckpointedAt(time));
  }

  private void setTimes(ImmutableJobState next) {
    set(next);
    store.publish(new Change.TimesChanged(this));
  }

  /** Forgets the job, and frees all that it holds. */
  public void withdraw() {
    List.copyOf(tasks()).forEach(members::forget);
    remove();
  }

  // Transitions that a dispatch causes.

  /** Fills in the times that the host left out. */
  public void fillInTimes(Instant now) {
    if (!state().dated()) {
      Instant submittedAt = spec().submittedAt().orElse(now);
      set(state().withSubmittedAt(submittedAt).withWaitingSince(submittedAt).withDated(true));
    }
    if (state().resumed()) {
      set(state().withWaitingSince(now).withResumed(false));
    }
    if (state().startedAt() == null && live() > 0) {
      setTimes(state().withStartedAt(now));
    }
    store.reindex(this);
  }

  /** From now on it receives service at the rate of its live members. */
  public void meter(Instant now) {
    set(
        state()
            .withService(
                service().withRate(liveGpu() > 0 ? liveGpu() : (long) live() * Gpu.WHOLE, now)));
  }

  /** How long a job with live members waited before they started. */
  public Duration waitedForRun() {
    Instant start = requireNonNullElse(startedAt(), waitingSince());
    return Comparators.max(state().earlierWait(), Duration.between(waitingSince(), start));
  }

  /** Brings the phase in line with the members. Returns whether it fell below its minimum. */
  public boolean reconcile(Instant now) {
    boolean fell = isRunning() && !minimumMet();
    if (fell) {
      set(state().withEarlierWait(waitedForRun()).withWaitingSince(now).withWaitReported(false));
    }
    setRunning(live() > 0 && minimumMet());
    set(state().withDemoted(state().demoted() && live() > 0));
    if (live() == 0 || minimumMet()) {
      endRepair();
    }
    return fell;
  }

  /** It runs below its minimum, and has until then to get it back. */
  public void beginRepair(Instant until) {
    set(state().withRepairUntil(until));
    store.reindex(this);
  }

  /** The next look at it gives it its time for repair again. */
  public void repairAnew() {
    set(state().withRepairUntil(null).withStalled(false));
  }

  /** Books room for the replacement of a lost member. */
  public void keepForRepair(Allocation room) {
    if (reservation() == null) {
      reserve(
          new Reservation(ledger, Reservation.Kind.REPAIR, List.of(), Resources.none()), List.of());
    }
    ledger.add(room.in(Placement.State.RESERVED));
  }

  /** Its time for repair has run out, so it yields to whoever can use its room. */
  public void stall() {
    if (keepsRoomForRepair()) {
      cancelReservation();
    }
    set(state().withStalled(true).withVacancy(null));
    store.reindex(this);
    store.publish(new Change.MoreEvictable());
  }

  private void endRepair() {
    if (keepsRoomForRepair()) {
      cancelReservation();
    }
    set(state().withVacancy(null).withRepairUntil(null).withStalled(false));
    store.reindex(this);
  }

  /** Sets when its minimum run time ends. Returns whether that is news. */
  public boolean shieldUntil(@Nullable Instant time) {
    boolean isNews = !Objects.equals(time, state().shieldedUntil());
    if (isNews) {
      set(state().withShieldedUntil(time));
    }
    return isNews;
  }

  /** Sets when the order may let more jobs evict it. Returns whether that is news. */
  public boolean reviewAt(@Nullable Instant time) {
    boolean isNews = !Objects.equals(time, state().reviewAt());
    set(state().withReviewAt(time));
    return isNews;
  }

  /** This many members have been booked as starting, in place of its reservation if it had one. */
  public void start(int members, Instant now) {
    endReservation();
    if (live() == members) {
      // A backfilled job promised to end in time only for its previous run.
      if (state().backfilled()) {
        leaveHeldRoom();
      }
      set(
          state()
              .withService(service().plusSaved(savedTime()))
              .withStartedAt(now)
              .withEarlierWait(Duration.ZERO)
              .withBackfilled(false)
              .withShieldedUntil(null));
      lifecycle.set(lifecycle.state().withStillStarting(true));
    }
    if (holdRound() != null) {
      set(state().withHoldRound(null).withLostRoomToAGuarantee(false).withBarred(Set.of()));
    }
    set(state().withExpiries(0));
    relocation().end();
    setRunning(true);
    endRepair();
    store.publish(new Change.JobStarted(this));
    if (hasExtras()) {
      store.publish(new Change.MoreEvictable());
    }
  }

  /** Books room that the awaited pods have yet to leave. */
  public Reservation reserve(List<Allocation> room, List<String> awaited) {
    return reserve(
        new Reservation(ledger, Reservation.Kind.PREEMPTION, awaited, Resources.none()), room);
  }

  /** Holds room on which the awaited pods still run, in place of any earlier hold. */
  public Reservation hold(List<Allocation> room, List<String> awaited, Resources quota) {
    releaseReservedRoom();
    if (!room.isEmpty()) {
      lifecycle.set(lifecycle.state().withClearedRoom(true));
    }
    return reserve(new Reservation(ledger, Reservation.Kind.HOLD, awaited, quota), room);
  }

  // Listeners ask what kind a reservation is, so that is set before it is booked and cleared after.
  Reservation reserve(Reservation reservation, List<Allocation> room) {
    set(state().withReservation(reservation));
    room.forEach(allocation -> ledger.add(allocation.in(Placement.State.RESERVED)));
    store.setReserving(this, true);
    store.publish(new Change.JobReserved(this));
    return reservation;
  }

  public void setHoldRound(@Nullable HoldRound round) {
    set(
        state()
            .withHoldRound(round)
            .withLostRoomToAGuarantee(
                state().lostRoomToAGuarantee() && round != null && round.pausedUntil() == null));
  }

  public void loseRoomToAGuarantee() {
    set(state().withLostRoomToAGuarantee(true));
  }

  /** Keeps a job that overran off this one's held room, until this one starts. */
  public void bar(Job other) {
    set(
        state()
            .withBarred(
                ImmutableSet.<String>builder().addAll(state().barred()).add(other.name()).build()));
  }

  /** Notes that it gets room that was reclaimed from these queues. */
  public void addLenders(Set<String> queues) {
    set(state().withLenders(Sets.union(lenders(), queues)));
  }

  /** These pods have been evicted for it by one plan. */
  public void evicted(List<String> pods) {
    lifecycle.set(lifecycle.state().withClearedRoom(true));
    Set<String> again = Set.copyOf(pods);
    Stream<List<String>> earlier =
        leavingVictims().stream()
            .map(set -> set.stream().filter(pod -> !again.contains(pod)).toList());
    set(state().withVictims(Stream.concat(earlier, Stream.of(pods)).toList()));
  }

  /** The pods of each plan that has evicted for it, as far as some are still leaving. */
  public List<List<String>> leavingVictims() {
    return state().victims().isEmpty()
        ? List.of()
        : state().victims().stream()
            .filter(
                pods ->
                    pods.stream()
                        .map(store::task)
                        .anyMatch(task -> task != null && task.isEvicted()))
            .toList();
  }

  /** Gives up its reserved room, or takes note that the ledger has. */
  public void cancelReservation() {
    releaseReservedRoom();
    if (reservation() != null) {
      changed();
      set(
          state()
              .withWaitReported(state().waitReported() && !reserves(Reservation.Kind.PREEMPTION)));
      endReservation();
    }
  }

  private void releaseReservedRoom() {
    ledger.cancelReservations(this).forEach(room -> store.publish(new Change.RoomFreed(room)));
  }

  /** Its victims have taken too long, so it gives up its room and plans no longer count on them. */
  public void expireReservation() {
    requireNonNull(reservation())
        .stillAwaited()
        .filter(Allocation::isTerminating)
        .forEach(pod -> owning(pod).task(pod.name()).markOverdue());
    set(state().withExpiries(state().expiries() + 1));
    relocation().end();
    cancelReservation();
  }

  /** Books its reserved members as starting, and returns them. */
  public List<Allocation> bookReservedAsStarting() {
    List<Allocation> starting =
        ledger.reservationsOf(this).stream()
            .map(room -> room.in(Placement.State.STARTING))
            .toList();
    starting.forEach(ledger::put);
    return starting;
  }

  /** It runs on room that is held for another job, and must end in time. */
  public void backfillInto(Reservation hold) {
    set(state().withBackfilled(true));
    hold.addBackfilled(this);
  }

  /**
   * Loses members to a preemptor.
   *
   * @param revoked those whose start the host has not seen, which just wait again
   * @param evicted those that the host is to stop
   */
  public void preempt(
      Collection<String> revoked, List<Allocation> evicted, boolean whole, Instant now) {
    changed();
    if (whole) {
      cancelReservation();
      if (!revoked.isEmpty()) {
        leaveHeldRoom();
      }
      set(state().withLenders(Set.of()));
      if (!evicted.isEmpty()) {
        set(state().withWaitingSince(now).withWaitReported(false).withHoldRound(null));
      }
    }
    revoked.forEach(this::release);
    if (!evicted.isEmpty()) {
      Termination how = lifecycle.evicted(whole);
      evicted.forEach(allocation -> task(allocation.name()).terminate(how));
    }
    setRunning(!whole && minimumMet());
  }

  /** Loses its tenant's guarantee, to a preemptor or for want of quota, and runs on where it is. */
  public void demote(@Nullable Job preemptor) {
    changed();
    store
        .events()
        .add(
            GangEvent.Kind.DEMOTED,
            this,
            List.of(),
            preemptor == null ? "TENANT_QUOTA" : "TENANT_PRIORITY",
            preemptor,
            () ->
                preemptor == null
                    ? "its tenant's quota does not cover it"
                    : "its guarantee goes to " + preemptor);
    cancelReservation();
    uncharge();
    set(state().withDemoted(true));
    recordsChanged();
    store.clusterChanged();
  }

  /** Takes its live members off its tenant's quota. */
  public void uncharge() {
    for (Allocation allocation : liveAllocations()) {
      if (allocation.charge() != null) {
        task(allocation.name()).rememberCells(allocation);
        ledger.put(allocation.chargedTo(null));
      }
    }
  }

  /** Notes that the host is to be told that it waits. Returns false if the host knows. */
  public boolean reportWait() {
    boolean isNews = !state().waitReported();
    set(state().withWaitReported(true));
    return isNews;
  }

  /** Notes what a plugin threw on it, or with null that it was placed without a failure. */
  public void setFailure(@Nullable PluginException failure) {
    set(state().withFailure(failure));
  }

  public void markLabelsMatter() {
    set(state().withLabelsMatter(true));
  }

  /** Has the next dispatch look at the job afresh. */
  public void changed() {
    touched();
    store.publish(new Change.JobChanged(this));
  }

  @Override
  void touched() {
    store.touched(this);
  }

  public void recordsChanged() {
    store.publish(new Change.RecordsChanged(this));
  }

  private void setRunning(boolean running) {
    set(state().withPhase(running ? JobState.Phase.RUNNING : JobState.Phase.WAITING));
  }

  private void endReservation() {
    if (reservation() != null) {
      set(state().withReservation(null));
      store.setReserving(this, false);
      store.publish(new Change.ReservationEnded(this));
    }
  }

  private void leaveHeldRoom() {
    store.reserving().forEach(job -> requireNonNull(job.reservation()).removeBackfilled(this));
  }

  Allocation release(String pod) {
    Allocation freed = requireNonNull(ledger.remove(pod));
    store.publish(new Change.RoomFreed(freed));
    return freed;
  }

  void remove() {
    if (isRemoved()) {
      return;
    }
    if (reservation() != null) {
      cancelReservation();
    }
    set(state().withPhase(JobState.Phase.REMOVED));
    store.unregister(this);
    store.publish(new Change.JobRemoved(this));
  }

  /** Listeners count an allocation under its queue, priority and role, so those change off it. */
  void whileUnbooked(List<Allocation> allocations, Runnable change) {
    allocations.forEach(allocation -> ledger.remove(allocation.name()));
    change.run();
    allocations.forEach(allocation -> ledger.add(allocation.inGang(info())));
  }

  JobStore store() {
    return store;
  }

  @Override
  public Resources leastRequest() {
    return PlacementRequest.of(this).least();
  }
}

package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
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

  Job(JobStore store, Gang spec, long sequence, Instant submittedAt) {
    super(
        store.ledger(),
        ImmutableJobState.of(
            spec, sequence, submittedAt, submittedAt, spec.submittedAt().isPresent()));
    this.store = store;
    this.ledger = store.ledger();
  }

  /** Returns the job that an allocation belongs to. */
  public static Job owning(Allocation allocation) {
    return (Job) requireNonNull(allocation.owner());
  }

  // Transitions that the host causes.

  /** Takes a submission: new members are added, and known ones changed. */
  public void addMembers(List<Member> members) {
    changed();
    for (Member member : members) {
      Task task = tasksByName().get(member.pod().name());
      if (task == null) {
        task = new Task(this, member);
        membersChange();
        tasksByName().put(task.name(), task);
        store.register(task);
        set(state().withWaitReported(false));
      } else if (!task.member().equals(member)) {
        task.change(member);
      }
    }
    raiseImpliedMinimum();
  }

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
    Map<String, Integer> succeeded = new TreeMap<>(state().succeeded());
    record.succeeded().forEach((role, count) -> succeeded.merge(role, count, Math::max));
    long sequence = record.sequence().orElse(sequence());
    store.skipSequence(sequence);
    set(
        state()
            .withSucceeded(succeeded)
            .withBackfilled(state().backfilled() || record.backfilled())
            .withSequence(sequence));
    // A pod that is leaving may have the record of an earlier run of its gang.
    record
        .startedAt()
        .filter(time -> state().startedAt() == null || time.isAfter(state().startedAt()))
        .ifPresent(time -> setTimes(state().withStartedAt(time)));
    raiseImpliedMinimum();
  }

  /** A member could not be started, and waits again. */
  public void startFailed(Task task) {
    changed();
    noteLoss(task);
    release(task.name());
    task.forgetRecord();
    set(state().withWaitReported(false));
    setRunning(isRunning() && live() > 0);
  }

  /** The host will not evict a member, so the job runs on and is no victim for a while. */
  public void evictionRefused(Task task, Instant sparedUntil) {
    changed();
    task.cancelTermination();
    // The job may have chosen another domain or chain while the member was leaving.
    cancelReservation();
    set(state().withSparedUntil(sparedUntil));
    setRunning(true);
    recordsChanged();
  }

  /** Forgets a member. Success counts only for one that held a node and was not being evicted. */
  public void memberGone(Task task, boolean succeeded) {
    changed();
    Allocation allocation = ledger.allocation(task.name());
    if (allocation != null && allocation.isReserved()) {
      cancelReservation();
    } else if (allocation != null) {
      if (!succeeded) {
        noteLoss(task);
      }
      release(task.name());
      if (succeeded && !task.isEvicted()) {
        Map<String, Integer> byRole = new TreeMap<>(state().succeeded());
        byRole.merge(task.role(), 1, IntMath::saturatedAdd);
        set(state().withSucceeded(byRole));
        store.publish(new Change.MemberSucceeded(this));
      }
    }
    drop(task);
  }

  /** The host has saved its work. */
  public void checkpointed(Instant time) {
    setTimes(state().withCheckpointedAt(time));
  }

  private void setTimes(ImmutableJobState next) {
    set(next);
    store.publish(new Change.TimesChanged(this));
  }

  /** Call before a member leaves unasked. Each loss gives the job its time for repair anew. */
  void noteLoss(Task task) {
    Allocation allocation = requireNonNull(ledger.allocation(task.name()));
    if (allocation.isLive() && live() > 1) {
      set(
          state()
              .withVacancy(new Vacancy(task, allocation.node(), state().vacancy()))
              .withRepairUntil(null)
              .withStalled(false));
    }
  }

  /** Forgets the job, and frees all that it holds. */
  public void withdraw() {
    List.copyOf(tasks()).forEach(task -> memberGone(task, false));
    remove();
  }

  // Transitions that a dispatch causes.

  /** Fills in the times that the host left out. */
  public void fillInTimes(Instant now) {
    if (!state().dated()) {
      Instant submittedAt = spec().submittedAt().orElse(now);
      set(state().withSubmittedAt(submittedAt).withWaitingSince(submittedAt).withDated(true));
    }
    if (state().startedAt() == null && live() > 0) {
      setTimes(state().withStartedAt(now));
    }
    store.reindex(this);
  }

  /** Brings the phase in line with the members. Returns whether it fell below its minimum. */
  public boolean reconcile(Instant now) {
    boolean fell = isRunning() && !minimumMet();
    if (fell) {
      set(state().withWaitingSince(now).withWaitReported(false));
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

  /** Forgets the pending members, which can never be placed as asked. */
  public void rejectPending() {
    pendingTasks().forEach(this::drop);
  }

  /** This many members have been booked as starting, in place of its reservation if it had one. */
  public void start(int members, Instant now) {

    endReservation();
    if (live() == members) {
      // A backfilled job promised to end in time only for its previous run.
      if (state().backfilled()) {
        leaveHeldRoom();
      }
      set(state().withStartedAt(now).withBackfilled(false).withShieldedUntil(null));
    }
    if (holdRound() != null) {
      set(state().withHoldRound(null).withLostRoomToAGuarantee(false).withBarred(Set.of()));
    }
    set(state().withExpiries(0));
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
    return reserve(new Reservation(ledger, Reservation.Kind.HOLD, awaited, quota), room);
  }

  // Listeners ask what kind a reservation is, so that is set before it is booked and cleared after.
  private Reservation reserve(Reservation reservation, List<Allocation> room) {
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
    for (String pod : requireNonNull(reservation()).awaited()) {
      Optional.ofNullable(store.task(pod)).ifPresent(Task::markOverdue);
    }
    set(state().withExpiries(state().expiries() + 1));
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
    evicted.forEach(allocation -> task(allocation.name()).terminate(true));
    setRunning(!whole && minimumMet());
  }

  /** Loses its tenant's guarantee, and runs on where it is. */
  public void demote() {
    changed();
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
    store.publish(new Change.JobChanged(this));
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

  private void raiseImpliedMinimum() {
    if (spec().minMember().isEmpty()) {
      int members = Ints.saturatedCast((long) size() - terminating() + present() - live());
      set(state().withImpliedMinimum(Math.max(state().impliedMinimum(), members)));
    }
  }

  private void leaveHeldRoom() {
    store.reserving().forEach(job -> requireNonNull(job.reservation()).removeBackfilled(this));
  }

  private void release(String pod) {
    store.publish(new Change.RoomFreed(requireNonNull(ledger.remove(pod))));
  }

  /** The job outlives its members only while it has successes that later members will need. */
  private void drop(Task task) {
    membersChange();
    tasksByName().remove(task.name());
    store.unregister(task);
    if (size() == 0 && (state().succeeded().isEmpty() || minimumMet())) {
      remove();
    }
  }

  private void membersChange() {
    ledger.onRollback(this::forgetRequest);
    forgetRequest();
  }

  private void remove() {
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
    allocations.forEach(ledger::add);
  }

  JobStore store() {
    return store;
  }

  @Override
  public Resources leastRequest() {
    return PlacementRequest.of(this).least();
  }
}

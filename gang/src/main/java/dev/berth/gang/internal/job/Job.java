package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.facts.Reserver;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A submitted gang, as a state machine. Each transition changes the ledger and the {@link JobState}
 * together, rolls back with the ledger, and publishes what happened as a {@link Change}.
 */
public final class Job implements JobView, Reserver {
  /** By time of submission, and then by order of submission. */
  public static final Comparator<Job> OLDEST_FIRST =
      Comparator.comparing(Job::submittedAt)
          .thenComparingLong(Job::sequence)
          .thenComparing(Job::name);

  private final JobStore store;
  private final Ledger ledger;
  private final UndoableMap<String, Task> tasks;
  private final TaskCounts counts = new TaskCounts();

  /** Its place among the jobs of this dispatcher. Unlike the sequence, it never changes. */
  private final long arrival;

  private ImmutableJobState state;

  Job(JobStore store, Gang spec, long sequence, Instant now) {
    this.store = store;
    this.ledger = store.ledger();
    this.tasks = new UndoableMap<>(ledger);
    this.arrival = sequence;
    Instant submittedAt = spec.submittedAt().orElse(now);
    state =
        ImmutableJobState.of(
            spec, sequence, submittedAt, submittedAt, spec.submittedAt().isPresent());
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
      Task task = tasks.get(member.pod().name());
      if (task == null) {
        task = new Task(this, member);
        tasks.put(task.name(), task);
        store.register(task);
        set(state.withWaitReported(false));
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
      set(state.withDemoted(false));
      tasks().forEach(Task::allowGuarantee);
    }
    next.submittedAt().ifPresent(time -> set(state.withSubmittedAt(time)));
    List<Allocation> held = allocations();
    rebook(held, () -> set(state.withSpec(next).withWaitReported(false)));
    if (!held.isEmpty()) {
      recordsChanged();
      store.clusterChanged();
    }
    return otherQuota && guaranteed() && !held.isEmpty();
  }

  /** Takes what a member's record says of its gang, as after a restart. */
  public void restore(Task task, PlacementRecord record) {
    changed();
    task.restore(record);
    Map<String, Integer> succeeded = new TreeMap<>(state.succeeded());
    record.succeeded().forEach((role, count) -> succeeded.merge(role, count, Math::max));
    long sequence = record.sequence().orElse(sequence());
    store.skipSequence(sequence);
    set(
        state
            .withSucceeded(succeeded)
            .withBackfilled(state.backfilled() || record.backfilled())
            .withSequence(sequence));
    // A pod that is leaving may have the record of an earlier run of its gang.
    record
        .startedAt()
        .filter(time -> state.startedAt() == null || time.isAfter(state.startedAt()))
        .ifPresent(time -> set(state.withStartedAt(time)));
    raiseImpliedMinimum();
  }

  /** A member could not be started, and waits again. */
  public void startFailed(Task task) {
    changed();
    release(task.name());
    task.forgetRecord();
    set(state.withWaitReported(false));
    setRunning(isRunning() && live() > 0);
  }

  /** The host will not evict a member, so the job runs on and is no victim for a while. */
  public void evictionRefused(Task task, Instant sparedUntil) {
    changed();
    task.cancelTermination();
    // The job may have chosen another domain or chain while the member was leaving.
    cancelReservation();
    set(state.withSparedUntil(sparedUntil));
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
      release(task.name());
      if (succeeded && !task.isEvicted()) {
        Map<String, Integer> byRole = new TreeMap<>(state.succeeded());
        byRole.merge(task.role(), 1, IntMath::saturatedAdd);
        set(state.withSucceeded(byRole));
        recordsChanged();
      }
    }
    drop(task);
  }

  /** Forgets the job, and frees all that it holds. */
  public void withdraw() {
    List.copyOf(tasks()).forEach(task -> memberGone(task, false));
    remove();
  }

  // Transitions that a dispatch causes.

  /** Fills in the times that the host left out. */
  public void date(Instant now) {
    if (!state.dated()) {
      Instant submittedAt = spec().submittedAt().orElse(now);
      set(state.withSubmittedAt(submittedAt).withWaitingSince(submittedAt).withDated(true));
    }
    if (state.startedAt() == null && live() > 0) {
      set(state.withStartedAt(now));
    }
  }

  /** Brings the phase in line with the members. Returns whether it fell below its minimum. */
  public boolean reconcile(Instant now) {
    boolean fell = isRunning() && !minimumMet();
    if (fell) {
      set(state.withWaitingSince(now).withWaitReported(false));
    }
    setRunning(live() > 0 && minimumMet());
    set(state.withDemoted(state.demoted() && live() > 0));
    return fell;
  }

  /** Forgets the pending members, which can never be placed as asked. */
  public void rejectPending() {
    pendingTasks().forEach(this::drop);
  }

  /** This many members have been booked as starting, in place of its reservation if it had one. */
  public void start(int members, Instant now) {
    boolean onReservedRoom = reservation() != null;
    endReservation();
    if (live() == members) {
      // A backfilled job promised to end in time only for its previous run.
      if (state.backfilled()) {
        leaveHeldRoom();
      }
      set(state.withStartedAt(now).withBackfilled(false));
    }
    setRunning(true);
    store.publish(new Change.JobStarted(this, onReservedRoom));
  }

  /** Books room that the awaited pods have yet to leave. */
  public Reservation reserve(List<Allocation> room, Reservation.Kind kind, List<String> awaited) {
    room.forEach(allocation -> ledger.add(allocation.in(Placement.State.RESERVED)));
    Reservation reservation = new Reservation(ledger, kind, awaited);
    set(state.withReservation(reservation));
    store.setReserving(this, true);
    store.publish(new Change.JobReserved(this));
    return reservation;
  }

  /** Gives up its reserved room, or takes note that the ledger has. */
  public void cancelReservation() {
    ledger.cancelReservations(this).forEach(room -> store.publish(new Change.RoomFreed(room)));
    if (reservation() != null) {
      changed();
      endReservation();
      set(state.withWaitReported(false));
    }
  }

  /** Its victims have taken too long, so it gives up its room and plans no longer count on them. */
  public void expireReservation() {
    for (String pod : requireNonNull(reservation()).awaited()) {
      Optional.ofNullable(store.task(pod)).ifPresent(Task::markOverdue);
    }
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
    set(state.withBackfilled(true));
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
      if (!evicted.isEmpty()) {
        set(state.withWaitingSince(now).withWaitReported(false));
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
    set(state.withDemoted(true));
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
  public boolean markWaitReported() {
    boolean isNews = !state.waitReported();
    set(state.withWaitReported(true));
    return isNews;
  }

  /** Notes what a plugin threw on it, or with null that it was placed without a failure. */
  public void setFailure(@Nullable PluginException failure) {
    set(state.withFailure(failure));
  }

  public void markLabelsMatter() {
    set(state.withLabelsMatter(true));
  }

  /** Has the next dispatch look at the job afresh. */
  public void changed() {
    store.publish(new Change.JobChanged(this));
  }

  public void recordsChanged() {
    store.publish(new Change.RecordsChanged(this));
  }

  @SuppressWarnings("ReferenceEquality") // A with-method that changes nothing returns its receiver.
  private void set(ImmutableJobState next) {
    ImmutableJobState before = state;
    if (next != before) {
      ledger.onRollback(() -> state = before);
      state = next;
    }
  }

  private void setRunning(boolean running) {
    set(state.withPhase(running ? JobState.Phase.RUNNING : JobState.Phase.WAITING));
  }

  private void endReservation() {
    if (reservation() != null) {
      set(state.withReservation(null));
      store.setReserving(this, false);
      store.publish(new Change.ReservationEnded(this));
    }
  }

  private void raiseImpliedMinimum() {
    if (spec().minMember().isEmpty()) {
      int members = Ints.saturatedCast((long) size() - terminating() + present() - live());
      set(state.withImpliedMinimum(Math.max(state.impliedMinimum(), members)));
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
    tasks.remove(task.name());
    store.unregister(task);
    if (size() == 0 && (state.succeeded().isEmpty() || minimumMet())) {
      remove();
    }
  }

  private void remove() {
    set(state.withPhase(JobState.Phase.REMOVED));
    store.unregister(this);
    store.publish(new Change.JobRemoved(this));
  }

  /** Listeners count an allocation under its queue, priority and role, so those change off it. */
  void rebook(List<Allocation> allocations, Runnable change) {
    allocations.forEach(allocation -> ledger.remove(allocation.name()));
    change.run();
    allocations.forEach(ledger::add);
  }

  // What it is now.

  public String name() {
    return spec().name();
  }

  @Override
  public Gang spec() {
    return state.spec();
  }

  @Override
  public int priority() {
    return spec().priority();
  }

  public long sequence() {
    return state.sequence();
  }

  private Instant submittedAt() {
    return state.submittedAt();
  }

  public Instant waitingSince() {
    return state.waitingSince();
  }

  private boolean isRunning() {
    return state.phase() == JobState.Phase.RUNNING;
  }

  public boolean isRemoved() {
    return state.phase() == JobState.Phase.REMOVED;
  }

  public @Nullable Reservation reservation() {
    return state.reservation();
  }

  @Override
  public boolean outwaitsRunningPods() {
    Reservation reservation = reservation();
    return reservation != null && reservation.isHold();
  }

  public @Nullable PluginException failure() {
    return state.failure();
  }

  public boolean labelsMatter() {
    return state.labelsMatter();
  }

  public boolean isBackfilled() {
    return state.backfilled();
  }

  boolean isDemoted() {
    return state.demoted();
  }

  /** Whether the host has lately refused to evict it. */
  public boolean isSpared(Instant now) {
    Instant until = state.sparedUntil();
    return until != null && until.isAfter(now);
  }

  public boolean guaranteed() {
    return spec().tenant().isPresent() && priority() >= 0 && !isDemoted();
  }

  /** Whether it is a tenant's gang without a guarantee, which evicts nobody. */
  public boolean opportunistic() {
    return spec().tenant().isPresent() && !guaranteed();
  }

  public Optional<Instant> expectedEnd() {
    return Optional.ofNullable(state.startedAt()).flatMap(at -> spec().runtime().map(at::plus));
  }

  /** Returns what the host is to store with one of its pods. */
  public PlacementRecord recordOf(Allocation allocation) {
    PlacementRecord record = PlacementRecord.of(allocation.gpusByClaim()).withSequence(sequence());
    Instant startedAt = state.startedAt();
    record = isBackfilled() ? record.withBackfilled(true) : record;
    record = state.succeeded().isEmpty() ? record : record.withSucceeded(state.succeeded());
    record = startedAt == null ? record : record.withStartedAt(startedAt);
    return allocation.charge() instanceof QuotaCharge charge
        ? record.withGuaranteed(true).withCellTypes(charge.cellTypes(allocation))
        : record;
  }

  // Its members.

  /** In the order submitted. */
  public Collection<Task> tasks() {
    return tasks.values();
  }

  public Task task(String pod) {
    return requireNonNull(tasks.get(pod));
  }

  public int size() {
    return tasks.size();
  }

  /** How many members are starting or running. */
  public int live() {
    return counts.live;
  }

  public int terminating() {
    return counts.terminating;
  }

  /** How many members run or have succeeded. */
  public int present() {
    long present = live();
    if (!state.succeeded().isEmpty()) {
      for (int done : state.succeeded().values()) {
        present += done;
      }
    }
    return Ints.saturatedCast(present);
  }

  public int minimum() {
    return spec().minMember().orElse(state.impliedMinimum());
  }

  /** How many more members a role needs. Negative if it has some to spare. */
  public int missing(String role) {
    return Ints.saturatedCast(
        (long) spec().roleMinimums().getOrDefault(role, 0)
            - counts.liveByRole.getOrDefault(role, 0)
            - state.succeeded().getOrDefault(role, 0));
  }

  @Override
  public boolean minimumMet() {
    return present() >= minimum()
        && (spec().roleMinimums().isEmpty()
            || spec().roleMinimums().keySet().stream().allMatch(role -> missing(role) <= 0));
  }

  /** Whether it could lose a live member of this role and keep its minimums. */
  public boolean canSpare(String role) {
    return present() > minimum() && missing(role) < 0 && minimumMet();
  }

  /** What its members hold, in the order submitted. */
  public List<Allocation> allocations() {
    return allocations(any -> true);
  }

  public List<Allocation> allocations(Predicate<Allocation> which) {
    List<Allocation> found = new ArrayList<>();
    for (Task task : tasks()) {
      Allocation allocation = ledger.allocation(task.name());
      if (allocation != null && which.test(allocation)) {
        found.add(allocation);
      }
    }
    return found;
  }

  public List<Allocation> liveAllocations() {
    return allocations(Allocation::isLive);
  }

  /** The members that hold nothing. */
  public List<Task> pendingTasks() {
    if (live() + terminating() == size()) {
      return List.of();
    }
    List<Task> pending = new ArrayList<>(size() - live() - terminating());
    for (Task task : tasks()) {
      if (ledger.allocation(task.name()) == null && !task.isTerminating()) {
        pending.add(task);
      }
    }
    return pending;
  }

  @Override
  public List<Pod> pendingPods() {
    return Lists.transform(pendingTasks(), Task::pod);
  }

  @Override
  public Resources leastRequest() {
    return PlacementRequest.of(this).least();
  }

  @Override
  public List<Usage> liveUsage() {
    return usageOf(liveAllocations());
  }

  /** Returns a view of allocations, of any jobs, as a policy sees them. */
  public static List<Usage> usageOf(List<Allocation> allocations) {
    return Lists.transform(allocations, Job::usageOf);
  }

  public static Usage usageOf(Allocation pod) {
    return new Usage(owning(pod).spec(), pod.cost(), pod.state(), pod.permanent());
  }

  JobStore store() {
    return store;
  }

  TaskCounts counts() {
    return counts;
  }

  long arrival() {
    return arrival;
  }

  @Override
  public String toString() {
    return name();
  }
}

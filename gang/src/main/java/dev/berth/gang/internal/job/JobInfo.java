package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.facts.Reserver;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.GangInfo;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What can be read of a job. Only the transitions of {@link Job} change it. */
public abstract class JobInfo implements JobView, Reserver {
  /** By time of submission, and then by order of submission. */
  public static final Comparator<JobInfo> OLDEST_FIRST = JobInfo::compareAges;

  private final Ledger ledger;
  private final UndoableMap<String, Task> tasks;
  private final TaskCounts counts = new TaskCounts();

  /** Its place among the jobs of this dispatcher. Unlike the sequence, it never changes. */
  private final long arrival;

  private ImmutableJobState state;

  /** A cache of the request for all of its members. */
  private @Nullable PlacementRequest wholeRequest;

  /** A cache of what plugins see of its terms. */
  private @Nullable GangInfo info;

  JobInfo(Ledger ledger, ImmutableJobState initial) {
    this.ledger = ledger;
    this.tasks = new UndoableMap<>(ledger);
    this.arrival = initial.sequence();
    this.state = initial;
  }

  private static int compareAges(JobInfo one, JobInfo other) {
    int order = one.state.submittedAt().compareTo(other.state.submittedAt());
    order = order != 0 ? order : Long.compare(one.sequence(), other.sequence());
    return order != 0 ? order : one.name().compareTo(other.name());
  }

  ImmutableJobState state() {
    return state;
  }

  @SuppressWarnings("ReferenceEquality") // A with-method that changes nothing returns its receiver.
  void set(ImmutableJobState next) {
    ImmutableJobState before = state;
    if (next != before) {
      ledger.onRollback(() -> assign(before));
      assign(next);
      touched();
    }
  }

  abstract void touched();

  @SuppressWarnings("ReferenceEquality")
  private void assign(ImmutableJobState next) {
    if (next.spec() != state.spec()
        || next.succeeded() != state.succeeded()
        || next.lifecycle() != state.lifecycle()
        || next.impliedMinimum() != state.impliedMinimum()) {
      forgetRequest();
    }
    info = next.spec() == state.spec() ? info : null;
    state = next;
  }

  @Nullable PlacementRequest wholeRequest() {
    return wholeRequest;
  }

  void rememberRequest(PlacementRequest request) {
    wholeRequest = request;
  }

  void forgetRequest() {
    wholeRequest = null;
  }

  UndoableMap<String, Task> tasksByName() {
    return tasks;
  }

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

  public GangInfo info() {
    if (info == null) {
      GangInfo known = GangInfo.of(name(), priority()).withQueue(spec().queue());
      known = spec().tenant().isEmpty() ? known : known.withTenant(spec().tenant().get());
      info = spec().runtime().isEmpty() ? known : known.withRuntime(spec().runtime().get());
    }
    return info;
  }

  public boolean hasLayout() {
    return state.hasLayout();
  }

  public boolean isExclusive() {
    return spec().exclusive().isPresent();
  }

  public boolean isCreated() {
    return state.lifecycle().origin() == Origin.CREATED;
  }

  /** Whether its waiting members are left alone: it is suspended, ending or backing off. */
  public boolean isHalted() {
    LifecycleState lifecycle = state.lifecycle();
    return lifecycle.suspended() || lifecycle.ending() != null || lifecycle.backoffUntil() != null;
  }

  public JobProgress progress() {
    return new JobProgress(
        sequence(),
        state.submittedAt(),
        waitingSince(),
        startedAt(),
        state.checkpointedAt(),
        state.succeeded(),
        state.impliedMinimum(),
        isDemoted(),
        isBackfilled(),
        service(),
        lenders());
  }

  public Instant submittedAt() {
    return state.submittedAt();
  }

  public long sequence() {
    return state.sequence();
  }

  public Instant waitingSince() {
    return state.waitingSince();
  }

  @Override
  public boolean isRunning() {
    return state.phase() == JobState.Phase.RUNNING;
  }

  public boolean isRemoved() {
    return state.phase() == JobState.Phase.REMOVED;
  }

  public @Nullable Reservation reservation() {
    return state.reservation();
  }

  @Override
  public boolean hasHold() {
    return reserves(Reservation.Kind.HOLD);
  }

  public boolean keepsRoomForRepair() {
    return reserves(Reservation.Kind.REPAIR);
  }

  public boolean reserves(Reservation.Kind kind) {
    Reservation reservation = reservation();
    return reservation != null && reservation.kind() == kind;
  }

  /** False for a hold that waits only for a maximum. */
  public boolean hasReservedRoom() {
    return counts.reserved > 0;
  }

  public int expiries() {
    return state.expiries();
  }

  public @Nullable HoldRound holdRound() {
    return state.holdRound();
  }

  /** Whether it holds a place under its queue's guarantee, since held room alone does not last. */
  public boolean holdsGuarantee() {
    return state.lostRoomToAGuarantee() && hasHold();
  }

  /** Whether a gang of this name has overrun on its held room. */
  public boolean bars(JobInfo other) {
    return state.barred().contains(other.name());
  }

  /** The queues from which its room was reclaimed. */
  public Set<String> lenders() {
    return state.lenders();
  }

  public @Nullable Instant repairUntil() {
    return state.repairUntil();
  }

  /** Whether it runs below its minimum, and still has time for repair. */
  public boolean isRepairing() {
    return repairUntil() != null && !state.stalled();
  }

  /** Whether it has run below its minimum for too long, and has no room in sight. */
  public boolean isStalled() {
    return state.stalled() && !reserves(Reservation.Kind.PREEMPTION);
  }

  /** The members that it has lost since it last had its minimum, the latest first. */
  public List<Vacancy> vacancies() {
    Vacancy last = state.vacancy();
    return last == null ? List.of() : last.withEarlier().toList();
  }

  /** When its minimum run time ends, if it has something to lose and that is yet to come. */
  public @Nullable Instant shieldedUntil(Instant now) {
    Instant until = state.shieldedUntil();
    return until != null && until.isAfter(now) && (minimumMet() || keepsRoomForRepair())
        ? until
        : null;
  }

  /** Whether it runs within its minimum run time, but has nothing to lose any more. */
  public boolean hasLostItsShield(Instant now) {
    Instant until = state.shieldedUntil();
    return until != null && until.isAfter(now) && live() > 0 && shieldedUntil(now) == null;
  }

  public boolean isReviewedAt(Instant time) {
    return time.equals(state.reviewAt());
  }

  public boolean isShieldedUntil(Instant time) {
    return time.equals(state.shieldedUntil());
  }

  public @Nullable Instant startedAt() {
    return state.startedAt();
  }

  /** How long it has run. */
  public Duration age(Instant now) {
    return since(state.startedAt(), now);
  }

  /** Its start, or its last checkpoint if that is later. */
  public @Nullable Instant savedAt() {
    Instant start = state.startedAt();
    Instant checkpoint = state.checkpointedAt();
    return start == null || checkpoint == null ? start : Comparators.max(start, checkpoint);
  }

  public Service service() {
    return state.service();
  }

  /** What a checkpoint has saved of its latest run. */
  public Duration savedTime() {
    Instant saved = savedAt();
    return saved == null ? Duration.ZERO : since(state.startedAt(), saved);
  }

  /** How long it has run without a checkpoint. */
  public Duration unsavedTime(Instant now) {
    return since(savedAt(), now);
  }

  private static Duration since(@Nullable Instant time, Instant now) {
    return time == null || time.isAfter(now) ? Duration.ZERO : Duration.between(time, now);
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

  /** The tenant whose cells it is guaranteed, or empty. */
  public String guarantor() {
    return guaranteed() ? spec().tenant().orElseThrow() : "";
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
    // Only a claim that stands for a device request can lack cards, and those come last.
    List<GpuSet> cards =
        allocation.pod().deviceClaims().isEmpty()
            ? allocation.gpusByClaim()
            : allocation.gpusByClaim().stream().takeWhile(set -> !set.isEmpty()).toList();
    PlacementRecord record = PlacementRecord.of(cards).withSequence(sequence());
    record = allocation.devices().isEmpty() ? record : record.withDevices(allocation.devices());
    Instant startedAt = state.startedAt();
    record = isBackfilled() ? record.withBackfilled(true) : record;
    record = state.succeeded().isEmpty() ? record : record.withSucceeded(state.succeeded());
    record = startedAt == null ? record : record.withStartedAt(startedAt);
    if (!isCreated()) {
      record = state.lifecycle().moves().noteIn(record, allocation.name());
      Task task = hasLayout() ? task(allocation.name()) : null;
      record =
          task == null || task.member().segments().isEmpty()
              ? record
              : record.withRank(task.rank());
    }
    return allocation.charge() instanceof QuotaCharge charge
        ? record.withGuaranteed(true).withCellTypes(charge.cellTypes(allocation))
        : record;
  }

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

  /** How many of those are running. */
  public int confirmed() {
    return counts.live - counts.starting;
  }

  /** The thousandths of cards that its live members hold. */
  public long liveGpu() {
    return counts.liveGpu;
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

  public boolean hasSuccesses() {
    return !state.succeeded().isEmpty();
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

  /** Whether the minimum is met without the members that are still starting. */
  boolean minimumConfirmed() {
    return meetsMinimum(
        confirmed(),
        task ->
            task.placed() != null
                && requireNonNull(task.placed()).state() == Placement.State.RUNNING);
  }

  /** Whether the minimum would be met if all its members ran. */
  public boolean minimumInReach() {
    return meetsMinimum(size(), task -> true);
  }

  private boolean meetsMinimum(int members, Predicate<Task> counts) {
    if ((long) members + present() - live() < minimum()) {
      return false;
    }
    return spec().roleMinimums().entrySet().stream()
        .allMatch(
            role ->
                tasks().stream()
                            .filter(task -> task.role().equals(role.getKey()) && counts.test(task))
                            .count()
                        + state.succeeded().getOrDefault(role.getKey(), 0)
                    >= role.getValue());
  }

  public boolean hasExtras() {
    return live() > 0 && present() > minimum() && minimumMet();
  }

  /** Returns those of its live pods that would be left without its extras. */
  public List<Allocation> minimumOf(List<Allocation> pods) {
    return pods.subList(0, Math.max(0, pods.size() - (present() - minimum())));
  }

  /** Whether it could lose these live members and keep its minimums. */
  public boolean canSpare(List<Allocation> pods) {
    if (present() - pods.size() < minimum() || !minimumMet()) {
      return false;
    }
    return spec().roleMinimums().keySet().stream()
        .allMatch(
            role ->
                missing(role)
                        + pods.stream().filter(pod -> task(pod.name()).role().equals(role)).count()
                    <= 0);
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

  /** The members that hold nothing and may be placed. */
  public List<Task> pendingTasks() {
    return isHalted() ? List.of() : waitingTasks();
  }

  /** The members that hold nothing. */
  public List<Task> waitingTasks() {
    if (live() + terminating() == size()) {
      return List.of();
    }
    List<Task> pending = new ArrayList<>(size() - live() - terminating());
    for (Task task : tasks()) {
      if ((counts.allocated() == 0 || ledger.allocation(task.name()) == null)
          && !task.isTerminating()) {
        pending.add(task);
      }
    }
    return pending;
  }

  /** The members that may be placed and hold nothing, or only reserved room. */
  List<Task> unstartedTasks() {
    List<Task> unstarted = new ArrayList<>(size() - live() - terminating());
    for (Task task : live() + terminating() == size() || isHalted() ? List.<Task>of() : tasks()) {
      Allocation held = ledger.allocation(task.name());
      if ((held == null || held.isReserved()) && !task.isTerminating()) {
        unstarted.add(task);
      }
    }
    return unstarted;
  }

  @Override
  public List<Pod> pendingPods() {
    return Lists.transform(pendingTasks(), Task::pod);
  }

  @Override
  public Map<Placement, Resources> leavingOrReserved() {
    if (terminating() == 0 && !hasReservedRoom()) {
      return Map.of();
    }
    List<Allocation> held = new ArrayList<>(hasHold() ? List.of() : ledger.reservationsOf(this));
    held.addAll(
        allocations(
            pod ->
                pod.isTerminating()
                    && ledger.allocation(Relocation.placeholderOf(pod.name())) == null));
    return held.stream().collect(Collectors.toMap(pod -> pod, pod -> usageOf(pod).cost()));
  }

  public static Usage usageOf(Allocation pod) {
    Gang gang = ((JobInfo) requireNonNull(pod.owner())).spec();
    return new Usage(gang, Job.costOf(pod), pod.state(), pod.permanent());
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

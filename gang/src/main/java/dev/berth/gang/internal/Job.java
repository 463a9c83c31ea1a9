package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.berth.core.internal.facts.Reserver;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A submitted gang. It is the owner of its members' allocations. */
public final class Job implements Reserver {
  final Map<String, Seat> seats = new LinkedHashMap<>(2);

  /**
   * Its place among the jobs that this dispatcher has seen. Unlike the sequence, it never changes.
   */
  final long arrival;

  Gang terms;
  long sequence;
  Instant submittedAt;
  Instant waitingSince;
  @Nullable Instant startedAt;
  Map<String, Integer> succeeded = Map.of();

  /** Whether it states no time of submission, and no dispatch has seen it yet. */
  private boolean undated;

  /** The minimum where none is stated. */
  private int impliedMinimum;

  /** What a plugin threw when it was last tried. */
  @Nullable PluginException failure;

  /** The event at which its reservation was last looked at. */
  long reviewedAt = -1;

  /** When a better plan than its hold was last not found. */
  Misses.@Nullable Miss miss;

  /** Whether the host has been told that members wait, and nothing has changed since. */
  boolean reported;

  /** Whether a rule between pods has concerned it, so that its labels tell it from other jobs. */
  boolean knownByLabels;

  boolean demoted;

  /** Whether it was let onto held room on the promise of its run time. */
  boolean backfilled;

  /** Whether the host was last told that it runs. */
  boolean running;

  /** The host refused to evict it, so it is no victim before this time. */
  Instant sparedUntil = Instant.MIN;

  /** The terms of its reserved allocations, if it has any. */
  @Nullable Wait wait;

  WaitingRoom.@Nullable Line line;

  /** Counts its timers for holding room, of which only the last matters. */
  long filings;

  /** Starting and running members, kept by {@link Roster}. */
  int live;

  /** Reserved members, kept by {@link Roster}. */
  int reserved;

  /** Terminating members, kept by {@link Roster}. */
  int leaving;

  /** Whether {@link Holders} has it in its list. */
  boolean listed;

  private final Map<String, Integer> liveByRole = new HashMap<>(0);

  /**
   * What reserved room waits for.
   *
   * @param patient whether it outwaits running pods, and so never expires
   * @param awaited the allocations' pods that are in its way
   * @param backfilled jobs that were let in because they would end in time
   * @param overran the names of those that did not, which would overrun again if submitted anew
   */
  record Wait(boolean patient, List<String> awaited, List<Job> backfilled, Set<String> overran) {
    Wait(boolean patient, List<String> awaited) {
      this(patient, awaited, new ArrayList<>(0), new HashSet<>(0));
    }
  }

  Job(Gang terms, long sequence, Instant now) {
    this.terms = terms;
    this.arrival = sequence;
    this.sequence = sequence;
    this.submittedAt = terms.submittedAt().orElse(now);
    this.waitingSince = submittedAt;
    this.undated = terms.submittedAt().isEmpty();
  }

  /** Saves every field that a dispatch or a departure changes, but for the roster's counts. */
  void saveTo(Checkpoint saved) {
    saved.value(submittedAt, value -> submittedAt = value);
    saved.value(waitingSince, value -> waitingSince = value);
    saved.value(startedAt, value -> startedAt = value);
    saved.value(undated, value -> undated = value);
    saved.value(failure, value -> failure = value);
    saved.value(miss, value -> miss = value);
    saved.value(reviewedAt, value -> reviewedAt = value);
    saved.value(reported, value -> reported = value);
    saved.value(backfilled, value -> backfilled = value);
    saved.value(knownByLabels, value -> knownByLabels = value);
    saved.value(demoted, value -> demoted = value);
    saved.value(running, value -> running = value);
    saved.value(wait, value -> wait = value);
    saved.value(line, value -> line = value);
    saved.value(filings, value -> filings = value);
    if (wait != null) {
      saved.elements(wait.backfilled());
      saved.elements(wait.overran());
    }
    saved.entries(seats);
    seats.values().forEach(seat -> seat.saveTo(saved));
  }

  /** Fills in the times that the host left out. The job must be in no waiting room. */
  void date(Instant now) {
    if (undated) {
      submittedAt = now;
      waitingSince = now;
      undated = false;
    }
    startedAt = startedAt == null && live > 0 ? now : startedAt;
  }

  /** Call when members have been added. Losing one never lowers the minimum. */
  void countMembers() {
    if (terms.minMember().isEmpty()) {
      long members = (long) seats.size() - leaving;
      impliedMinimum = Math.max(impliedMinimum, Ints.saturatedCast(members + present() - live));
    }
  }

  public String name() {
    return terms.name();
  }

  public Gang terms() {
    return terms;
  }

  public int priority() {
    return terms.priority();
  }

  public boolean guaranteed() {
    return terms.tenant().isPresent() && priority() >= 0 && !demoted;
  }

  /** Whether it is a tenant's gang without a guarantee, which evicts nobody. */
  public boolean opportunistic() {
    return terms.tenant().isPresent() && !guaranteed();
  }

  public int minimum() {
    return terms.minMember().orElse(impliedMinimum);
  }

  /** Members that run or have succeeded. */
  int present() {
    if (succeeded.isEmpty()) {
      return live;
    }
    long present = live;
    for (int done : succeeded.values()) {
      present += done;
    }
    return Ints.saturatedCast(present);
  }

  int missing(String role) {
    return Ints.saturatedCast(
        (long) terms.roleMinimums().getOrDefault(role, 0)
            - liveByRole.getOrDefault(role, 0)
            - succeeded.getOrDefault(role, 0));
  }

  public boolean minimumMet() {
    return present() >= minimum()
        && (terms.roleMinimums().isEmpty()
            || terms.roleMinimums().keySet().stream().allMatch(role -> missing(role) <= 0));
  }

  /** Whether it could lose a live member of this role and keep its minimums. */
  boolean canSpare(String role) {
    return present() > minimum() && missing(role) < 0 && minimumMet();
  }

  Seat seat(String pod) {
    return requireNonNull(seats.get(pod));
  }

  void countLive(String pod, int change) {
    live += change;
    liveByRole.merge(seat(pod).role(), change, Integer::sum);
  }

  /** Returns what its members hold in one of these states, in the order submitted. */
  public List<Allocation> allocations(Ledger ledger, Predicate<Placement.State> states) {
    List<Allocation> found = new ArrayList<>();
    for (String pod : seats.keySet()) {
      Allocation allocation = ledger.allocation(pod);
      if (allocation != null && equals(allocation.owner()) && states.test(allocation.state())) {
        found.add(allocation);
      }
    }
    return found;
  }

  public static boolean isLive(Placement.State state) {
    return state == Placement.State.STARTING || state == Placement.State.RUNNING;
  }

  /** The members that hold nothing. */
  public List<Seat> pending(Ledger ledger) {
    if (live + leaving == seats.size()) {
      return List.of();
    }
    List<Seat> pending = new ArrayList<>(seats.size() - live - leaving);
    for (Seat seat : seats.values()) {
      if (ledger.allocation(seat.name()) == null && !seat.leaving) {
        pending.add(seat);
      }
    }
    return pending;
  }

  boolean wasOverrunBy(Job guest) {
    return wait != null && wait.overran().contains(guest.name());
  }

  Optional<Instant> expectedEnd() {
    return Optional.ofNullable(startedAt).flatMap(start -> terms.runtime().map(start::plus));
  }

  @Override
  public boolean outwaitsRunningPods() {
    return wait != null && wait.patient();
  }

  @Override
  public String toString() {
    return name();
  }
}

package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The state that the parts of a dispatcher share. */
public final class Office {
  final Workspace space;
  final SharingRules rules;
  final Roster roster = new Roster();
  final Budgets budgets = new Budgets();
  final Map<String, Job> jobs = new LinkedHashMap<>();
  final Map<String, Seat> seats = new HashMap<>();
  final Comparator<Job> order;
  final Emptied emptied;
  final Holds holds;
  final Misses misses = new Misses(this);

  /** Jobs that lost a reservation to another in this dispatch. */
  final Multiset<Job> outbid = HashMultiset.create();

  /** Jobs with reserved allocations. */
  final Set<Job> reserving = new LinkedHashSet<>();

  /** Jobs that have changed, and are in no waiting room until the next dispatch files them. */
  final Set<Job> unfiled = new LinkedHashSet<>();

  /** Jobs whose records may differ from those that the host has. */
  final Set<Job> restated = new LinkedHashSet<>();

  /** Jobs on which a plugin threw. They are filed again once anything changes. */
  final Set<Job> failed = new LinkedHashSet<>();

  /** Whether a pod was placed, which can help a job that has rules about other pods. */
  boolean placed;

  /** Nodes that gained room since waiting jobs were last woken. */
  final Set<String> freed = new LinkedHashSet<>();

  final Timers timers = new Timers();
  final Settings settings;
  Instant now = Instant.EPOCH;

  /** Whether something changed that could help any job, and whether anything changed at all. */
  boolean everythingChanged;

  boolean changed;

  /** Counts the changes that could let a job hold room where it could not. */
  long layout;

  /** Whether some guaranteed pod could not be charged as it was. */
  boolean mustRecharge;

  private final Object lock = new Object();
  private boolean busy;

  /** What stopped a change half way. Only the ledger rolls back, so the rest may now be wrong. */
  private @Nullable Throwable brokenBy;

  /** What a dispatcher is built with. */
  public record Settings(
      Comparator<Gang> order, Duration reservationTimeout, Duration evictionRetry) {}

  @Nullable Duration reserveAfter;

  public Office(Profile profile, SharingRules rules, Settings settings) {
    this.space = new Workspace(profile);
    this.rules = rules;
    this.settings = settings;
    this.order =
        Comparator.comparing(Job::terms, settings.order())
            .thenComparing(job -> job.submittedAt)
            .thenComparingLong(job -> job.sequence)
            .thenComparing(Job::name);
    this.emptied = new Emptied(space);
    this.holds = new Holds(this);
    space.ledger.open(roster);
  }

  public Workspace space() {
    return space;
  }

  public Ledger ledger() {
    return space.ledger;
  }

  /** Every job, in the order first submitted. */
  public Collection<Job> jobs() {
    return Collections.unmodifiableCollection(jobs.values());
  }

  /** The order of jobs within a lane. */
  public Comparator<Job> order() {
    return order;
  }

  /** Runs a call from outside: one at a time, as one transaction. */
  public <T> T call(Supplier<T> action) {
    synchronized (lock) {
      checkState(!busy, "a plugin called the dispatcher; read the ClusterView it is given instead");
      if (brokenBy != null) {
        throw new IllegalStateException(
            "this dispatcher failed half way through a change, with "
                + brokenBy
                + "; build a new one, and restart it from the records",
            brokenBy);
      }
      busy = true;
      try {
        return ledger().atomically(action);
      } catch (Error e) {
        brokenBy = e;
        throw e;
      } finally {
        busy = false;
      }
    }
  }

  /** Like {@link #call}, for a change that refuses nothing, so that any exception is a fault. */
  public <T> T callToEnd(Supplier<T> action) {
    return call(
        () -> {
          try {
            return action.get();
          } catch (Exception e) {
            brokenBy = e;
            throw e;
          }
        });
  }

  /** Saves all that a dispatch or a departure changes outside the ledger and the waiting rooms. */
  void saveTo(Checkpoint saved) {
    saved.entries(jobs);
    saved.entries(seats);
    List.of(reserving, unfiled, restated, failed).forEach(saved::elements);
    saved.elements(freed);
    saved.value(placed, value -> placed = value);
    saved.value(everythingChanged, value -> everythingChanged = value);
    saved.value(changed, value -> changed = value);
    saved.value(layout, value -> layout = value);
    saved.value(mustRecharge, value -> mustRecharge = value);
    timers.saveTo(saved);
    budgets.saveTo(saved);
    holds.saveTo(saved);
    jobs.values().forEach(job -> job.saveTo(saved));
  }

  /** Says that settings changed, so that every waiting job is judged afresh. */
  public void reconsiderAll() {
    jobs.values().stream().filter(job -> job.live < job.seats.size()).forEach(this::touch);
    everythingChanged();
  }

  void everythingChanged() {
    misses.forgetAll();
    everythingChanged = true;
    changed = true;
    layout++;
  }

  /** Call before changing a job's members or terms. */
  void touch(Job job) {
    WaitingRoom.remove(job);
    unfiled.add(job);
    changed = true;
  }

  void freed(Allocation allocation) {
    misses.freed(allocation);
    freed.add(allocation.node());
    changed = true;
    layout += allocation.state() == Placement.State.RESERVED || allocation.permanent() ? 1 : 0;
  }

  /** Gives up a job's reserved room, or takes note that the ledger has. */
  public void cancelReservation(Job job) {
    ledger().cancelReservations(job).forEach(this::freed);
    if (job.wait != null) {
      touch(job);
      job.wait = null;
      job.reported = false;
      reserving.remove(job);
    }
  }

  /**
   * Marks a live allocation as leaving. It gives up its quota cell at once, so that plans can use
   * that.
   */
  void terminate(Allocation allocation) {
    Seat seat = requireNonNull(seats.get(allocation.name()));
    seat.leaving = true;
    seat.leavingUnstarted = allocation.state() == Placement.State.STARTING;
    seat.onlyBorrows |= seat.job().demoted;
    if (allocation.charge() instanceof QuotaCharge charge) {
      seat.cellTypes = charge.cellTypes(allocation);
    }
    ledger().put(allocation.in(Placement.State.TERMINATING).chargedTo(null));
    freed(allocation);
  }

  /** Forgets a member that holds nothing, and its job too if that has nothing left to remember. */
  void unseat(Seat seat) {
    Job job = seat.job();
    job.seats.remove(seat.name());
    seats.remove(seat.name());
    if (job.seats.isEmpty() && (job.succeeded.isEmpty() || job.minimumMet())) {
      forget(job);
    }
  }

  void forget(Job job) {
    WaitingRoom.remove(job);
    jobs.remove(job.name(), job);
    unfiled.remove(job);
    failed.remove(job);
    restated.remove(job);
  }

  /**
   * Returns a value that is equal for asks that fit or fail alike.
   *
   * @param byLabels false to pass over the pods' labels, which holds while no rule between pods
   *     concerns them
   */
  Object kindOf(Ask ask, boolean byLabels) {
    Job job = ask.job;
    // A custom filter may read anything of a pod, its name included.
    if (job.present() > 0 || !space.engine.profile().filters().isEmpty()) {
      return job;
    }
    // Its like may borrow held room that it may not.
    if (job.terms.runtime().isPresent()
        && reserving.stream().anyMatch(holder -> holder.wasOverrunBy(job))) {
      return job;
    }
    Gang terms = job.terms;
    List<Object> parts = new ArrayList<>(16);
    for (Ask.Group group : ask.groups) {
      Seat seat = group.seats().get(0);
      Collections.addAll(parts, byLabels ? seat.shape() : seat.shapeWithoutLabels(), group.size());
    }
    parts.add(byLabels);
    Collections.addAll(
        parts,
        ask.needed,
        ask.neededByRole,
        job.priority(),
        terms.tenant(),
        terms.pinnedCell(),
        terms.cardType());
    Collections.addAll(
        parts, terms.anyChain(), terms.within(), terms.near(), ask.allowedNodes, terms.preempts());
    parts.add(reserveAfter == null ? Optional.empty() : terms.runtime());
    parts.add(rules.judgesJobsAlike() ? "" : job);
    return parts;
  }

  EvictionReason reasonFor(Job preemptor, Victim victim) {
    return switch (victim.claim()) {
      case BORROWER -> EvictionReason.CELL_OWNER;
      case BEYOND_SKU -> EvictionReason.OVER_SKU;
      case OWN -> EvictionReason.TENANT_PRIORITY;
      case OUTRANKED ->
          !rules.judgesJobsAlike()
              ? EvictionReason.EVICTION_RULE
              : rules
                      .lane(preemptor.terms.withMembers(List.of()))
                      .equals(rules.lane(victim.job().terms.withMembers(List.of())))
                  ? EvictionReason.PRIORITY
                  : EvictionReason.RECLAIM;
    };
  }

  /** Sets a timer that is dropped once it no longer {@code matters}. */
  void at(Instant time, BooleanSupplier matters, Runnable action) {
    timers.add(time, matters, action);
  }

  /** The terminating pods that plans may count on to go. */
  public List<Allocation> leaving() {
    List<Allocation> leaving = new ArrayList<>();
    for (String pod : roster.leaving()) {
      Seat seat = seats.get(pod);
      if (seat != null && !seat.stuck) {
        leaving.add(requireNonNull(ledger().allocation(pod)));
      }
    }
    return leaving;
  }

  /** Books allocations on their very cards if every filter lets them, in any order that works. */
  boolean rebook(List<Allocation> allocations) {
    List<Allocation> left = allocations;
    while (!left.isEmpty()) {
      List<Allocation> refused = new ArrayList<>();
      for (Allocation allocation : left) {
        if (space.quotas.canBook(allocation) && space.engine.admits(allocation)) {
          ledger().add(allocation);
        } else {
          refused.add(allocation);
        }
      }
      if (refused.size() == left.size()) {
        return false;
      }
      left = refused;
    }
    return true;
  }

  /** Whether a job's limits allow these allocations, whether or not they are booked. */
  boolean withinLimit(Job job, List<Allocation> allocations) {
    Resources booked = Resources.none();
    Resources total = Resources.none();
    for (Allocation allocation : allocations) {
      total = total.plus(Ask.cost(allocation));
      booked =
          ledger().allocation(allocation.name()) == null
              ? booked
              : booked.plus(Ask.cost(allocation));
    }
    return rules.overLimit(job, total, booked) == null;
  }
}

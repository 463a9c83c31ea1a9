package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Placement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out how an ask could be met. It changes nothing, so a dry run and a dispatch agree. */
final class Admission {
  final Office office;
  private final Ledger ledger;

  Admission(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  /** Returns why a job's waiting members can never be placed as asked, or null. */
  @Nullable Reason rejection(Job job) {
    Reason fault = CellRequests.fault(job, office.space);
    return fault == null ? office.rules.rejection(job) : fault;
  }

  GangSearch search(Ask ask) {
    return new GangSearch(office.space, ask, office.rules::overLimit);
  }

  /** Returns a plan on free room, on held room, with victims or on leaving pods' room, or null. */
  @Nullable Plan anyPlan(Ask ask) {
    Plan plan = freePlan(ask);
    return plan != null ? plan : laterPlan(ask);
  }

  @Nullable Plan freePlan(Ask ask) {
    try (Transaction trial = ledger.begin()) {
      List<Allocation> placed = search(ask).place();
      trial.rollback();
      return placed == null ? null : Plan.of(placed, List.of());
    }
  }

  /** Like {@link #anyPlan}, for an ask that does not fit on free room. */
  @Nullable Plan laterPlan(Ask ask) {
    return laterPlan(ask, null);
  }

  /** Like {@link #laterPlan(Ask)}, and looks for no victims if an earlier miss still stands. */
  @Nullable Plan laterPlan(Ask ask, Misses.@Nullable Miss earlier) {
    Plan backfill = backfill(ask);
    if (backfill != null) {
      return backfill;
    }
    boolean waitsForLeavers =
        !office.roster.leaving().isEmpty() && (!ask.elastic || ask.job.guaranteed());
    return (waitsForLeavers || Victims.mayExist(office, ask)) && !office.misses.stands(earlier, ask)
        ? new Planner(office, ask, false).plan()
        : null;
  }

  /** The jobs that hold room and expect to start no earlier than this ask would end. */
  private List<Job> lenders(Ask ask) {
    Optional<Duration> runtime = ask.job.terms.runtime();
    if (runtime.isEmpty() || ask.job.live > 0 || office.reserving.isEmpty()) {
      return List.of();
    }
    Instant end = office.now.plus(runtime.get());
    return office.reserving.stream()
        .filter(holder -> !holder.equals(ask.job) && holder.outwaitsRunningPods())
        .filter(holder -> !holder.wasOverrunBy(ask.job))
        .filter(holder -> expectedStart(holder).filter(start -> !end.isAfter(start)).isPresent())
        .toList();
  }

  private @Nullable Plan backfill(Ask ask) {
    List<Job> lenders = lenders(ask);
    // What could not be evicted on overrunning may not borrow.
    if (lenders.isEmpty()
        || ask.job.seats.values().stream()
            .anyMatch(seat -> !seat.member().evictable() || seat.pod().kind().permanent())) {
      return null;
    }
    try (Transaction trial = ledger.begin()) {
      List<Allocation> held =
          lenders.stream().flatMap(holder -> ledger.cancelReservations(holder).stream()).toList();
      List<Allocation> placed = search(ask).place();
      for (Allocation allocation : placed == null ? List.<Allocation>of() : held) {
        if (!office.space.quotas.canBook(allocation)) {
          return null;
        }
        ledger.add(allocation);
      }
      trial.rollback();
      return placed == null
          ? null
          : new Plan(placed, List.of(), List.of(), inTheWayOf(placed, lenders));
    }
  }

  /**
   * The lenders that share a node with the placement; if none does, it was a limit that they share.
   */
  private List<Job> inTheWayOf(List<Allocation> placed, List<Job> lenders) {
    Set<String> nodes = placed.stream().map(Allocation::node).collect(Collectors.toSet());
    List<Job> sharing =
        lenders.stream()
            .filter(
                holder ->
                    ledger.reservationsOf(holder).stream().anyMatch(h -> nodes.contains(h.node())))
            .toList();
    return sharing.isEmpty() ? lenders : sharing;
  }

  /** Returns when the last pod in the way of a patient reservation ends, if they all say. */
  Optional<Instant> expectedStart(Job holder) {
    Job.Wait wait = holder.wait;
    if (wait == null || !wait.patient()) {
      return Optional.empty();
    }
    List<Job> inTheWay = new ArrayList<>(wait.backfilled());
    for (String pod : wait.awaited()) {
      Allocation allocation = ledger.allocation(pod);
      if (allocation != null
          && Job.isLive(allocation.state())
          && allocation.owner() instanceof Job job) {
        inTheWay.add(job);
      }
    }
    Instant start = office.now;
    for (Job job : inTheWay) {
      if (job.live > 0 && job.expectedEnd().isEmpty()) {
        return Optional.empty();
      }
      start = job.live > 0 ? Comparators.max(start, job.expectedEnd().orElseThrow()) : start;
    }
    return Optional.of(start);
  }

  /** A quick no: a card that it is to have whole is still in use. */
  private boolean waitsForWholeCards(Allocation reserved) {
    List<GpuClaim> claims = reserved.pod().gpuClaims();
    long whole = claims.size() == 1 && claims.get(0).isWhole() ? reserved.gpus().bits() : 0;
    return whole != 0
        && requireNonNull(ledger.node(reserved.node())).allocations().stream()
            .anyMatch(
                other ->
                    other.state() != Placement.State.RESERVED
                        && (other.gpus().bits() & whole) != 0);
  }

  /** Whether a job's reserved members could start now, with what is really on their nodes. */
  boolean canStart(Job job) {
    if (ledger.reservationsOf(job).stream().anyMatch(this::waitsForWholeCards)) {
      return false;
    }
    try (Transaction trial = ledger.begin()) {
      List<Allocation> reserved = ledger.cancelReservations(job);
      office.reserving.stream()
          .filter(Job::outwaitsRunningPods)
          .forEach(ledger::cancelReservations);
      for (Allocation member : reserved) {
        // The plans of other reservers left room for this one.
        requireNonNull(ledger.node(member.node())).allocations().stream()
            .filter(
                allocation ->
                    allocation.state() == Placement.State.RESERVED && !job.outwaitsRunningPods())
            .forEach(allocation -> ledger.remove(allocation.name()));
      }
      boolean fits = office.withinLimit(job, reserved) && office.rebook(reserved);
      trial.rollback();
      return fits;
    }
  }
}

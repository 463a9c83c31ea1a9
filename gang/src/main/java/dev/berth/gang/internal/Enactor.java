package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.Charge;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries plans out in the ledger, and tells the host what to do. */
final class Enactor {
  private final Office office;
  private final Ledger ledger;
  private final List<Action> actions = new ArrayList<>();

  /** Each job's start in this dispatch, to which its extras are added. */
  private final Map<Job, Started> starts = new HashMap<>();

  private record Started(int position, List<Holding> holdings) {}

  Enactor(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  void tell(Action action) {
    actions.add(action);
  }

  /** Returns the actions so far, followed by the records that have changed. */
  List<Action> drain() {
    starts.forEach(
        (job, started) -> actions.set(started.position(), startOf(job, started.holdings())));
    starts.clear();
    for (Job job : office.restated) {
      for (Holding holding : job.holdings(ledger, Job::isLive)) {
        Seat seat = job.seat(holding.name());
        PlacementRecord record = recordOf(job, holding);
        if (seat.stored != null && !record.equals(seat.stored)) {
          seat.stored = record;
          tell(new Action.UpdateRecord(job.name(), holding.name(), record));
        }
      }
    }
    office.restated.clear();
    List<Action> drained = List.copyOf(actions);
    actions.clear();
    return drained;
  }

  private Action.Start startOf(Job job, List<Holding> holdings) {
    Map<String, PlacementRecord> records = new LinkedHashMap<>();
    for (Holding holding : holdings) {
      Seat seat = job.seat(holding.name());
      seat.stored = recordOf(job, holding);
      records.put(holding.name(), seat.stored);
    }
    return new Action.Start(job.name(), List.copyOf(holdings), records);
  }

  static PlacementRecord recordOf(Job job, Holding holding) {
    PlacementRecord record =
        PlacementRecord.of(holding.gpusByClaim())
            .withSucceeded(job.succeeded)
            .withSequence(job.sequence);
    record = job.startedAt == null ? record : record.withStartedAt(job.startedAt);
    return holding.charge() instanceof Charge charge
        ? record.withGuaranteed(true).withCellTypes(charge.cellTypes(holding))
        : record;
  }

  /** Announces holdings that are booked as starting. */
  void started(Job job, List<Holding> holdings) {
    WaitingRoom.remove(job);
    if (job.live == holdings.size()) {
      job.startedAt = office.now;
    }
    job.running = true;
    office.changed = true;
    Started earlier = starts.get(job);
    // An extra must not start before an eviction that was ordered in between.
    if (earlier != null
        && actions.subList(earlier.position(), actions.size()).stream()
            .anyMatch(Action.Evict.class::isInstance)) {
      actions.set(earlier.position(), startOf(job, earlier.holdings()));
      earlier = null;
    }
    if (earlier == null) {
      earlier = new Started(actions.size(), new ArrayList<>());
      starts.put(job, earlier);
      tell(new Action.Start(job.name(), List.of(), Map.of()));
    }
    Set<String> names = holdings.stream().map(Holding::name).collect(Collectors.toSet());
    earlier
        .holdings()
        .addAll(
            holdings.size() == 1
                ? holdings
                : job.holdings(ledger, Job::isLive).stream()
                    .filter(h -> names.contains(h.name()))
                    .toList());
    if (job.live < job.seats.size()) {
      office.unfiled.add(job);
    }
  }

  /** Takes the victims, then starts the job, or reserves its room if it must wait for anybody. */
  void carryOut(Job job, Plan plan, boolean patient) {
    for (Trial.Taken taken : plan.taken()) {
      Job victim = taken.victim().job();
      switch (taken.victim().kind()) {
        case RESERVATION -> office.cancelReservation(victim);
        case DEMOTION -> new Recovery(office).demote(victim);
        case EXTRA, GANG ->
            evict(victim, taken.holdings(), taken.victim().kind() == Victim.Kind.GANG, job);
        case BLOCKER -> {}
      }
    }
    if (plan.awaited().isEmpty()) {
      plan.placed().forEach(ledger::add);
      started(job, plan.placed());
      plan.borrowedFrom().forEach(lender -> requireNonNull(lender.wait).backfilled().add(job));
      if (!plan.borrowedFrom().isEmpty()) {
        Instant end = job.expectedEnd().orElseThrow();
        office.at(end, () -> office.changed = true);
        office.at(end.plusMillis(1), () -> office.changed = true);
      }
    } else {
      reserve(job, plan, patient);
    }
  }

  private void reserve(Job job, Plan plan, boolean patient) {
    WaitingRoom.remove(job);
    plan.placed().forEach(holding -> ledger.add(holding.in(Placement.State.RESERVED)));
    Job.Wait wait = new Job.Wait(patient, plan.awaited(), new ArrayList<>(0));
    job.wait = wait;
    office.reserving.add(job);
    if (!patient) {
      office.at(office.now.plus(office.settings.reservationTimeout()), () -> expire(job, wait));
    }
  }

  @SuppressWarnings("ReferenceEquality") // A later reservation may wait for the same pods.
  private void expire(Job job, Job.Wait wait) {
    if (job.wait == wait) {
      wait.awaited().stream()
          .map(office.seats::get)
          .filter(seat -> seat != null && seat.leaving)
          .forEach(seat -> seat.stuck = true);
      office.cancelReservation(job);
    }
  }

  /** Turns a job's reserved holdings into starting ones. */
  void startReserved(Job job) {
    List<Holding> starting =
        ledger.reservationsOf(job).stream()
            .map(holding -> holding.in(Placement.State.STARTING))
            .toList();
    starting.forEach(ledger::put);
    job.wait = null;
    office.reserving.remove(job);
    office.layout++;
    started(job, starting);
  }

  void evict(Job victim, List<Holding> holdings, boolean whole, Job preemptor) {
    office.touch(victim);
    if (whole) {
      office.cancelReservation(victim);
      victim.running = false;
      victim.reported = false;
      victim.waitingSince = office.now;
    }
    List<Holding> stopped =
        holdings.stream().filter(holding -> Job.isLive(holding.state())).toList();
    office.budgets.spend(stopped);
    for (Holding holding : stopped) {
      victim.seat(holding.name()).evictedFor = preemptor;
      office.terminate(holding);
    }
    tell(new Action.Evict(victim.name(), List.copyOf(stopped), whole, preemptor.name()));
  }
}

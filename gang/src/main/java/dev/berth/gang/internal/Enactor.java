package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries plans out in the ledger, and tells the host what to do. */
final class Enactor {
  private final Office office;
  private final Ledger ledger;
  private final Outbox outbox = new Outbox();

  Enactor(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  void tell(Action action) {
    outbox.add(action);
  }

  /** Returns the actions so far, followed by the records that have changed. */
  List<Action> drain() {
    List<Action> actions = outbox.drain();
    for (Job job : office.restated) {
      for (Allocation allocation : job.allocations(ledger, Job::isLive)) {
        Seat seat = job.seat(allocation.name());
        PlacementRecord record = recordOf(job, allocation);
        if (seat.stored != null && !record.equals(seat.stored)) {
          seat.stored = record;
          actions.add(new Actions.UpdateRecord(job.name(), allocation.name(), record));
        }
      }
    }
    office.restated.clear();
    office.outbid.clear();
    return List.copyOf(actions);
  }

  static PlacementRecord recordOf(Job job, Allocation allocation) {
    PlacementRecord record =
        PlacementRecord.of(allocation.gpusByClaim()).withSequence(job.sequence);
    record = job.backfilled ? record.withBackfilled(true) : record;
    record = job.succeeded.isEmpty() ? record : record.withSucceeded(job.succeeded);
    record = job.startedAt == null ? record : record.withStartedAt(job.startedAt);
    return allocation.charge() instanceof QuotaCharge charge
        ? record.withGuaranteed(true).withCellTypes(charge.cellTypes(allocation))
        : record;
  }

  /** Announces allocations that are booked as starting. */
  void started(Job job, List<Allocation> allocations) {
    WaitingRoom.remove(job);
    if (job.live == allocations.size()) {
      job.startedAt = office.now;
      endVisits(job);
    }
    job.running = true;
    office.changed = true;

    outbox.start(
        job,
        office.rules.evictsOnlyLowerPriority() ? null : office.rules.lane(job.terms),
        allocations.size() == 1 ? allocations : inOrderSubmitted(job, allocations));
    if (job.live < job.seats.size()) {
      office.unfiled.add(job);
    }
  }

  /** A promise to end in time binds only the run that made it. */
  private void endVisits(Job guest) {
    if (guest.backfilled) {
      guest.backfilled = false;
      office.reserving.forEach(lender -> requireNonNull(lender.wait).backfilled().remove(guest));
    }
  }

  private List<Allocation> inOrderSubmitted(Job job, List<Allocation> allocations) {
    Set<String> names = allocations.stream().map(Allocation::name).collect(Collectors.toSet());
    return job.allocations(ledger, Job::isLive).stream()
        .filter(allocation -> names.contains(allocation.name()))
        .toList();
  }

  /**
   * Returns, by lane, the starts of this dispatch that count towards a guarantee which a plan must
   * leave intact as it stops running pods.
   */
  Map<String, Set<Job>> startsBehind(Job job, Plan plan) {
    Map<String, Set<Job>> starts = new LinkedHashMap<>();
    for (Trial.Taken taken : plan.taken()) {
      if (taken.stopsPods()
          && taken.victim().claim() == Victim.Claim.OUTRANKED
          && !taken.allocations().stream().allMatch(outbox::isRecallable)) {
        for (String lane : outbox.lanesWithRecallableStarts()) {
          if (office.rules.countsTowardsGuarantee(lane, job, taken.victim().job())) {
            starts.put(lane, outbox.recallableIn(lane));
          }
        }
      }
    }
    return starts;
  }

  /** Takes the victims, then starts the job, or reserves its room if it must wait for anybody. */
  void carryOut(Job job, Plan proposed, boolean patient) {
    Plan plan = patient ? proposed : new Recalls(office, outbox).insteadOfEvictions(job, proposed);
    Set<String> countedOn = startsBehind(job, plan).keySet();
    for (Trial.Taken taken : plan.taken()) {
      Job victim = taken.victim().job();
      switch (taken.victim().kind()) {
        case RESERVATION -> {
          office.cancelReservation(victim);
          office.outbid.add(victim);
        }
        case DEMOTION -> new Recovery(office).demote(victim);
        case EXTRA, GANG ->
            evict(
                victim,
                taken.allocations(),
                taken.victim().kind() == Victim.Kind.GANG,
                job,
                office.reasonFor(job, taken.victim()));
        case RECALL -> {
          evict(victim, taken.allocations(), false, job, office.reasonFor(job, taken.victim()));
          victim.running = victim.minimumMet();
        }
        case BLOCKER -> {}
      }
    }
    countedOn.forEach(outbox::seal);
    List<String> awaited =
        plan.awaited().stream().filter(pod -> ledger.allocation(pod) != null).toList();
    if (awaited.isEmpty()) {
      plan.placed().forEach(ledger::add);
      started(job, plan.placed());
      plan.borrowedFrom().forEach(lender -> admitGuest(job, requireNonNull(lender.wait)));
    } else {
      reserve(job, plan, new Job.Wait(patient, awaited));
    }
  }

  private void admitGuest(Job guest, Job.Wait wait) {
    guest.backfilled = true;
    wait.backfilled().add(guest);
    Instant end = guest.expectedEnd().orElseThrow();
    for (Instant due : List.of(end, end.plusMillis(1))) {
      // This very dispatch sees to a guest that is already late.
      if (due.isAfter(office.now)) {
        office.at(due, () -> guest.live + guest.leaving > 0, () -> office.changed = true);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // A later reservation may wait for the same pods.
  private void reserve(Job job, Plan plan, Job.Wait wait) {
    WaitingRoom.remove(job);
    plan.placed().forEach(allocation -> ledger.add(allocation.in(Placement.State.RESERVED)));
    job.wait = wait;
    job.miss = null;
    office.reserving.add(job);
    if (wait.patient()) {
      // A guest of an earlier hold, perhaps from before a restart, is still bound by its promise.
      wait.awaited().stream()
          .map(pod -> requireNonNull(office.seats.get(pod)).job())
          .filter(other -> other.backfilled && other.expectedEnd().isPresent())
          .distinct()
          .forEach(guest -> admitGuest(guest, wait));
    } else {
      Instant deadline = office.now.plus(office.settings.reservationTimeout());
      office.at(deadline, () -> job.wait == wait, () -> expire(job, wait));
    }
  }

  private void expire(Job job, Job.Wait wait) {
    wait.awaited().stream()
        .map(office.seats::get)
        .filter(seat -> seat != null && seat.leaving)
        .forEach(seat -> seat.stuck = true);
    office.cancelReservation(job);
  }

  /** Turns a job's reserved allocations into starting ones. */
  void startReserved(Job job) {
    List<Allocation> starting =
        ledger.reservationsOf(job).stream()
            .map(allocation -> allocation.in(Placement.State.STARTING))
            .toList();
    starting.forEach(ledger::put);
    job.wait = null;
    office.reserving.remove(job);
    office.layout++;
    started(job, starting);
  }

  /** Evicts live allocations. Those whose start the host has not seen yet just wait again. */
  void evict(
      Job victim,
      List<Allocation> allocations,
      boolean whole,
      Job preemptor,
      EvictionReason reason) {
    office.touch(victim);
    if (whole) {
      office.cancelReservation(victim);
      victim.running = false;
    }
    List<Allocation> live =
        allocations.stream().filter(allocation -> Job.isLive(allocation.state())).toList();
    Set<String> recalled = outbox.recall(victim, live);
    recalled.forEach(pod -> office.freed(requireNonNull(ledger.remove(pod))));
    if (whole && !recalled.isEmpty()) {
      office.reserving.forEach(lender -> requireNonNull(lender.wait).backfilled().remove(victim));
    }
    List<Allocation> stopped = live.stream().filter(h -> !recalled.contains(h.name())).toList();
    if (stopped.isEmpty()) {
      return;
    }
    if (whole) {
      victim.reported = false;
      victim.waitingSince = office.now;
    }
    office.budgets.spend(stopped);
    for (Allocation allocation : stopped) {
      victim.seat(allocation.name()).evictedFor = preemptor;
      office.terminate(allocation);
    }
    tell(new Actions.Evict(victim.name(), List.copyOf(stopped), whole, preemptor.name(), reason));
  }
}

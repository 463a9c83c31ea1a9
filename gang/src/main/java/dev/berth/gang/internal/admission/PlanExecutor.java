package dev.berth.gang.internal.admission;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.preemption.ChosenVictim;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.StartRevocation;
import dev.berth.gang.internal.preemption.Victim;
import dev.berth.gang.internal.state.DispatcherState;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries plans out on the jobs, and writes the host's actions. */
public final class PlanExecutor {
  private final DispatcherState state;
  private final Ledger ledger;
  private final ActionBuffer actions;

  public PlanExecutor(DispatcherState state, ActionBuffer actions) {
    this.state = state;
    this.ledger = state.ledger();
    this.actions = actions;
  }

  /**
   * Takes the victims. Then it starts the job, or reserves its room if any pod must leave first.
   */
  public void execute(Job job, Plan proposed, Reservation.Kind kind) {
    Plan plan =
        kind == Reservation.Kind.STARVATION
            ? proposed
            : new StartRevocation(state, actions).insteadOfEvictions(job, proposed);
    Set<String> countedOn = startsCountedOn(job, plan).keySet();
    Evictor evictor = new Evictor(state, actions);
    plan.taken().forEach(victim -> evictor.take(victim, job));
    countedOn.forEach(actions::seal);
    List<String> awaited =
        plan.awaited().stream().filter(pod -> ledger.allocation(pod) != null).toList();
    Backfill backfill = new Backfill(state);
    if (awaited.isEmpty()) {
      plan.placed().forEach(ledger::add);
      start(job, plan.placed());
      plan.backfilledFor()
          .forEach(holder -> backfill.admit(job, requireNonNull(holder.reservation())));
    } else if (kind == Reservation.Kind.STARVATION) {
      backfill.admitAwaited(job.reserve(plan.placed(), kind, awaited));
    } else {
      Reservation reservation = job.reserve(plan.placed(), kind, awaited);
      Instant deadline = state.now().plus(state.settings().reservationTimeout());
      state
          .timers()
          .schedule(deadline, () -> reservation.equals(job.reservation()), job::expireReservation);
    }
  }

  /** Starts members that are booked as starting. */
  public void start(Job job, List<Allocation> booked) {
    job.start(booked.size(), state.now());
    actions.start(
        job,
        state.preemption().evictsOnlyLowerPriority() ? null : state.queueOf(job),
        booked.size() == 1 ? booked : inOrderSubmitted(job, booked));
  }

  /** Starts a job on the room that it has reserved. */
  public void startReserved(Job job) {
    start(job, job.bookReservedAsStarting());
  }

  private static List<Allocation> inOrderSubmitted(Job job, List<Allocation> allocations) {
    Set<String> names = allocations.stream().map(Allocation::name).collect(Collectors.toSet());
    return job.allocations(member -> names.contains(member.name()));
  }

  /**
   * A reclaim must leave a queue its guarantee. Returns, by queue, the jobs started in this
   * dispatch whose pods a plan counts towards that.
   */
  public Map<String, Set<Job>> startsCountedOn(Job job, Plan plan) {
    Map<String, Set<Job>> starts = new LinkedHashMap<>();
    for (ChosenVictim chosen : plan.taken()) {
      Victim victim = chosen.victim();
      if (victim.stopsPods()
          && victim.isByPolicy()
          && !chosen.allocations().stream().allMatch(actions::isRevocable)) {
        starts.putAll(
            Maps.filterKeys(
                actions.revocableByQueue(),
                queue -> state.preemption().countsTowardsGuarantee(queue, job, victim.job())));
      }
    }
    return starts;
  }
}

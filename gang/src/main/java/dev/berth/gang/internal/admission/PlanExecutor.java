package dev.berth.gang.internal.admission;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.defrag.Destinations;
import dev.berth.gang.internal.defrag.MovePlan;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.HoldRound;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.StartRevocation;
import dev.berth.gang.internal.preemption.Victim;
import dev.berth.gang.internal.state.DispatcherState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries plans out on the jobs, and writes the host's actions. */
public final class PlanExecutor {
  private static final int MAX_DOUBLINGS = 12;

  private final DispatcherState state;
  private final Ledger ledger;
  private final ActionBuffer actions;
  private int reservations;

  public PlanExecutor(DispatcherState state, ActionBuffer actions) {
    this.state = state;
    this.ledger = state.ledger();
    this.actions = actions;
  }

  /**
   * Takes the victims. Then it starts the job, or reserves its room if any pod must leave first.
   */
  public void execute(Job job, Plan proposed) {
    displace(proposed.passed(), job, proposed.placed());
    takeRoom(job, new Destinations(state).withoutVictimsThatMovesSpare(job, proposed), List.of());
  }

  /** Stops the gangs that move, and reserves the job's room and theirs. */
  public void execute(Job job, MovePlan plan, List<Job> passed) {
    displace(passed, job, plan.room());
    List<String> awaited = plan.stopped().stream().map(Allocation::name).toList();
    takeRoom(job, new Plan(plan.placed(), List.of(), awaited, List.of(), passed), plan.moves());
  }

  /** How often it has reserved room that pods have yet to leave. */
  public int reservations() {
    return reservations;
  }

  /** Whether a plan would stop a pod that the host has been told to start. */
  public boolean stopsPods(Plan plan) {
    return plan.victims().stream()
        .filter(Victim::stopsPods)
        .flatMap(victim -> victim.pods().stream())
        .anyMatch(pod -> pod.isLive() && !actions.isRevocable(pod));
  }

  private void takeRoom(Job job, Plan proposed, List<MovePlan.Move> planned) {
    for (Job holder : proposed.passed()) {
      if (!holder.hasHold() && holder.spec().preempts() && passesByGuarantee(job, holder)) {
        holder.loseRoomToAGuarantee();
      }
    }
    proposed.victims().forEach(victim -> job.addLenders(lendersOf(job, victim)));
    StartRevocation revocation = new StartRevocation(state, actions);
    Plan plan = revocation.insteadOfEvictions(job, proposed);
    revocation
        .evictableOnlyByRevokedStarts(plan)
        .forEach(victim -> actions.evictsUnfairly(job, victim));
    Set<String> countedOn = startsCountedOn(job, plan).keySet();
    List<MovePlan.Move> moves =
        planned.isEmpty() ? new Destinations(state).ofVictims(plan) : planned;
    List<String> evicted = stop(plan.victims(), moves, job);
    if (!evicted.isEmpty()) {
      job.evicted(evicted);
    }
    countedOn.forEach(queue -> actions.seal(queue).forEach(state.minRuntimes()::update));
    List<String> awaited =
        plan.awaited().stream().filter(pod -> ledger.allocation(pod) != null).toList();
    if (awaited.isEmpty()) {
      plan.placed().forEach(ledger::add);
      start(
          job,
          plan.placed(),
          plan.backfilledFor().isEmpty()
              ? causeOfStart(job, !plan.victims().isEmpty())
              : "BACKFILL");
      plan.backfilledFor().stream()
          .filter(Job::hasHold)
          .forEach(holder -> new Backfill(state).admit(job, requireNonNull(holder.reservation())));
    } else {
      Reservation reservation = job.reserve(plan.placed(), awaited);
      reservations++;
      if (!evicted.isEmpty()) {
        actions.reserved(job, reservation);
      }
      // Victims that always take longer would otherwise restart and be evicted for ever.
      Instant deadline =
          state
              .now()
              .plus(
                  state
                      .settings()
                      .reservationTimeout()
                      .multipliedBy(1L << Math.min(job.expiries(), MAX_DOUBLINGS)));
      state
          .timers()
          .schedule(deadline, () -> reservation.equals(job.reservation()), job::expireReservation);
    }
    moves.forEach(move -> move.mover().job().relocation().reserve(move.to(), awaited));
  }

  /** Returns the pods that the host is told to stop. A victim that has a move is moved. */
  private List<String> stop(List<Victim> victims, List<MovePlan.Move> moves, Job preemptor) {
    Evictor evictor = new Evictor(state, actions);
    List<String> stopped = new ArrayList<>();
    for (MovePlan.Move move : moves) {
      evictor.move(move.mover().job(), move.mover().pods(), move.to(), preemptor);
      move.mover().pods().forEach(pod -> stopped.add(pod.name()));
    }
    for (Victim victim : victims) {
      if (!Iterables.any(moves, move -> move.mover().job().equals(victim.job()))) {
        evictor.take(victim, preemptor).forEach(pod -> stopped.add(pod.name()));
      }
    }
    return stopped;
  }

  /** Cancels those of some holds that could be in the way of a job's room. */
  public void displace(List<Job> holders, Job job, List<Allocation> room) {
    if (holders.isEmpty()) {
      return;
    }
    boolean reachesFar =
        state.cluster().hasCells()
            || job.isExclusive()
            || !Iterables.all(room, member -> state.cluster().engine().fitIsLocal(member.pod()));
    Set<Object> onItsNodes = new HashSet<>();
    room.forEach(
        member ->
            ledger.nodeOf(member).allocations().forEach(other -> onItsNodes.add(other.owner())));
    holders.stream()
        .filter(
            holder ->
                reachesFar
                    || holder.isExclusive()
                    || onItsNodes.contains(holder)
                    || state.sharesALimit(job, holder))
        .forEach(Job::cancelReservation);
  }

  private boolean passesByGuarantee(Job job, Job holder) {
    Resources cost = PlacementRequest.ofUnstarted(job).leastCost();
    return state.queueOf(job).equals(state.queueOf(holder))
        ? job.priority() <= holder.priority() && state.policy().quota().isGuaranteed(job, cost)
        : state.preemption().isGuaranteedAgainst(job, cost, holder);
  }

  private Set<String> lendersOf(Job job, Victim victim) {
    String queue = state.queueOf(victim.job());
    if (victim.isReclaimed()) {
      return Set.of(queue);
    }
    return queue.equals(state.queueOf(job)) ? victim.job().lenders() : Set.of();
  }

  /** Starts members that are booked as starting. */
  public void start(Job job, List<Allocation> booked) {
    start(job, booked, causeOfStart(job, false));
  }

  private static String causeOfStart(Job job, boolean hasVictims) {
    if (!job.relocation().history().destination().isEmpty()) {
      return "MOVE";
    }
    if (hasVictims
        || (job.reserves(Reservation.Kind.PREEMPTION) && job.lifecycle().state().clearedRoom())) {
      return "PREEMPTION";
    }
    HoldRound turn = job.holdRound();
    if (turn != null && turn.pausedUntil() == null) {
      return "HOLD";
    }
    if (job.repairUntil() != null) {
      return "REPAIR";
    }
    return job.isRunning() ? "EXTRA" : "FREE_ROOM";
  }

  private void start(Job job, List<Allocation> booked, String cause) {
    job.start(booked.size(), state.now());
    state.ordering().meter(job);
    if (!actions.mayRevoke(job)) {
      state.minRuntimes().update(job);
    }
    actions.start(
        job,
        state.preemption().evictsOnlyLowerPriority() ? null : state.queueOf(job),
        booked.size() == 1 ? booked : inOrderSubmitted(job, booked),
        cause);
  }

  /** Whether a job's reserved members could start now, with what is really on their nodes. */
  public boolean canStartReserved(Job job) {
    List<Allocation> reserved = ledger.reservationsOf(job);
    if (reserved.isEmpty() || reserved.stream().anyMatch(this::waitsForWholeCards)) {
      return false;
    }
    boolean isHold = job.hasHold();
    try (Transaction trial = ledger.begin()) {
      ledger.cancelReservations(job);
      // Holds on other nodes matter only through cells, exclusive domains, rules between pods and
      // maximums.
      if (isHold
          || !state.shortcuts().apply()
          || state.cluster().hasCells()
          || job.isExclusive()
          || state.cluster().exclusive().anyClaimed()
          || !Iterables.all(reserved, room -> state.cluster().engine().fitIsLocal(room.pod()))) {
        state.jobs().holders().forEach(Job::cancelReservation);
      }
      state.ignoreHeldQuota();
      for (Allocation member : isHold ? List.<Allocation>of() : reserved) {
        // Other preemptors' plans left room for this one.
        ledger.nodeOf(member).allocations().stream()
            .filter(Allocation::isReserved)
            .forEach(other -> ledger.remove(other.name()));
      }
      boolean fits =
          state.withinLimit(job, reserved)
              && state
                  .cluster()
                  .rebook(
                      reserved.stream().map(room -> room.in(Placement.State.STARTING)).toList());
      trial.rollback();
      return fits;
    }
  }

  /** A cheap test that spares the trial: a card that it is to have whole is still in use. */
  private boolean waitsForWholeCards(Allocation reserved) {
    List<GpuClaim> claims = reserved.pod().gpuClaims();
    long whole = claims.size() == 1 && claims.get(0).isWhole() ? reserved.gpus().bits() : 0;
    return whole != 0
        && ledger
            .nodeOf(reserved)
            .hasAny(other -> !other.isReserved() && (other.gpus().bits() & whole) != 0);
  }

  /** Starts a job on the room that it has reserved. */
  public void startReserved(Job job) {
    if (job.hasHold()) {
      // Held room is no victim, but the pods that start on it may be.
      ledger.reservationsOf(job).forEach(room -> state.jobs().publish(new Change.RoomFreed(room)));
    }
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
    for (Victim victim : plan.victims()) {
      if (victim.stopsPods()
          && victim.isReclaimed()
          && !victim.pods().stream().allMatch(actions::isRevocable)) {
        starts.putAll(
            Maps.filterKeys(
                actions.revocableByQueue(),
                queue -> state.preemption().countsTowardsGuarantee(queue, job, victim.job())));
      }
    }
    return starts;
  }
}

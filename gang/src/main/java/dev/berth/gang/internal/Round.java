package dev.berth.gang.internal;

import com.google.common.collect.Comparators;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Action;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One dispatch: starts what was reserved, then minimums in their order, then extras, until nothing
 * changes.
 */
public final class Round {
  /** The most jobs that hold room at once, so that an overloaded cluster is not all held. */
  private static final int MAX_HOLDS = 16;

  private enum Outcome {
    WAITS,
    STARTED,
    /** Others lost or may gain something, so the order starts again. */
    DISTURBED
  }

  private final Office office;
  private final Ledger ledger;
  private final Admission admission;
  private final Enactor enactor;
  private final WaitingRoom minimums;
  private final WaitingRoom extras;
  private final Set<Job> toReport = new LinkedHashSet<>();
  private long event;

  public Round(Office office) {
    this.office = office;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.enactor = new Enactor(office);
    this.minimums = new WaitingRoom(office.order);
    this.extras = new WaitingRoom(office.order);
  }

  public List<Action> dispatch(Instant time) {
    office.now = Comparators.max(office.now, time);
    while (!office.timers.isEmpty() && !office.timers.firstKey().isAfter(office.now)) {
      office.timers.pollFirstEntry().getValue().forEach(Runnable::run);
    }
    if (office.changed) {
      office.unfiled.addAll(office.failed);
      office.failed.clear();
    }
    office.unfiled.forEach(job -> job.date(office.now));
    if (office.mustRecharge) {
      new Recovery(office).rechargeAll(null);
    }
    while (office.changed) {
      office.changed = false;
      file();
      wake();
      if (serveReserved() || serve(minimums)) {
        office.changed = true;
      } else {
        file();
        office.changed |= serve(extras);
      }
    }
    file();
    report();
    return enactor.drain();
  }

  public Optional<Instant> nextDeadline() {
    return office.timers.isEmpty() ? Optional.empty() : Optional.of(office.timers.firstKey());
  }

  private void report() {
    Explainer explainer = new Explainer(office);
    for (Job job : toReport) {
      if (job.equals(office.jobs.get(job.name()))
          && (job.wait != null || !job.pending(ledger).isEmpty())) {
        enactor.tell(new Action.Wait(explainer.status(job)));
      }
    }
    toReport.clear();
    office.space.cells.reportFindings(
        finding -> enactor.tell(new Action.FindingRaised(finding)),
        finding -> enactor.tell(new Action.FindingCleared(finding)));
  }

  private void file() {
    while (!office.unfiled.isEmpty()) {
      Job job = office.unfiled.iterator().next();
      file(job);
      office.unfiled.remove(job);
    }
  }

  private void file(Job job) {
    WaitingRoom.remove(job);
    if (job.running && !job.minimumMet()) {
      job.waitingSince = office.now;
      job.reported = false;
      if (job.live > 0) {
        enactor.tell(new Action.BelowMinimum(job.name(), job.present(), job.minimum()));
      }
    }
    job.running = job.live > 0 && job.minimumMet();
    job.demoted &= job.live > 0;
    if (job.wait != null && !reservationSuffices(job)) {
      office.cancelReservation(job);
    }
    List<Seat> pending = job.pending(ledger);
    if (pending.isEmpty() || job.wait != null) {
      return;
    }
    Reason rejection = admission.rejection(job);
    if (rejection != null) {
      enactor.tell(
          new Action.Reject(job.name(), pending.stream().map(Seat::name).toList(), rejection));
      pending.forEach(office::unseat);
      return;
    }
    try {
      announce(pending);
    } catch (PluginException e) {
      setAside(job, e);
      return;
    }
    Ask ask = Ask.of(job, pending);
    if (!job.reported) {
      job.reported = true;
      toReport.add(job);
    }
    if (ask.complete()) {
      (ask.elastic ? extras : minimums).add(ask, office.kindOf(ask), office.rules.lane(job.terms));
      if (office.reserveAfter != null && !ask.elastic && !starving(job)) {
        office.at(
            job.waitingSince.plus(office.reserveAfter), () -> office.changed |= job.line != null);
      }
    }
  }

  private boolean reservationSuffices(Job job) {
    try (Transaction trial = ledger.begin()) {
      ledger
          .reservationsOf(job)
          .forEach(holding -> ledger.put(holding.in(Placement.State.STARTING)));
      boolean met = job.minimumMet();
      trial.rollback();
      return met;
    }
  }

  private void announce(List<Seat> pending) {
    for (Seat seat : pending) {
      if (seat.unannounced) {
        seat.unannounced = false;
        office.space.engine.submitted(seat.pod());
      }
    }
  }

  private void setAside(Job job, PluginException failure) {
    if (job.failure == null) {
      toReport.add(job);
    }
    job.failure = failure;
    WaitingRoom.remove(job);
    office.unfiled.remove(job);
    office.failed.add(job);
  }

  private void wake() {
    if (office.everythingChanged || office.placed || !office.freed.isEmpty()) {
      event++;
      List<NodeState> freed =
          office.everythingChanged
              ? null
              : office.freed.stream().map(ledger::node).filter(Objects::nonNull).toList();
      minimums.wake(freed, event);
      extras.wake(freed, event);
    }
    office.everythingChanged = false;
    office.placed = false;
    office.freed.clear();
  }

  /** Returns whether any reserving job started or lost its room. */
  private boolean serveReserved() {
    boolean moved = false;
    for (Job job : List.copyOf(office.reserving)) {
      if (job.wait != null) {
        evictOverruns(job, job.wait);
      }
      if (job.wait != null && job.reviewedAt != event) {
        job.reviewedAt = event;
        try {
          moved |= review(job, job.wait);
        } catch (PluginException e) {
          office.cancelReservation(job);
          setAside(job, e);
          moved = true;
        }
      }
    }
    return moved || office.changed;
  }

  private boolean review(Job job, Job.Wait wait) {
    if (admission.canStart(job)) {
      enactor.startReserved(job);
      office.placed = true;
      return true;
    }
    Plan plan;
    try (Transaction trial = ledger.begin()) {
      ledger.cancelReservations(job);
      Ask ask = Ask.of(job, ledger);
      // While its victims leave a job evicts nobody more, but it takes room that comes free
      // elsewhere.
      plan = wait.patient() ? admission.anyPlan(ask) : admission.freePlan(ask);
      trial.rollback();
    }
    boolean waitsInVain =
        wait.awaited().stream().allMatch(pod -> ledger.holding(pod) == null)
            && wait.backfilled().stream()
                .allMatch(other -> other.holdings(ledger, state -> true).isEmpty());
    if (plan != null || waitsInVain) {
      office.cancelReservation(job);
    }
    if (plan != null) {
      enactor.carryOut(job, plan, false);
      toReport.add(job);
    }
    return plan != null || waitsInVain;
  }

  private void evictOverruns(Job holder, Job.Wait wait) {
    for (Job guest : wait.backfilled()) {
      Instant end = guest.expectedEnd().orElse(Instant.MAX);
      boolean lastInTheWay =
          end.equals(office.now)
              && wait.awaited().stream().allMatch(pod -> ledger.holding(pod) == null);
      if (guest.live > 0
          && (end.isBefore(office.now) || lastInTheWay)
          && !guest.sparedUntil.isAfter(office.now)) {
        enactor.evict(guest, guest.holdings(ledger, Job::isLive), true, holder);
      }
    }
  }

  /**
   * Serves a room's lanes in their order, which each start may change. Returns whether to start
   * again.
   */
  private boolean serve(WaitingRoom room) {
    Map<String, PriorityQueue<WaitingRoom.Line>> turns = new HashMap<>();
    Set<String> open = new LinkedHashSet<>(room.lanes());
    boolean startedAny = false;
    while (!open.isEmpty()) {
      for (String lane : office.rules.order(open)) {
        Outcome outcome = serve(room, turns.computeIfAbsent(lane, unused -> linesOf(room, lane)));
        if (outcome == Outcome.DISTURBED) {
          return true;
        }
        if (outcome == Outcome.STARTED) {
          startedAny = true;
          break;
        }
        open.remove(lane);
      }
    }
    // A new pod can be what another must be near, or put its queue over its guarantee.
    office.placed |= startedAny;
    return startedAny;
  }

  private PriorityQueue<WaitingRoom.Line> linesOf(WaitingRoom room, String lane) {
    boolean beyondFreeRoom =
        !office.roster.leaving().isEmpty()
            || office.reserveAfter != null
            || room.mayEvict(lane, office.rules);
    return room.lines(lane, beyondFreeRoom);
  }

  private Outcome serve(WaitingRoom room, PriorityQueue<WaitingRoom.Line> lines) {
    for (WaitingRoom.Line line = lines.poll(); line != null; line = lines.poll()) {
      Job job = line.jobs.first();
      Outcome outcome;
      try {
        outcome = attempt(room, line, job);
      } catch (PluginException e) {
        setAside(job, e);
        outcome = Outcome.STARTED;
      }
      if (outcome != Outcome.WAITS) {
        if (!line.jobs.isEmpty()) {
          lines.add(line);
        }
        return outcome;
      }
    }
    return Outcome.WAITS;
  }

  private Outcome attempt(WaitingRoom room, WaitingRoom.Line line, Job job) {
    long rights = office.rules.rightsVersion();
    boolean plannable =
        line.plannedAt < (line.limited ? event : room.stirredAt(line.kind))
            || line.rightsAt != rights;
    boolean holdable = line.heldAt != office.layout && starving(job);
    if (!room.isAwake(line.kind) && !plannable && !holdable) {
      return Outcome.WAITS;
    }
    Ask ask = Ask.of(job, ledger);
    if (room.isAwake(line.kind)) {
      GangSearch search = admission.search(ask);
      List<Holding> placed = ask.elastic ? grow(search, room) : search.place();
      if (placed != null) {
        job.failure = null;
        enactor.started(job, placed);
        // A job that is still growing must be filed again before the next turn is given.
        return ask.elastic && office.unfiled.contains(job) ? Outcome.DISTURBED : Outcome.STARTED;
      }
      if (search.limited() == null) {
        room.sleep(line.kind, !job.guaranteed() && search.isLocal());
      }
    }
    Plan plan = plannable ? admission.laterPlan(ask) : null;
    boolean patient = plan == null && holdable && !ask.elastic && holds() < MAX_HOLDS;
    plan = patient ? new Planner(office, ask, true).plan() : plan;
    if (plan == null) {
      line.limited = office.rules.overLimit(job, ask.least()) != null;
      line.plannedAt = event;
      line.rightsAt = office.rules.rightsVersion();
      line.heldAt = holdable ? office.layout : line.heldAt;
      return Outcome.WAITS;
    }
    enactor.carryOut(job, plan, patient);
    job.reviewedAt = -1;
    toReport.add(job);

    return Outcome.DISTURBED;
  }

  /** Books all the extras that fit if no other lane wants any, and otherwise a few at a turn. */
  private @Nullable List<Holding> grow(GangSearch search, WaitingRoom room) {
    int members = search.ask.members;
    List<Holding> placed =
        search.grow(room.lanes().size() == 1 ? members : Math.max(1, members / 32));
    return placed.isEmpty() ? null : placed;
  }

  private boolean starving(Job job) {
    return office.reserveAfter != null
        && !job.opportunistic()
        && !job.waitingSince.plus(office.reserveAfter).isAfter(office.now);
  }

  private long holds() {
    return office.reserving.stream().filter(Job::outwaitsRunningPods).count();
  }
}

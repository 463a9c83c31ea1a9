package dev.berth.gang.internal;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Action;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One dispatch: starts what was reserved, then minimums in their order, then extras, until nothing
 * changes.
 */
public final class Round {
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
  private final Filing filing;
  private final Reservations reservations;
  private final Challenges challenges;
  private final Holds holds;
  private long event;

  public Round(Office office) {
    this.office = office;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.enactor = new Enactor(office);
    this.holds = office.holds;
    this.filing = new Filing(office, enactor);
    this.challenges = new Challenges(office, enactor, filing);
    this.reservations = new Reservations(office, enactor, filing, challenges);
  }

  public List<Action> dispatch(Instant time) {
    decide(time);
    filing.report();
    office.timers.sweep();
    return enactor.drain();
  }

  /** Like a dispatch at the time of the last one, without the reports of waits and findings. */
  List<Action> rehearse() {
    decide(office.now);
    return enactor.drain();
  }

  private void decide(Instant time) {
    office.now = Comparators.max(office.now, time);
    office.timers.runDue(office.now);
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
      filing.file();
      holds.review();
      wake();
      if (reservations.serve(event) || serve(filing.minimums)) {
        office.changed = true;
      } else {
        filing.file();
        office.changed |= serve(filing.extras);
      }
    }
    filing.file();
  }

  public Optional<Instant> nextDeadline() {
    return office.timers.next();
  }

  private void wake() {
    if (office.everythingChanged || office.placed || !office.freed.isEmpty()) {
      event++;
      Set<String> freed = office.everythingChanged ? null : office.freed;
      filing.minimums.wake(freed, ledger, event);
      filing.extras.wake(freed, ledger, event);
    }
    office.everythingChanged = false;
    office.placed = false;
    office.freed.clear();
  }

  /**
   * Serves a room's lanes in their order, which each start may change. Returns whether to start
   * again.
   */
  private boolean serve(WaitingRoom room) {
    if (isIdle(room)) {
      return false;
    }
    Map<String, PriorityQueue<WaitingRoom.Line>> turns = new HashMap<>();
    Set<String> open = new LinkedHashSet<>(room.lanes());
    boolean startedAny = false;
    while (!open.isEmpty() && !isIdle(room)) {
      for (String lane : office.rules.order(open)) {
        Outcome outcome = serve(room, turns.computeIfAbsent(lane, unused -> linesOf(room, lane)));
        if (outcome == Outcome.DISTURBED) {
          return true;
        }
        if (outcome == Outcome.STARTED) {
          startedAny = true;
          room.settle(ledger);
          break;
        }
        open.remove(lane);
      }
    }
    // A new pod can be what another must be near, or put its queue over its guarantee.
    office.placed |= startedAny;
    return startedAny;
  }

  /** Whether no line is worth a look, which spares a walk over the lanes. */
  private boolean isIdle(WaitingRoom room) {
    return room.isEmpty()
        || !(room.anyAwake() || hasRoomToWaitFor() || room.mayEvict(office.roster, office.rules));
  }

  private boolean hasRoomToWaitFor() {
    return !office.roster.leaving().isEmpty() || office.reserveAfter != null;
  }

  private PriorityQueue<WaitingRoom.Line> linesOf(WaitingRoom room, String lane) {
    return room.lines(lane, hasRoomToWaitFor() || room.mayEvict(lane, office.rules));
  }

  private Outcome serve(WaitingRoom room, PriorityQueue<WaitingRoom.Line> lines) {
    for (WaitingRoom.Line line = lines.poll(); line != null; line = lines.poll()) {
      Job job = line.jobs.first();
      Outcome outcome;
      try {
        outcome = attempt(room, line, job);
      } catch (PluginException e) {
        filing.setAside(job, e);
        outcome = Outcome.STARTED;
      }
      // A disturbance may have emptied other lines, which then have no place in the order.
      if (outcome == Outcome.STARTED && !line.jobs.isEmpty()) {
        lines.add(line);
      }
      if (outcome != Outcome.WAITS) {
        return outcome;
      }
    }
    return Outcome.WAITS;
  }

  private Outcome attempt(WaitingRoom room, WaitingRoom.Line line, Job job) {
    long rights = office.rules.rightsVersion(line.lane, line.priority);
    boolean plannable =
        line.plannedAt < (line.limited ? event : room.stirredAt(line.kind))
            || line.rightsAt != rights;
    boolean holdable = line.heldAt != office.layout && filing.starving(job);
    if (!room.isAwake(line.kind) && !plannable && !holdable) {
      return Outcome.WAITS;
    }
    Ask ask = Ask.of(job, ledger);
    GangSearch search = admission.search(ask);
    if (!job.knownByLabels && !line.kind.isOneJob() && !search.isLocal()) {
      filing.singleOut(line);
      return Outcome.DISTURBED;
    }
    if (room.isAwake(line.kind)) {
      List<Allocation> placed = ask.elastic ? grow(search, room) : search.place();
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
    Plan plan = plannable ? admission.laterPlan(ask, line.miss) : null;
    if (plannable) {
      line.miss = plan == null ? office.misses.of(search) : null;
    }
    boolean patient = plan == null && holdable && !ask.elastic;
    plan = patient ? holds.plan(ask) : plan;
    if (plan == null) {
      line.limited = office.rules.overLimit(job, ask.least()) != null;
      line.plannedAt = event;
      line.rightsAt = office.rules.rightsVersion(line.lane, line.priority);
      line.heldAt = holdable ? office.layout : line.heldAt;
      return Outcome.WAITS;
    }
    if (challenges.settleOneBefore(job, plan)) {
      return Outcome.DISTURBED;
    }
    enactor.carryOut(job, plan, patient);
    job.reviewedAt = -1;
    filing.toReport.add(job);
    return Outcome.DISTURBED;
  }

  /** Books all the extras that fit if no other lane wants any, and otherwise a few at a turn. */
  private @Nullable List<Allocation> grow(GangSearch search, WaitingRoom room) {
    int members = search.ask.members;
    List<Allocation> placed =
        search.grow(room.lanes().size() == 1 ? members : Math.max(1, members / 32));
    return placed.isEmpty() ? null : placed;
  }
}

package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.PluginException;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Puts jobs that have changed where they belong, and tells the host of those that wait. */
final class Filing {
  final WaitingRoom minimums;
  final WaitingRoom extras;

  /** Jobs to tell the host about, if they still wait when the dispatch ends. */
  final Set<Job> toReport = new LinkedHashSet<>();

  private final Office office;
  private final Ledger ledger;
  private final Admission admission;
  private final Enactor enactor;

  Filing(Office office, Enactor enactor) {
    this.office = office;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.enactor = enactor;
    this.minimums = new WaitingRoom(office.order);
    this.extras = new WaitingRoom(office.order);
  }

  void report() {
    Explainer explainer = new Explainer(office);
    for (Job job : toReport) {
      if (job.equals(office.jobs.get(job.name()))
          && (job.wait != null || !job.pending(ledger).isEmpty())) {
        enactor.tell(new Actions.Wait(explainer.status(job)));
      }
    }
    toReport.clear();
    office.space.cells.reportFindings(
        finding -> enactor.tell(new Actions.FindingRaised(finding)),
        finding -> enactor.tell(new Actions.FindingCleared(finding)));
  }

  void file() {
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
        enactor.tell(new Actions.BelowMinimum(job.name(), job.present(), job.minimum()));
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
          new Actions.Reject(job.name(), pending.stream().map(Seat::name).toList(), rejection));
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
      job.knownByLabels |= ask.hasRulesBetweenPods();
      Object kind = office.kindOf(ask, job.knownByLabels);
      (ask.elastic ? extras : minimums).add(ask, kind, office.rules.lane(job.terms));
      if (office.reserveAfter != null && !ask.elastic && !job.opportunistic()) {
        wakeWhenStarving(job, job.waitingSince.plus(office.reserveAfter));
      }
    }
  }

  private boolean reservationSuffices(Job job) {
    try (Transaction trial = ledger.begin()) {
      ledger
          .reservationsOf(job)
          .forEach(allocation -> ledger.put(allocation.in(Placement.State.STARTING)));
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

  void setAside(Job job, PluginException failure) {
    if (job.failure == null) {
      toReport.add(job);
    }
    job.failure = failure;
    WaitingRoom.remove(job);
    office.unfiled.remove(job);
    office.failed.add(job);
  }

  /**
   * Files by their labels the first job of a line, which a placed pod's anti-affinity selects, and
   * the next ones while that is true of them too. Their failure says nothing of the others.
   */
  void singleOut(WaitingRoom.Line line) {
    Job job = line.jobs.first();
    do {
      job.knownByLabels = true;
      office.touch(job);
      job = line.jobs.isEmpty() ? null : line.jobs.first();
    } while (job != null && isShunned(job));
  }

  private boolean isShunned(Job job) {
    try {
      return !Ask.of(job, ledger).isLocal(office.space.engine);
    } catch (PluginException e) {
      // Its own turn reports that.
      return false;
    }
  }

  boolean starving(Job job) {
    return office.reserveAfter != null
        && !job.opportunistic()
        && !job.waitingSince.plus(office.reserveAfter).isAfter(office.now);
  }

  private void wakeWhenStarving(Job job, Instant time) {
    long filing = ++job.filings;
    if (time.isAfter(office.now)) {
      office.at(time, () -> job.line != null && job.filings == filing, () -> office.changed = true);
    }
  }
}

package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.EvictionReason;
import java.time.Instant;
import java.util.List;

/** Sees reserved room through: starts its job, finds it a better plan, or gives the room up. */
final class Reservations {
  private final Office office;
  private final Ledger ledger;
  private final Admission admission;
  private final Enactor enactor;
  private final Filing filing;
  private final Challenges challenges;

  Reservations(Office office, Enactor enactor, Filing filing, Challenges challenges) {
    this.office = office;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.enactor = enactor;
    this.filing = filing;
    this.challenges = challenges;
  }

  /** Returns whether any reserving job started or lost its room. */
  boolean serve(long event) {
    if (office.reserving.isEmpty()) {
      return office.changed;
    }
    boolean moved = false;
    for (Job job : office.reserving.stream().sorted(office.order).toList()) {
      if (job.wait != null) {
        evictOverruns(job, job.wait);
      }
      if (job.wait != null && job.reviewedAt != event) {
        job.reviewedAt = event;
        try {
          moved |= review(job, job.wait);
        } catch (PluginException e) {
          office.cancelReservation(job);
          filing.setAside(job, e);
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
      plan = admission.freePlan(ask);
      if (plan == null && wait.patient()) {
        plan = admission.laterPlan(ask, job.miss);
        job.miss = plan == null ? office.misses.of(admission.search(ask)) : null;
      }
      trial.rollback();
    }
    if (plan != null && challenges.settleOneBefore(job, plan)) {
      job.reviewedAt = -1;
      return true;
    }
    boolean waitsInVain =
        wait.awaited().stream().allMatch(pod -> ledger.allocation(pod) == null)
            && wait.backfilled().stream()
                .allMatch(other -> other.allocations(ledger, state -> true).isEmpty());
    if (plan != null || waitsInVain) {
      office.cancelReservation(job);
    }
    if (plan != null) {
      enactor.carryOut(job, plan, false);
      filing.toReport.add(job);
    }
    return plan != null || waitsInVain;
  }

  private void evictOverruns(Job holder, Job.Wait wait) {
    wait.backfilled().removeIf(guest -> guest.live + guest.leaving == 0);
    for (Job guest : List.copyOf(wait.backfilled())) {
      Instant end = guest.expectedEnd().orElse(Instant.MAX);
      boolean lastInTheWay =
          end.equals(office.now)
              && wait.awaited().stream().allMatch(pod -> ledger.allocation(pod) == null);
      if (guest.live > 0
          && (end.isBefore(office.now) || lastInTheWay)
          && !guest.sparedUntil.isAfter(office.now)) {
        List<Allocation> pods = guest.allocations(ledger, Job::isLive);
        if (office.budgets.allow(pods)) {
          wait.overran().add(guest.name());
          enactor.evict(guest, pods, true, holder, EvictionReason.BACKFILL_OVERRUN);
        }
      }
    }
  }
}

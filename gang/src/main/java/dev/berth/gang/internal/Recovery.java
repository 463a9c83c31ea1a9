package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.topology.CellConfig;
import dev.berth.topology.internal.Charge;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which running pods are guaranteed, after a restart or a change of cells. */
final class Recovery {
  private final Office office;
  private final Ledger ledger;

  Recovery(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  /** Books a live holding again with a charge, and returns whether the quota covers it. */
  boolean charge(Job job, Holding holding) {
    return book(holding, cover(job, holding));
  }

  /**
   * Like {@link #charge}, but takes no other cells than the recorded ones. While reports come in, a
   * pod that turns out to be leaving may be in the way of those.
   */
  boolean chargeAsRecorded(Job job, Holding holding) {
    Charge charge = cover(job, holding);
    return charge != null
        && charge.cellTypes(holding).equals(job.seat(holding.name()).cellTypes)
        && book(holding, charge);
  }

  private @Nullable Charge cover(Job job, Holding holding) {
    Seat seat = job.seat(holding.name());
    return holding.provisional() || seat.onlyBorrows
        ? null
        : office.space.quotas.cover(
            holding,
            job.terms.tenant().orElseThrow(),
            job.terms.pinnedCell().orElse(null),
            seat.cellTypes);
  }

  private boolean book(Holding holding, @Nullable Charge charge) {
    if (charge != null) {
      ledger.put(holding.chargedTo(charge));
    }
    return charge != null;
  }

  /** Makes a job opportunistic where it stands, for good. */
  void demote(Job job) {
    office.touch(job);
    office.cancelReservation(job);
    uncharge(job);
    job.demoted = true;
    office.restated.add(job);
    office.everythingChanged();
  }

  void uncharge(Job job) {
    for (Holding holding : job.holdings(ledger, Job::isLive)) {
      if (holding.charge() instanceof Charge charge) {
        job.seat(holding.name()).cellTypes = charge.cellTypes(holding);
        ledger.put(holding.chargedTo(null));
      }
    }
  }

  /**
   * Charges every guaranteed job afresh, the highest priority and then the oldest first, so that
   * the result does not depend on the order in which they were reported.
   *
   * @param next the cells to change to, if any
   */
  void rechargeAll(@Nullable CellConfig next) {
    List.copyOf(office.reserving).stream()
        .filter(job -> next != null || job.guaranteed())
        .forEach(office::cancelReservation);
    List<Job> guaranteed = new ArrayList<>(office.roster.holders());
    guaranteed.removeIf(job -> !job.guaranteed() || job.live == 0);
    guaranteed.forEach(this::uncharge);
    if (next != null) {
      office.space.setCells(next);
    }
    guaranteed.sort(
        Comparator.comparingInt(Job::priority)
            .reversed()
            .thenComparing(job -> job.submittedAt)
            .thenComparingLong(job -> job.sequence)
            .thenComparing(Job::name));
    for (Job job : guaranteed) {
      office.restated.add(job);
      List<Holding> holdings = new ArrayList<>(job.holdings(ledger, Job::isLive));
      holdings.sort(
          Comparator.comparingInt((Holding h) -> -h.gpus().size()).thenComparing(Holding::name));
      if (!holdings.stream().allMatch(holding -> charge(job, holding))) {
        demote(job);
      }
    }
    office.mustRecharge = false;
    office.everythingChanged();
  }
}

package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.topology.CellConfig;
import dev.berth.topology.internal.QuotaCharge;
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

  /** Books a live allocation again with a charge, and returns whether the quota covers it. */
  boolean charge(Job job, Allocation allocation) {
    return book(allocation, cover(job, allocation));
  }

  /**
   * Like {@link #charge}, but takes no other cells than the recorded ones. While reports come in, a
   * pod that turns out to be leaving may be in the way of those.
   */
  boolean chargeAsRecorded(Job job, Allocation allocation) {
    QuotaCharge charge = cover(job, allocation);
    return charge != null
        && charge.cellTypes(allocation).equals(job.seat(allocation.name()).cellTypes)
        && book(allocation, charge);
  }

  private @Nullable QuotaCharge cover(Job job, Allocation allocation) {
    Seat seat = job.seat(allocation.name());
    return allocation.provisional() || seat.onlyBorrows
        ? null
        : office.space.quotas.cover(
            allocation,
            job.terms.tenant().orElseThrow(),
            job.terms.pinnedCell().orElse(null),
            seat.cellTypes);
  }

  private boolean book(Allocation allocation, @Nullable QuotaCharge charge) {
    if (charge != null) {
      ledger.put(allocation.chargedTo(charge));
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
    for (Allocation allocation : job.allocations(ledger, Job::isLive)) {
      if (allocation.charge() instanceof QuotaCharge charge) {
        job.seat(allocation.name()).cellTypes = charge.cellTypes(allocation);
        ledger.put(allocation.chargedTo(null));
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
      List<Allocation> allocations = new ArrayList<>(job.allocations(ledger, Job::isLive));
      allocations.sort(
          Comparator.comparingInt((Allocation h) -> -h.gpus().size())
              .thenComparing(Allocation::name));
      if (!allocations.stream().allMatch(allocation -> charge(job, allocation))) {
        demote(job);
      }
    }
    office.mustRecharge = false;
    office.everythingChanged();
  }
}

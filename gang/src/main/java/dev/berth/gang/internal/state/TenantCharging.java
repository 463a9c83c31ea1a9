package dev.berth.gang.internal.state;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.topology.CellConfig;
import dev.berth.topology.internal.QuotaCharge;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which running pods are guaranteed, after a restart or a change of cells. */
public final class TenantCharging {
  private final ClusterState cluster;
  private final JobStore jobs;

  /** Whether some guaranteed pod could not be charged as it was. */
  private final Undoable<Boolean> rechargeDue;

  TenantCharging(ClusterState cluster, JobStore jobs) {
    this.cluster = cluster;
    this.jobs = jobs;
    this.rechargeDue = new Undoable<>(cluster.ledger(), false);
  }

  /** Books a live allocation again with a charge, and returns whether the quota covers it. */
  public boolean charge(Allocation allocation) {
    QuotaCharge charge = cover(allocation);
    if (charge != null) {
      cluster.ledger().put(allocation.chargedTo(charge));
    }
    return charge != null;
  }

  /**
   * Charges a pod to the cells in its record, or else leaves it to the next dispatch. While reports
   * come in, a pod that turns out to be leaving may be in the way of those cells.
   */
  public void chargeAsRecorded(Allocation allocation) {
    QuotaCharge charge = cover(allocation);
    Task task = Job.owning(allocation).task(allocation.name());
    if (charge != null && charge.cellTypes(allocation).equals(task.cellTypes())) {
      cluster.ledger().put(allocation.chargedTo(charge));
    } else {
      rechargeLater();
    }
  }

  private @Nullable QuotaCharge cover(Allocation allocation) {
    Job job = Job.owning(allocation);
    Task task = job.task(allocation.name());
    String tenant = job.spec().tenant().orElseThrow();
    String pin = job.spec().pinnedCell().orElse(null);
    return allocation.provisional() || task.onlyBorrows()
        ? null
        : cluster.quotas().cover(allocation, tenant, pin, task.cellTypes());
  }

  public void rechargeLater() {
    rechargeDue.set(true);
  }

  public void rechargeIfDue() {
    if (rechargeDue.get()) {
      jobs.cancelReservations(Job::guaranteed);
      recharge(unchargeAll());
    }
  }

  public void changeCells(CellConfig next) {
    jobs.cancelReservations(job -> true);
    List<Job> guaranteed = unchargeAll();
    cluster.setCells(next);
    recharge(guaranteed);
  }

  private List<Job> unchargeAll() {
    List<Job> guaranteed = new ArrayList<>(jobs.index().allocatedJobs());
    guaranteed.removeIf(job -> !job.guaranteed() || job.live() == 0);
    guaranteed.forEach(Job::uncharge);
    return guaranteed;
  }

  /** Goes by priority and age, so that the order in which pods were reported does not matter. */
  private void recharge(List<Job> guaranteed) {
    guaranteed.sort(
        Comparator.comparingInt(Job::priority).reversed().thenComparing(Job.OLDEST_FIRST));
    for (Job job : guaranteed) {
      job.recordsChanged();
      List<Allocation> pods = job.liveAllocations();
      pods.sort(
          Comparator.comparingInt((Allocation pod) -> -pod.gpus().size())
              .thenComparing(Allocation::name));
      if (!pods.stream().allMatch(this::charge)) {
        job.demote(null);
      }
    }
    rechargeDue.set(false);
    jobs.clusterChanged();
  }
}

package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The running pods that a hold could wait for. Without a stated run time, a pod that has already
 * run for long is taken to run for long yet, so that a hold does not keep waiting behind the same
 * one.
 *
 * @param soon the latest stated end that is worth waiting for
 * @param youngBatch the age up to which batch work is likely to end during the hold
 * @param youngService the age past which a service is taken never to end
 */
public record Blockers(Instant now, Instant soon, Duration youngBatch, Duration youngService) {
  List<Victim> list(DispatcherState state, Job holder) {
    List<Victim> found = new ArrayList<>();
    for (Job other : state.jobs().index().allocatedJobs()) {
      for (Allocation pod :
          other.equals(holder) ? List.<Allocation>of() : other.liveAllocations()) {
        boolean endless =
            pod.pod().kind() != Pod.Kind.BATCH
                && other.expectedEnd().isEmpty()
                && other.age(now).compareTo(youngService) > 0;
        if (!pod.permanent() && !endless) {
          found.add(
              new Victim(
                  other, Victim.Kind.BLOCKER, null, List.of(pod), costOf(pod), List.of(), null));
        }
      }
    }
    return found;
  }

  /** What it costs to wait for those of some pods that still run. */
  public PreemptionCost costOf(Stream<Allocation> pods) {
    return pods.filter(Allocation::isLive)
        .map(this::costOf)
        .reduce(PreemptionCost.NOTHING, PreemptionCost::plus);
  }

  private PreemptionCost costOf(Allocation pod) {
    Job job = Job.owning(pod);
    Instant end = job.expectedEnd().filter(time -> !time.isBefore(now)).orElse(null);
    boolean young = pod.pod().kind() == Pod.Kind.BATCH && job.age(now).compareTo(youngBatch) <= 0;
    long rank =
        end == null
            ? PreemptionCost.rank(
                young ? PreemptionCost.Tier.YOUNG_BLOCKER : PreemptionCost.Tier.OLD_BLOCKER, 0)
            : PreemptionCost.rank(
                end.isAfter(soon)
                    ? PreemptionCost.Tier.BLOCKER_THAT_ENDS_LATE
                    : PreemptionCost.Tier.BLOCKER_THAT_ENDS_SOON,
                end.getEpochSecond());
    return PreemptionCost.of(rank, pod.gpuCost() + 1, false, List.of(pod), 0, 0);
  }
}

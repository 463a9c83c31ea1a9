package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.Occupants;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
  /** Every stated end is soon, and every other pod young. */
  private static final EntryCosts AT_BEST =
      new EntryCosts() {
        @Override
        public long leastRank(int slot, long[] row, int entry) {
          long end = row[entry + Occupants.END];
          if (row[entry + Occupants.KIND] == Occupants.RESERVED) {
            return NEVER;
          }
          return end == Occupants.NO_END
              ? PreemptionCost.rank(PreemptionCost.Tier.YOUNG_BLOCKER, 0)
              : PreemptionCost.rank(PreemptionCost.Tier.BLOCKER_THAT_ENDS_SOON, end);
        }

        @Override
        public long leastWork(int slot, long[] row, int entry) {
          return row[entry + Occupants.GPU] + 1;
        }
      };

  /** Returns those that one job could wait for. */
  VictimSource of(Job holder) {
    return new VictimSource() {
      @Override
      public @Nullable BitSet nodes() {
        return null;
      }

      @Override
      public boolean isWorthImproving() {
        return false;
      }

      @Override
      public Floor floor() {
        return new Floor(Blockers.class, AT_BEST, 0, 0, new BitSet());
      }

      @Override
      public List<Victim> of(Job other) {
        List<Victim> found = new ArrayList<>(1);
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
        return found;
      }

      @Override
      public long leastRank(int slot, long[] row, int entry) {
        long age = now.getEpochSecond() - row[entry + Occupants.STARTED];
        long end = row[entry + Occupants.END];
        boolean batch = row[entry + Occupants.KIND] == Occupants.BATCH;
        boolean endless = !batch && end == Occupants.NO_END && age > youngService.toSeconds() + 1;
        return endless || row[entry + Occupants.KIND] == Occupants.RESERVED
            ? NEVER
            : rank(end, batch && age <= youngBatch.toSeconds());
      }

      @Override
      public long leastWork(int slot, long[] row, int entry) {
        return AT_BEST.leastWork(slot, row, entry);
      }
    };
  }

  /** What it costs to wait for those of some pods that still run. */
  public PreemptionCost costOf(Stream<Allocation> pods) {
    return pods.filter(Allocation::isLive)
        .map(this::costOf)
        .reduce(PreemptionCost.NOTHING, PreemptionCost::plus);
  }

  /**
   * Returns a node without the pods that are leaving, or no harder to wait for than the worst in
   * some cost.
   */
  public NodeState afterWaiting(NodeState node, PreemptionCost cost) {
    return node.keeping(
        pod ->
            pod.permanent()
                || pod.isReserved()
                || (pod.isLive() && costOf(pod).rank() > cost.rank()));
  }

  private PreemptionCost costOf(Allocation pod) {
    Job job = Job.owning(pod);
    boolean young =
        pod.pod().kind() == Pod.Kind.BATCH && job.age(now).toSeconds() <= youngBatch.toSeconds();
    long rank =
        rank(job.expectedEnd().map(Instant::getEpochSecond).orElse(Occupants.NO_END), young);
    return PreemptionCost.of(rank, pod.gpuCost() + 1, false, List.of(pod), 0, 0);
  }

  /** A pod that has overrun is like one that states no end. */
  private long rank(long end, boolean young) {
    return end < now.getEpochSecond()
        ? PreemptionCost.rank(
            young ? PreemptionCost.Tier.YOUNG_BLOCKER : PreemptionCost.Tier.OLD_BLOCKER, 0)
        : PreemptionCost.rank(
            end > soon.getEpochSecond()
                ? PreemptionCost.Tier.BLOCKER_THAT_ENDS_LATE
                : PreemptionCost.Tier.BLOCKER_THAT_ENDS_SOON,
            end);
  }
}

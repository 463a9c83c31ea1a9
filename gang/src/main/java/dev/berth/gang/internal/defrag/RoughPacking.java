package dev.berth.gang.internal.defrag;

import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rules out sets of moves by the amounts of cards and cpu, which spares a trial on the ledger. */
final class RoughPacking {
  private static final int MAX_STEPS = 2000;
  private static final int GPU = 0;
  private static final int CPU = 1;
  private static final Comparator<long[]> LARGEST_FIRST =
      Comparator.<long[]>comparingLong(amounts -> -amounts[GPU])
          .thenComparingLong(amounts -> -amounts[CPU]);

  private final Ledger ledger;
  private final List<NodeState> roomy;
  private final List<long[]> wanted = new ArrayList<>();
  private int stepsLeft;

  RoughPacking(Ledger ledger, List<NodeState> roomy, PlacementRequest request) {
    this.ledger = ledger;
    this.roomy = roomy;
    // It counts the members that any choice includes.
    for (PodSet podSet : request.podSets()) {
      for (int i = request.members() - podSet.size(); i < request.needed(); i++) {
        addIfItTakesCards(podSet.pod(), wanted);
      }
    }
  }

  private static void addIfItTakesCards(Pod pod, List<long[]> pods) {
    long gpu = pod.requests().get(Resource.GPU);
    if (gpu > 0) {
      pods.add(new long[] {gpu, pod.requests().get(Resource.CPU)});
    }
  }

  /** False if the request and these gangs surely do not all fit, once those have been lifted. */
  boolean mayFit(List<Mover> movers, Effort effort) {
    Map<Integer, long[]> gaps = new HashMap<>();
    List<long[]> pods = new ArrayList<>(wanted);
    for (Allocation pod : Mover.podsOf(movers)) {
      long[] gap = gaps.computeIfAbsent(ledger.nodeOf(pod).slot(), this::freeOn);
      gap[GPU] += pod.gpuCost();
      gap[CPU] = LongMath.saturatedAdd(gap[CPU], pod.pod().requests().get(Resource.CPU));
      addIfItTakesCards(pod.pod(), pods);
    }
    // So many pods use at most so many nodes. If cpu is left out, the roomiest will do if any will.
    int enough = gaps.size() + pods.size();
    boolean all = roomy.size() <= enough;
    for (int i = 0; i < roomy.size() && (all || gaps.size() < enough); i++) {
      long[] gap = freeOn(roomy.get(i).slot());
      gap[CPU] = all ? gap[CPU] : Long.MAX_VALUE;
      gaps.putIfAbsent(roomy.get(i).slot(), gap);
    }
    pods.sort(LARGEST_FIRST);
    stepsLeft = MAX_STEPS;
    boolean fits =
        fit(
            pods,
            0,
            gaps.values().stream().sorted(LARGEST_FIRST.reversed()).toArray(long[][]::new));
    effort.spend(1 + (long) (MAX_STEPS - stepsLeft + pods.size()) * gaps.size() / 128);
    return fits;
  }

  private long[] freeOn(int slot) {
    return new long[] {
      Math.max(0, ledger.columns().freeGpu[slot]), Math.max(0, ledger.columns().cpu[slot])
    };
  }

  private boolean fit(List<long[]> pods, int next, long[][] gaps) {
    if (next == pods.size() || stepsLeft <= 0) {
      return true;
    }
    stepsLeft--;
    long[] pod = pods.get(next);
    for (int i = 0; i < gaps.length; i++) {
      long[] gap = gaps[i];
      if (gap[GPU] >= pod[GPU]
          && gap[CPU] >= pod[CPU]
          && (i == 0 || !Arrays.equals(gap, gaps[i - 1]))) {
        gap[GPU] -= pod[GPU];
        gap[CPU] -= pod[CPU];
        if (fit(pods, next + 1, gaps)) {
          return true;
        }
        gap[GPU] += pod[GPU];
        gap[CPU] += pod[CPU];
      }
    }
    return false;
  }
}

package dev.berth.gang.internal.preemption;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** The default price of a victim, in card-seconds. A gang costs at least the sum of its pods. */
public final class WorkLost {
  private record WholeGang(Gang gang, List<Placement> placements, Duration unsavedTime)
      implements EvictionCost.Candidate {
    @Override
    public boolean wholeGang() {
      return true;
    }

    @Override
    public long workLost() {
      return of(this);
    }
  }

  /** The wait for room grows with a gang's size, and all its cards do nothing meanwhile. */
  private static final double RESTART_SECONDS_PER_CARD = 1800;

  /**
   * Every gang that stops waits again, however small. Without this, many small ones go too readily.
   */
  static final long PER_GANG = 4 * 3600;

  private static final double MILLICPUS_PER_CARD = 16_000;

  private WorkLost() {}

  /** The price of stopping all of a running gang, by the dispatcher's own measure if it has one. */
  public static long ofStopping(DispatcherState state, Job job, List<Allocation> pods) {
    WholeGang gang =
        new WholeGang(job.spec(), Collections.unmodifiableList(pods), job.unsavedTime(state.now()));
    EvictionCost custom = state.settings().evictionCost();
    if (custom == null) {
      return gang.workLost();
    }
    try {
      long cost = custom.of(gang);
      checkState(cost >= 0, "the cost of gang \"%s\" is %s; return zero or more", job, cost);
      return cost;
    } catch (Throwable e) {
      throw PluginFailures.of("evictionCost", job.name(), e);
    }
  }

  /** A pod's size in cards, from thousandths of cards and of cpus. */
  static double size(long gpu, long cpu) {
    return gpu > 0 ? (double) gpu / Gpu.WHOLE : (double) cpu / MILLICPUS_PER_CARD;
  }

  static long of(EvictionCost.Candidate victim) {
    double cards = 0;
    for (Placement pod : victim.placements()) {
      cards += size(pod.gpuCost(), pod.pod().requests().get(Resource.CPU));
    }
    return Math.round(of(cards, victim.unsavedTime().toSeconds()))
        + (victim.wholeGang() ? PER_GANG : 0);
  }

  /** At most one pod's part of what its whole gang loses. */
  static long shareOf(double cards, long gangGpu, long gangPods, long unsavedSeconds) {
    double gangCards = Math.max(cards, (double) gangGpu / Gpu.WHOLE);
    return (long) (cards * ((double) unsavedSeconds + gangCards * RESTART_SECONDS_PER_CARD))
        + (gangPods == 1 ? PER_GANG : PER_GANG / gangPods);
  }

  private static double of(double cards, long unsavedSeconds) {
    return cards * ((double) unsavedSeconds + cards * RESTART_SECONDS_PER_CARD);
  }
}

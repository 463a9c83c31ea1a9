package dev.berth.scoring;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.WeightedScore;
import java.util.Collection;
import java.util.Map;

/**
 * The stock scores. Each rates from 0 to 100 and is named after its factory. {@link #berth} and
 * {@link #fgd()} learn, so each scheduler needs its own; the others are immutable, and can be
 * shared between schedulers and threads. All but {@link #podAffinity} and {@link #topologySpread}
 * read one node alone, so the search caches them.
 *
 * <p>Where a factory takes {@code weights}, they go by resource name, and zero leaves a resource
 * out. So does a node that has none of it, and a pod that asks for none of it, unless it is cpu,
 * memory or ephemeral-storage. A negative weight, or none above zero, throws {@link
 * IllegalArgumentException}.
 */
public final class Scores {
  private static final Map<String, Integer> CPU_AND_MEMORY = Map.of("cpu", 1, "memory", 1);

  private Scores() {}

  /**
   * Returns a profile for GPU clusters: {@link #packing} with weight 1, under the scores of {@link
   * Profile#standard}. Packing thus decides only among the nodes that suit a pod's preferences
   * equally well.
   */
  public static Profile defaultProfile() {
    Profile profile = Profile.empty().plus(packing(), 1);
    for (WeightedScore each : Profile.standard().scores()) {
      profile = profile.plus(each.score(), each.weight());
    }
    return profile;
  }

  /**
   * Keeps whole cards and nodes free, and free cards supplied with cpu and memory. A pod that
   * claims no cards follows {@link #idleGpuAvoidance}, and then goes to the emptiest node.
   */
  public static Score packing() {
    return new Packing();
  }

  /**
   * Learns the workload from the latest 8,192 submissions, and puts a pod on the node and cards
   * where it takes least from the pods to come. It packs tighter than {@link #packing} and {@link
   * #fgd()}, and takes longer than the first. Ties go to the lowest card. Give each scheduler its
   * own.
   */
  public static Score berth() {
    return new BerthScore();
  }

  /**
   * Returns Fragmentation Gradient Descent as published (Weng et al., USENIX ATC 2023). It rates,
   * in whole points, how far a pod lowers the room on a node's cards that the typical pods could
   * not use, and 50 means no change. It chooses cards too, and ties go to the lowest.
   *
   * @param workload the pods to expect, of which the commonest 95% are typical. A rating takes time
   *     by the number of different ones. With none, every node scores 50
   */
  public static Score fgd(Collection<Pod> workload) {
    for (Pod pod : requireNonNull(workload, "workload")) {
      requireNonNull(pod, "workload holds null");
    }
    return Fgd.of(workload);
  }

  /**
   * Returns {@link #fgd(Collection)} with the latest 8,192 submissions as its workload. Give each
   * scheduler its own.
   */
  public static Score fgd() {
    return Fgd.learning();
  }

  /** Returns {@link #balancedAllocation(Map)} over cpu and memory. */
  public static RoundedScore balancedAllocation() {
    return balancedAllocation(CPU_AND_MEMORY);
  }

  /**
   * Rates the balance after placement: 100 × (1 − the weighted standard deviation of the used
   * fractions). Equal weights give the numbers of kube-scheduler 1.34. Skips a pod that asks for
   * none of the resources.
   */
  public static RoundedScore balancedAllocation(Map<String, Integer> weights) {
    return BalanceScore.of(weights, false);
  }

  /** Returns {@link #balanceChange(Map)} over cpu and memory. */
  public static RoundedScore balanceChange() {
    return balanceChange(CPU_AND_MEMORY);
  }

  /**
   * Rates the change in {@linkplain #balancedAllocation(Map) balance}, as kube-scheduler does after
   * 1.34: 50 + (50 + after − before) / 2, so that 75 means no change.
   */
  public static RoundedScore balanceChange(Map<String, Integer> weights) {
    return BalanceScore.of(weights, true);
  }

  /** Returns {@link #leastAllocated(Map)} over cpu and memory. */
  public static RoundedScore leastAllocated() {
    return leastAllocated(CPU_AND_MEMORY);
  }

  /**
   * Spreads pods: the weighted mean of the percentages left free, counting {@link
   * Pod#assumedRequest}. Gives the numbers of kube-scheduler 1.34.
   */
  public static RoundedScore leastAllocated(Map<String, Integer> weights) {
    return AllocationScore.of(AllocationScore.Strategy.LEAST, weights);
  }

  /** Returns {@link #mostAllocated(Map)} over cpu and memory. */
  public static RoundedScore mostAllocated() {
    return mostAllocated(CPU_AND_MEMORY);
  }

  /**
   * Packs pods: the weighted mean of the percentages in use after placement, counting {@link
   * Pod#assumedRequest}. Gives the numbers of kube-scheduler 1.34.
   */
  public static RoundedScore mostAllocated(Map<String, Integer> weights) {
    return AllocationScore.of(AllocationScore.Strategy.MOST, weights);
  }

  /**
   * Returns {@link #requestedToCapacityRatio(Map, Map)} over cpu and memory, rising evenly from an
   * empty node to a full one.
   */
  public static RoundedScore requestedToCapacityRatio() {
    return requestedToCapacityRatio(CPU_AND_MEMORY, Map.of(0, 0, 100, 10));
  }

  /**
   * Rates each resource's utilization after placement on a curve, and takes the weighted mean of
   * those that score above zero. Gives the numbers of kube-scheduler 1.34.
   *
   * @param shape the curve's corners, at least one: a score from 0 to 10 by a utilization from 0 to
   *     100
   */
  public static RoundedScore requestedToCapacityRatio(
      Map<String, Integer> weights, Map<Integer, Integer> shape) {
    return AllocationScore.of(AllocationScore.Strategy.RATIO, weights, new UtilizationCurve(shape));
  }

  /** Returns {@link #bestFit(Resources)} as published, for nodes of up to 128 cpus and 8 cards. */
  public static RoundedScore bestFit() {
    return bestFit(Resources.parse(Map.of("cpu", "128", "gpu", "8")));
  }

  /**
   * Prefers the node with the least left after placement: 100 × (1 − ½ cpu left / the scale's − ½
   * gpu left / the scale's), where each quotient is at most 1.
   *
   * @param scale the largest node's cpu and gpu, both above zero
   */
  public static RoundedScore bestFit(Resources scale) {
    requireNonNull(scale, "scale");
    return new BestFit(scale.get(Resource.CPU), scale.get(Resource.GPU), true);
  }

  /**
   * Keeps pods that claim no cards off nodes with idle ones. A node with no idle card scores 100,
   * one whose idle cards keep their part of its cpu and memory 40 to 80, and any other less.
   */
  public static Score idleGpuAvoidance() {
    return new IdleGpuAvoidance();
  }

  /**
   * Rates the percentage, by weight, of the pod's {@link Pod#nodePreferences} that a node meets.
   */
  public static Score nodeAffinity() {
    return standard("nodeAffinity");
  }

  /** Rates 100 / (1 + the {@code PREFER_NO_SCHEDULE} taints that the pod does not tolerate). */
  public static Score taintToleration() {
    return standard("taintToleration");
  }

  /**
   * Rates preferred pod affinity and anti-affinity, both the pod's own terms and those of placed
   * pods that select it. A node in the best domain of every term scores 100. The search is fast
   * while such a node has room, and otherwise visits every node that fits.
   */
  public static Score podAffinity() {
    return standard("podAffinity");
  }

  /**
   * Rates the spread constraints that are not required. A node in the emptiest domain of each
   * scores 100, and one that lacks their labels 0. It costs what {@link #podAffinity} does.
   */
  public static Score topologySpread() {
    return standard("topologySpread");
  }

  private static Score standard(String name) {
    return Profile.standard().scores().stream()
        .map(WeightedScore::score)
        .filter(score -> score.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}

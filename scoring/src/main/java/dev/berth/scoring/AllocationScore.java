package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.List;
import java.util.Map;

/** The three strategies of kube-scheduler's NodeResourcesFit: weighted means over resources. */
final class AllocationScore implements RoundedScore {
  enum Strategy {
    LEAST("leastAllocated"),
    MOST("mostAllocated"),
    RATIO("requestedToCapacityRatio");

    final String scoreName;

    Strategy(String scoreName) {
      this.scoreName = scoreName;
    }
  }

  /** Stands in where the strategy reads no curve. */
  private static final UtilizationCurve FLAT = new UtilizationCurve(Map.of(0, 0));

  private final Strategy strategy;
  private final ResourceWeights table;
  private final UtilizationCurve curve;
  private final boolean whole;

  /** Whether those are all its resources, as they usually are. */
  private final boolean cpuAndMemory;

  private AllocationScore(
      Strategy strategy, ResourceWeights table, UtilizationCurve curve, boolean whole) {
    this.strategy = strategy;
    this.table = table;
    this.curve = curve;
    this.whole = whole;
    cpuAndMemory = List.of(table.resources).equals(List.of(Resource.CPU, Resource.MEMORY));
  }

  static AllocationScore of(Strategy strategy, Map<String, Integer> weights) {
    return of(strategy, weights, FLAT);
  }

  static AllocationScore of(
      Strategy strategy, Map<String, Integer> weights, UtilizationCurve curve) {
    return new AllocationScore(
        strategy, new ResourceWeights(strategy.scoreName, weights), curve, true);
  }

  @Override
  public String name() {
    return strategy.scoreName;
  }

  @Override
  public Score unrounded() {
    return new AllocationScore(strategy, table, curve, false);
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    long[] amounts = table.amounts(pod, true);
    long cpu = pod.assumedRequest(Resource.CPU);
    long memory = pod.assumedRequest(Resource.MEMORY);
    return new LocalScore() {
      @Override
      public double score(NodeView node) {
        return mean(node, amounts);
      }

      @Override
      public double max(NodeRange nodes) {
        if (strategy == Strategy.RATIO) {
          return 100;
        }
        return cpuAndMemory ? maxOfCpuAndMemory(nodes, cpu, memory) : maxMean(nodes, amounts);
      }

      @Override
      public Object key() {
        return new AssumedRequests(cpu, memory);
      }
    };
  }

  private double mean(NodeView node, long[] amounts) {
    double sum = 0;
    double totalWeight = 0;
    for (int i = 0; i < amounts.length; i++) {
      long capacity = amounts[i] < 0 ? 0 : node.allocatable(table.resources[i]);
      if (capacity > 0) {
        long used = Math.min(capacity, node.assumed(table.resources[i]) + amounts[i]);
        double points = points(used, capacity);
        if (points > 0 || strategy != Strategy.RATIO) {
          sum += points * (double) table.weights[i];
          totalWeight += (double) table.weights[i];
        }
      }
    }
    if (totalWeight == 0) {
      return 0;
    }
    double mean = Math.min(100, sum / totalWeight);
    return whole ? (int) (strategy == Strategy.RATIO ? mean + 0.5 : mean) : mean;
  }

  /** Like {@link #mean} at the end of the range that the strategy favours. */
  private double maxMean(NodeRange nodes, long[] amounts) {
    double sum = 0;
    double totalWeight = 0;
    for (int i = 0; i < amounts.length; i++) {
      Resource resource = table.resources[i];
      long capacity = amounts[i] < 0 ? 0 : nodes.maxAllocatable(resource);
      if (capacity > 0) {
        sum += maxPoints(nodes, resource, amounts[i], capacity) * (double) table.weights[i];
        totalWeight += (double) table.weights[i];
      }
    }
    double mean = totalWeight == 0 ? 0 : Math.min(100, sum / totalWeight);
    return whole ? (int) mean : mean;
  }

  /** The same sum without its loop, in half the time. */
  private double maxOfCpuAndMemory(NodeRange nodes, long cpu, long memory) {
    long cpuCapacity = nodes.maxAllocatable(Resource.CPU);
    long memoryCapacity = nodes.maxAllocatable(Resource.MEMORY);
    if (cpuCapacity == 0 || memoryCapacity == 0) {
      return maxMean(nodes, new long[] {cpu, memory});
    }
    double cpuWeight = (double) table.weights[0];
    double memoryWeight = (double) table.weights[1];
    double sum =
        maxPoints(nodes, Resource.CPU, cpu, cpuCapacity) * cpuWeight
            + maxPoints(nodes, Resource.MEMORY, memory, memoryCapacity) * memoryWeight;
    double mean = sum / (cpuWeight + memoryWeight);
    return whole ? (int) mean : mean;
  }

  private double maxPoints(NodeRange nodes, Resource resource, long amount, long capacity) {
    long assumed =
        strategy == Strategy.LEAST ? nodes.minAssumed(resource) : nodes.maxAssumed(resource);
    return points(Math.min(capacity, assumed + amount), capacity);
  }

  private double points(long used, long capacity) {
    double percent = percent(strategy == Strategy.LEAST ? capacity - used : used, capacity);
    return strategy == Strategy.RATIO ? curve.at(percent, whole) : percent;
  }

  private double percent(long part, long all) {
    double estimate = 100 * ((double) part / (double) all);
    if (!whole) {
      return estimate;
    }
    // Off by one at most. The products may wrap, but their difference fits a long and is exact.
    int quotient = (int) estimate;
    long remainder = 100 * part - quotient * all;
    return quotient + (remainder < 0 ? -1 : remainder >= all ? 1 : 0);
  }
}

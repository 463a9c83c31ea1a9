package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.Map;

/** kube-scheduler's NodeResourcesBalancedAllocation, in both its forms, with weights. */
record BalanceScore(String name, ResourceWeights table, boolean ratesChange, boolean whole)
    implements RoundedScore {

  static BalanceScore of(Map<String, Integer> weights, boolean ratesChange) {
    String name = ratesChange ? "balanceChange" : "balancedAllocation";
    return new BalanceScore(name, new ResourceWeights(name, weights), ratesChange, true);
  }

  @Override
  public Score unrounded() {
    return new BalanceScore(name, table, ratesChange, false);
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    if (!table.concern(pod)) {
      return NodeScore.skip();
    }
    long[] amounts = table.amounts(pod, false);
    return (LocalScore)
        node -> {
          double after = balance(node, amounts, true);
          return ratesChange
              ? rounded(50 + (50 + after - balance(node, amounts, false)) / 2)
              : after;
        };
  }

  private double rounded(double points) {
    return whole ? (int) points : points;
  }

  private double balance(NodeView node, long[] amounts, boolean withPod) {
    return rounded((1 - Math.min(0.5, deviation(node, amounts, withPod))) * 100);
  }

  /**
   * Weights are taken relative to the first, so that equal ones are exactly 1 and every operation
   * rounds as it does in kube-scheduler.
   */
  private double deviation(NodeView node, long[] amounts, boolean withPod) {
    int count = 0;
    double unit = 0;
    double first = 0;
    double last = 0;
    double sum = 0;
    double totalWeight = 0;
    for (int i = 0; i < amounts.length; i++) {
      double fraction = fraction(node, i, amounts[i], withPod);
      if (fraction >= 0) {
        if (count++ == 0) {
          unit = (double) table.weights[i];
          first = fraction;
        }
        last = fraction;
        double weight = (double) table.weights[i] / unit;
        sum += weight * fraction;
        totalWeight += weight;
      }
    }
    if (count < 2) {
      return 0;
    }
    if (count == 2) {
      return Math.abs(first - last) * Math.sqrt(totalWeight - 1) / totalWeight;
    }
    double mean = sum / totalWeight;
    double squares = 0;
    for (int i = 0; i < amounts.length; i++) {
      double fraction = fraction(node, i, amounts[i], withPod);
      if (fraction >= 0) {
        squares += (double) table.weights[i] / unit * (fraction - mean) * (fraction - mean);
      }
    }
    return Math.sqrt(squares / totalWeight);
  }

  /** Returns the used fraction of a resource, or -1 if it is left out. */
  private double fraction(NodeView node, int position, long amount, boolean withPod) {
    Resource resource = table.resources[position];
    long capacity = amount < 0 ? 0 : node.allocatable(resource);
    if (capacity == 0) {
      return -1;
    }
    long used = node.used(resource) + (withPod ? amount : 0);
    return used >= capacity ? 1 : (double) used / (double) capacity;
  }
}

package dev.berth.queue.internal.tree;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.Usage;
import java.util.List;

/** The guarantee of one queue, as it applies to the pods of one leaf at or below it. */
public record Guarantee(QueueNode queue, Resources amounts, List<Resource> names) {
  Guarantee(QueueNode queue, Resources amounts) {
    this(queue, amounts, amounts.names());
  }

  /** Whether these pods take any resource that the guarantee lists. */
  public boolean concerns(Resources cost) {
    for (Resource name : names) {
      if (cost.get(name) > 0) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether the queue would be within its guarantee with these pods.
   *
   * @param discount what is on its books and is not to count
   */
  public boolean covers(Resources cost, Resources discount) {
    for (Resource name : names) {
      long after = queue.staying().get(name) - discount.get(name) + cost.get(name);
      if (cost.get(name) > 0 && after > amounts.get(name)) {
        return false;
      }
    }
    return concerns(cost);
  }

  /** Whether it covers some pod, however small. */
  public boolean hasRoom(Resources discount) {
    for (Resource name : names) {
      if (queue.staying().get(name) - discount.get(name) < amounts.get(name)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether the queue keeps its guarantee without a pod. The pod is judged by the resource of which
   * it holds the most, for the guarantee's size: spare cpu then does not shield borrowed cards, and
   * borrowed cpu does not expose guaranteed cards.
   *
   * @param stillBooked what is to go and is on the books yet
   */
  public boolean holdsWithout(Usage pod, Resources stillBooked) {
    Resources cost = pod.cost();
    // Room that is only promised does not make up for a pod that runs.
    ResourceSum usage = pod.state() == Placement.State.RESERVED ? queue.staying() : queue.live();
    double dominant = 0;
    boolean holds = true;
    for (Resource name : names) {
      double part = cost.get(name) == 0 ? 0 : (double) cost.get(name) / (double) amounts.get(name);
      if (part > 0 && part >= dominant) {
        boolean kept = Math.max(0, usage.get(name) - stillBooked.get(name)) >= amounts.get(name);
        holds = kept && (holds || part > dominant);
        dominant = part;
      }
    }
    return holds;
  }
}

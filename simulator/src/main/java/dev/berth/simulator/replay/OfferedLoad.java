package dev.berth.simulator.replay;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.formats.trace.TraceJob;
import java.util.List;
import java.util.OptionalDouble;

/**
 * The card time that jobs ask for, over that which a cluster has from their first arrival to their
 * last. Above 1, no scheduler keeps up. Each method takes time linear in pods and nodes.
 */
public final class OfferedLoad {
  private OfferedLoad() {}

  /** Returns nothing if the jobs all arrive at once, or no node has a card. */
  public static OptionalDouble of(List<TraceJob> jobs, List<Node> nodes) {
    double cards = (double) ReplayInput.capacity(nodes) / Gpu.WHOLE;
    return meanCards(jobs).stream().filter(busy -> cards > 0).map(busy -> busy / cards).findAny();
  }

  /**
   * Returns how many cards the jobs would keep busy on average, which is the size of the cluster
   * that they load to 1. Returns nothing if they all arrive at once.
   */
  public static OptionalDouble meanCards(List<TraceJob> jobs) {
    var arrivals = jobs.stream().mapToLong(job -> job.arrival().toMillis()).summaryStatistics();
    if (arrivals.getMax() <= arrivals.getMin()) {
      return OptionalDouble.empty();
    }
    double work =
        jobs.stream()
            .mapToDouble(
                job -> (double) ReplayInput.cards(job.gang()) * (double) job.duration().toMillis())
            .sum();
    return OptionalDouble.of(work / Gpu.WHOLE / (double) (arrivals.getMax() - arrivals.getMin()));
  }
}

package dev.berth.queue;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import java.util.List;

/** The waiting pods that are worth new nodes. Immutable; users only read it. */
public interface Demand {
  /** The pods that new nodes would help, in the order granted. Minimums are whole. */
  List<Pod> pods();

  /**
   * The waiting pods for which some maximum has no room beside what runs and {@link #pods}. An
   * autoscaler must not be shown these.
   */
  List<Pod> heldByQuota();

  /** The sum of the requests of {@link #pods}. */
  default Resources total() {
    return pods().stream().map(Pod::requests).reduce(Resources.none(), Resources::plus);
  }
}

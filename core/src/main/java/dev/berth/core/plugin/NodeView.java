package dev.berth.core.plugin;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node with what it holds at one moment. Immutable, so it may be kept and shared. The amount and
 * card accessors take a few nanoseconds and allocate nothing. Amounts are in the units of {@link
 * Resource}. Berth implements this interface.
 */
public interface NodeView {
  /** The node as it was put, without what it holds. */
  Node node();

  String name();

  /** Returns the label's value, or null if the node lacks it. */
  @Nullable String label(String key);

  /** Returns what {@link Node#allocatable} lists, or zero. */
  long allocatable(Resource resource);

  /**
   * Returns what the node's pods hold, in any state. Facts can push it above allocatable. A card
   * counts with the greater of its used share and its used fraction of memory.
   */
  long used(Resource resource);

  /** Like {@link #used}, but summing {@link Pod#assumedRequest}. */
  long assumed(Resource resource);

  /** Returns what is left: never negative, and {@link Resources#MAX} where there is no limit. */
  long free(Resource resource);

  /** The cards that are healthy, whether used or not. */
  GpuSet healthyGpus();

  /** The healthy cards that no pod uses. */
  GpuSet idleGpus();

  /** Returns the card with this index, or null. */
  @Nullable Gpu gpu(int index);

  /** Returns the thousandths left on a card; zero if it is unhealthy or absent. */
  int freeGpuShare(int index);

  /** Returns the bytes left on a card; zero if it is unhealthy, absent or of unknown size. */
  long freeGpuMemory(int index);

  /** The pods that hold room here, the one that changed last at the end. */
  List<Placement> placements();
}

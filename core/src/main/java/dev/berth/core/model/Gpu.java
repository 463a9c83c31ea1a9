package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.internal.mig.MigGeometry;
import org.immutables.value.Value;

/** One card of a node. */
@Value.Immutable
public abstract class Gpu {
  /** A whole card, in the thousandths that shares are counted in. */
  public static final int WHOLE = 1000;

  /** Card indices run from 0 to one below this. */
  public static final int MAX_PER_NODE = 64;

  Gpu() {}

  /** Returns a healthy card of unknown memory. */
  public static Gpu of(int index, String model) {
    return ImmutableGpu.builder().index(index).model(model).memory(0).healthy(true).build();
  }

  /** The device index on its node. */
  public abstract int index();

  public abstract String model();

  /** Card memory in bytes. Zero means unknown, and no claim for memory fits such a card. */
  public abstract long memory();

  /** An unhealthy card keeps its pods and takes no new ones. */
  public abstract boolean healthy();

  /**
   * Whether it may be partitioned into MIG instances, as pods ask for them. It is then a whole card
   * only while it has none.
   */
  @Value.Default
  public boolean mig() {
    return false;
  }

  /**
   * Give the card its memory first, since the profiles depend on it.
   *
   * @throws IllegalArgumentException unless it is an A100, H100 or A30 of a known size
   */
  public Gpu withMig(boolean mig) {
    return ImmutableGpu.builder().from(this).mig(mig).build();
  }

  public abstract Gpu withMemory(long bytes);

  public abstract Gpu withHealthy(boolean healthy);

  @Value.Check
  void check() {
    GpuSet.checkIndex(index());
    if (mig()) {
      var unused = MigGeometry.of(model(), memory());
    }
    checkArgument(
        memory() >= 0 && memory() <= Resources.MAX,
        "gpu %s: memory is %s; use 0 to Resources.MAX",
        index(),
        memory());
  }
}

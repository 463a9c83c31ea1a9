package dev.berth.benchmarks;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import org.openjdk.jmh.annotations.Param;

/**
 * Plain, but machines of one model report a few pages more or less memory, as kubelets do. The
 * shared index groups only nodes whose allocatable resources are equal.
 */
public class UnlikeNodesBenchmark extends Steady {
  private static final long PAGE = 4096;

  /** How many different amounts the machines of a model report, at most. */
  @Param({"11", "5000"})
  int amounts;

  @Override
  public Node node(Machine machine, int index) {
    long memory = ((long) machine.gibibytes() << 30) + index % amounts * PAGE;
    return machine.node().allocatable(Resource.MEMORY, memory).build();
  }
}

package dev.berth.benchmarks;

import org.openjdk.jmh.annotations.Param;

/** One successful placement and release with the default profile. */
public class PlainBenchmark extends Steady {
  @Param("" + Workload.PLAIN_NODES)
  int nodes;

  @Override
  int nodeCount() {
    return nodes;
  }
}

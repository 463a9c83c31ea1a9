package dev.berth.benchmarks;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;

/** A node of the workload, in no scheduler's terms. */
record Machine(String name, int cores, int gibibytes, int gpus) {
  Node.Builder node() {
    return Node.builder(name)
        .allocatable(Resource.CPU, cores * 1000L)
        .allocatable(Resource.MEMORY, (long) gibibytes << 30)
        .gpus(gpus, gpus == 8 ? "A100" : "T4");
  }
}

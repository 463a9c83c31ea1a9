package dev.berth.benchmarks;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;

/** How a benchmark departs from the plain workload. */
interface Variation {
  Variation NONE = new Variation() {};

  default Node node(Machine machine, int index) {
    return machine.node().build();
  }

  /** Returns what an arrival of this shape really asks for. */
  default Shape vary(Shape drawn) {
    return drawn;
  }

  default Pod pod(String name, Shape shape) {
    return shape.pod(name).build();
  }
}

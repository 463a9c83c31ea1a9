package dev.berth.gang.model;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;

/** One run of one member on a node. Immutable. Berth implements this; users only read it. */
public interface Attempt {
  /** What the host reports by. No two attempts have the same one, across restarts too. */
  long id();

  String gang();

  /** Which of its member's attempts this is, from 1. */
  int number();

  Placement placement();

  default Pod pod() {
    return placement().pod();
  }

  default String node() {
    return placement().node();
  }

  /** The indices of its cards on that node. */
  default GpuSet gpus() {
    return placement().gpus();
  }
}

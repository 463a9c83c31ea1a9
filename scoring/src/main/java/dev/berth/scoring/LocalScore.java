package dev.berth.scoring;

import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Reads;

/** A prepared score that reads one node's usage and nothing else. */
interface LocalScore extends NodeScore {
  @Override
  default Reads reads() {
    return Reads.NODE_STATE;
  }
}

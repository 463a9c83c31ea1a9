package dev.berth.simulator.replay;

import dev.berth.core.plugin.NodeView;
import java.util.List;

/** All that one {@link Replay} noted. */
record Recording(
    String policy,
    List<JobResult> jobs,
    UsageMeter meter,
    ReasonTally reasons,
    LocalityTally locality,
    List<NodeView> map) {}

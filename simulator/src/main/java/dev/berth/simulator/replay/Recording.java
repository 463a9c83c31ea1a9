package dev.berth.simulator.replay;

import dev.berth.core.plugin.NodeView;
import java.util.List;

/** All that one {@link Replay} noted. */
record Recording(
    String policy,
    List<JobResult> jobs,
    Meter meter,
    ReasonTally reasons,
    Locality locality,
    List<NodeView> map) {}

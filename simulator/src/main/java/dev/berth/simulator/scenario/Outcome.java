package dev.berth.simulator.scenario;

import dev.berth.core.plugin.ClusterView;
import java.util.List;

/**
 * What a scenario did.
 *
 * @param jobs every job as it ended up
 * @param cluster the nodes as they ended up
 */
public record Outcome(List<StepResult> steps, List<JobStatus> jobs, ClusterView cluster) {}

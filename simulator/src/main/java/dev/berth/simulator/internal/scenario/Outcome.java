package dev.berth.simulator.internal.scenario;

import dev.berth.core.plugin.ClusterView;
import dev.berth.topology.Audit;
import java.util.List;

/**
 * What a scenario did.
 *
 * @param findings what the audit found before the first step
 * @param jobs every job as it ended up
 * @param cluster the nodes as they ended up
 */
public record Outcome(
    List<Audit.Finding> findings,
    List<StepResult> steps,
    List<JobStatus> jobs,
    ClusterView cluster) {}

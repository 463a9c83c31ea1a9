package dev.berth.formats.scenario;

import dev.berth.core.model.Pod;
import java.util.List;
import java.util.Optional;

/**
 * Pods that are submitted together.
 *
 * @param members named {@code <job>-<n>}, counted from 0
 * @param allowedNodes the only nodes it may use; absent for all
 */
public record Job(
    String name, int priority, List<Pod> members, Optional<List<String>> allowedNodes) {}

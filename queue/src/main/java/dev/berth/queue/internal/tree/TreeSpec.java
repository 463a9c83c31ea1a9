package dev.berth.queue.internal.tree;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a tree is built from.
 *
 * @param halfLife null if only present usage counts
 */
public record TreeSpec(
    List<QueueSpec> topLevel, @Nullable Duration halfLife, boolean reclaimsFairShare) {}

package dev.berth.kubernetes.internal.translate;

import dev.berth.kubernetes.internal.workload.PodSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a pod's translation owes to its owner and its PodGroup.
 *
 * @param found those of them that exist
 * @param sizedBy names what gave its gang's minimums, if the pod states none; or else empty
 * @param stage when its owner makes it
 * @param succeeded by role, the part of those minimums that its owners have seen succeed
 * @param expectsMore whether its owner makes more of the gang only once some of it runs
 * @param job the Job that made it, unless {@code succeeded} covers that
 */
public record Ownership(
    Set<ObjectKey> found,
    String sizedBy,
    PodSet.Stage stage,
    Map<String, Integer> succeeded,
    boolean expectsMore,
    Optional<JobProgress> job) {
  /** A Job, and how many of the pods that it runs at once it will not make again. */
  record JobProgress(String name, int succeeded) {}

  public static final Ownership NONE =
      new Ownership(Set.of(), "", PodSet.Stage.AT_ONCE, Map.of(), false, Optional.empty());
}

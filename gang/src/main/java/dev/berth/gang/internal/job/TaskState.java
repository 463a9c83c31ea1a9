package dev.berth.gang.internal.job;

import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.Map;
import org.immutables.value.Value;
import org.jspecify.annotations.Nullable;

/** All that a task's transitions change. It is immutable, so an undo puts the old value back. */
@Value.Immutable(builder = false)
abstract class TaskState {
  /**
   * How a pod is leaving.
   *
   * @param evicted whether Berth asked for it
   * @param unconfirmed whether the host has yet to confirm the pod's start
   * @param overdue whether it has taken so long that plans no longer count on its room
   */
  record Termination(boolean evicted, boolean unconfirmed, boolean overdue) {}

  @Value.Parameter
  abstract Member member();

  abstract @Nullable Termination termination();

  /** The record that the host has. */
  abstract @Nullable PlacementRecord stored();

  /** Nodes on which it failed to start, with the time until which it avoids them. */
  @Value.Default
  Map<String, Instant> avoided() {
    return Map.of();
  }

  /** Its quota cells' types, kept while its allocation has no charge. */
  @Value.Default
  Map<Integer, String> cellTypes() {
    return Map.of();
  }

  /** Whether it had no guarantee when last on record, so that it cannot be given one. */
  @Value.Default
  boolean onlyBorrows() {
    return false;
  }

  @Value.Lazy
  TaskSignature unlabelled() {
    return TaskSignature.of(
        member().withPod(member().pod().withLabels(Map.of())), avoided().keySet());
  }

  @Value.Lazy
  TaskSignature signature() {
    return TaskSignature.of(member(), avoided().keySet());
  }
}

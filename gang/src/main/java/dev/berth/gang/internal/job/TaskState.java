package dev.berth.gang.internal.job;

import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.immutables.value.Value;
import org.jspecify.annotations.Nullable;

/** All that a task's transitions change. It is immutable, so an undo puts the old value back. */
@Value.Immutable(builder = false)
abstract class TaskState {
  @Value.Parameter
  abstract Member member();

  abstract @Nullable Termination termination();

  /** While it is terminating: whether it was running before, rather than starting. */
  @Value.Default
  boolean wasRunning() {
    return false;
  }

  @Value.Default
  AttemptHistory history() {
    return AttemptHistory.NONE;
  }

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
  Optional<Layout> layout() {
    return Optional.ofNullable(Layout.of(member()));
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

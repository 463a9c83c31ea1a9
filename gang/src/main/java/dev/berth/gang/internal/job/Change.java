package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.StopReason;
import java.util.List;

/**
 * Something that happened. A {@link Job} publishes its own through the {@link JobStore}, and each
 * subscriber decides what that means for it.
 */
public sealed interface Change {
  /** A job's members or terms changed, or it lost room. */
  record JobChanged(Job job) implements Change {}

  /** Members of a job started. */
  record JobStarted(Job job) implements Change {}

  /** Some running pods may now be evicted that could not be before. */
  record MoreEvictable() implements Change {}

  /** A dispatch kept some job from evicting. It tries again once anything else happens. */
  record RestraintsLifted() implements Change {}

  /** The start or checkpoint of a job with placed pods has become known, or changed. */
  record TimesChanged(Job job) implements Change {}

  /** A job reserved room. */
  record JobReserved(Job job) implements Change {}

  /** A job started on its reserved room, or lost it. */
  record ReservationEnded(Job job) implements Change {}

  /** A place under a limit is no longer kept. */
  record LimitLifted() implements Change {}

  /** A job has one more member that has ended well. */
  record MemberSucceeded(Job job) implements Change {}

  /** An attempt of a job was confirmed, began to leave or ended, or the job was told to end. */
  record AttemptsChanged(Job job) implements Change {}

  /** A member could not be started, and is to avoid the nodes that it failed on. */
  record StartFailed(Task task) implements Change {}

  /** The host is to stop some members, though for no preemptor. */
  record Stopping(Job job, List<Task> tasks, StopReason reason) implements Change {}

  /** A job was forgotten. */
  record JobRemoved(Job job) implements Change {}

  /** The placement records of a job's members may have changed. */
  record RecordsChanged(Job job) implements Change {}

  /** A pod or a reservation left its node, or began to. */
  record RoomFreed(Allocation allocation) implements Change {}

  /** A node was added or changed, in a way that can help only jobs that have a member on it. */
  record NodeChanged(String node) implements Change {}

  /** The host reported a pod on a node. */
  record PodBound(Pod pod) implements Change {}

  /** Nodes, settings or eviction rights changed in a way that could help any job. */
  record ClusterChanged() implements Change {}

  /** No room changed, but a decision may be due, as when a deadline passes. */
  record ReviewDue() implements Change {}
}

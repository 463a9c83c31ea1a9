package dev.berth.gang.internal.job;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import java.time.Instant;
import java.util.List;

/**
 * The transitions of a job that moves. The ledger has one entry for a name, so until its pods have
 * left, their destinations are booked under names of their own.
 */
public record Relocation(Job job) {
  /** No Kubernetes pod can have such a name. */
  private static final String PLACEHOLDER = "destination of ";

  public MoveHistory history() {
    return job.lifecycle().state().moves();
  }

  /** Has all its live members leave. They come back whatever its terms say of requeues. */
  public void begin(List<Allocation> from, List<Allocation> to, Instant now) {
    job.stop(
        Lists.transform(from, pod -> job.task(pod.name())), Termination.by(Termination.Cause.MOVE));
    job.set(job.state().withWaitingSince(now).withWaitReported(false).withHoldRound(null));
    remember(history().after(from, to));
  }

  /** Books its members' destinations, which the awaited pods may have yet to leave. */
  public void reserve(List<Allocation> to, List<String> awaited) {
    job.reserve(
        new Reservation(ledger(), Reservation.Kind.MOVE, awaited, Resources.none()),
        Lists.transform(to, room -> as(room.pod().withName(PLACEHOLDER + room.name()), room)));
  }

  /** Once its pods have left: gives the room to those that are still to run. False if it has. */
  public boolean claimDestination() {
    boolean isNews = false;
    for (Allocation room : ledger().reservationsOf(job)) {
      if (job.tasksByName().get(room.name()) == null) {
        isNews = true;
        Task task = job.tasksByName().get(room.name().substring(PLACEHOLDER.length()));
        if (task == null || task.placed() != null) {
          job.release(room.name());
        } else {
          Allocation own = as(task.pod(), room);
          ledger().remove(room.name());
          ledger().add(own);
        }
      }
    }
    return isNews;
  }

  /** It has started, or waits like any other job. */
  public void end() {
    if (!history().destination().isEmpty()) {
      remember(history().ended());
    }
  }

  private Allocation as(Pod pod, Allocation room) {
    return Allocation.of(pod, ledger().nodeOf(room), room.gpusByClaim())
        .ownedBy(job)
        .chargedTo(room.charge())
        .in(Placement.State.RESERVED);
  }

  private void remember(MoveHistory next) {
    job.lifecycle().set(job.lifecycle().state().withMoves(next));
  }

  private Ledger ledger() {
    return job.store().ledger();
  }
}

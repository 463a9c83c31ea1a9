package dev.berth.gang.internal.job;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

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
    job.recordsChanged();
  }

  /** Books its members' destinations, which the awaited pods may have yet to leave. */
  public void reserve(List<Allocation> to, List<String> awaited) {
    job.reserve(
        new Reservation(ledger(), Reservation.Kind.MOVE, awaited, Resources.none()),
        Lists.transform(to, room -> as(room.pod().withName(placeholderOf(room.name())), room)));
  }

  /** The name under which a pod's destination is booked. */
  public static String placeholderOf(String pod) {
    return PLACEHOLDER + pod;
  }

  /** The pod whose destination this room is, or null if it is other room. */
  public static @Nullable String podOf(Allocation room) {
    return room.isReserved() && room.name().startsWith(PLACEHOLDER)
        ? room.name().substring(PLACEHOLDER.length())
        : null;
  }

  /** A member has gone without success. If another system owns it, that sends a replacement. */
  void memberLeft(Task task) {
    if (!job.isCreated() && history().destination().containsKey(task.name())) {
      remember(history().withDeparted(task.member()));
    }
  }

  /** Whether members have gone whose replacements are yet to claim their destinations. */
  public boolean awaitsReplacements() {
    return !history().departed().isEmpty();
  }

  /** Lets the departed members stand in for their replacements, in the caller's trial. */
  public void recallDeparted() {
    history()
        .departed()
        .forEach(
            (pod, member) -> {
              if (job.store().task(pod) == null) {
                job.members().add(member, job.store().nextIndex());
              }
            });
  }

  /** Once its pods have left: gives the room to those that are still to run. False if it has. */
  public boolean claimDestination() {
    boolean isNews = false;
    for (Allocation room : ledger().reservationsOf(job)) {
      String pod = podOf(room);
      if (pod != null) {
        isNews = true;
        claim(room, pod);
      }
    }
    return isNews;
  }

  private void claim(Allocation room, String pod) {
    Member departed = history().departed().get(pod);
    Task task = departed == null ? job.tasksByName().get(pod) : successorOf(departed);
    if (task != null && task.placed() == null) {
      Allocation own = as(task.pod(), room);
      ledger().remove(room.name());
      ledger().add(own);
      remember(history().withSuccessor(pod, task.name()));
    } else if (departed == null) {
      job.release(room.name());
    }
  }

  /** A replacement has a name and labels of its own. The filters judge it before it starts. */
  private @Nullable Task successorOf(Member departed) {
    Pod pod = departed.pod();
    Layout layout = Layout.of(departed);
    return job.waitingTasks().stream()
        .filter(
            task ->
                task.name().equals(pod.name()) || !history().destination().containsKey(task.name()))
        .filter(
            task -> task.role().equals(departed.role()) && Objects.equals(task.layout(), layout))
        .filter(
            task -> departed.segments().isEmpty() || task.member().rank().equals(departed.rank()))
        .filter(
            task ->
                task.pod().requests().equals(pod.requests())
                    && task.pod().gpuClaims().equals(pod.gpuClaims())
                    && task.pod().deviceClaims().equals(pod.deviceClaims()))
        .findFirst()
        .orElse(null);
  }

  /** Takes what a member's record says of its gang's moves. */
  void restore(Task task, PlacementRecord record) {
    if (record.moves() > 0) {
      remember(history().with(record, task.name()));
    }
  }

  /** It has started, or waits like any other job. */
  public void end() {
    if (!history().destination().isEmpty()) {
      remember(history().ended());
      job.recordsChanged();
      job.members().removeJobIfEmpty();
    }
  }

  private Allocation as(Pod pod, Allocation room) {
    return room.copyFor(pod, ledger().nodeOf(room))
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

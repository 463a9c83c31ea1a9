package dev.berth.gang.internal.pending;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.ExclusiveDomains;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableHeap;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns the stream of changes into work for the next dispatch. A job that waits is in one of three
 * places: changed, until a dispatch looks at it; queued in a backlog; or set aside because a plugin
 * threw on it.
 */
public final class PendingJobs {
  /** Whom the changes since the last wake-up could help, the fewest first. */
  private enum Reach {
    NOBODY,
    /** Jobs that fit a freed node, and those whose fit depends on other pods. */
    SOME,
    EVERYBODY
  }

  private record Entry(Backlog backlog, Bucket bucket, UndoableHeap.Handle<Job> handle) {}

  private final DispatcherState state;
  private final Backlog minimums;
  private final Backlog extras;
  private final UndoableSet<Job> changed;
  private final UndoableMap<Job, Entry> queued;
  private final UndoableSet<Job> failed;
  private final FreedRoom freed;
  private final Undoable<Long> lastGeneralWakeUp;
  private Prospects.@Nullable Outlook outlook;
  private long outlookAt = -1;
  private final Undoable<Reach> reach;
  private final Undoable<Boolean> due;
  private final Undoable<Long> wakeUps;
  private final Undoable<Boolean> newVictims;

  public PendingJobs(DispatcherState state) {
    this.state = state;
    Ledger ledger = state.ledger();
    freed = new FreedRoom(state);
    minimums = new Backlog(state, freed, this::outlook);
    extras = new Backlog(state, freed, this::outlook);
    changed = new UndoableSet<>(ledger);
    queued = new UndoableMap<>(ledger);
    failed = new UndoableSet<>(ledger);
    lastGeneralWakeUp = new Undoable<>(ledger, 0L);
    reach = new Undoable<>(ledger, Reach.NOBODY);
    due = new Undoable<>(ledger, false);
    wakeUps = new Undoable<>(ledger, 0L);
    newVictims = new Undoable<>(ledger, false);

    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.JobChanged event) {
      dequeue(event.job());
      changed.add(event.job());
      makeDue(Reach.NOBODY);
    } else if (change instanceof Change.JobStarted event) {
      dequeue(event.job());
      if (event.job().live() < event.job().size()) {
        changed.add(event.job());
      }
      // A new pod can be what another must be near, or put its queue over its guarantee.
      makeDue(Reach.SOME);
    } else if (change instanceof Change.JobReserved event) {
      dequeue(event.job());
    } else if (change instanceof Change.JobRemoved event) {
      dequeue(event.job());
      changed.remove(event.job());
      failed.remove(event.job());
    } else if (change instanceof Change.RoomFreed event) {
      freed(event.allocation().node());
      if (ExclusiveDomains.claims(event.allocation()) && anyQueued()) {
        state.cluster().exclusive().claimedBy(event.allocation()).forEach(freed::add);
      }
      if (anyQueued() && state.shieldsOthers(event.allocation())) {
        newVictims.set(true);
      }
    } else if (change instanceof Change.NodeChanged event) {
      freed(event.node());
    } else if (change instanceof Change.PodBound
        || change instanceof Change.ReservationEnded
        || change instanceof Change.LimitLifted) {
      // A hold without room frees no node, but a place under a maximum.
      makeDue(Reach.SOME);
    } else if (change instanceof Change.MoreEvictable) {
      newVictims.set(true);
      makeDue(Reach.SOME);
    } else if (change instanceof Change.RestraintsLifted) {
      newVictims.set(true);
      reach.set(Comparators.max(reach.get(), Reach.SOME));
    } else if (change instanceof Change.ClusterChanged) {
      makeDue(Reach.EVERYBODY);
    } else if (change instanceof Change.ReviewDue) {
      makeDue(Reach.NOBODY);
    }
  }

  /** Jobs that are queued later are tried on all the room there is. */
  private void freed(String node) {
    if (anyQueued()) {
      freed.add(node);
    }
    makeDue(Reach.SOME);
  }

  private void makeDue(Reach whom) {
    due.set(true);
    reach.set(Comparators.max(reach.get(), whom));
  }

  /** Makes a pass due, and wakes nobody. */
  public void review() {
    makeDue(Reach.NOBODY);
  }

  /** Whether anything has happened since {@link #beginPass}. */
  public boolean isDue() {
    return due.get();
  }

  /** Dates new jobs, and retries those that were set aside if anything has happened. */
  public void beginDispatch() {
    freed.beginDispatch();
    if (isDue()) {
      // One that has changed since may be queued already.
      for (Job job : failed.drain()) {
        dequeue(job);
        changed.add(job);
      }
    }
    dateChanged();
  }

  /** Works out the times of the jobs that have changed, which victims are judged by. */
  public void dateChanged() {
    for (Job job : changed.elements()) {
      job.fillInTimes(state.now());
      state.minRuntimes().update(job);
    }
  }

  public void endDispatch() {
    freed.clear();
  }

  public void beginPass() {
    due.set(false);
  }

  /** Hands over each changed job, also those that change meanwhile. */
  public void drainChanged(Consumer<Job> enqueue) {
    while (!changed.elements().isEmpty()) {
      Job job = changed.elements().iterator().next();
      enqueue.accept(job);
      changed.remove(job);
    }
  }

  /** Puts a job in a backlog. Returns a test of whether it has stayed there since. */
  public BooleanSupplier enqueue(PlacementRequest request) {
    Job job = request.job();
    Backlog backlog = request.elastic() ? extras : minimums;
    Bucket bucket = backlog.bucketFor(request, JobSignature.of(state, request, job.labelsMatter()));
    Entry entry = new Entry(backlog, bucket, bucket.add(job));
    queued.put(job, entry);
    return () -> entry.equals(queued.get(job));
  }

  /** Leaves a job alone until the next dispatch before which anything has happened. */
  public void setAside(Job job) {
    dequeue(job);
    changed.remove(job);
    failed.add(job);
  }

  private void dequeue(Job job) {
    Entry entry = queued.remove(job);
    if (entry != null) {
      entry.bucket().remove(job, entry.handle());
      if (entry.bucket().isEmpty()) {
        entry.backlog().close(entry.bucket());
      }
    }
  }

  /** Wakes the queued jobs that the changes since the last call could help. */
  public void wake() {
    if (reach.get() != Reach.NOBODY) {
      wakeUps.set(wakeUps() + 1);
      boolean all = reach.get() == Reach.EVERYBODY;
      minimums.wake(all);
      extras.wake(all);
      if (all || newVictims.get()) {
        lastGeneralWakeUp.set(wakeUps());
        newVictims.set(false);
      }
      reach.set(Reach.NOBODY);
    }
  }

  /** Call when reservations, repairs and holds have been served, and the backlogs are next. */
  public void beginServing() {
    if (anyQueued()) {
      freed.update();
    }
  }

  private Prospects.Outlook outlook() {
    if (outlook == null || outlookAt != freed.refreshes()) {
      Map<String, Integer> lowestHolders = new HashMap<>();
      state
          .jobs()
          .holders()
          .forEach(job -> lowestHolders.merge(state.queueOf(job), job.priority(), Math::min));
      outlook =
          new Prospects.Outlook(
              wakeUps(),
              lastGeneralWakeUp.get(),
              state.jobs().index().anyTerminating(),
              lowestHolders);
      outlookAt = freed.refreshes();
    }
    return outlook;
  }

  /** How many wake-ups there have been. What failed since the last one would fail again. */
  public long wakeUps() {
    return wakeUps.get();
  }

  /**
   * Has the policy work out fair shares, from what is queued or held for, and from some further
   * jobs.
   */
  public void divideFairShares(List<Job> others) {
    state
        .policy()
        .fairShare()
        .divide(
            () -> {
              Map<String, Long> cards = new HashMap<>();
              minimums.addWaitingCards(cards);
              extras.addWaitingCards(cards);
              for (Job job : Iterables.concat(state.jobs().holders(), others)) {
                cards.merge(
                    state.queueOf(job),
                    PlacementRequest.ofUnstarted(job).leastCost().get(Resource.GPU),
                    LongMath::saturatedAdd);
              }
              return cards;
            },
            state.ledger()::onRollback);
  }

  /** The jobs that wait for their minimum. */
  public Backlog minimums() {
    return minimums;
  }

  /** The jobs that have their minimum, and wait for extras. */
  public Backlog extras() {
    return extras;
  }

  public boolean isChanged(Job job) {
    return changed.contains(job);
  }

  public boolean isQueued(Job job) {
    return queued.containsKey(job);
  }

  public @Nullable Bucket bucketOf(Job job) {
    Entry entry = queued.get(job);
    return entry == null ? null : entry.bucket();
  }

  public boolean anyQueued() {
    return queued.size() > 0;
  }

  public boolean isSetAside(Job job) {
    return failed.contains(job);
  }
}

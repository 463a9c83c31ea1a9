package dev.berth.gang.internal.pending;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableHeap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The jobs of one equivalence class in one queue, of which only the first is ever tried. */
public final class Bucket {
  /**
   * How things stood when no plan was found.
   *
   * @param limited whether a limit was in the way, so that room freed anywhere may help
   */
  private record Attempt(long wakeUp, long rights, boolean limited) {}

  private final FreedRoom freed;
  private final EquivalenceClass equivalenceClass;
  private final String queue;
  private final int priority;
  private final boolean guaranteed;
  private final UndoableHeap<Job> jobs;
  private final Undoable<Attempt> failed;
  private final Undoable<Optional<FailedPreemptionCache.Failure>> failedPreemption;

  /**
   * The last {@link FreedRoom#version} that is known not to help it. A cache, which needs no undo.
   */
  private long checkedAt = -1;

  Bucket(
      DispatcherState state,
      FreedRoom freed,
      EquivalenceClass equivalenceClass,
      String queue,
      Job job) {
    Ledger ledger = state.ledger();
    this.freed = freed;
    this.equivalenceClass = equivalenceClass;
    this.queue = queue;
    this.priority = job.priority();
    this.guaranteed = job.guaranteed();
    this.jobs = new UndoableHeap<>(ledger, state.jobOrder());
    this.failed = new Undoable<>(ledger, new Attempt(-1, 0, false));
    this.failedPreemption = new Undoable<>(ledger, Optional.empty());
  }

  public Job first() {
    return jobs.first();
  }

  public boolean isEmpty() {
    return jobs.size() == 0;
  }

  public String queue() {
    return queue;
  }

  public int priority() {
    return priority;
  }

  /** Whether its class is one job that is like no other. */
  public boolean isUnique() {
    return equivalenceClass.signature().unique() != null;
  }

  /** Whether free room is worth a search. */
  public boolean isAwake() {
    return equivalenceClass.isAwake(freed);
  }

  /** Notes that free room will not do. With {@code local}, only room on a usable node can help. */
  public void sleep(boolean local) {
    equivalenceClass.sleep(local, freed);
  }

  /** Notes that a limit stopped it, so that it is not known whether free room will do. */
  public void stayAwake() {
    equivalenceClass.set(EquivalenceClass.Wakefulness.AWAKE);
  }

  /** Whether a plan with victims, on held room or on that of terminating pods might succeed now. */
  boolean mayPlan(Prospects prospects) {
    boolean mayEvict = prospects.mayEvict(priority, guaranteed);
    if (!mayEvict && !prospects.mayWait()) {
      return false;
    }
    Attempt last = failed.get();
    boolean onlyRoomHelps = !last.limited() && equivalenceClass.isLocal();
    if (last.wakeUp() < (onlyRoomHelps ? prospects.lastGeneralWakeUp() : prospects.wakeUp())) {
      return mayEvict || !onlyRoomHelps || mayWait(prospects, FreedRoom.View.ALL_SOON);
    }
    // While it had no rights, nobody looked at the nodes that came free.
    if (mayEvict
        && (last.rights() != prospects.rightsVersion(priority)
            || freed.hasLostNodesSince(checkedAt))) {
      return true;
    }
    if (checkedAt == freed.version()) {
      return false;
    }
    boolean helps =
        mayEvict
            ? equivalenceClass.fits(freed, FreedRoom.View.EMPTIED)
            : mayWait(prospects, FreedRoom.View.SOON);
    checkedAt = helps || !mayEvict ? checkedAt : freed.version();
    return helps;
  }

  private boolean mayWait(Prospects prospects, FreedRoom.View view) {
    return prospects.mayUseLaterRoom(equivalenceClass, priority)
        && equivalenceClass.fits(freed, view);
  }

  /** Notes that no plan was found. */
  public void noPlan(long wakeUp, long rights, boolean limited) {
    failed.set(new Attempt(wakeUp, rights, limited));
    checkedAt = freed.version();
  }

  public FailedPreemptionCache.@Nullable Failure failedPreemption() {
    return failedPreemption.get().orElse(null);
  }

  public void setFailedPreemption(FailedPreemptionCache.@Nullable Failure failure) {
    failedPreemption.set(Optional.ofNullable(failure));
  }

  EquivalenceClass equivalenceClass() {
    return equivalenceClass;
  }

  boolean guaranteed() {
    return guaranteed;
  }

  UndoableHeap<Job> jobs() {
    return jobs;
  }
}

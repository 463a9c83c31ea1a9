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

  private final EquivalenceClass equivalenceClass;
  private final String queue;
  private final int priority;
  private final boolean guaranteed;
  private final UndoableHeap<Job> jobs;
  private final Undoable<Attempt> failed;
  private final Undoable<Optional<FailedPreemptionCache.Failure>> failedPreemption;

  Bucket(DispatcherState state, EquivalenceClass equivalenceClass, String queue, Job job) {
    Ledger ledger = state.ledger();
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
    return equivalenceClass.isAwake();
  }

  /** Notes that free room will not do. With {@code local}, only room on a usable node can help. */
  public void sleep(boolean local) {
    equivalenceClass.sleep(local);
  }

  /** Whether a plan with victims or backfill might succeed now. */
  public boolean mayPreempt(long wakeUp, long rights) {
    Attempt last = failed.get();
    return last.wakeUp() < (last.limited() ? wakeUp : equivalenceClass.retryPreemptionAt())
        || last.rights() != rights;
  }

  /** Notes that no plan was found. */
  public void noPlan(long wakeUp, long rights, boolean limited) {
    failed.set(new Attempt(wakeUp, rights, limited));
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

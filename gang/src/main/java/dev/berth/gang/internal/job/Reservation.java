package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.undo.UndoableSet;
import java.util.Collection;
import java.util.List;

/** What a job's reserved room waits for. The room itself is in the ledger. */
public final class Reservation {
  /** Why room is reserved. */
  public enum Kind {
    /** For a preemptor, until terminating pods have gone. It expires. */
    PREEMPTION,
    /** For a starving job, until running pods have ended. It is also called a hold. */
    STARVATION
  }

  private final Ledger ledger;
  private final Kind kind;
  private final List<String> awaited;
  private final UndoableSet<Job> backfilled;

  /** By name, since a job that is submitted anew would overrun again. */
  private final UndoableSet<String> overran;

  Reservation(Ledger ledger, Kind kind, List<String> awaited) {
    this.ledger = ledger;
    this.kind = kind;
    this.awaited = awaited;
    this.backfilled = new UndoableSet<>(ledger);
    this.overran = new UndoableSet<>(ledger);
  }

  public boolean isHold() {
    return kind == Kind.STARVATION;
  }

  /** The pods that were in its way when it was made. */
  public List<String> awaited() {
    return awaited;
  }

  public boolean awaitedHaveLeft() {
    return awaited.stream().allMatch(pod -> ledger.allocation(pod) == null);
  }

  /** The jobs that use its room meanwhile. */
  public Collection<Job> backfilled() {
    return backfilled.elements();
  }

  void addBackfilled(Job job) {
    backfilled.add(job);
  }

  public void removeBackfilled(Job job) {
    backfilled.remove(job);
  }

  /** Keeps a job that overran from using this room again. */
  public void bar(Job job) {
    overran.add(job.name());
  }

  public boolean bars(Job job) {
    return overran.contains(job.name());
  }
}

package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.model.Action;
import java.util.List;

/**
 * Runs real dispatches, with their holds, backfill and evictions, while time stands still. Closing
 * it undoes them, and all else that was done to the ledger meanwhile. Opening it takes time linear
 * in pods.
 */
public final class Foresight implements AutoCloseable {
  private final Office office;
  private final Checkpoint saved = new Checkpoint();
  private final Round round;
  private final Transaction transaction;

  public Foresight(Office office) {
    this.office = office;
    office.saveTo(saved);
    // The round has waiting rooms of its own, so the real ones stay as they are.
    round = new Round(office);
    for (Job job : office.jobs.values()) {
      if (job.line != null) {
        job.line = null;
        office.unfiled.add(job);
      }
      job.reviewedAt = -1;
    }
    // Plugins learn from real dispatches only.
    office.seats.values().forEach(seat -> seat.unannounced = false);
    transaction = office.ledger().begin();
  }

  /** Says that nodes were put on the ledger. */
  public void nodesAdded() {
    office.everythingChanged();
  }

  /** Returns the actions of the next dispatch, but for waits and findings. */
  public List<Action> dispatch() {
    return round.rehearse();
  }

  /** Lets the terminating pods go, and returns whether another dispatch has anything to do. */
  public boolean letLeaversGo() {
    Desk desk = new Desk(office);
    for (Allocation allocation : office.leaving()) {
      desk.gone(allocation.name(), false);
    }
    return office.changed;
  }

  @Override
  public void close() {
    // The roster looks up the seat of each allocation that comes back.
    saved.restore();
    transaction.close();
  }
}

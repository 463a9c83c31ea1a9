package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that a plan may take.
 *
 * @param pod the one allocation of an extra or a blocker; null for the other kinds, which take a
 *     job's all
 */
record Victim(Job job, Kind kind, Claim claim, @Nullable Allocation pod, Cost cost) {
  /** Returns what taking it would take of all that is on the ledger now. */
  List<Allocation> allocations(Ledger ledger) {
    return switch (kind) {
      case RESERVATION -> ledger.reservationsOf(job);
      case GANG, RECALL, DEMOTION ->
          job.allocations(ledger, state -> state != Placement.State.TERMINATING);
      case EXTRA, BLOCKER ->
          Stream.ofNullable(ledger.allocation(requireNonNull(pod).name())).toList();
    };
  }

  enum Kind {
    RESERVATION,
    EXTRA,
    GANG,
    /** Its starts of this dispatch are taken back. Only {@link Recalls} makes one. */
    RECALL,
    /** The job loses its guarantee and runs on. */
    DEMOTION,
    /** A pod that a patient reservation waits for. */
    BLOCKER
  }

  /** By what right it is taken, the least grave first. */
  enum Claim {
    /** It borrows the owner's cards, whatever its protection. */
    BORROWER,
    /** The sharing rules allow it. */
    OUTRANKED,
    /** It is another tenant's, and uses more than its SKU. */
    BEYOND_SKU,
    /** It is the same tenant's, of lower priority. */
    OWN;

    boolean overridesProtection() {
      return this == BORROWER || this == BEYOND_SKU;
    }
  }
}

package dev.berth.gang.internal.job;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.undo.UndoableSet;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a job's reserved room waits for. The room itself is in the ledger. */
public final class Reservation {
  /** Why room is reserved. */
  public enum Kind {
    /** For a preemptor, until terminating pods have gone. It expires. */
    PREEMPTION,
    /**
     * For a starving job, until running pods have ended. It has no room while a maximum is in the
     * way.
     */
    HOLD,
    /** For the replacements of lost members, under names of their own. It expires. */
    REPAIR,
    /** For a job that moves. It expires only after the job's own pods have left. */
    MOVE
  }

  private final Ledger ledger;
  private final Kind kind;
  private final List<String> awaited;

  /** Where the awaited pods were. One that has left may run again elsewhere, under its name. */
  private final List<Allocation> places;

  private final Resources quota;
  private final UndoableSet<Job> backfilled;

  // A cache of the last end, with the versions of the ledger and the jobs that it is for.
  private Optional<Instant> lastEnd = Optional.empty();
  private long ledgerVersion = -1;
  private long jobsVersion = -1;

  Reservation(Ledger ledger, Kind kind, List<String> awaited, Resources quota) {
    this.ledger = ledger;
    this.kind = kind;
    this.awaited = awaited;
    this.places = awaited.stream().map(ledger::allocation).filter(Objects::nonNull).toList();
    this.quota = quota;
    this.backfilled = new UndoableSet<>(ledger);
  }

  public Kind kind() {
    return kind;
  }

  /** The pods that were in its way when it was made. */
  public List<String> awaited() {
    return awaited;
  }

  /** What a hold keeps of its queue's maximum. Unlike other reservations, it is not usage. */
  public Resources quota() {
    return quota;
  }

  public boolean awaitedHaveLeft() {
    return stillAwaited().findAny().isEmpty();
  }

  /** The awaited pods that have not left. */
  public Stream<Allocation> stillAwaited() {
    return places.stream().map(this::ifStillThere).filter(Objects::nonNull);
  }

  private @Nullable Allocation ifStillThere(Allocation then) {
    Allocation now = ledger.allocation(then.name());
    return now != null && now.node().equals(then.node()) && (then.isReserved() || !now.isReserved())
        ? now
        : null;
  }

  /** The awaited and the backfilled pods that have not left. */
  public Stream<Allocation> inTheWay() {
    return Stream.concat(
            stillAwaited(), backfilled().stream().flatMap(job -> job.allocations().stream()))
        .filter(pod -> !pod.isReserved())
        .distinct();
  }

  /** When the last running pod in its way ends, if they all state a run time. */
  public Optional<Instant> lastEnd(JobStore jobs) {
    if (ledgerVersion != ledger.version() || jobsVersion != jobs.version()) {
      lastEnd = findLastEnd();
      ledgerVersion = ledger.version();
      jobsVersion = jobs.version();
    }
    return lastEnd;
  }

  private Optional<Instant> findLastEnd() {
    Instant last = Instant.MIN;
    for (Allocation pod : inTheWay().filter(Allocation::isLive).toList()) {
      Optional<Instant> end = Job.owning(pod).expectedEnd();
      if (end.isEmpty()) {
        return end;
      }
      last = Comparators.max(last, end.get());
    }
    return Optional.of(last);
  }

  /** The jobs that use its room meanwhile. */
  public Collection<Job> backfilled() {
    return backfilled.elements();
  }

  void addBackfilled(Job job) {
    backfilled.add(job);
    ledgerVersion = -1;
  }

  public void removeBackfilled(Job job) {
    backfilled.remove(job);
    ledgerVersion = -1;
  }
}

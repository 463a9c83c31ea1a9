package dev.berth.gang.internal.state;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Under the strict order: the jobs that have yet to get room, none of which may be passed. */
public final class StrictLine {
  /** A job with the terms that it is sorted by, and a cache of whether it could ever fit. */
  private static final class Entry {
    final Job job;
    final List<String> line;
    final Gang spec;
    final Instant submittedAt;
    final long sequence;
    boolean couldFit;
    long judgedAt = -1;

    Entry(Job job, List<String> line) {
      this.job = job;
      this.line = line;
      spec = job.spec();
      submittedAt = job.submittedAt();
      sequence = job.sequence();
    }
  }

  private final DispatcherState state;
  private final Comparator<Entry> order;
  private final UndoableMap<Job, Entry> entries;
  private final Map<List<String>, NavigableSet<Entry>> lines = new HashMap<>();
  private @Nullable Job inTurn;

  StrictLine(DispatcherState state) {
    this.state = state;
    order =
        Comparator.<Entry, Gang>comparing(entry -> entry.spec, state.settings().order())
            .thenComparing(entry -> entry.submittedAt)
            .thenComparingLong(entry -> entry.sequence)
            .thenComparing(entry -> entry.spec.name());
    entries = new UndoableMap<>(state.ledger());
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (entries.size() == 0) {
      return;
    }
    if (change instanceof Change.JobStarted event) {
      remove(event.job());
    } else if (change instanceof Change.JobRemoved event) {
      remove(event.job());
    } else if (change instanceof Change.JobReserved event && !event.job().hasHold()) {
      remove(event.job());
    }
  }

  public boolean isInForce() {
    return state.ordering().order().equals(JobOrder.strict());
  }

  /** Call when a job is put in the backlog for its minimum. */
  public void add(Job job) {
    if (isInForce() && job.live() == 0) {
      Entry entry = new Entry(job, lineOf(job));
      entries.put(job, entry);
      state.ledger().onRollback(() -> index(entry, false));
      index(entry, true);
    }
  }

  /** Call when a job that has changed is looked at again. */
  public void remove(Job job) {
    Entry entry = entries.size() == 0 ? null : entries.remove(job);
    if (entry != null) {
      state.ledger().onRollback(() -> index(entry, true));
      index(entry, false);
    }
  }

  /** Until the caller's transaction rolls back, nobody is in line. */
  public void suspend() {
    List.copyOf(entries.values()).forEach(entry -> remove(entry.job));
  }

  private void index(Entry entry, boolean present) {
    NavigableSet<Entry> line = lines.computeIfAbsent(entry.line, unused -> new TreeSet<>(order));
    var unused = present ? line.add(entry) : line.remove(entry);
    if (line.isEmpty()) {
      lines.remove(entry.line);
    }
  }

  /**
   * Runs a search for a job that nobody is ahead of. That stays so, although its trials take pods
   * away and could so make another job seem worth waiting for.
   */
  public <T> T duringTurnOf(Job job, Supplier<T> search) {
    Job before = inTurn;
    inTurn = job;
    try {
      return search.get();
    } finally {
      inTurn = before;
    }
  }

  /** Returns the job that this one may not pass, or null. */
  public @Nullable Job ahead(Job job) {
    boolean hasRoom =
        job.isRunning()
            || job.repairUntil() != null
            || (job.reservation() != null && !job.hasHold());
    NavigableSet<Entry> line =
        entries.size() == 0 || hasRoom || job.equals(inTurn) ? null : lines.get(lineOf(job));
    if (line == null) {
      return null;
    }
    for (Entry entry : line.headSet(new Entry(job, List.of()), false)) {
      if (!entry.job.equals(job) && isWorthWaitingFor(entry)) {
        return entry.job;
      }
    }
    return null;
  }

  /** A tenant's guaranteed jobs compete only with each other. */
  private List<String> lineOf(Job job) {
    return List.of(state.queueOf(job), job.guarantor());
  }

  private boolean isWorthWaitingFor(Entry entry) {
    PlacementRequest request = PlacementRequest.ofUnstarted(entry.job);
    if (!request.complete() || entry.job.failure() != null) {
      return false;
    }
    if (entry.judgedAt != state.ledger().lastingChanges().head()) {
      entry.couldFit = state.cluster().couldEverFit(request);
      entry.judgedAt = state.ledger().lastingChanges().head();
    }
    Resources least = request.least();
    if (entry.job.isExclusive() && least.get(Resource.GPU) > 0) {
      // Whether whole domains could ever be within its limits is known only once it is placed.
      long cards =
          Math.max(least.get(Resource.GPU), state.cluster().exclusive().leastCards(entry.job));
      return entry.couldFit
          && state
                  .policy()
                  .quota()
                  .overLimit(entry.job, least.with(Resource.GPU, cards), Resources.none())
              == null;
    }
    Reason limit = state.policy().quota().overLimit(entry.job, least, Resources.none());
    return entry.couldFit
        && (limit == null || (limit.code() != ReasonCode.USER_LIMIT && limit.evictionCouldHelp()));
  }
}

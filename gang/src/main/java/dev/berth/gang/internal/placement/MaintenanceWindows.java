package dev.berth.gang.internal.placement;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.model.Maintenance;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Closes a window's nodes to every job that does not state that it ends before. */
public final class MaintenanceWindows {
  private static final int MAX_WINDOWS = 10_000;

  private final Ledger ledger;
  private final Supplier<Instant> clock;

  /** Those that have not ended, the first to open first. */
  private final Undoable<List<Maintenance>> windows;

  /** A cache: by a number of windows, the slots of the first so many. */
  private final Map<Integer, BitSet> slotsOfFirst = new HashMap<>();

  private long layout = -1;

  MaintenanceWindows(Ledger ledger, Supplier<Instant> clock, Runnable onChange) {
    this.ledger = ledger;
    this.clock = clock;
    windows =
        new Undoable<>(
            ledger,
            List.of(),
            unused -> {
              slotsOfFirst.clear();
              onChange.run();
            });
  }

  public List<Maintenance> all() {
    return windows.get();
  }

  Set<String> nodes() {
    return all().stream().flatMap(window -> window.nodes().stream()).collect(Collectors.toSet());
  }

  public List<Maintenance> open() {
    return all().stream().takeWhile(window -> !window.start().isAfter(clock.get())).toList();
  }

  /** It replaces the one of its name. */
  public void put(Maintenance window) {
    remove(window.name());
    checkArgument(
        all().size() < MAX_WINDOWS,
        "maintenance \"%s\": there are %s windows already; join some",
        window.name(),
        MAX_WINDOWS);
    windows.set(
        Stream.concat(all().stream(), Stream.of(window))
            .sorted(Comparator.comparing(Maintenance::start).thenComparing(Maintenance::name))
            .toList());
  }

  /** Returns whether there was one of this name. */
  public boolean remove(String name) {
    int before = all().size();
    windows.set(all().stream().filter(window -> !window.name().equals(name)).toList());
    return all().size() < before;
  }

  /** The latest time at which a job could start on some room, if a window limits that. */
  public Optional<Instant> latestStart(Job job, List<Allocation> room) {
    return all().stream()
        .filter(
            window ->
                Iterables.any(room, pod -> !pod.permanent() && window.nodes().contains(pod.node())))
        .findFirst()
        .flatMap(window -> job.spec().runtime().map(window.start()::minus));
  }

  /** Null if nothing is closed to the job. */
  @Nullable Closure closureFor(Job job) {
    if (all().isEmpty()) {
      return null;
    }
    Instant now = clock.get();
    // Members that are booked on trial are live too, but begin a new run, as do those that move.
    Instant end =
        (job.confirmed() > 0 ? job.expectedEnd() : job.spec().runtime().map(now::plus))
            .filter(now::isBefore)
            .orElse(Instant.MAX);
    int count = (int) all().stream().takeWhile(window -> window.start().isBefore(end)).count();
    if (layout != ledger.layout()) {
      layout = ledger.layout();
      slotsOfFirst.clear();
    }
    return count == 0
        ? null
        : new Closure(
            slotsOfFirst.computeIfAbsent(count, this::slotsOf), node -> reason(job, node));
  }

  private BitSet slotsOf(int count) {
    BitSet slots = new BitSet();
    all().subList(0, count).stream()
        .flatMap(window -> window.nodes().stream())
        .mapToInt(ledger::slotOf)
        .filter(slot -> slot >= 0)
        .forEach(slots::set);
    return slots;
  }

  private Reason reason(Job job, NodeState node) {
    Maintenance window =
        all().stream().filter(each -> each.nodes().contains(node.name())).findFirst().orElseThrow();
    String text =
        !window.start().isAfter(clock.get())
            ? "under maintenance"
            : job.spec().runtime().isPresent()
                ? "due for maintenance before the gang would end"
                : "due for maintenance, and the gang states no run time";
    return Reason.of(ReasonCode.MAINTENANCE, window.name(), text);
  }
}

package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Maintenance;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Checks a dispatch against the maintenance windows that have not ended. */
public final class MaintenanceRules {
  private MaintenanceRules() {}

  /** Throws if a gang starts where a window opens before its stated end. */
  public static void checkStarts(DispatchTrace trace, Collection<Maintenance> windows) {
    for (Action.Start start : trace.actions(Action.Start.class)) {
      Gang gang = trace.gang(start.gang());
      // A later member joins the run, and ends with it. Until a pod runs, all the time is ahead.
      boolean runs =
          trace.heldBefore(gang).stream().anyMatch(pod -> pod.state() == Placement.State.RUNNING);
      Instant began =
          start.records().values().stream()
              .flatMap(record -> record.startedAt().stream())
              .min(Comparator.naturalOrder())
              .filter(unused -> runs)
              .orElse(trace.now());
      Instant end =
          gang.runtime().map(began::plus).filter(trace.now()::isBefore).orElse(Instant.MAX);
      for (Maintenance window : windows) {
        require(
            !window.start().isBefore(end) || !touches(start.placements(), window),
            () -> start + " does not end before " + window);
      }
    }
  }

  /** Throws unless the window that an eviction names is open on one of the victim's nodes. */
  public static void checkDrain(Eviction drain, Collection<Maintenance> windows) {
    drain.require(
        windows.stream()
            .anyMatch(
                window ->
                    window.name().equals(drain.action().forGang())
                        && !window.start().isAfter(drain.trace().now())
                        && touches(drain.action().placements(), window)),
        "is in no open window");
  }

  /** The gangs that still run on the nodes of an open window after the dispatch. */
  public static List<Gang> undrained(DispatchTrace trace, Collection<Maintenance> windows) {
    return windows.stream()
        .filter(window -> !window.start().isAfter(trace.now()))
        .flatMap(
            window ->
                trace.gangs().values().stream()
                    .filter(gang -> touches(trace.live(gang, trace.actions().size()), window)))
        .toList();
  }

  private static boolean touches(List<Placement> pods, Maintenance window) {
    return pods.stream()
        .anyMatch(pod -> !pod.pod().kind().permanent() && window.nodes().contains(pod.node()));
  }
}

package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Follows one gang's moves from dispatch to dispatch: it rests between them, never goes back, and
 * runs again unless something takes its destination. {@link EvictionRights} judges each move alone.
 */
public final class MoveRules {
  private static final Duration FIRST_REST = Duration.ofMinutes(10);

  /** A placement record keeps no more nodes, so a restart forgets the others. */
  private static final int MAX_NODES_LEFT = 16;

  private final Set<String> left = new HashSet<>();
  private Duration rest = Duration.ZERO;

  /** Empty unless it is moving, and nothing has happened that may cost it this room. */
  private List<Placement> destination = List.of();

  /** The first dispatch after its own pods had gone. From then on its reservation may expire. */
  private Instant vacatedAt = Instant.MAX;

  /** Whether members that have succeeded make up its minimum. */
  private boolean movesOnlyExtras;

  /** Something has happened that may end its move. */
  public void disturb() {
    destination = List.of();
  }

  /** Something has happened to a node. */
  public void disturb(String node) {
    if (destination.stream().anyMatch(room -> room.node().equals(node))) {
      disturb();
    }
  }

  /** Call after every dispatch. */
  public void check(DispatchTrace trace, String name, Dispatcher dispatcher) {
    if (!destination.isEmpty()) {
      follow(trace, trace.gang(name), dispatcher);
    }
    if (trace.gang(name).movable()) {
      Eviction.allOf(trace).stream()
          .filter(eviction -> eviction.isAMove() && eviction.action().gang().equals(name))
          .forEach(this::begin);
    }
  }

  private void begin(Eviction move) {
    DispatchTrace trace = move.trace();
    Instant start = trace.startedAt(move.victim(), move.planStart()).orElseThrow();
    move.require(!start.plus(rest).isAfter(trace.now()), "comes within its rest of " + rest);
    destination = Placements.destinationsOf(move.victim(), trace.after());
    move.require(
        left.size() > MAX_NODES_LEFT
            || destination.stream().noneMatch(room -> left.contains(room.node())),
        "goes back to one of " + left);
    move.action().placements().forEach(pod -> left.add(pod.node()));
    rest = rest.isZero() ? FIRST_REST : rest.multipliedBy(2);
    vacatedAt = Instant.MAX;
    movesOnlyExtras = Headcount.of(trace, move.victim(), move.planEnd()).hasMinimum();
  }

  private void follow(DispatchTrace trace, Gang gang, Dispatcher dispatcher) {
    if (vacatedAt.equals(Instant.MAX) && trace.onNodes(gang, 0).isEmpty()) {
      vacatedAt = trace.now();
    }
    int kept = trace.reservedAfter(gang).size();
    boolean runs = !trace.live(gang, trace.actions().size()).isEmpty();
    require(
        runs
            || kept >= destination.size()
            || trace.now().isAfter(vacatedAt)
            || failsInAPlugin(gang, dispatcher)
            || trace.gangs().values().stream().anyMatch(other -> takesOver(trace, other, gang)),
        () -> gang.name() + " has lost its destination " + destination + " in " + trace.actions());
    if (runs || kept < destination.size() || !isMoving(gang, dispatcher)) {
      disturb();
    }
  }

  private static boolean isMoving(Gang gang, Dispatcher dispatcher) {
    return dispatcher.status(gang.name()).filter(it -> !it.destination().isEmpty()).isPresent();
  }

  private static boolean failsInAPlugin(Gang gang, Dispatcher dispatcher) {
    return dispatcher.status(gang.name()).stream()
        .flatMap(status -> status.reasons().stream())
        .anyMatch(reason -> reason.code() == ReasonCode.PLUGIN_FAILED);
  }

  /** Whether a gang that could have evicted the moved one got new room. */
  private boolean takesOver(DispatchTrace trace, Gang other, Gang moved) {
    QueuePath theirs = trace.queueOf(other);
    QueuePath own = trace.queueOf(moved);
    boolean mayOutrank =
        trace.isGuaranteed(other, 0)
            || trace.queues().isEmpty()
            || (theirs.equals(own)
                ? trace.mayOutrank(other, moved)
                    || (other.priority() == moved.priority() && movesOnlyExtras)
                : !theirs.guarantee(theirs.sharedDepth(own)).isEmpty());
    return !other.equals(moved)
        && other.preempts()
        && mayOutrank
        && trace.heldAfter(other).stream()
            .anyMatch(
                held ->
                    held.state() != Placement.State.TERMINATING
                        && !trace.before().placements().contains(held));
  }
}

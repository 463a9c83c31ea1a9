package dev.berth.testkit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Attempt;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The processes on a cluster, which outlive their host. It asserts what must never happen to them.
 */
final class SimulatedProcesses {
  enum State {
    STARTING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    NEVER_STARTED
  }

  /** A process's report to its host. */
  record Report(long attempt, State state) {}

  final Set<String> succeeded = new HashSet<>();
  private final Map<Long, Attempt> attempts = new HashMap<>();
  private final Map<Long, State> states = new TreeMap<>();
  private final Set<Long> signalled = new HashSet<>();
  private final Random random;

  SimulatedProcesses(Random random) {
    this.random = random;
  }

  void start(Attempt attempt) {
    assertThat(attempts).as("an attempt starts once").doesNotContainKey(attempt.id());
    assertThat(succeeded).as("a success runs again").doesNotContain(attempt.pod().name());
    for (long id : alive()) {
      Attempt other = requireNonNull(attempts.get(id));
      assertThat(other.pod().name())
          .as("a member runs twice at once")
          .isNotEqualTo(attempt.pod().name());
      assertThat(
              other.node().equals(attempt.node())
                  && (other.gpus().bits() & attempt.gpus().bits()) != 0)
          .as("a card is used twice, by %s and %s", other, attempt)
          .isFalse();
    }
    attempts.put(attempt.id(), attempt);
    states.put(attempt.id(), State.STARTING);
  }

  void signal(long attempt) {
    signalled.add(attempt);
  }

  /** Null if there is no trace of it. */
  @Nullable State stateOf(long attempt) {
    return states.get(attempt);
  }

  List<Long> alive() {
    return states.keySet().stream()
        .filter(id -> states.get(id) == State.STARTING || states.get(id) == State.RUNNING)
        .toList();
  }

  /** Moves one process on. Some hang in their start until they are stopped. */
  Optional<Report> step() {
    List<Long> movable =
        alive().stream().filter(id -> signalled.contains(id) || id % 11 != 0).toList();
    if (movable.isEmpty()) {
      return Optional.empty();
    }
    long id = movable.get(random.nextInt(movable.size()));
    int luck = random.nextInt(10);
    State next;
    if (signalled.contains(id)) {
      next = luck < 2 ? State.SUCCEEDED : State.FAILED;
    } else if (states.get(id) == State.STARTING) {
      next = luck < 2 ? State.NEVER_STARTED : State.RUNNING;
    } else {
      next = luck < 1 ? State.FAILED : luck < 5 ? State.SUCCEEDED : State.RUNNING;
    }
    states.put(id, next);
    if (next == State.SUCCEEDED) {
      succeeded.add(requireNonNull(attempts.get(id)).pod().name());
    }
    return Optional.of(new Report(id, next));
  }
}

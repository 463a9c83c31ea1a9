package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/** Histories in which most gangs are small and movable, so that moves are common. */
class MovePropertiesTest {
  private static final int MAX_ROUNDS = 30;

  @Provide
  Arbitrary<List<HostEvent>> events() {
    Arbitrary<Gang> small =
        Combinators.combine(
                Arbitraries.of(1, 1, 2),
                Arbitraries.of(1, 2, 3, 5),
                Arbitraries.of(0, 1),
                Arbitraries.of(QueueGenerators.LEAVES))
            .as(
                (size, cards, priority, queue) ->
                    Gang.builder("gang")
                        .members(size, Pod.builder("pod").gpus(cards).build())
                        .priority(priority)
                        .queue(queue)
                        .movable(true)
                        .build());
    return DispatchGenerators.events(
        Arbitraries.frequencyOf(Tuple.of(3, small), Tuple.of(1, DispatchGenerators.gangs())));
  }

  @Provide
  Arbitrary<List<Queue>> trees() {
    return QueueGenerators.trees();
  }

  @Property(tries = 25, seed = "1")
  void moves_keepTheRules_andStop(
      @ForAll("events") List<HostEvent> events, @ForAll("trees") List<Queue> tree) {
    Host host = Host.of(Dispatcher::builder, CellConfig.none(), tree);
    IntStream.range(0, 4)
        .forEach(i -> host.putNode(Node.builder("free" + i).cpu("66").gpus(8, "A100").build()));
    int moves = 0;
    for (HostEvent event : events) {
      event.applyTo(host);
      moves += movesOfATurn(host);
    }
    // Each round outlasts any rest, so a round without a start or an eviction is the last.
    int rounds = 0;
    do {
      assertThat(rounds++).as("rounds until moves stop").isLessThan(MAX_ROUNDS);
      HostEvents.catchUp(host);
      host.pass(Duration.ofDays(30));
      moves += movesOfATurn(host);
    } while (host.pods.values().stream().anyMatch(pod -> pod.isStarting() || pod.isLeaving()));

    Statistics.label("moves")
        .collect(moves > 0)
        .coverage(seen -> seen.check(true).count(count -> count >= 4));
  }

  private static int movesOfATurn(Host host) {
    Turn turn = host.dispatch();
    GangInvariants.assertAll(host, turn);
    QueueInvariants.assertAll(host, turn);
    return (int)
        turn.actions(Action.Evict.class).stream()
            .filter(evict -> evict.reason() == EvictionReason.MOVE)
            .count();
  }
}

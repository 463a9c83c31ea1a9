package dev.berth.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MovesUnderUserLimitsTest {
  @ParameterizedTest
  @CsvSource({"2, 1", "1, 0"})
  void gang_movesOnlyIfItsUserCouldStartItAgain(int limit, int moves) {
    Queues queues = Queues.of(Queue.builder("q").build());
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    for (String node : List.of("a", "b")) {
      dispatcher.putNode(Node.builder(node).gpus(8, "A100").build());
      Pod pod = Pod.builder("on-" + node).gpus(2).build();
      dispatcher.submit(
          Gang.builder(pod.name()).queue("q").user("ana").movable(true).member(pod).build());
      dispatcher.bind(pod, node);
    }
    dispatcher.dispatch(Instant.EPOCH);
    queues.update(List.of(Queue.builder("q").maxGangsPerUser(limit).build()));

    dispatcher.submit(
        Gang.builder("big").queue("q").member(Pod.builder("big").gpus(8).build()).build());

    assertThat(dispatcher.dispatch(Instant.ofEpochSecond(3600)))
        .filteredOn(Action.Evict.class::isInstance)
        .hasSize(moves);
  }
}

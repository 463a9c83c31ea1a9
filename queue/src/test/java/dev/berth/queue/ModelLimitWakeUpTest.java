package dev.berth.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ModelLimitWakeUpTest {
  private final Dispatcher dispatcher =
      Dispatcher.builder()
          .queues(Queues.of(Queue.builder("q").max("gpu/A100", "8").build()))
          .build();

  private List<Action> run(String name, int cards, String node, int priority) {
    dispatcher.submit(
        Gang.builder(name)
            .queue("q")
            .priority(priority)
            .allowedNodes(List.of(node))
            .member(Pod.builder(name).gpus(cards).build())
            .build());
    return dispatcher.dispatch(Instant.EPOCH);
  }

  @Test
  void preemptor_isWokenWhenItsModelsMaximumIsFreedOnAnotherNode() {
    dispatcher.putNode(Node.builder("a").gpus(8, "A100").build());
    dispatcher.putNode(Node.builder("b").gpus(8, "A100").build());
    dispatcher.putNode(Node.builder("c").gpus(8, "V100").build());
    run("low", 4, "a", 0);
    run("high", 4, "b", 9);
    assertThat(run("urgent", 8, "a", 5)).doesNotHaveAnyElementsOfTypes(Action.Evict.class);

    dispatcher.gone("high");

    assertThat(dispatcher.dispatch(Instant.EPOCH)).hasAtLeastOneElementOfType(Action.Evict.class);
  }
}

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

/** The cards that an exclusive gang keeps idle count under a maximum however it gets its room. */
class ExclusiveLimitsTest {
  private final Queues queues = Queues.of(Queue.builder("q").max("gpu", "9").build());
  private final Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();

  ExclusiveLimitsTest() {
    dispatcher.putNode(Node.builder("a").gpus(8, "A100").build());
    dispatcher.putNode(Node.builder("b").gpus(8, "A100").build());
  }

  private static Gang.Builder gang(String name, int cards, String node) {
    return Gang.builder(name)
        .queue("q")
        .allowedNodes(List.of(node))
        .member(Pod.builder(name).gpus(cards).build());
  }

  private List<Action> run(Gang.Builder gang) {
    dispatcher.submit(gang.build());
    return dispatcher.dispatch(Instant.EPOCH);
  }

  @Test
  void preemptor_waitsForItsVictimsUnderTheMaximum() {
    run(gang("old", 2, "a"));

    assertThat(run(gang("alone", 1, "b").exclusive("node").priority(1)))
        .hasAtLeastOneElementOfType(Action.Evict.class)
        .doesNotHaveAnyElementsOfTypes(Action.Start.class);
    dispatcher.gone("old");
    assertThat(dispatcher.dispatch(Instant.EPOCH)).hasAtLeastOneElementOfType(Action.Start.class);
  }

  @Test
  void preemptor_evictsNobodyInVain() {
    run(gang("high", 2, "a").priority(5));
    run(gang("old", 1, "b"));

    assertThat(run(gang("alone", 1, "b").exclusive("node").priority(1)))
        .doesNotHaveAnyElementsOfTypes(Action.Evict.class, Action.Start.class);
  }
}

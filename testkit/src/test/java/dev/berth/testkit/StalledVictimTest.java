package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class StalledVictimTest {
  private static Gang job(String queue, int members, int cards) {
    return Gang.builder("job")
        .queue(queue)
        .members(members, Pod.builder("pod").gpus(cards).build())
        .build();
  }

  @Test
  void stalledGangThatGoes_leavesItsQueueLessToBeReclaimedFrom() {
    List<Queue> tree =
        List.of(
            Queue.builder("a").guaranteed("gpu", "4").build(),
            Queue.builder("b").guaranteed("gpu", "8").build());
    Host host = Host.of(Dispatcher::builder, CellConfig.none(), tree);
    host.putNode(Node.builder("n").gpus(8, "A100").build());
    String stalled = host.submit(job("a", 2, 2));
    host.submit(job("a", 1, 4));
    host.dispatch();
    host.end(host.pods.get(stalled + "-0"), false);
    host.dispatch();
    host.pass(Duration.ofHours(1));
    host.submit(job("b", 1, 8));

    assertThat(host.dispatch().actions(Action.Evict.class)).isEmpty();
  }
}

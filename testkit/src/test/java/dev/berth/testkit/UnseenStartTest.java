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
import net.jqwik.api.Example;

/** A start that a dispatch takes back shows in no action, but can be why there are victims. */
class UnseenStartTest {
  private static final List<Queue> TREE =
      List.of(Queue.builder("a").build(), Queue.builder("b").guaranteed("gpu", "4").build());

  private static Gang.Builder job(String queue, int cards, String node) {
    return Gang.builder("job")
        .queue(queue)
        .member(Pod.builder("pod").gpus(cards).build())
        .allowedNodes(List.of(node));
  }

  /** Queue "a" borrows the small node, and "b" must shed its own work to take it back. */
  private static List<String> victims(boolean borrowerStartsEarlier) {

    Host host = Host.of(Dispatcher::builder, CellConfig.none(), TREE);
    host.putNode(Node.builder("large").gpus(6, "A100").build());
    host.putNode(Node.builder("small").gpus(2, "A100").build());
    host.submit(job("b", 6, "large").build());
    host.dispatch();
    host.submit(job("a", 2, "small").build());
    if (borrowerStartsEarlier) {
      host.dispatch();
    }
    host.submit(job("b", 2, "small").priority(1).build());
    Turn turn = host.dispatch();
    GangInvariants.assertAll(host, turn);
    QueueInvariants.assertAll(host, turn);
    return turn.actions(Action.Evict.class).stream().map(Action.Evict::gang).toList();
  }

  @Example
  void reclaimingIt_costsTheSameOwnWorkAsReclaimingARunningGang() {
    assertThat(victims(true)).containsExactlyInAnyOrder("g1", "g2");
    assertThat(victims(false)).containsExactly("g1");
  }

  @Example
  void holdOfAnotherQueue_isPassedWithinTheGuarantee_andCostsNoOwnWork() {
    Host host =
        Host.of(() -> Dispatcher.builder().reserveAfter(Duration.ZERO), CellConfig.none(), TREE);
    host.putNode(Node.builder("held").gpus(8, "A100").build());
    host.putNode(Node.builder("other").gpus(4, "A100").build());
    host.submit(job("b", 2, "other").build());
    host.submit(job("a", 4, "held").build());
    host.submit(job("a", 8, "held").build());
    host.dispatch();

    String taker = host.submit(job("b", 2, "held").priority(1).build());
    Turn turn = host.dispatch();

    assertThat(turn.actions(Action.Evict.class)).isEmpty();
    assertThat(turn.actions(Action.Start.class))
        .extracting(Action.Start::gang)
        .containsExactly(taker);
    GangInvariants.assertAll(host, turn);
    QueueInvariants.assertAll(host, turn);
  }
}

package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;
import net.jqwik.api.Example;

/** A gang that loses its guarantee borrows from then on, within the same dispatch too. */
class DemotedVictimTest {
  private static final CellConfig CELLS =
      CellConfig.builder()
          .cellType("SOCKET", "A100", 4)
          .nodeType("NODE", "SOCKET", 2)
          .cell(PhysicalCell.at("n").withType("NODE"))
          .quota("red", "NODE.SOCKET", 1)
          .build();

  private static final List<Queue> TREE =
      List.of(Queue.builder("a").build(), Queue.builder("b").guaranteed("gpu", "4").build());

  private static Gang.Builder job(String queue) {
    return Gang.builder("job").queue(queue).member(Pod.builder("pod").gpus(4).build());
  }

  private static void assertReclaimed(boolean demotedEarlier) {
    Host host = Host.of(Dispatcher::builder, CELLS, TREE);
    String lazy = host.submit(job("a").tenant("red").lazyPreemption(true).build());
    host.dispatch();
    host.submit(job("a").tenant("red").priority(2).build());
    if (demotedEarlier) {
      host.dispatch();
    }
    String reclaimer = host.submit(job("b").build());

    Turn turn = host.dispatch();

    assertThat(turn.actions(Action.Evict.class))
        .map(evict -> List.of(evict.gang(), evict.forGang()))
        .containsExactly(List.of(lazy, reclaimer));
    GangInvariants.assertAll(host, turn);
    QueueInvariants.assertAll(host, turn);
  }

  @Example
  void queue_reclaimsAGangThatWasDemotedEarlier() {
    assertReclaimed(true);
  }

  @Example
  void queue_reclaimsAGangThatIsDemotedInTheSameDispatch() {
    assertReclaimed(false);
  }
}

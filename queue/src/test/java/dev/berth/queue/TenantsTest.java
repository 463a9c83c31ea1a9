package dev.berth.queue;

import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;
import org.junit.jupiter.api.Test;

class TenantsTest {
  private final Cluster cluster =
      new Cluster(queue("a", 16), queue("b"), queue("capped").max("gpu", "4")).ownedByRed();

  @Test
  void reclaim_takesBorrowers_butNeverGuaranteedWork() {
    cluster.submit(job("owner", "b", 8).tenant("red"));
    cluster.submit(job("borrower", "b", 8));
    cluster.submit(job("first", "a", 8));
    cluster.submit(job("second", "a", 8));
    assertThat(cluster.evicted).containsExactly("borrower");
  }

  @Test
  void owner_evictsWhateverTheQueuesGuarantee() {
    cluster.fill("a", "a", 16);
    cluster.submit(job("owner", "b", 8).tenant("red"));
    assertThat(cluster.evicted).hasSize(8);
  }

  @Test
  void maximum_capsATenant() {
    cluster.submit(job("owner", "capped", 8).tenant("red"));
    assertThat(cluster.status("owner").reasons().get(0).code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
  }

  @Test
  void podsThatWaitForCells_areNoDemand() {
    for (String name : List.of("one", "two", "three")) {
      cluster.submit(job(name, "b", 8).tenant("red"));
    }
    cluster.submit(job("anywhere", "b", 8));
    assertThat(cluster.demand()).containsExactly("anywhere");
  }

  @Test
  void ownerThatStartsWithoutItsVictims_sparesThem() {
    Cluster cluster = new Cluster(Cluster.queue("q").max("gpu", "11"));
    CellConfig cells =
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .nodeType("BOX", "V100", 4)
            .cell(PhysicalCell.ofType("NODE").withAddress("n0"))
            .cell(PhysicalCell.ofType("NODE").withAddress("n1"))
            .cell(PhysicalCell.ofType("BOX").withAddress("box"))
            .quota("blue", "NODE", 2)
            .quota("red", "BOX", 1)
            .build();
    cluster.dispatcher.setCells(cells);
    cells.impliedNodes().forEach(cluster.dispatcher::putNode);
    cluster.submit(Cluster.job("small", "q", 2).allowedNodes(List.of("n0")));

    // The second owner takes back the start of "large", which leaves room for both under the
    // maximum.
    cluster.dispatcher.submit(Cluster.job("large", "q", 8).priority(9).build());
    cluster.dispatcher.submit(Cluster.job("first", "q", 2).tenant("red").build());
    cluster.submit(Cluster.job("second", "q", 2).tenant("red"));

    assertThat(cluster.started).containsExactly("small", "first", "second");
    assertThat(cluster.evicted).isEmpty();
  }
}

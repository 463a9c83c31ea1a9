package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReclaimedRoomTest {
  @Test
  void twoQueuesThatEachGiveUpOwnWork_doNotTakeTurnsForEver() {
    TimedCluster cluster =
        new TimedCluster(
            (dispatcher, queues) -> {
              dispatcher.setLevels(List.of("rack"));
              Stream.of("x0", "x1", "y0", "z0", "w0")
                  .forEach(
                      name ->
                          dispatcher.putNode(
                              node(name, 8).label("rack", name.substring(0, 1)).build()));
              queues.update(List.of(queue("a", 22).build(), queue("b", 16).build()));
            });

    for (Gang.Builder gang :
        List.of(
            gang("b1", "b", 2, 8).priority(1),
            gang("a1", "a", 1, 6).priority(2),
            gang("a3", "a", 1, 2),
            gang("b2", "b", 1, 8),
            gang("big", "a", 2, 8).priority(2))) {
      cluster.create(gang.within("rack"));
      cluster.settle();
    }

    cluster.restart();

    assertThat(cluster.evictions).map(Action.Evict::gang).containsExactlyInAnyOrder("b1", "a3");
    assertThat(cluster.firstStarts).containsKey("big");
  }

  @Test
  void ownWork_isSpared_ifWhatIsReclaimedCanMove() {
    Cluster cluster = new Cluster(queue("a", 8), queue("b")).nodes(1, 8);
    cluster.submit(gang("mover", "b", 1, 2).movable(true));
    cluster.submit(gang("inTheWay", "a", 1, 6));
    cluster.dispatcher.putNode(node("small", 4).build());
    cluster.submit(gang("distant", "a", 1, 2));
    cluster.slowEviction = true;

    cluster.submit(gang("big", "a", 1, 8).priority(1));

    assertThat(cluster.evicted).containsExactlyInAnyOrder("mover-0", "inTheWay-0");
  }

  @Test
  void moreReclaimsThanOneDispatchMakes_allHappenWithoutAnyReport() {
    Cluster cluster = new Cluster(queue("owner", 160), queue("other")).nodes(20, 8);
    cluster.fill("old", "other", 160);
    cluster.slowEviction = true;

    cluster.fill("new", "owner", 160);
    cluster.at(1);

    assertThat(cluster.evicted).hasSize(160).doesNotHaveDuplicates();
  }
}

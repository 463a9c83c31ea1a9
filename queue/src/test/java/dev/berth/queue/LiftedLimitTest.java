package dev.berth.queue;

import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.GangStatus;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LiftedLimitTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void roomThatCameFreeWhileALimitStoppedAGang_isUsedOnceThatLifts(boolean perUser) {
    Queue.Builder limited =
        perUser ? queue("q").maxPerUser("gpu", "8") : queue("q").max("gpu", "8");
    Cluster cluster = new Cluster(limited, queue("other")).nodes(1, 8);
    cluster.dispatcher.putNode(node("small", 2).build());
    cluster.submit(job("in the way", "other", 8));
    cluster.submit(job("big", "q", 8).user("ana"));
    cluster.submit(job("own", "q", 2).user("ana"));
    cluster.finish("in the way");

    cluster.finish("own");

    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RUNNING);
  }
}

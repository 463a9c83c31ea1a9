package dev.berth.queue;

import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FairnessOverTimeTest {
  private static final Duration WEEK = Duration.ofDays(7);

  private int jobs;

  private static TimedCluster cluster(Consumer<Queues> settings) {
    return new TimedCluster(
        (dispatcher, queues) -> {
          dispatcher.putNode(node("n0", 8).build());
          dispatcher.putNode(node("n1", 8).build());
          queues.update(List.of(queue("a").build(), queue("b").build()));
          settings.accept(queues);
        });
  }

  private void enqueue(TimedCluster cluster, String queue, String user, int count, Duration each) {
    for (int i = 0; i < count; i++) {
      cluster.create(job("j" + jobs++, queue, 1).user(user).runtime(each));
    }
    cluster.settle();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lastWeeksHog_getsLessThanHalf_untilUsageIsLevel(boolean restarts) {
    TimedCluster cluster = cluster(queues -> queues.setUsageHalfLife(WEEK));
    enqueue(cluster, "a", "", 16, WEEK);
    cluster.advance(WEEK);
    if (restarts) {
      cluster.restart();
    }
    for (int i = 0; i < 250; i++) {
      cluster.create(job("a" + i, "a", 1).runtime(Duration.ofDays(1)));
      cluster.create(job("b" + i, "b", 1).runtime(Duration.ofDays(1)));
    }
    cluster.settle();

    List<Long> byDay = new ArrayList<>();
    for (int day = 0; day < 21; day++) {
      byDay.add(cluster.cardsOf("a"));
      cluster.advance(Duration.ofDays(1));
    }
    assertThat(byDay).isSorted().startsWith(4L).endsWith(8L, 8L, 8L, 8L, 8L);
  }

  @Test
  void withoutAHalfLife_thePastDoesNotCount() {
    TimedCluster cluster = cluster(Queues::clearUsageHalfLife);
    enqueue(cluster, "a", "", 16, WEEK);
    enqueue(cluster, "a", "", 16, WEEK);
    enqueue(cluster, "b", "", 16, WEEK);
    cluster.advance(WEEK);

    assertThat(cluster.cardsOf("a")).isEqualTo(8);
  }

  @Test
  void aUsersPast_countsWithinTheQueue() {
    TimedCluster cluster = cluster(queues -> queues.setUsageHalfLife(WEEK));
    cluster.dispatcher.setReserveNever();
    enqueue(cluster, "a", "ana", 32, WEEK);
    enqueue(cluster, "a", "bo", 16, WEEK);
    cluster.advance(WEEK);

    assertThat(cluster.cards(pod -> cluster.gang(pod.gang()).user().equals("ana"))).isEqualTo(4);
  }

  @ParameterizedTest
  @CsvSource({"false, 0", "true, 8"})
  void aQueue_reclaimsItsFairShare_ifThatIsChosen(boolean chosen, long cards) {
    TimedCluster cluster = cluster(queues -> queues.setReclaimFairShare(chosen));
    enqueue(cluster, "a", "", 16, WEEK);
    enqueue(cluster, "b", "", 16, WEEK);
    cluster.advance(Duration.ofDays(6));

    assertThat(cluster.cardsOf("b")).isEqualTo(cards);
    assertThat(cluster.evictions).hasSize((int) cards);
  }

  @Test
  void aGangThatCanNeverFit_takesNoShare_andADryRunKnowsTheShares() {
    Cluster cluster = new Cluster(queue("a"), queue("b"), queue("c")).nodes(3, 8);
    cluster.queues.setReclaimFairShare(true);
    cluster.fill("old", "a", 24);
    cluster.submit(job("never", "c", 16));
    Gang.Builder half = Cluster.gang("half", "b", 3, 4);

    assertThat(cluster.dispatcher.dryRun(half.build()).evictions()).hasSize(12);
    cluster.submit(half);
    assertThat(cluster.cards("b")).isEqualTo(12);
  }

  @Test
  void usage_saysWhatEachQueueMayReclaim() {
    Cluster cluster = new Cluster(queue("a"), queue("b").weight(3)).nodes(2, 8);
    cluster.queues.setReclaimFairShare(true);
    cluster.fill("old", "a", 16);
    cluster.submit(Cluster.gang("all", "b", 4, 4));

    assertThat(cluster.queues.usage().subList(0, 2))
        .map(row -> row.reclaimable().get(Resource.GPU))
        .containsExactly(4000L, 12_000L);
  }

  @Test
  void theFairShare_countsThePast() {
    TimedCluster cluster =
        cluster(
            queues -> {
              queues.setReclaimFairShare(true);
              queues.setUsageHalfLife(WEEK);
            });
    enqueue(cluster, "a", "", 16, WEEK.multipliedBy(9));
    cluster.advance(WEEK);
    enqueue(cluster, "b", "", 16, WEEK);

    assertThat(cluster.cardsOf("b")).isEqualTo(12);
  }
}

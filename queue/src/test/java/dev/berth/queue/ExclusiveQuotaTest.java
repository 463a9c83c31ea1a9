package dev.berth.queue;

import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExclusiveQuotaTest {
  private static Cluster twoRacks(Queue.Builder... queues) {
    Cluster cluster = new Cluster(queues);
    Stream.of("a0", "a1", "b0", "b1")
        .forEach(
            name ->
                cluster.dispatcher.putNode(
                    node(name, 8).label("rack", name.substring(0, 1)).build()));
    return cluster;
  }

  @Test
  void idleCardsOfItsDomains_areBorrowed_andCanBeReclaimed() {
    Cluster cluster = twoRacks(queue("a", 8), queue("b", 8));
    cluster.submit(job("e1", "b", 1).exclusive("rack"));
    cluster.submit(job("e2", "b", 1).exclusive("rack"));
    assertThat(cluster.cards("b")).isEqualTo(32);

    cluster.submit(job("j", "a", 1));

    assertThat(cluster.evicted).containsExactly("e2");
    assertThat(cluster.state("j")).isEqualTo(GangStatus.State.RUNNING);
    cluster.finish("e1");
    assertThat(cluster.cards("b")).isZero();
  }

  @ParameterizedTest
  @CsvSource({"16, 0", "15, 1"})
  void aGangWithoutCards_borrowsOnlyIfItsDomainExceedsTheGuarantee(int guaranteed, int evicted) {
    Cluster cluster = twoRacks(queue("a", 32), queue("b", guaranteed));
    cluster.submit(job("e", "b", 0).exclusive("rack"));
    cluster.submit(Cluster.gang("j", "a", 3, 8));
    assertThat(cluster.evicted).hasSize(evicted);
  }

  @Test
  void aGangMayFillTheDomainsThatItsMaximumAllows() {
    Cluster cluster = twoRacks(queue("q").max("gpu", "16"));
    cluster.submit(Cluster.gang("j", "q", 6, 4).minMember(2).exclusive("rack"));

    assertThat(cluster.status("j").placements()).hasSize(4);
  }

  @Test
  void aGangWhoseDomainExceedsItsMaximum_holdsUpNoStrictOrder() {
    Cluster cluster = twoRacks(queue("q").max("gpu", "12"));
    cluster.dispatcher.setJobOrder(JobOrder.strict());
    cluster.submit(job("never", "q", 1).exclusive("rack"));
    cluster.submit(job("next", "q", 1));

    assertThat(cluster.started).containsExactly("next");
    assertThat(cluster.status("never").reasons().get(0).message()).contains("used 1, asked 16");
  }

  @Test
  void theyCountTowardsAMaximum() {
    Cluster cluster = twoRacks(queue("q").max("gpu", "24"));
    cluster.submit(job("e1", "q", 1).exclusive("rack"));
    cluster.submit(job("e2", "q", 1).exclusive("rack"));

    assertThat(cluster.status("e2").reasons().get(0).code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
    cluster.finish("e1");
    assertThat(cluster.state("e2")).isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void aGangInPreferredSegments_keepsToTheMaximumToo() {
    Cluster cluster = twoRacks(queue("q").max("gpu", "8"));
    cluster.submit(
        Gang.builder("j")
            .queue("q")
            .exclusive("rack")
            .member(
                Member.of(Cluster.pod("j", 1).build())
                    .withRank(0)
                    .withSegments(Segment.near(1, "node"))));
    assertThat(cluster.started).isEmpty();
  }

  @Test
  void aGangThatMoves_paysForOneOfItsTwoPlaces() {
    Queues queues = Queues.of(queue("q").build(), queue("other").build());
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    Stream.of("a", "b").forEach(name -> dispatcher.putNode(node(name, 8).build()));
    Pod pod = Cluster.pod("e", 2).build();
    dispatcher.submit(
        Gang.builder("e").queue("q").exclusive("node").movable(true).member(pod).build());
    dispatcher.bind(pod, "a");
    dispatcher.dispatch(Instant.EPOCH);
    dispatcher.submit(job("big", "other", 8).allowedNodes(List.of("a")).build());

    assertThat(dispatcher.dispatch(Instant.ofEpochSecond(3600)))
        .hasAtLeastOneElementOfType(Action.Evict.class);
    assertThat(queues.usage())
        .filteredOn(row -> row.name().equals("q"))
        .extracting(row -> row.used().get(Resource.GPU))
        .containsExactly(8000L);
  }

  @Test
  void theChargeFollowsAChangeOfLevels() {
    Cluster cluster = new Cluster(queue("q"));
    Stream.of("a0", "a1", "b0", "b1")
        .forEach(
            name ->
                cluster.dispatcher.putNode(
                    node(name, 8).label("zone", name.substring(0, 1)).label("rack", "1").build()));
    cluster.submit(job("e", "q", 1).exclusive("rack"));
    assertThat(cluster.cards("q")).isEqualTo(32);

    // Racks of one name in two zones are two racks.
    cluster.dispatcher.setLevels(List.of("zone", "rack"));
    assertThat(cluster.cards("q")).isEqualTo(16);
  }
}

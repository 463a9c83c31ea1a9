package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.pod;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueTest {
  @Test
  void builder_badValue_namesQueueValueAndRemedy() {
    assertThatThrownBy(() -> queue("a.b")).hasMessageContainingAll("a.b", "child");
    assertThatThrownBy(() -> queue(" ")).hasMessageContaining("0 characters");
    assertThatThrownBy(() -> queue("a").weight(0)).hasMessageContainingAll("\"a\"", "0.0");
    assertThatThrownBy(() -> queue("a").weight(Double.NaN)).hasMessageContaining("NaN");
    assertThatThrownBy(() -> queue("a").max("cpu", "lots"))
        .hasMessageContainingAll("\"a\"", "max", "lots");
    assertThatThrownBy(() -> queue("a").max("nvidia.com/gpu", "2"))
        .hasMessage(
            "queue \"a\": max: nvidia.com/gpu is \"2\", which would not count cards; write gpu");
    assertThatThrownBy(() -> queue("a").guaranteed("amd.com/gpu", "2"))
        .hasMessageContainingAll("\"a\": guaranteed", "amd.com/gpu", "write gpu");
    assertThatThrownBy(() -> queue("a").max("memory", "512m"))
        .hasMessageContainingAll("\"a\": max", "512m", "write 512Mi");
    assertThatThrownBy(() -> queue("a", 9).max("gpu", "8").build())
        .hasMessageContainingAll("gpu is 9", "max of 8");
    assertThatThrownBy(() -> Queues.of(queue("a").build(), queue("a").build()))
        .hasMessageContaining("two queues named \"a\"");
  }

  @Test
  void tree_tooDeep_isRefused() {
    Queue tree = queue("q").build();
    for (int level = 1; level < Queue.MAX_DEPTH; level++) {
      tree = queue("q").child(tree).build();
    }
    Queue.Builder deeper = queue("q").child(tree);
    assertThatThrownBy(deeper::build).hasMessageContaining("17 levels");
  }

  @Test
  void toBuilder_keepsEverything() {
    Queue queue =
        queue("a", 1).max("cpu", "2").weight(3).namespace("n").child(queue("b").build()).build();
    assertThat(queue.toBuilder().build()).isEqualTo(queue);
  }

  @Test
  void queues_serveExactlyOneDispatcher() {
    assertThatThrownBy(Queues.of()::demand).hasMessageContaining("no dispatcher");
    Dispatcher.Builder second = Dispatcher.builder().queues(new Cluster().queues);
    assertThatThrownBy(second::build).hasMessageContaining("another dispatcher");
  }

  @Test
  void wrongQueue_isRejectedWithTheRightName() {
    Cluster cluster =
        new Cluster(queue("web"), queue("research").child(queue("vision").build())).nodes(1, 8);
    cluster.submit(job("a", "Vision", 1));
    cluster.submit(job("b", "research", 1));
    cluster.submit(job("c", "reserch.vison", 1));
    assertThat(cluster.rejections)
        .hasSize(3)
        .allSatisfy(reason -> assertThat(reason.message()).contains("use \"research.vision\""));
  }

  @Test
  void noQueues_oneUnlimitedQueueServesEveryName() {
    Cluster cluster = new Cluster().nodes(1, 8);
    cluster.submit(job("low", "x", 8));
    cluster.submit(job("high", "y", 8).priority(1));
    assertThat(cluster.started).containsExactly("low", "high");
  }

  @Test
  void namespaces_bindTheQueuesBelow_andMembersThatComeLater() {
    Cluster cluster = new Cluster(queue("a").namespace("ml").child(queue("b").build())).nodes(1, 8);
    cluster.submit(job("stranger", "a.b", 1));
    cluster.submit(Gang.builder("g").queue("a.b").member(pod("g-0", 1).namespace("ml").build()));
    cluster.submit(Gang.builder("g").queue("a.b").member(pod("g-1", 1).build()));
    assertThat(cluster.cards("a")).isEqualTo(1);
    assertThat(cluster.rejections)
        .hasSize(2)
        .allSatisfy(reason -> assertThat(reason.message()).contains("\"default\"", "\"ml\""));
  }

  @Test
  void limit_reasonNamesQueueResourceLimitUsageAndShortfall() {
    Cluster cluster =
        new Cluster(queue("team").max("memory", "10Gi").child(queue("x").build())).nodes(4, 8);
    cluster.submit(Gang.builder("a").queue("team.x").member(pod("a", 0).memory("9Gi").build()));
    cluster.submit(Gang.builder("b").queue("team.x").member(pod("b", 0).memory("3Gi").build()));

    Reason reason = cluster.status("b").reasonsFor("b").get(0);
    assertThat(reason.code()).isEqualTo(ReasonCode.QUEUE_LIMIT);
    assertThat(reason.subject()).isEqualTo("team");
    assertThat(reason.message())
        .contains("\"team\"", "memory", "limit 10Gi", "used 9Gi", "short 2Gi");
    assertThat(reason.shortage()).contains(new Shortage(Resource.MEMORY, 3L << 30, 1L << 30));
    cluster.finish("a");
    assertThat(cluster.started).containsExactly("a", "b");
  }

  @Test
  void limit_zeroAllowsNone_andAbsentAllowsAll() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "0")).nodes(1, 8);
    cluster.submit(job("card", "a", 1));
    cluster.submit(job("cpu", "a", 0));
    assertThat(cluster.started).containsExactly("cpu");
  }

  @Test
  void limit_countsTerminatingPods() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "1")).nodes(1, 8);
    cluster.fill("a", "a", 2);
    cluster.dispatcher.terminating("a0");
    cluster.settle();
    assertThat(cluster.started).containsExactly("a0");
    cluster.finish("a0");
    assertThat(cluster.started).containsExactly("a0", "a1");
  }

  @Test
  void usage_ofHugeFacts_isUndoneExactly() {
    Cluster cluster = new Cluster().nodes(1, 8);
    for (int i = 0; i < 5; i++) {
      cluster.dispatcher.bind(
          Pod.builder("p" + i).request(Resource.MEMORY, Resources.MAX).build(), "n0");
    }
    cluster.dispatcher.bind(Pod.builder("small").memory("7").request("rdma", "2").build(), "n0");
    cluster.dispatcher.bind(Pod.builder("agent").memory("1").kind(Pod.Kind.DAEMON).build(), "n0");
    assertThat(cluster.usage("").used().get(Resource.MEMORY)).isEqualTo(Resources.MAX);
    cluster.finish("p0", "p1", "p2", "p3", "p4");
    assertThat(cluster.usage("").used())
        .isEqualTo(Resources.parse(Map.of("memory", "7", "rdma", "2", "pods", "1")));
  }

  @Test
  void order_guaranteesFirst_thenByWeight() {
    Cluster cluster =
        new Cluster(queue("a").weight(3), queue("b"), queue("c", 8), queue("idle")).nodes(2, 8);
    Stream.of("a", "b", "c").forEach(name -> cluster.enqueue(name, name, 16));
    cluster.settle();
    assertThat(cluster.started.subList(0, 8)).allMatch(name -> name.startsWith("c"));
    assertThat(Stream.of("a", "b", "c").map(cluster::cards)).containsExactly(6L, 2L, 8L);
    assertThat(cluster.usage("a").fairShare()).isEqualTo(0.6);
    assertThat(cluster.usage("a").dominantShare()).isEqualTo(6.0 / 16);
    assertThat(cluster.usage("a").waitingPods()).isEqualTo(10);
  }

  @Test
  void order_evensOutDominantResources() {
    Cluster cluster = new Cluster(queue("a"), queue("b"));
    cluster.dispatcher.putNode(Node.builder("n").cpu("9").memory("18Gi").build());
    for (int i = 0; i < 9; i++) {
      cluster.dispatcher.submit(
          Gang.builder("a" + i)
              .queue("a")
              .member(Pod.builder("a" + i).cpu("1").memory("4Gi").build())
              .build());
      cluster.dispatcher.submit(
          Gang.builder("b" + i)
              .queue("b")
              .member(Pod.builder("b" + i).cpu("3").memory("1Gi").build())
              .build());
    }
    cluster.settle();
    assertThat(cluster.started).containsExactlyInAnyOrder("a0", "a1", "a2", "b0", "b1");
  }

  @Test
  void order_sharesByParentFirst() {
    Cluster cluster =
        new Cluster(queue("p").child(queue("x").build()).child(queue("y").build()), queue("q"))
            .nodes(1, 8);
    Stream.of("p.x", "p.y", "q").forEach(name -> cluster.enqueue(name, name, 8));
    cluster.settle();
    assertThat(Stream.of("p.x", "p.y", "q").map(cluster::cards)).containsExactly(2L, 2L, 4L);
  }

  @Test
  void order_minimumsBeforeAnybodysExtras() {
    Cluster cluster = new Cluster(queue("a", 3), queue("b")).nodes(1, 8);
    cluster.dispatcher.submit(gang("elastic", "a", 8, 1).minMember(2).build());
    cluster.submit(gang("rigid", "b", 5, 1));
    assertThat(Stream.of("a", "b").map(cluster::cards)).containsExactly(3L, 5L);
  }

  @Test
  void update_raisedMaximumAdmits_andLoweredOneStopsNobody() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "2")).nodes(1, 8);
    cluster.fill("a", "a", 6);
    cluster.queues.update(List.of(queue("a").max("gpu", "4").build()));
    cluster.settle();
    cluster.queues.update(List.of(queue("a").max("gpu", "1").build()));
    cluster.finish("a0");
    assertThat(cluster.cards("a")).isEqualTo(3);
    assertThat(cluster.evicted).isEmpty();
  }

  @Test
  void update_podsOfARemovedQueueStayAsBorrowers() {
    Cluster cluster = new Cluster(queue("p").child(queue("old", 8).build())).nodes(1, 8);
    cluster.fill("old", "p.old", 9);
    cluster.queues.update(List.of(queue("p").child(queue("next", 2).build()).build()));
    cluster.settle();
    assertThat(cluster.rejections).hasSize(1);
    assertThat(cluster.cards("p")).isEqualTo(8);
    cluster.submit(job("claim", "p.next", 2));
    assertThat(cluster.evicted).hasSize(2);
  }

  @Test
  void waitingJob_isTriedOnlyWhenSomethingCouldHelpIt() {
    AtomicInteger tries = new AtomicInteger();
    Cluster cluster = new Cluster(queue("a", 1), queue("b", 1)).nodes(1, 8);
    cluster.dispatcher.putNode(node("small", 2).build());
    Filter counting =
        (asked, view) -> {
          tries.addAndGet(asked.name().equals("big") ? 1 : 0);
          return NodeFilter.skip();
        };
    cluster.dispatcher.setProfile(Profile.empty().plus(counting));
    cluster.submit(job("first", "b", 8));
    cluster.submit(job("big", "a", 8));
    tries.set(0);

    cluster.submit(job("little", "b", 1));
    cluster.finish("little");
    cluster.at(60);
    assertThat(tries).hasValue(0);

    cluster.finish("first");
    assertThat(tries).hasPositiveValue();
    assertThat(cluster.started).contains("big");
  }
}

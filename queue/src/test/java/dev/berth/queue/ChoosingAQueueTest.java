package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.pod;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChoosingAQueueTest {
  private static Gang.Builder from(String namespace, String name) {
    return Gang.builder(name).member(pod(name, 1).namespace(namespace).build());
  }

  private static String queueOf(Cluster cluster, String gang) {
    return cluster.dispatcher.status(gang).orElseThrow().queue();
  }

  @Test
  void gangWithoutAQueue_goesByItsNamespace_orElseToTheDefault() {
    Cluster cluster =
        new Cluster(queue("default").max("gpu", "0"), queue("team").namespace("ml")).nodes(1, 8);
    cluster.submit(from("ml", "listed"));
    cluster.submit(from("web", "other"));
    cluster.submit(Gang.of(pod("daemon", 1).kind(Pod.Kind.DAEMON).build()).toBuilder());

    assertThat(queueOf(cluster, "listed")).isEqualTo("team");
    assertThat(queueOf(cluster, "other")).isEqualTo("default");
    assertThat(cluster.started).containsExactly("listed", "daemon");
  }

  @Test
  void namespaceOfSeveralQueues_isRejectedWithTheirNames() {
    Queue.Builder parent =
        queue("p")
            .namespace("ml")
            .namespace("nlp")
            .child(queue("a").build())
            .child(queue("b").namespace("nlp").build());
    Cluster cluster =
        new Cluster(queue("default"), queue("team").namespace("ml"), parent).nodes(1, 8);
    cluster.submit(from("ml", "unclear"));
    cluster.submit(from("nlp", "clear"));

    assertThat(cluster.rejections)
        .singleElement()
        .extracting(Reason::message)
        .asString()
        .contains("\"team\" or \"p.a\"");
    assertThat(queueOf(cluster, "clear")).isEqualTo("p.b");
  }

  @Test
  void addingMembers_doesNotEscapeTheMaximum() {
    Cluster cluster = new Cluster(queue("default"), queue("team").max("gpu", "8")).nodes(4, 8);
    cluster.submit(gang("j", "team", 1, 8).minMember(1));
    cluster.submit(Gang.builder("j").members(3, pod("more", 8).build()).minMember(1));

    assertThat(cluster.dispatcher.snapshot().placements()).hasSize(1);
    assertThat(queueOf(cluster, "j")).isEqualTo("team");
  }

  @Test
  void newQueues_takeWaitingGangs_andThoseInNone_butMoveNoOtherThatRuns() {
    Cluster cluster = new Cluster().nodes(1, 1);
    cluster.submit(from("ml", "runs"));
    cluster.submit(from("ml", "waits"));
    cluster.queues.update(List.of(queue("default").build()));
    cluster.queues.update(List.of(queue("default").build(), queue("team").namespace("ml").build()));

    assertThat(queueOf(cluster, "runs")).isEqualTo("default");
    assertThat(cluster.dispatcher.gangs(GangQuery.all().withQueue("team")))
        .extracting(GangStatus::gang)
        .containsExactly("waits");
  }

  @Test
  void setQueue_takesThePodsAlong_ifTheyFit() {
    Cluster cluster =
        new Cluster(queue("a"), queue("b"), queue("small").max("gpu", "4")).nodes(1, 8);
    cluster.submit(gang("j", "a", 1, 8));

    assertThatThrownBy(() -> cluster.dispatcher.setQueue("j", "small"))
        .hasMessageContaining("maximum");
    assertThatThrownBy(() -> cluster.dispatcher.setQueue("j", "bb"))
        .hasMessageContaining("not known");
    assertThat(queueOf(cluster, "j")).isEqualTo("a");
    cluster.dispatcher.setQueue("j", "b");
    assertThat(cluster.queues.usage())
        .map(usage -> usage.used().get(Resource.GPU))
        .startsWith(0L, 8000L);
  }
}

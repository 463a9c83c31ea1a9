package dev.berth.queue;

import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobOrder;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsersTest {
  private static void enqueue(Cluster cluster, String queue, String user, int count) {
    for (int i = 0; i < count; i++) {
      cluster.dispatcher.submit(job(user + queue + i, queue, 1).user(user).build());
    }
  }

  private static long startsOf(Cluster cluster, String user) {
    return cluster.started.stream().filter(name -> name.startsWith(user)).count();
  }

  @Test
  void aLimitOnAParent_coversItsLeaves_forEachUser() {
    Cluster cluster =
        new Cluster(
                queue("p")
                    .maxPerUser("gpu", "3")
                    .child(queue("x").build())
                    .child(queue("y").build()))
            .nodes(1, 8);
    enqueue(cluster, "p.x", "ana", 2);
    enqueue(cluster, "p.y", "ana", 2);
    enqueue(cluster, "p.y", "bo", 4);
    cluster.settle();

    assertThat(List.of(startsOf(cluster, "ana"), startsOf(cluster, "bo"))).containsExactly(3L, 3L);
    Reason why = cluster.status("bop.y3").reasons().get(0);
    assertThat(why.code()).isEqualTo(ReasonCode.USER_LIMIT);
    assertThat(why.message()).contains("\"bo\"", "limit 3");
    cluster.finish("bop.y0");
    assertThat(cluster.started).endsWith("bop.y3");
  }

  @Test
  void runningGangs_areCountedWhateverTheirSize() {
    Cluster cluster = new Cluster(queue("q").maxGangsPerUser(1)).nodes(1, 8);
    cluster.submit(Cluster.gang("first", "q", 4, 1).minMember(2).user("ana"));
    cluster.submit(job("second", "q", 1).user("ana"));

    assertThat(cluster.cards("q")).isEqualTo(4);
    assertThat(cluster.status("second").reasons().get(0).code()).isEqualTo(ReasonCode.USER_LIMIT);
    cluster.finish("first");
    assertThat(cluster.state("second")).isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void aHigherPriority_makesRoomUnderItsOwnUsersLimit() {
    Cluster cluster = new Cluster(queue("q").maxPerUser("gpu", "6")).nodes(2, 8);
    enqueue(cluster, "q", "ana", 6);
    enqueue(cluster, "q", "bo", 6);
    cluster.settle();
    cluster.submit(job("urgent", "q", 2).user("ana").priority(1));

    assertThat(cluster.evicted).hasSize(2).allMatch(name -> name.startsWith("ana"));
    assertThat(cluster.state("urgent")).isEqualTo(GangStatus.State.RUNNING);
  }

  @Test
  void usersTakeTurns_andPositionsSaySo() {
    Cluster cluster = new Cluster(queue("q")).nodes(1, 8);
    enqueue(cluster, "q", "ana", 20);
    enqueue(cluster, "q", "bo", 20);
    cluster.settle();

    assertThat(startsOf(cluster, "bo")).isEqualTo(4);
    assertThat(Stream.of("anaq4", "boq4", "anaq5"))
        .map(name -> cluster.status(name).position().orElseThrow())
        .containsExactly(1, 2, 3);
  }

  @Test
  void aStarvingGang_keepsItsPlaceUnderItsUsersLimit() {
    Cluster cluster = new Cluster(queue("q").maxPerUser("gpu", "4")).nodes(1, 8);
    enqueue(cluster, "q", "ana", 2);
    cluster.submit(job("big", "q", 4).user("ana"));
    cluster.at(13 * 60);
    cluster.submit(job("small", "q", 1).user("ana"));
    cluster.submit(job("others", "q", 4).user("bo"));

    assertThat(cluster.status("small").reasons().get(0).code())
        .isEqualTo(ReasonCode.HELD_FOR_ANOTHER);
    cluster.finish("anaq0");
    cluster.finish("anaq1");
    assertThat(cluster.started).endsWith("others", "big");
  }

  @Test
  void aUserAtTheLimit_keepsNoOtherFromHolding() {
    Cluster cluster = new Cluster(queue("q").maxPerUser("gpu", "8")).nodes(1, 8);
    cluster.submit(job("running", "q", 1).user("ana"));
    cluster.submit(job("limited", "q", 8).user("ana"));
    cluster.submit(job("big", "q", 8).user("bo"));
    cluster.at(13 * 60);

    assertThat(cluster.state("big")).isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void aGangThatKeepsItsPlace_evictsThoughALikeOneIsAheadOfIt() {
    Cluster cluster = new Cluster(queue("q").maxPerUser("gpu", "4")).nodes(1, 8);
    cluster.dispatcher.setJobOrder(JobOrder.sjf());
    cluster.dispatcher.setReserveAfter(Cluster.minutes(1));
    cluster.dispatcher.setMinRuntime(Cluster.minutes(10));
    cluster.submit(job("low", "q", 2).user("ana"));
    cluster.submit(job("long", "q", 4).user("ana").priority(1).runtime(Cluster.minutes(90)));
    cluster.at(2);
    cluster.submit(job("short", "q", 4).user("ana").priority(1).runtime(Cluster.minutes(5)));
    cluster.at(11);
    assertThat(cluster.started).containsExactly("low", "long");
  }

  @Test
  void underTheStrictOrder_theLineIsJudgedAsItStands_notAsItWillOncePodsHaveLeft() {
    Cluster cluster =
        new Cluster(queue("p").maxPerUser("gpu", "1").child(queue("q").max("gpu", "4").build()))
            .nodes(1, 8);
    cluster.dispatcher.setProfile(Profile.empty().withSearchMode(SearchMode.SELF_CHECK));
    cluster.dispatcher.setJobOrder(JobOrder.strict());
    cluster.submit(job("old", "p.q", 4));
    cluster.dispatcher.terminating("old");
    cluster.submit(job("first", "p.q", 1).user("ana"));
    cluster.submit(job("second", "p.q", 1).user("ana"));
    cluster.submit(job("third", "p.q", 1).user("bo"));
    assertThat(cluster.status("third").reasons().get(0).code())
        .isEqualTo(ReasonCode.BEHIND_ANOTHER);

    cluster.dispatcher.gone("old");
    cluster.settle();
    assertThat(cluster.started).containsExactly("old", "first", "third");
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "8"})
  void nobodyIsEvictedForTheCountOfGangs_whateverOtherLimitIsMet(String maximum) {
    Cluster cluster = new Cluster(queue("q").max("gpu", maximum).maxGangsPerUser(1)).nodes(1, 8);
    cluster.submit(job("low", "q", 2).user("ana"));
    cluster.submit(job("high", "q", 2).user("ana").priority(1));
    assertThat(cluster.evicted).isEmpty();
    assertThat(cluster.status("high").reasons().get(0).code()).isEqualTo(ReasonCode.USER_LIMIT);
  }

  @Test
  void underTheStrictOrder_aGangEvicts_thoughOtherVictimsWouldFreeAUserAheadOfIt() {
    Cluster cluster = new Cluster(queue("q").maxGangsPerUser(1)).nodes(1, 8);
    cluster.dispatcher.setJobOrder(JobOrder.strict());
    cluster.submit(job("anas", "q", 4).user("ana").priority(1));
    cluster.submit(job("low", "q", 4));
    cluster.submit(job("ahead", "q", 1).user("ana").priority(9));
    cluster.submit(job("high", "q", 4).priority(5));
    assertThat(cluster.evicted).containsExactly("low");
  }

  @Test
  void nobodyIsEvictedForThePlaceThatAUsersGangKeeps() {
    Cluster cluster =
        new Cluster(
                queue("p")
                    .max("gpu", "8")
                    .child(queue("a", 8).maxGangsPerUser(1).build())
                    .child(queue("b").build()))
            .nodes(2, 8);
    cluster.dispatcher.setReserveAfter(Cluster.minutes(1));
    cluster.submit(job("elastic", "p.a", 2).user("ana").minMember(1));
    cluster.fill("borrower", "p.b", 6);
    cluster.submit(job("next", "p.a", 2).user("ana"));
    cluster.at(2);
    cluster.submit(
        Gang.builder("elastic")
            .queue("p.a")
            .user("ana")
            .minMember(1)
            .member(Cluster.pod("extra", 2).build()));
    assertThat(cluster.evicted).hasSizeLessThanOrEqualTo(2);
  }
}

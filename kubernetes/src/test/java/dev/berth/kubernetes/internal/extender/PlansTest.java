package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.FilterMessages;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** From a plan to its binding, and everything that can come between. */
class PlansTest {
  private final Rig rig = new Rig(false);

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  @Test
  void refusedMember_isWokenOnceWhenItsAnswerChanges() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2));
    assertThat(rig.filter("a", "n")).isEqualTo("waiting for the rest of its gang");
    rig.advance(120);
    assertThat(rig.patches("a", "wake")).isZero();

    rig.show(rig.member("b", 4, 2));
    assertThat(rig.patches("a", "wake")).isOne();
    assertThat(rig.patches("b", "wake")).isZero();
    rig.schedule("a");
    rig.schedule("b");
    assertThat(List.of(rig.cards("a"), rig.cards("b")))
        .containsExactlyInAnyOrder("0,1,2,3", "4,5,6,7");
  }

  @Test
  void gangThatFillsTheCluster_startsWhenItsLastMemberArrives() {
    rig.addNodes(8, IntStream.range(0, 8).mapToObj(i -> "n" + i).toArray(String[]::new));
    IntStream.range(0, 64).forEach(i -> rig.show(rig.member("m" + i, 1, 64)));
    assertThat(IntStream.range(0, 64).mapToObj(i -> rig.schedule("m" + i) + rig.cards("m" + i)))
        .doesNotHaveDuplicates();
  }

  @Test
  void bind_refusesAnotherNodeAnotherUidAndAnUnplannedPod() {
    rig.addNodes(8, "n", "other");
    rig.show(rig.pod("a", 1), rig.pod("huge", 9));
    assertThat(rig.filter("a", "n", "other")).isEqualTo("n");
    assertThat(rig.bind("a", "other")).contains("not planned");
    assertThat(rig.bind("huge", "n")).contains("not planned");
    assertThat(
            rig.post(
                "bind",
                "{\"PodName\":\"a\",\"PodNamespace\":\"ml\",\"PodUID\":\"old\",\"Node\":\"n\"}"))
        .contains("no pod of this name and UID");
    assertThat(rig.callsTo("binding")).isEmpty();
  }

  @Test
  void failedBind_leaksNothing() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 8), rig.pod("b", 8));
    rig.status = call -> 404;
    assertThat(rig.bind("a", "n")).contains("404");
    rig.delete("a");
    assertThat(rig.filter("b", "n")).isEqualTo("n");
  }

  @Test
  void conflict_isSuccessIfThePodIsOnThatNode() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 8));
    rig.status = call -> call.method().equals("GET") ? 200 : 409;
    rig.podAsRead = "{\"metadata\":{\"uid\":\"uid-a\"},\"spec\":{\"nodeName\":\"n\"}}";
    assertThat(rig.bind("a", "n")).isEmpty();
    assertThat(rig.state("a")).isEqualTo("bound");
  }

  @Test
  void unansweredBind_keepsItsCardsWhileItCouldStillLand() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 8), rig.pod("b", 8));
    rig.status = call -> call.path().endsWith("binding") ? Api.NO_ANSWER : 200;
    assertThat(rig.bind("a", "n")).contains("failed");
    rig.advance(64);
    assertThat(rig.state("b")).isEqualTo("waiting");
    rig.advance(30);
    assertThat(rig.state("b")).isEqualTo("planned");
  }

  @Test
  void planThatIsNeverBound_expiresAndReturnsWhenAskedFor() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 8), rig.pod("b", 8));
    rig.advance(32);
    assertThat(rig.state("a")).isEqualTo("parked");
    assertThat(rig.events("a")).singleElement().asString().contains("did not bind it within 30 s");
    rig.schedule("b");
    rig.delete("b");
    assertThat(rig.filter("a", "n")).isEqualTo("n");
  }

  @Test
  void nodesThatAreNotOffered_areLeftInOneCallHoweverMany() {
    String[] nodes = IntStream.range(0, 50).mapToObj(i -> "n" + i).toArray(String[]::new);
    rig.addNodes(8, nodes);
    rig.show(rig.pod("zonal", 1));
    assertThat(rig.filter("zonal", "n49")).isEqualTo("n49");
  }

  @Test
  void nodeThatIsNotOffered_replansAnUnboundGangAsAWhole() {
    rig.addNodes(8, "n0", "n1");
    Pod a = rig.member("a", 1, 2);
    a.getMetadata().getAnnotations().put("berth.dev/within", "node");
    rig.show(a, rig.member("b", 1, 2));
    assertThat(rig.filter("b", "n1")).isEqualTo("n1");
    assertThat(rig.filter("a", "n0", "n1")).isEqualTo("n1");
  }

  @Test
  void nodeJustFreed_isKeptWhileTheSchedulersCacheCatchesUp() {
    rig.addNodes(8, "n");
    rig.addNodes(0, "cpu");
    rig.show(rig.pod("old", 8), rig.pod("a", 8), rig.pod("b", 8));
    String first = rig.state("old").equals("planned") ? "old" : "a";
    rig.schedule(first);
    rig.delete(first);
    String next = rig.state("b").equals("planned") ? "b" : "a";
    assertThat(rig.filter(next, "cpu")).isEqualTo(FilterMessages.NOT_OFFERED);
    rig.advance(1);
    assertThat(rig.patches(next, "wake")).isOne();
    assertThat(rig.filter(next, "cpu", "n")).isEqualTo("n");
  }

  @Test
  void cardsTakenByAnotherScheduler_cancelThePlan() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 8));
    Pod foreign = rig.pod("foreign", 1);
    foreign.getSpec().setSchedulerName("default-scheduler");
    rig.show(foreign);
    assertThat(rig.filter("foreign", "n")).isEqualTo(FilterMessages.NOT_SERVED);
    rig.show(new PodBuilder(foreign).editSpec().withNodeName("n").endSpec().build());
    assertThat(rig.bind("a", "n")).contains("not planned");
  }

  @Test
  void podThatOnlyFilterHasShown_evictsNobodyAndIsForgotten() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.schedule("low");
    Pod unseen = rig.pod("unseen", 8);
    unseen.getSpec().setPriority(10);
    assertThat(rig.post("filter", Rig.offer(unseen, "n"))).contains("preempted pods to leave");
    rig.advance(35);
    assertThat(rig.callsTo("eviction")).isEmpty();
    assertThat(rig.send("GET", "/explain?pod=ml/unseen", "").status()).isEqualTo(404);
  }

  @Test
  void lateFilterCall_doesNotBringADeletedPodBack() {
    rig.addNodes(8, "n");
    Pod pod = rig.pod("a", 8);
    rig.show(pod);
    rig.delete("a");
    assertThat(rig.post("filter", Rig.offer(pod, "n"))).contains(FilterMessages.NOT_SEEN);
  }

  @Test
  void restart_keepsCardsAndWakesEveryWaitingPod() {
    rig.addNodes(2, "n");
    rig.show(rig.pod("a", 1), rig.pod("b", 1));
    rig.schedule("a");
    rig.schedule("b");
    String freed = rig.cards("a");
    rig.delete("a");
    rig.show(rig.pod("c", 1), rig.pod("huge", 9));
    rig.restart();
    assertThat(
            List.of(
                rig.patches("b", "wake"), rig.patches("c", "wake"), rig.patches("huge", "wake")))
        .containsExactly(0L, 1L, 1L);
    rig.schedule("c");
    assertThat(rig.cards("c")).isEqualTo(freed);
  }

  @Test
  void badPod_isRefusedWithItsReasonAndStallsNoOther() {
    rig.addNodes(8, "n");
    rig.show(
        rig.pod("bad", 1, "gang", "g", "min-member", "100%"),
        rig.pod("lost", 1, "tenant", "nobody"),
        rig.pod("good", 8));
    assertThat(rig.filter("bad", "n")).isEqualTo("a scheduling annotation of the pod is not valid");
    assertThat(rig.filter("lost", "n")).isEqualTo(FilterMessages.INVALID);
    assertThat(rig.schedule("good")).isEqualTo("n");
    rig.advance(2);
    assertThat(rig.events("bad")).singleElement().asString().contains("Rejected", "100%");
    assertThat(rig.events("lost")).singleElement().asString().contains("Rejected", "nobody");
  }

  @Test
  void podWhoseBindingIsAlwaysRefused_givesUpItsRoomAfterThePlanTimeout() {
    Rig own = new Rig(false);
    own.addNodes(4, "a");
    own.status =
        call ->
            call.method().equals("GET") ? 404 : call.path().endsWith("/denied/binding") ? 422 : 200;
    own.show(own.pod("denied", 4));
    own.advance(1);
    own.show(own.pod("next", 4));
    for (int tries = 0; tries < 4; tries++) {
      own.advance(11);
      assertThat(own.filter("denied", "a")).isEqualTo("a");
      assertThat(own.bind("denied", "a")).contains("422");
    }
    assertThat(own.filter("denied", "a")).isNotEqualTo("a");
    assertThat(own.get("/explain?pod=ml/denied")).contains("parked", "keeps being refused", "422");
    assertThat(own.schedule("next")).isEqualTo("a");

    own.delete("next");
    own.status = call -> 200;
    own.advance(31);
    assertThat(own.schedule("denied")).isEqualTo("a");
    own.assertNoFaults();
  }
}

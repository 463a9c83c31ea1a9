package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When pods are stopped, and when they are not. */
class EvictionsTest {
  private final Rig rig = new Rig(false);

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Pod urgent() {
    Pod pod = rig.pod("urgent", 8);
    pod.getSpec().setPriority(10);
    return pod;
  }

  @Test
  void preemptor_evictsByUidAndWaitsUntilTheVictimIsGone() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.schedule("low");
    rig.show(urgent());
    assertThat(rig.callsTo("low/eviction"))
        .singleElement()
        .asString()
        .contains("\"preconditions\":{\"uid\":\"uid-low\"}");
    assertThat(rig.filter("urgent", "n")).isEqualTo("waiting for preempted pods to leave");
    rig.delete("low");
    assertThat(rig.patches("urgent", "wake")).isOne();
    assertThat(rig.schedule("urgent")).isEqualTo("n");
    assertThat(rig.events("low")).containsExactly("Preempted: preempted by ml/urgent");
  }

  @Test
  void refusedEviction_movesOnToAnotherVictim() {
    rig.addNodes(8, "n0", "n1");
    rig.show(rig.pod("a", 8), rig.pod("b", 8));
    rig.schedule("a");
    rig.schedule("b");
    rig.status =
        call -> call.path().endsWith("eviction") && rig.callsTo("eviction").size() == 1 ? 429 : 200;
    rig.show(urgent());
    assertThat(rig.callsTo("eviction"))
        .extracting(Rig.Call::path)
        .hasSize(2)
        .doesNotHaveDuplicates();
  }

  @Test
  void victimThatIsOnlyPlanned_losesItsPlanAndLives() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.show(urgent());
    assertThat(rig.callsTo("eviction")).isEmpty();
    assertThat(rig.state("low")).isEqualTo("waiting");
    assertThat(rig.schedule("urgent")).isEqualTo("n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void partlyBoundGang_holdsItsRoomAndIsEvictedAtTheDeadline(boolean restart) {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.advance(1);
    rig.show(rig.pod("rival", 4));
    if (restart) {
      rig.restart();
    }
    rig.advance(290);
    assertThat(rig.state("rival")).isEqualTo("waiting");
    assertThat(rig.callsTo("eviction")).isEmpty();
    rig.advance(15);
    assertThat(rig.callsTo("eviction"))
        .extracting(Rig.Call::path)
        .containsExactly("api/v1/namespaces/ml/pods/a/eviction");
    assertThat(rig.filter("b", "n")).isEqualTo("waiting for the rest of its gang");
    assertThat(rig.state("rival")).isEqualTo("planned");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void gangThatRanAndLostAMember_isLeftAlone(boolean restart) {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.schedule("b");
    rig.advance(5);
    rig.delete("b");
    rig.show(rig.member("too-big", 8, 2));
    if (restart) {
      rig.restart();
    }
    rig.advance(400);
    assertThat(rig.callsTo("eviction")).isEmpty();
    assertThat(rig.events("a")).anyMatch(event -> event.startsWith("BelowMinimum"));
  }

  @Test
  void plannedGangThatLosesAMember_bindsNoOther() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.delete("b");
    assertThat(rig.filter("a", "n")).isEqualTo("waiting for the rest of its gang");
  }

  @Test
  void preemptorThatIsNeverBound_doesNotKeepEvicting() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("low", 8));
    rig.schedule("low");
    rig.show(urgent());
    rig.delete("low");
    rig.show(rig.pod("next", 8));
    rig.advance(31);
    rig.schedule("next");
    rig.advance(600);
    assertThat(rig.callsTo("next/eviction")).isEmpty();
    rig.filter("urgent", "n");
    assertThat(rig.callsTo("next/eviction")).hasSize(1);
  }

  @Test
  void cleanExitOfADeletedMember_isNoSuccess() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.schedule("b");
    Pod leaving =
        new PodBuilder(rig.pods.get("a"))
            .editMetadata()
            .withDeletionTimestamp("2026-01-01T00:01:00Z")
            .endMetadata()
            .build();
    rig.show(leaving);
    rig.show(new PodBuilder(leaving).withNewStatus().withPhase("Succeeded").endStatus().build());
    assertThat(rig.patches("b", "done=")).isZero();
  }

  @Test
  void success_isRecordedOnTheOtherMembersAndSurvivesARestart() {
    rig.addNodes(8, "n");
    rig.show(rig.member("a", 4, 2), rig.member("b", 4, 2));
    rig.schedule("a");
    rig.schedule("b");
    rig.show(
        new PodBuilder(rig.pods.get("a"))
            .withNewStatus()
            .withPhase("Succeeded")
            .endStatus()
            .build());
    assertThat(rig.patches("b", "done=")).isOne();
    rig.delete("b");
    rig.show(rig.member("b2", 4, 2));
    rig.restart();
    assertThat(rig.schedule("b2")).isEqualTo("n");
  }
}

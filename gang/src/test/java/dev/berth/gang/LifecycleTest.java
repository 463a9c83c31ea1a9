package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangStatus.State;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.MemberStatus;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LifecycleTest {
  private final MemoryHost host = new MemoryHost(2);

  private MemoryHost urgent(String name, int nodes) {
    return host.create(gang(name, nodes, 8).priority(9));
  }

  @Test
  void gang_endsWhenItsLastMemberSucceeds_andIsNotCreatedAgain() {
    assertThat(host.create(gang("g", 2, 8)).succeed("g-0").calls).isEmpty();
    assertThat(host.succeed("g-1").calls).containsExactly("SUCCEEDED g");

    assertThat(host.berth.create(gang("g", 2, 8).build())).isFalse();
    assertThat(host.berth.addMembers("g", List.of(Member.of(cards("more", 1))))).isFalse();
    assertThat(host.settle().calls).isEmpty();
    assertThat(host.status("g").members())
        .extracting(MemberStatus::state)
        .containsOnly(MemberStatus.State.SUCCEEDED)
        .hasSize(2);
  }

  @Test
  void noAct_rerunsAFinishedMember() {
    Gang gang = gang("g", 2, 4).build();
    host.create(gang.toBuilder()).succeed("g-0");
    host.berth.create(gang);
    host.berth.addMembers("g", gang.members());
    host.berth.setPriority("g", 3);
    host.berth.setQueue("g", "other");
    assertThat(host.settle().calls).isEmpty();

    host.berth.suspend("g");
    host.settle().gone("g-1").berth.resume("g");
    assertThat(host.settle().calls).containsExactly("start g-1");
  }

  @Test
  void membersAddedToARunningGang_areExtras() {
    host.create(gang("g", 2, 8));
    host.berth.addMembers("g", List.of(Member.of(cards("more", 8))));

    assertThat(host.settle().status("g").state()).isEqualTo(State.RUNNING);
    assertThat(host.succeed("g-0").calls).containsExactly("start more");
  }

  @Test
  void emptyGang_takesItsPriorityFromItsFirstMembers() {
    host.create(Gang.builder("g")).restart();
    host.berth.addMembers("g", List.of(Member.of(cards("p", 1).withPriority(4))));

    assertThat(host.settle().calls).containsExactly("start p");
    assertThat(host.status("g").priority()).isEqualTo(4);
  }

  @Test
  void cancelledGang_holdsItsRoomUntilItsPodsAreGone() {
    host.create(gang("g", 3, 8).minMember(2), gang("next", 2, 8)).berth.cancel("g");

    assertThat(host.settle().calls).containsExactly("stop g-0", "stop g-1");
    assertThat(host.status("g").state()).isEqualTo(State.STOPPING);
    host.berth.evictionRefused(host.id("g-0"));
    assertThat(host.gone("g-0").calls).isEmpty();
    assertThat(host.gone("g-1").calls)
        .containsExactly("CANCELLED g", "start next-0", "start next-1");
  }

  @Test
  void gangWhoseMembersAllSucceed_hasSucceeded_cancelledOrNot() {
    host.create(gang("a", 1, 8), gang("b", 2, 4)).berth.succeeded(host.id("a-0"));
    Stream.of("a", "b").forEach(host.berth::cancel);

    assertThat(host.succeed("b-0").gone("b-1").status("a").state()).isEqualTo(State.SUCCEEDED);
    assertThat(host.status("b").state()).isEqualTo(State.CANCELLED);
  }

  @Test
  void suspendedGang_keepsItsPlace_andUsesNoRequeue() {
    host.create(gang("g", 2, 8).maxRequeues(0)).berth.suspend("g");
    host.settle().gone("g-0", "g-1").create(gang("between", 2, 8), gang("later", 2, 8));
    assertThat(host.status("g").state()).isEqualTo(State.SUSPENDED);
    assertThat(host.after(ofHours(1)).restart().cause("g")).isEqualTo(ReasonCode.SUSPENDED);

    host.berth.resume("g");
    assertThat(host.succeed("between-0", "between-1").calls)
        .containsExactly("SUCCEEDED between", "start g-0", "start g-1");
  }

  @Test
  void timeSpentSuspended_bringsNoHold() {
    host.create(gang("small", 1, 8), gang("large", 2, 8)).berth.suspend("large");
    host.after(ofHours(20)).berth.resume("large");

    assertThat(host.after(ofHours(20)).status("large").state()).isEqualTo(State.WAITING);
  }

  @Test
  void evictedGang_isRequeuedUpToItsLimit() {
    host.create(gang("g", 2, 8).maxRequeues(1));
    urgent("first", 1).gone("g-0", "g-1");
    assertThat(host.succeed("first-0").calls).contains("start g-0", "start g-1");

    assertThat(urgent("second", 1).restart().gone("g-0", "g-1").calls)
        .containsExactly("FAILED g", "start second-0");
    assertThat(host.cause("g")).isEqualTo(ReasonCode.REQUEUE_LIMIT);
  }

  @Test
  void victimThatRunsAgainElsewhere_isNoLongerAwaited() {
    host.create(gang("a", 1, 4), gang("b", 1, 4)).berth.setNodeReady("n1", false);
    urgent("urgent", 1).berth.putNode(Rig.node("small", 4));

    assertThat(host.gone("a-0").calls).containsExactly("start a-0");
    assertThat(host.status("urgent").reasons().get(0).message())
        .endsWith("waiting for b-0 to leave");
  }

  @Test
  void evictedExtras_comeBackWithoutBeingCounted() {
    host.create(gang("g", 2, 8).minMember(1).maxRequeues(1));
    for (String name : List.of("a", "b", "c")) {
      assertThat(urgent(name, 1).gone("g-1").succeed(name + "-0").calls).contains("start g-1");
    }
    assertThat(host.status("g").requeues()).isZero();
  }

  @Test
  void refusedEviction_neitherEndsTheGangNorUsesARequeue() {
    host.create(gang("none", 1, 8).maxRequeues(0), gang("one", 1, 8).maxRequeues(1));
    urgent("urgent", 2);
    Stream.of("none-0", "one-0").forEach(pod -> host.berth.evictionRefused(host.id(pod)));

    assertThat(host.settle().status("none").state()).isEqualTo(State.RUNNING);
    assertThat(host.status("one").requeues()).isZero();
  }

  @Test
  void podsThatSucceedAsTheyAreEvicted_haveSucceeded() {
    host.create(gang("g", 2, 8).maxRequeues(0));
    assertThat(urgent("urgent", 2).succeed("g-0", "g-1").calls).contains("SUCCEEDED g");
  }

  @Test
  void successAfterGone_countsUntilTheNextAttempt() {
    host.create(gang("g", 2, 8));
    long late = host.id("g-1");
    urgent("urgent", 2).gone("g-0", "g-1").succeed("g-0");
    assertThat(host.succeed("urgent-0", "urgent-1").calls)
        .containsExactly("SUCCEEDED urgent", "start g-1");

    Dispatcher berth = host.berth;
    assertThat(
            List.of(
                berth.succeeded(late),
                berth.gone(late),
                berth.lost(late),
                berth.startFailed(late),
                berth.started(late)))
        .containsOnly(false);
    assertThat(host.settle().status("g").state()).isEqualTo(State.RUNNING);
    assertThat(host.attempt("g-1").number()).isEqualTo(2);
  }

  @Test
  void failedMember_isRetried_andThenFailsItsGang() {
    host.create(gang("g", 2, 8).maxRetries(1), gang("next", 1, 8));
    assertThat(host.gone("g-0").calls).containsExactly("start g-0");
    assertThat(host.gone("g-1").calls).containsExactly("start g-1");
    assertThat(host.restart().gone("g-0").calls).containsExactly("stop g-1", "start next-0");

    assertThat(host.gone("g-1").calls).containsExactly("FAILED g");
    assertThat(host.status("g").reasons().get(0).subject()).isEqualTo("g-0");
    assertThat(host.status("g").members())
        .extracting(MemberStatus::state)
        .containsExactly(MemberStatus.State.FAILED, MemberStatus.State.STOPPED);
  }

  @Test
  void gang_outlivesAFailedExtra_butNotItsOnlyDriver() {
    Member driver = Member.of(cards("driver", 1)).withRole("driver");
    host.create(gang("g", 3, 1).member(driver).minMember(2).roleMinimum("driver", 1));

    assertThat(host.gone("g-0").calls).isEmpty();
    assertThat(host.gone("driver").calls).containsExactly("stop g-1", "stop g-2");
  }

  @Test
  void membersLostTogether_useOneRequeue() {
    host.create(gang("g", 4, 2).maxRequeues(1));
    host.berth.removeNode("n0");
    assertThat(host.settle().calls).hasSize(4).allMatch(call -> call.startsWith("start"));

    host.berth.removeNode("n1");
    assertThat(host.settle().calls).containsExactly("FAILED g");
  }

  @Test
  void rejectedGang_ends() {
    assertThat(host.create(gang("g", 1, 1).tenant("nobody")).calls).containsExactly("REJECTED g");
    assertThat(host.restart().cause("g")).isEqualTo(ReasonCode.INVALID_REQUEST);
  }

  @Test
  void removedMember_neverRuns() {
    host.create(gang("g", 3, 8).minMember(2));
    assertThat(host.berth.removeMember("g", "g-0")).isFalse();
    assertThat(host.berth.removeMember("g", "g-2")).isTrue();
    assertThat(host.succeed("g-0", "g-1").calls).containsExactly("SUCCEEDED g");
  }

  @Test
  void raisedPriority_evicts_andIsWhatPlacementsShow() {
    host.create(gang("low", 2, 8), gang("g", 1, 8)).berth.setPriority("g", 5);
    host.settle().gone("low-0", "low-1").berth.setPriority("g", 7);

    Placement placed = host.berth.placement("g-0").orElseThrow();
    assertThat(placed.gang()).contains("g");
    assertThat(placed.pod().priority()).isEqualTo(7);
    assertThat(placed.pod()).isEqualTo(cards("g-0", 8));
  }

  @Test
  void callsForMirroredPods_areRefusedOnACreatedGang() {
    Dispatcher berth = host.create(gang("g", 1, 8)).berth;
    assertThatThrownBy(() -> berth.gone("g-0")).hasMessageContaining("attempt's id");
    assertThatThrownBy(() -> berth.submit(gang("g", 1, 8).build()))
        .hasMessageContaining("addMembers");
    assertThatThrownBy(() -> berth.withdraw("g")).hasMessageContaining("cancel it");
    assertThatThrownBy(() -> berth.dispatch(host.now)).hasMessageContaining("call settle");
    assertThatThrownBy(() -> berth.submit(gang("h", 1, 8).maxRetries(1).build()))
        .hasMessageContaining("create it");
    assertThat(host.settle().status("g").state()).isEqualTo(State.RUNNING);
  }

  @Test
  void onlyTheLatestEndedGangs_areKept() {
    MemoryHost small = new MemoryHost(1, () -> Dispatcher.builder().keepEnded(1));
    small.create(gang("a", 1, 1)).succeed("a-0").create(gang("b", 1, 1)).succeed("b-0");

    assertThat(small.berth.gangs(GangQuery.all()))
        .extracting(GangStatus::gang)
        .containsExactly("b");
    assertThat(small.store.keySet()).containsExactly("counters", "gang/b", "member/b/b-0");
  }
}

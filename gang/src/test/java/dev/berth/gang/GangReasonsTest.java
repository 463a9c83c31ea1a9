package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.cpus;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static dev.berth.gang.Rig.racks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangStatus.State;
import dev.berth.topology.Domain;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GangReasonsTest {
  private static void assertCause(
      Rig rig, String gang, ReasonCode code, String subject, String text) {
    Reason cause = rig.cause(gang);
    assertThat(cause.message()).isEqualTo(text);
    assertThat(cause.code()).isEqualTo(code);
    assertThat(cause.subject()).isEqualTo(subject);
  }

  @Test
  void waitingGang_saysHowManyFittedWhoBlockedAndByHowMuch() {
    Rig rig = Rig.of();
    IntStream.range(0, 16)
        .forEach(
            i ->
                rig.dispatcher.putNode(
                    i < 12
                        ? node("n" + i, 8)
                        : node("n" + i, 8).toBuilder()
                            .taint(Taint.of("repair", "", Taint.Effect.NO_SCHEDULE))
                            .build()));
    IntStream.range(3, 12).forEach(i -> rig.occupy("n" + i, "old" + i, i == 3 ? 2 : 8, 0));

    GangStatus status = rig.run(gang("worker", 8, 8).minMember(6)).status("worker");

    assertCause(
        rig,
        "worker",
        ReasonCode.CAPACITY,
        "worker-3",
        "3/8 members fit, needs 6: worker-3 is short of gpu on 12 nodes (needs 8, best has 6); 4 nodes are tainted with repair");
    assertThat(List.of(status.fitted(), status.minimum())).containsExactly(3, 6);
    assertThat(status.reasons().get(1).shortage()).contains(new Shortage(Resource.GPU, 8000, 6000));
    assertThat(status.reasonsFor("worker-7")).isEqualTo(status.reasons());
    assertThat(status.reasonsFor("worker-0"))
        .extracting(Reason::code)
        .containsExactly(ReasonCode.WAITING_FOR_GANG);
    assertThat(status.reasonsFor("stranger")).isEmpty();
    assertThat(rig.actions(Action.Wait.class))
        .singleElement()
        .matches(wait -> wait.status().reasons().equals(status.reasons()));
  }

  @Test
  void everyShortResource_isNamed() {
    Rig rig = Rig.of(node("n", 8)).run(lone(Pod.builder("old").cpu("40").gpus(5).build()));

    rig.run(Gang.builder("g").members(2, Pod.builder("g").cpu("20").gpus(2).build()));

    assertCause(
        rig,
        "g",
        ReasonCode.CAPACITY,
        "g-1",
        "1/2 members fit, needs 2: g-1 is short of cpu on 1 node (needs 20, it has 4) and of gpu on 1 node (needs 2, it has 1)");
  }

  @Test
  void lonePod_getsTheNodesReasons() {
    Rig rig = Rig.of(node("n", 8)).occupy("n", "old", 6, 0).run(lone(cards("p", 4)));

    assertCause(
        rig, "p", ReasonCode.CAPACITY, "", "0/1 nodes fit: 1 short of gpu (needs 4, has 2 free)");
  }

  @Test
  void tooFewMembers_overallOrOfARole() {
    Rig rig =
        Rig.of(node("n", 8))
            .run(gang("g", 2, 1).minMember(3), gang("h", 2, 1).roleMinimum("chief", 1));

    assertCause(rig, "g", ReasonCode.TOO_FEW_MEMBERS, "", "has 2 members, needs 3");
    assertCause(
        rig, "h", ReasonCode.TOO_FEW_MEMBERS, "chief", "has 0 members of role chief, needs 1");
  }

  @Test
  void quota_isToldFromCapacity() {
    Rig rig =
        Rig.of(racks(1, 2).quota("red", "RACK.NODE", 1).build())
            .run(gang("old", 1, 6).tenant("red"));

    Reason cause = rig.run(gang("g", 2, 2).tenant("red")).cause("g");

    assertThat(cause.code()).isEqualTo(ReasonCode.TENANT_QUOTA);
    assertThat(cause.message())
        .startsWith(
            "tenant red has 2 of its 8 cards left, needs 4; 1/2 members fit, needs 2: g-1 ");
    assertThat(cause.shortage()).contains(new Shortage(Resource.GPU, 4000, 2000));
    assertThat(cause.newNodesCouldHelp()).isFalse();
  }

  @Test
  void fragmentation_isEnoughCardsButNotTogether() {
    Rig rig =
        Rig.of(node("a", 8), node("b", 8))
            .occupy("a", "x", 2, 0)
            .occupy("b", "y", 5, 0)
            .run(gang("g", 2, 4));

    assertCause(
        rig,
        "g",
        ReasonCode.FRAGMENTATION,
        "g-1",
        "enough cards are free, but not together; 1/2 members fit, needs 2: g-1 is short of gpu on 2 nodes (needs 4, best has 3)");
  }

  @Test
  void locality_namesTheDomainThatCameClosest() {
    Rig rig = Rig.withRacks(1, 3).occupy("b0", "x", 1, 0).run(gang("g", 3, 8).within("rack"));

    assertCause(
        rig,
        "g",
        ReasonCode.LOCALITY,
        "rack",
        "no single rack has room; 2/3 members fit in rack b, needs 3: g-2 is short of gpu on 3 nodes (needs 8, best has 7)");
    assertThat(rig.status("g").closestDomain().map(Domain::name)).contains("b");
  }

  @Test
  void locality_countsNoNodeOutsideEveryDomain() {
    Rig rig = Rig.withRacks(1).occupy("a0", "x", 8, 0);
    rig.dispatcher.putNode(node("loose", 8));

    rig.run(gang("g", 2, 1).within("rack"), gang("h", 2, 1).within("row"));

    assertCause(
        rig,
        "g",
        ReasonCode.LOCALITY,
        "rack",
        "no single rack has room; 0/2 members fit, needs 2: g-0 is short of gpu on 1 node (needs 1, it has 0)");
    assertCause(
        rig,
        "h",
        ReasonCode.NEVER_FITS,
        "h-0",
        "can never fit, even on empty nodes; as things stand, 0/2 members fit, needs 2: no node is in any row");
  }

  @Test
  void preemptorWaitsForItsVictims_andOthersForIt() {
    Rig rig =
        Rig.of(node("n", 8))
            .run(gang("low", 5, 1))
            .run(gang("urgent", 1, 8).priority(9))
            .run(gang("small", 1, 1));

    assertCause(
        rig,
        "urgent",
        ReasonCode.WAITING_FOR_VICTIMS,
        "",
        "room is reserved; waiting for low-0, low-1, low-2 and 2 more to leave");
    assertThat(rig.status("urgent").reasonsFor("urgent-0")).containsExactly(rig.cause("urgent"));
    assertThat(rig.cause("small").code()).isEqualTo(ReasonCode.HELD_FOR_ANOTHER);
    assertThat(rig.cause("small").subject()).isEqualTo("urgent");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void foreignPodInTheWay_isNotForEver(int members) {
    Rig rig = members == 1 ? Rig.of(node("b", 8)) : Rig.of(node("a", 8), node("b", 8));
    rig.dispatcher.bind(cards("foreign", 1).withKind(Pod.Kind.FOREIGN), "b");

    rig.run(gang("g", members, 8), gang("huge", members, 9));

    assertThat(rig.cause("g").message()).contains("other schedulers").doesNotContain("never");
    assertThat(rig.cause("g").evictionCouldHelp()).isFalse();
    assertThat(rig.cause("huge").message()).startsWith("can never fit");
  }

  @Test
  void neverFits_countsDaemonsAndEndsWithANewNode() {
    Rig rig = Rig.of(node("a", 8), node("b", 8));
    rig.dispatcher.bind(cards("daemon", 1).withKind(Pod.Kind.DAEMON), "b");

    rig.run(gang("g", 2, 8));

    assertCause(
        rig,
        "g",
        ReasonCode.NEVER_FITS,
        "g-1",
        "can never fit, even on empty nodes; as things stand, 1/2 members fit, needs 2: g-1 is short of gpu on 2 nodes (needs 8, best has 7)");
    assertThat(rig.cause("g").evictionCouldHelp()).isFalse();
    rig.dispatcher.putNode(node("c", 8));
    assertThat(rig.run().started()).hasSize(2);
  }

  @Test
  void searchThatGivesUp_doesNotClaimNever() {
    // Even members cannot fill odd nodes, which no bound of the search sees.
    Rig rig =
        Rig.of(
            IntStream.range(0, 8)
                .mapToObj(i -> Node.builder("n" + i).cpu(String.valueOf(61 + 2 * i)).build())
                .toArray(Node[]::new));
    Gang.Builder gang = Gang.builder("g").member(cpus("last", 34));
    IntStream.rangeClosed(1, 22).forEach(i -> gang.member(cpus("m" + i, 2 * i)));

    Reason cause = rig.run(gang).cause("g");

    assertThat(cause.code()).isEqualTo(ReasonCode.SEARCH_GAVE_UP);
    assertThat(cause.message()).startsWith("the search gave up; ");
  }

  @Test
  void waitingExtras_doNotWaitForTheirGang() {
    Rig rig = Rig.of(node("n", 4)).run(gang("g", 3, 2).member(cards("odd", 1)).minMember(1));

    assertCause(
        rig,
        "g",
        ReasonCode.CAPACITY,
        "g-2",
        "2/4 members have started: g-2 is short of gpu on 1 node (needs 2, it has 0)");
    assertThat(rig.status("g").reasonsFor("odd").get(0).code()).isEqualTo(ReasonCode.CAPACITY);
    assertThat(rig.status("g").reasonsFor("g-0")).isEmpty();
  }

  @Test
  void ruleBetweenPods_readsAsASentence() {
    Pod apart =
        Pod.builder("g")
            .label("app", "g")
            .podAffinity(PodAffinity.awayFrom(Selector.of("app", "g"), "rack"))
            .build();

    Rig rig = Rig.withRacks(1, 1).run(Gang.builder("g").members(3, apart));

    assertCause(
        rig,
        "g",
        ReasonCode.NEVER_FITS,
        "g-2",
        "can never fit, even on empty nodes; as things stand, 2/3 members fit, needs 3: g-2 finds no node; 2 nodes have a pod to avoid in the same rack");
  }

  @Test
  void gangThatFits_isNotTriedUntilTheNextDispatch() {
    Rig rig = Rig.of(node("n", 8));

    rig.dispatcher.submit(gang("g", 2, 1).build());

    assertThat(rig.cause("g").code()).isEqualTo(ReasonCode.NOT_TRIED);
  }

  @Test
  void unknownTenant_isRejectedInADryRunAsInADispatch() {
    Rig rig = Rig.of(racks(1, 1).quota("red", "RACK", 1).build());
    GangStatus foreseen = rig.dispatcher.dryRun(gang("g", 1, 1).tenant("rde").build()).status();

    rig.run(gang("g", 1, 1).tenant("rde"));

    assertThat(foreseen.state()).isEqualTo(State.REJECTED);
    assertThat(rig.actions(Action.Reject.class))
        .extracting(Action.Reject::reason)
        .isEqualTo(foreseen.reasons());
  }

  @Test
  void filterThatThrowsHalfWay_stopsItsGangAloneAndLeavesNoTrace() {
    AtomicBoolean broken = new AtomicBoolean(true);
    Filter flaky =
        Filter.of(
            "flaky",
            (pod, node) -> {
              if (broken.get() && pod.name().equals("g-1")) {
                throw new IllegalStateException("no data");
              }
              return true;
            });
    Rig rig =
        new Rig(Dispatcher.builder().profile(Profile.empty().plus(flaky)), List.of(node("n", 8)));

    assertThat(rig.run(gang("g", 2, 4), gang("other", 1, 8)).started()).containsExactly("other-0");
    assertThat(rig.cause("g").code()).isEqualTo(ReasonCode.PLUGIN_FAILED);
    assertThat(rig.cause("g").subject()).isEqualTo("flaky");
    broken.set(false);
    assertThat(rig.end("other-0").started()).containsExactly("g-0", "g-1");
  }

  @Test
  void evictionRuleThatThrows_isTheReason() {
    EvictionRule broken =
        (preemptor, victim) -> {
          throw new IllegalStateException("no data");
        };
    Rig rig =
        new Rig(Dispatcher.builder().evictionRule(broken), List.of(node("n", 8)))
            .occupy("n", "old", 8, 0);

    assertThat(rig.run(gang("g", 1, 1)).cause("g").code()).isEqualTo(ReasonCode.PLUGIN_FAILED);
    assertThat(rig.evicted()).isEmpty();
  }

  @Test
  void aNodeThatAFilterRefuses_isNoFragmentation() {
    Profile profile =
        Profile.empty().plus(Filter.of("maintenance", (pod, node) -> !node.name().equals("b")));
    Rig rig =
        new Rig(Dispatcher.builder().profile(profile), List.of(Rig.node("a", 8), Rig.node("b", 8)))
            .run(Rig.gang("first", 1, 8), Rig.gang("second", 1, 8));
    assertThat(rig.cause("second").code()).isEqualTo(ReasonCode.CAPACITY);
  }
}

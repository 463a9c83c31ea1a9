package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.cpus;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus.State;
import dev.berth.gang.model.Member;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests with a number of bystanders run once with few possible victims and once with many. */
class GangPreemptionTest {
  /** Bystanders could be evicted, but their node is of no use to anybody else. */
  private static Rig rig(int bystanders, Node... nodes) {
    Rig rig = Rig.of(nodes);
    rig.dispatcher.putNode(Node.builder("side").allocatable("seat", "99").build());
    IntStream.range(0, bystanders)
        .forEach(i -> rig.run(lone(Pod.builder("by" + i).request("seat", "1").build())));
    return rig;
  }

  private static Gang.Builder urgent(int members, int cardsEach) {
    return gang("urgent", members, cardsEach).priority(9);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void oneGangGoesEntirely_ratherThanOnePodOfEach(int bystanders) {
    Rig rig = rig(bystanders, node("n", 9)).run(gang("a", 3, 1), gang("b", 3, 1), gang("c", 3, 1));

    rig.run(urgent(3, 1));

    assertThat(rig.actions(Action.Evict.class))
        .singleElement()
        .matches(evict -> evict.wholeGang() && evict.forGang().equals("urgent"));
    assertThat(rig.evicted()).hasSize(3);
    assertThat(rig.victimsLeave().started()).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void withoutAPlacement_nobodyIsEvicted(int bystanders) {
    Rig rig = rig(bystanders, Node.builder("n").cpu("6").build());
    rig.run(
        Gang.builder("safe").member(Member.of(cpus("safe", 3)).withEvictable(false)),
        lone(cpus("minor", 2)));

    assertThat(rig.run(lone(cpus("urgent", 5)).priority(9)).evicted()).isEmpty();
    assertThat(rig.run(lone(cpus("modest", 3)).priority(9)).evicted()).containsExactly("minor");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void extrasGoBeforeAGangOfLowerPriority_theLastFirst(int bystanders) {
    Rig rig =
        rig(bystanders, node("n", 8))
            .run(gang("low", 1, 2), gang("elastic", 6, 1).minMember(2).priority(5));

    assertThat(rig.run(urgent(1, 2)).evicted()).containsExactlyInAnyOrder("elastic-4", "elastic-5");
    assertThat(rig.actions(Action.Evict.class)).noneMatch(Action.Evict::wholeGang);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void gangIsNeverLeftBelowARolesMinimum(int bystanders) {
    Rig rig = rig(bystanders, node("n", 4));
    rig.run(
        gang("g", 2, 1)
            .member(Member.of(cards("chief", 2)).withRole("chief"))
            .minMember(1)
            .roleMinimum("chief", 1));

    assertThat(rig.run(urgent(1, 2)).evicted()).containsExactlyInAnyOrder("g-0", "g-1");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void lowestPriorityGoes_evenIfMoreGangsBreak(int bystanders) {
    Rig rig =
        rig(bystanders, node("a", 8), node("b", 8))
            .occupy("a", "high", 8, 5)
            .occupy("b", "x", 4, 1)
            .occupy("b", "y", 4, 1);

    assertThat(rig.run(urgent(1, 8)).evicted()).containsExactlyInAnyOrder("x", "y");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void leastWorkIsLost_evenIfMoreGangsStop(int bystanders) {
    Rig rig =
        rig(bystanders, node("a", 2), node("b", 8))
            .occupy("a", "x", 1, 0)
            .occupy("a", "y", 1, 0)
            .occupy("b", "large", 8, 0);

    assertThat(rig.run(urgent(2, 1)).evicted()).containsExactlyInAnyOrder("x", "y");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void amongEquals_fewestCardsGo(int bystanders) {
    Rig rig =
        rig(bystanders, node("n", 8))
            .occupy("n", "five", 5, 0)
            .occupy("n", "two", 2, 0)
            .occupy("n", "one", 1, 0);

    assertThat(rig.run(urgent(1, 2)).evicted()).containsExactly("two");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void victimOnAnotherNode_goesIfItIsWhatAFilterObjectsTo(int bystanders) {
    Rig rig =
        rig(
            bystanders,
            node("a", 8).toBuilder().label("rack", "r").build(),
            node("b", 0).toBuilder().label("rack", "r").build());
    rig.run(
        lone(Pod.builder("noisy").cpu("1").label("app", "noisy").build())
            .allowedNodes(List.of("b")));
    Pod shy =
        Pod.builder("shy")
            .gpus(1)
            .podAffinity(PodAffinity.awayFrom(Selector.of("app", "noisy"), "rack"))
            .build();

    assertThat(rig.run(lone(shy).priority(9)).evicted()).containsExactly("noisy");
    assertThat(rig.started()).isEmpty();
    assertThat(rig.victimsLeave().started()).containsExactly("shy");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void podThatThePreemptorMustBeNear_isNoVictim(int bystanders) {
    Rig rig = rig(bystanders, node("n", 8).toBuilder().label("rack", "r").build());
    rig.run(lone(Pod.builder("cache").gpus(4).label("app", "cache").build()))
        .occupy("n", "other", 4, 5);
    Pod reader =
        Pod.builder("reader")
            .gpus(4)
            .podAffinity(PodAffinity.beside(Selector.of("app", "cache"), "rack"))
            .build();

    assertThat(rig.run(lone(reader).priority(9)).evicted()).containsExactly("other");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void customFilter_judgesThePlan(int bystanders) {
    Rig rig =
        rig(bystanders, node("a", 8), node("b", 8))
            .occupy("a", "low", 8, 0)
            .occupy("b", "high", 8, 5);
    rig.dispatcher.setProfile(
        Profile.empty().plus(Filter.of("notA", (pod, node) -> !node.name().equals("a"))));

    assertThat(rig.run(urgent(1, 8)).evicted()).containsExactly("high");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void budget_limitsVictimsUntilItIsPutAgain(int bystanders) {
    Rig rig = rig(bystanders, node("n", 3));
    Pod web = Pod.builder("web").gpus(1).label("app", "web").build();
    DisruptionBudget budget =
        DisruptionBudget.of("web", web.namespace(), Selector.of("app", "web"), 1);
    rig.dispatcher.putBudget(budget);
    rig.run(lone(web.withName("x")), lone(web.withName("y")), lone(web.withName("z")));

    assertThat(rig.run(gang("two", 1, 2).priority(8)).evicted()).isEmpty();
    rig.dispatcher.withdraw("two");
    assertThat(rig.run(urgent(1, 1)).evicted()).hasSize(1);
    assertThat(rig.victimsLeave().run(gang("next", 1, 1).priority(9)).evicted()).isEmpty();
    rig.dispatcher.putBudget(budget);
    assertThat(rig.run().evicted()).hasSize(1);
  }

  @Test
  void oneProtectedMember_shieldsItsGangButNotItsExtras() {
    Rig rig =
        Rig.of(node("n", 3))
            .run(
                Gang.builder("g")
                    .member(Member.of(cards("driver", 1)).withEvictable(false))
                    .members(2, cards("g", 1))
                    .minMember(1));

    assertThat(rig.run(gang("all", 1, 3).priority(9)).evicted()).isEmpty();
    assertThat(rig.run(urgent(1, 2)).evicted()).containsExactlyInAnyOrder("g-0", "g-1");
  }

  @Test
  void equalsDaemonsAndGangsThatDoNotPreempt_causeNoEviction() {
    Rig rig = Rig.of(node("a", 1), node("b", 1)).occupy("a", "peer", 1, 5);
    rig.dispatcher.bind(cards("daemon", 1).withKind(Pod.Kind.DAEMON), "b");

    assertThat(
            rig.run(
                    gang("equal", 1, 1).priority(5),
                    gang("polite", 1, 1).priority(9).preempts(false),
                    urgent(2, 1))
                .evicted())
        .isEmpty();
  }

  @Test
  void preemptor_evictsForItsMinimumOnly() {
    Rig rig = Rig.of(node("n", 4)).run(gang("a", 1, 2), gang("b", 1, 2));

    assertThat(rig.run(urgent(4, 1).minMember(2)).evicted()).hasSize(1);
    assertThat(rig.victimsLeave().evicted()).isEmpty();
    assertThat(rig.started()).hasSize(2);
  }

  @Test
  void preemptorWithinARack_clearsTheCheapestOne() {
    Rig rig = Rig.withRacks(4, 4, 4, 4, 4);
    for (char rack = 'a'; rack <= 'e'; rack++) {
      for (int n = 0; n < 4; n++) {
        rig.occupy("" + rack + n, "on-" + rack + n, 8, rack == 'd' ? 2 : n * 2);
      }
    }

    rig.run(urgent(4, 8).within("rack"));

    assertThat(rig.evicted()).containsExactlyInAnyOrder("on-d0", "on-d1", "on-d2", "on-d3");
  }

  @Test
  void victimThatIsQueuedAgain_doesNotWinItsPlaceBack() {
    Rig rig =
        new Rig(
            Dispatcher.builder().order(Comparator.comparingInt(Gang::priority)),
            List.of(node("n", 4)));
    rig.run(gang("low", 2, 2)).run(urgent(1, 4)).end("low-0");

    assertThat(rig.run(gang("again", 1, 2).submittedAt(Instant.EPOCH.minusSeconds(60))).started())
        .isEmpty();
    assertThat(rig.end("low-1").started()).containsExactly("urgent-0");
    assertThat(rig.evicted()).isEmpty();
  }

  @Test
  void terminatingPodsRoom_isClaimedButNotUsedUntilItIsGone() {
    Rig rig =
        Rig.of(node("n", 1).toBuilder().cpu("8").build())
            .run(lone(cpus("old", 6)), lone(cpus("minor", 2)));
    rig.dispatcher.terminating("old");

    rig.run(lone(Pod.builder("half").cpu("4").gpuClaim(GpuClaim.share(500)).build()).priority(9));

    assertThat(rig.status("half").state()).isEqualTo(State.RESERVING);
    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.end("old").started()).containsExactly("half");
  }

  @Test
  void whileVictimsLeave_thePreemptorEvictsNobodyMore() {
    Rig rig =
        Rig.of(node("a", 8), node("b", 8))
            .occupy("a", "x", 8, 1)
            .occupy("b", "y", 8, 2)
            .run(urgent(1, 8));
    rig.dispatcher.putNode(node("c", 1));

    assertThat(rig.after(Duration.ofMinutes(14)).evicted()).isEmpty();
    assertThat(rig.status("urgent").state()).isEqualTo(State.RESERVING);
  }

  @Test
  void reservation_expiresAndFreesWhatItHeld() {
    Rig rig =
        new Rig(
            Dispatcher.builder().reservationTimeout(Duration.ofMinutes(2)), List.of(node("n", 8)));
    rig.occupy("n", "stuck", 4, 0).run(urgent(1, 8)).run(gang("small", 1, 4).priority(9));
    assertThat(rig.started()).isEmpty();
    assertThat(rig.dispatcher.nextDeadline()).contains(Instant.EPOCH.plusSeconds(120));

    assertThat(rig.after(Duration.ofMinutes(2)).started()).containsExactly("small-0");
    assertThat(rig.nodesOf("urgent")).isEmpty();
  }

  @Test
  void reservation_endsWhenThePreemptorIsWithdrawn() {
    Rig rig =
        Rig.of(node("n", 8)).occupy("n", "slow", 4, 0).run(urgent(1, 8)).run(gang("small", 1, 4));

    rig.dispatcher.withdraw("urgent");

    assertThat(rig.run().started()).containsExactly("small-0");
  }

  @Test
  void reservation_goesWholeToAHigherPriority_andNoCardIsGivenTwice() {
    Rig rig =
        Rig.of(node("n", 8)).run(gang("p0", 2, 4)).run(gang("p1", 1, 8).priority(1)).end("p0-0");

    assertThat(rig.run(gang("p2", 1, 4).priority(2)).started()).containsExactly("p2-0");
    assertThat(rig.nodesOf("p1")).isEmpty();
    rig.dispatcher.withdraw("p1");
    assertThat(rig.end("p0-1").run(gang("next", 2, 4).minMember(1)).started())
        .containsExactly("next-0");
    assertThat(rig.placement("next-0").gpus().toList())
        .doesNotContainAnyElementsOf(rig.placement("p2-0").gpus().toList());
  }

  @Test
  void refusedEviction_isPlannedAround() {
    Rig rig =
        Rig.of(node("a", 8), node("b", 8))
            .occupy("a", "x", 8, 1)
            .occupy("b", "y", 8, 2)
            .run(urgent(1, 8));

    rig.dispatcher.evictionRefused("x");

    assertThat(rig.run().evicted()).containsExactly("y");
    assertThat(rig.end("y").nodesOf("urgent")).containsExactly("b");
  }

  @Test
  void customEvictionRule_replacesPriority() {
    Rig rig =
        new Rig(
            Dispatcher.builder().evictionRule((preemptor, victim) -> victim.name().equals("spot")),
            List.of(node("n", 8)));
    rig.occupy("n", "spot", 4, 9).occupy("n", "firm", 4, 0);

    assertThat(rig.run(gang("g", 1, 4).priority(5)).evicted()).containsExactly("spot");
  }

  @Test
  void dryRun_showsThePlanAndChangesNothing() {
    Rig rig = Rig.of(node("n", 8)).run(gang("low", 2, 4));
    rig.dispatcher.putBudget(
        DisruptionBudget.of("all", cards("any", 1).namespace(), Selector.any(), 2));
    List<Placement> before = rig.status("low").placements();

    DryRun foreseen = rig.dispatcher.dryRun(urgent(1, 8).build());

    assertThat(rig.dispatcher.status("urgent")).isEmpty();
    assertThat(rig.run().actions(Action.class)).isEmpty();
    assertThat(rig.status("low").placements()).isEqualTo(before);
    assertThat(rig.run(urgent(1, 8)).actions(Action.Evict.class))
        .hasSize(1)
        .isEqualTo(foreseen.evictions());
    assertThat(rig.status("urgent").reasons()).isEqualTo(foreseen.status().reasons());
  }
}

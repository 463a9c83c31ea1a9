package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.cpus;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static dev.berth.gang.Rig.racks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Action;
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

class GangAdmissionTest {
  private static final String WORKER = "worker";

  @Test
  void interleavedGangs_oneStartsAndTheOtherHoldsNothing_inEveryArrivalOrder() {
    IntStream.range(0, 256)
        .filter(order -> Integer.bitCount(order) == 4)
        .forEach(
            order -> {
              Rig rig = Rig.of(node("n", 6));
              for (int i = 0; i < 8; i++) {
                String name = (order & (1 << i)) == 0 ? "a" : "b";
                rig.run(Gang.builder(name).minMember(4).member(cards(name + i, 1)));
              }
              assertThat(List.of(rig.nodesOf("a").size(), rig.nodesOf("b").size()))
                  .containsExactlyInAnyOrder(4, 0);
            });
  }

  @Test
  void gangThatFails_leavesItsRoomToOthers() {
    Rig rig = Rig.of(Node.builder("n").cpu("4").build());

    rig.run(Gang.builder("big").members(5, cpus("big", 1)), lone(cpus("small", 1)));

    assertThat(rig.started()).containsExactly("small");
    assertThat(rig.nodesOf("big")).isEmpty();
  }

  @Test
  void membersThatArriveOneByOne_startTogetherWithTheLast() {
    Rig rig = Rig.of(node("n", 8));
    assertThat(rig.run(Gang.builder("g").minMember(3).member(cards("x", 1))).started()).isEmpty();
    assertThat(rig.run(Gang.builder("g").minMember(3).member(cards("y", 2))).started()).isEmpty();

    rig.run(Gang.builder("g").minMember(3).member(cards("z", 1)));

    assertThat(rig.actions(Action.Start.class)).hasSize(1);
    assertThat(rig.started()).containsExactly("x", "y", "z");
  }

  @Test
  void launcherWithoutCards_startsWithItsWorkersOnAnyNode() {
    Rig rig = Rig.of(node("gpu", 8), Node.builder("cpu").cpu("100").build());

    rig.run(gang("g", 2, 4).member(cpus("launcher", 80)));

    assertThat(rig.nodesOf("g")).containsExactly("gpu", "gpu", "cpu");
  }

  @Test
  void roleMinimum_isNotMetByOtherRoles() {
    Rig rig = Rig.of(node("n", 8)).occupy("n", "old", 5, 0);

    rig.run(
        gang("g", 3, 1)
            .member(Member.of(cards("chief", 4)).withRole("chief"))
            .minMember(2)
            .roleMinimum("chief", 1));

    assertThat(rig.started()).isEmpty();
    assertThat(rig.status("g").blockedBy()).contains("chief");
    assertThat(rig.end("old").started()).contains("chief");
  }

  @Test
  void roleThatIsSubmittedLast_isNotCrowdedOutByExtras() {
    Rig rig = Rig.of(node("n", 4));

    rig.run(
        gang("g", 6, 1)
            .member(Member.of(cards("chief", 2)).withRole("chief"))
            .minMember(2)
            .roleMinimum("chief", 1));

    assertThat(rig.started()).containsExactlyInAnyOrder("chief", "g-0", "g-1");
  }

  @Test
  void extras_startAsRoomAppears_afterOtherGangsMinimums() {
    Rig rig = Rig.of(node("n", 8)).occupy("n", "old", 5, 0);
    assertThat(rig.run(gang("g", 8, 1).minMember(2)).started()).hasSize(3);
    rig.run(gang("later", 2, 2));

    assertThat(rig.end("old").started()).containsExactly("later-0", "later-1", "g-3");
  }

  @Test
  void extras_goNearTheOthers() {
    Rig rig = Rig.withRacks(1, 3).occupy("a0", "x", 8, 0).occupy("b2", "y", 8, 0);
    rig.run(gang("g", 3, 8).minMember(2));
    rig.dispatcher.gone("x");

    rig.end("y");

    assertThat(rig.racksOf("g")).containsExactly("b");
    assertThat(rig.nodesOf("g")).hasSize(3);
  }

  @Test
  void elasticGangLargerThanAnyRack_keepsItsMinimumInOne() {
    Rig rig = Rig.withRacks(1, 1, 3).run(gang("g", 5, 8).minMember(3).near("rack"));

    assertThat(rig.nodesOf("g")).hasSize(5).startsWith("c0", "c1", "c2");
  }

  @Test
  void succeededMembers_countTowardsTheMinimum() {
    Rig rig = Rig.of(node("n", 4)).run(gang("g", 4, 1).minMember(4));
    rig.dispatcher.succeeded("g-0");
    rig.dispatcher.succeeded("g-1");
    rig.end("g-2");

    assertThat(rig.run(Gang.builder("g").minMember(4).member(cards("again", 1))).started())
        .containsExactly("again");
    assertThat(rig.status("g").state()).isEqualTo(State.RUNNING);
  }

  @Test
  void memberThatSucceedsAsItIsEvicted_countsTowardsTheMinimum() {
    Rig rig = Rig.of(node("n", 2)).run(gang("g", 2, 1).minMember(2));
    rig.run(gang("urgent", 1, 2).priority(9));
    rig.dispatcher.succeeded("g-0");
    rig.run(Gang.builder("g").minMember(2).member(cards("again", 1))).end("g-1").end("urgent-0");

    assertThat(rig.started()).containsExactly("again");
  }

  @Test
  void gangThatFallsBelowItsMinimum_isReportedOnce() {
    Rig rig = Rig.of(node("n", 4)).run(gang("g", 4, 1).minMember(3));

    assertThat(rig.end("g-0").actions(Action.BelowMinimum.class)).isEmpty();
    assertThat(rig.end("g-1").actions(Action.BelowMinimum.class))
        .extracting("gang", "memberCount", "minimum")
        .containsExactly(tuple("g", 2, 3));
    assertThat(rig.run().actions(Action.BelowMinimum.class)).isEmpty();
  }

  @Test
  void lostMember_isReplacedOnlyWithinTheGangsDomain() {
    Rig rig = Rig.withRacks(2, 3).run(gang("g", 2, 8).minMember(2).within("rack"));
    assertThat(rig.nodesOf("g")).containsExactly("a0", "a1");
    rig.dispatcher.setNodeReady("a1", false);
    rig.end("g-1").run(Gang.builder("g").minMember(2).within("rack").member(cards("again", 8)));
    assertThat(rig.cause("g").code()).isEqualTo(ReasonCode.LOCALITY);

    rig.dispatcher.setNodeReady("a1", true);

    assertThat(rig.run().nodesOf("g")).containsExactly("a0", "a1");
  }

  private static Rig twoRacksOfTwo(String level) {
    return level.equals("rack") ? Rig.withRacks(2, 2) : Rig.of(racks(2, 2).build());
  }

  @ParameterizedTest
  @ValueSource(strings = {"rack", "RACK"})
  void within_waitsForOneDomain(String level) {
    Rig rig = twoRacksOfTwo(level).occupy("a0", "x", 1, 0).occupy("b0", "y", 1, 0);

    assertThat(rig.run(gang("g", 2, 8).within(level)).started()).isEmpty();
    assertThat(rig.end("y").racksOf("g")).containsExactly("b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rack", "RACK"})
  void near_widensOnlyIfItMust(String level) {
    Rig roomy = twoRacksOfTwo(level).occupy("a0", "x", 1, 0);
    Rig tight = twoRacksOfTwo(level).occupy("a0", "x", 1, 0).occupy("b0", "y", 1, 0);

    assertThat(roomy.run(gang("g", 2, 8).near(level)).racksOf("g")).containsExactly("b");
    assertThat(tight.run(gang("g", 2, 8).near(level)).nodesOf("g"))
        .containsExactlyInAnyOrder("a1", "b1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rack", "RACK"})
  void gangWithoutLocality_stillPrefersATightDomain(String level) {
    Rig rig = twoRacksOfTwo(level).occupy("a0", "x", 5, 0);

    assertThat(rig.run(gang("g", 2, 8)).racksOf("g")).containsExactly("b");
    assertThat(rig.run(gang("h", 2, 2)).nodesOf("h")).containsExactly("a1", "a1");
  }

  @Test
  void mixedGang_isSearchedBeyondAnyGreedyOrder() {
    for (List<Integer> sizes : List.of(List.of(3, 3, 5, 5), List.of(4, 3, 3, 2, 2, 2))) {
      Gang.Builder gang = Gang.builder("g");
      IntStream.range(0, sizes.size()).forEach(i -> gang.member(cards(WORKER + i, sizes.get(i))));

      assertThat(Rig.of(node("a", 8), node("b", 8)).run(gang).started()).hasSameSizeAs(sizes);
    }
  }

  @Test
  void mixedGang_isFoundAmongThousandsOfNodesWithoutCards() {
    Rig rig = Rig.of(node("a", 8), node("b", 8));
    IntStream.range(0, 3000)
        .forEach(i -> rig.dispatcher.putNode(Node.builder("cpu" + i).cpu("8").build()));

    rig.run(
        gang("g", 3, 2)
            .members(2, cards(WORKER, 3))
            .member(cards("large", 4))
            .member(cpus("launcher", 1)));

    assertThat(rig.started()).hasSize(7);
  }

  @Test
  void sharesOfSeveralCards_areInterlocked() {
    Pod halves = Pod.builder(WORKER).gpuClaim(GpuClaim.of(2, 500, 0)).build();

    assertThat(Rig.of(node("n", 3)).run(Gang.builder("g").members(3, halves)).started()).hasSize(3);
  }

  @Test
  void memberThatMustBeNearAnother_isPlacedAfterIt() {
    Rig rig = Rig.withRacks(1, 2);
    Pod worker =
        Pod.builder(WORKER)
            .gpus(8)
            .podAffinity(PodAffinity.beside(Selector.of("app", "ps"), "rack"))
            .build();

    rig.run(
        Gang.builder("g").members(2, worker).member(Pod.builder("ps").label("app", "ps").build()));

    assertThat(rig.started()).hasSize(3);
    assertThat(rig.racksOf("g")).containsExactly("b");
  }

  @Test
  void defaultOrder_isPriorityThenAge() {
    Rig rig = Rig.of(node("n", 2));

    rig.run(
        gang("young", 1, 1),
        gang("old", 1, 1).submittedAt(Instant.EPOCH.minusSeconds(1)),
        gang("high", 1, 1).priority(1));

    assertThat(rig.started()).containsExactly("high-0", "old-0");
  }

  @Test
  void customOrder_decidesWhoGoesFirst() {
    Rig rig =
        new Rig(
            Dispatcher.builder().order(Comparator.comparingInt(gang -> gang.members().size())),
            List.of(node("n", 4)));

    assertThat(rig.run(gang("large", 4, 1), gang("small", 1, 1)).started())
        .containsExactly("small-0");
  }

  @Test
  void membersThatDifferOnlyByAnIndexLabel_areTwins_soTheSearchDoesNotGiveUp() {
    Rig rig =
        Rig.of(
            IntStream.range(0, 30)
                .mapToObj(i -> Rig.node("n" + i, 5 + i % 3))
                .toArray(Node[]::new));
    Gang.Builder indexed = Gang.builder("indexed");
    for (int i = 0; i < 31; i++) {
      indexed.member(Pod.builder("w" + i).gpus(4).label("index", "" + i).build());
    }
    assertThat(rig.run(indexed).cause("indexed").code()).isEqualTo(ReasonCode.NEVER_FITS);
  }

  @Test
  void ageStatedBeforeTheFirstDispatch_counts() {
    Rig rig = Rig.of(node("n", 8)).after(Duration.ofHours(2));
    rig.dispatcher.submit(gang("young", 1, 8).build());
    rig.dispatcher.submit(gang("old", 1, 8).build());

    assertThat(rig.run(gang("old", 1, 8).submittedAt(Instant.EPOCH)).started())
        .containsExactly("old-0");
  }

  @Test
  void gangThatHasStarted_leavesNoDeadlineForHoldingRoom() {
    Rig rig =
        new Rig(Dispatcher.builder().reserveAfter(Duration.ofHours(1)), List.of(node("n", 8)));

    assertThat(rig.run(gang("elastic", 2, 8).minMember(1)).started()).containsExactly("elastic-0");
    assertThat(rig.dispatcher.nextDeadline()).isEmpty();
  }
}

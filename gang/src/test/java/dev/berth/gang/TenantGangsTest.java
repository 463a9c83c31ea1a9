package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.cpus;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static dev.berth.gang.Rig.racks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.GangStatus.State;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TenantGangsTest {
  private static Gang.Builder of(String tenant, String name, int members, int cardsEach) {
    return gang(name, members, cardsEach).tenant(tenant);
  }

  private static Gang.Builder borrower(String name, int members, int cardsEach) {
    return of("red", name, members, cardsEach).priority(Gang.OPPORTUNISTIC);
  }

  /** One rack, in which red and blue own so many nodes. */
  private static CellConfig.Builder nodes(int all, int red, int blue) {
    return racks(1, all).quota("red", "RACK.NODE", red).quota("blue", "RACK.NODE", blue);
  }

  @Test
  void owner_evictsABorrowerWhateverItsProtection() {
    Rig rig = Rig.of(nodes(1, 0, 1).build());
    rig.run(
        Gang.builder("guest")
            .member(Member.of(cards("guest", 8)).withEvictable(false))
            .priority(99));

    assertThat(rig.run(of("blue", "own", 1, 1)).evicted()).containsExactly("guest");
    assertThat(rig.victimsLeave().status("own").guaranteed()).isTrue();
    assertThat(rig.started()).containsExactly("own-0");
  }

  @Test
  void owner_takesAnIdleNodeBeforeEvictingABorrower() {
    Rig rig = Rig.of(nodes(2, 0, 2).build()).run(borrower("guest", 1, 8));

    assertThat(rig.run(of("blue", "own", 1, 8)).started()).containsExactly("own-0");
    assertThat(rig.evicted()).isEmpty();
  }

  @Test
  void priority_stopsAtTheTenantsBorder() {
    Rig rig =
        Rig.of(nodes(2, 1, 1).build())
            .run(of("red", "minor", 1, 8), of("blue", "major", 1, 8).priority(9));

    assertThat(
            rig.run(of("blue", "urgent", 1, 8).priority(9), gang("outsider", 1, 8).priority(999))
                .evicted())
        .isEmpty();
    assertThat(rig.cause("urgent").code()).isEqualTo(ReasonCode.TENANT_QUOTA);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 12})
  void withinATenant_theLowestPriorityGoes(int owned) {
    Rig rig = Rig.of(nodes(owned + 1, owned, 1).build());
    IntStream.range(1, owned).forEach(i -> rig.run(of("red", "high" + i, 1, 8).priority(5)));
    rig.run(of("red", "low", 1, 8));

    assertThat(rig.run(of("red", "urgent", 1, 8).priority(9)).evicted()).containsExactly("low-0");
    assertThat(rig.victimsLeave().status("urgent").state()).isEqualTo(State.RUNNING);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 12, 300})
  void lazyPreemption_demotesAndLeavesRunning(int owned) {
    Rig rig = Rig.of(nodes(owned + 1, owned, 1).build());
    rig.run(
        IntStream.range(0, owned)
            .mapToObj(i -> of("red", "lazy" + i, 1, 8).lazyPreemption(true))
            .toArray(Gang.Builder[]::new));
    List<String> demoted =
        rig.dispatcher.dryRun(of("red", "urgent", 1, 8).priority(9).build()).demoted();

    assertThat(rig.run(of("red", "urgent", 1, 8).priority(9)).started())
        .containsExactly("urgent-0");
    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.actions(Action.UpdateRecord.class))
        .singleElement()
        .matches(update -> !update.record().guaranteed() && demoted.equals(List.of(update.gang())));
    assertThat(rig.run(of("blue", "owner", 1, 8)).evicted()).containsExactly(demoted.get(0) + "-0");
  }

  @Test
  void lazyPreemption_evictsWhereThereIsNoOtherRoom() {
    Rig rig = Rig.of(nodes(1, 1, 0).build()).run(of("red", "lazy", 1, 8).lazyPreemption(true));

    assertThat(rig.run(of("red", "urgent", 1, 8).priority(9)).evicted()).containsExactly("lazy-0");
  }

  @Test
  void cpuBeyondTheSku_isBorrowed() {
    CellConfig cells =
        racks(1, 1)
            .sku("A100", Resources.none().with("cpu", "8"))
            .quota("red", "RACK.SOCKET", 1)
            .quota("blue", "RACK.SOCKET", 1)
            .build();
    Rig rig = new Rig(Dispatcher.builder().cells(cells), List.of(node("a0", 8)));
    rig.run(lone(Pod.builder("hog").gpus(4).cpu("60").build()).tenant("red").priority(9));
    assertThat(rig.started()).containsExactly("hog");

    assertThat(
            rig.run(lone(Pod.builder("greedy").gpus(1).cpu("9").build()).tenant("blue")).evicted())
        .isEmpty();
    assertThat(
            rig.run(lone(Pod.builder("fair").gpus(4).cpu("32").build()).tenant("blue")).evicted())
        .containsExactly("hog");
  }

  @Test
  void pairsWithADeadCard_serveSinglesAndRefuseAPairByName() {
    Rig rig = Rig.of(racks(1, 1).quota("red", "RACK.PAIR", 3).build());
    IntStream.of(0, 2, 4, 6).forEach(card -> rig.dispatcher.setGpuHealthy("a0", card, false));

    assertThat(rig.run(of("red", "pair", 1, 2).within("PAIR")).started()).isEmpty();
    assertThat(rig.cause("pair").message())
        .contains("unhealthy cards include a0 " + GpuSet.of(0, 2, 4, 6));
    assertThat(rig.run(of("red", "singles", 2, 1)).status("singles").placements())
        .hasSize(2)
        .allMatch(p -> p.gpus().first() % 2 == 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void restartWithASmallerQuota_keepsBothAndGuaranteesTheHigher(boolean reversed) {
    Rig before = Rig.of(racks(1, 1).quota("red", "RACK.SOCKET", 2).build());
    List<Gang.Builder> gangs =
        Arrays.asList(of("red", "p1", 1, 4).priority(1), of("red", "p9", 1, 4).priority(9));
    gangs.forEach(before::run);
    Rig rig =
        Rig.of(racks(1, 1).quota("red", "RACK.SOCKET", 1).quota("blue", "RACK.SOCKET", 1).build());
    Collections.rotate(gangs, reversed ? 1 : 0);

    for (Gang.Builder gang : gangs) {
      rig.dispatcher.submit(gang.build());
      replay(before, rig, gang.build().name() + "-0");
    }

    assertThat(rig.run().evicted()).isEmpty();
    assertThat(rig.status("p9").guaranteed()).isTrue();
    assertThat(rig.status("p1").guaranteed()).isFalse();
    assertThat(rig.run(of("blue", "owner", 1, 4)).evicted()).containsExactly("p1-0");
  }

  private static void replay(Rig from, Rig to, String pod) {
    String stored = from.dispatcher.record(pod).orElseThrow().encode();
    to.dispatcher.bind(
        from.placement(pod).pod(), from.placement(pod).node(), PlacementRecord.parse(stored));
  }

  @Test
  void restart_needsNoOrderOfPodsAndNodes() {
    CellConfig cells = nodes(2, 1, 1).build();
    Rig before = Rig.of(cells).run(of("red", "g", 2, 4));
    Rig rig = new Rig(Dispatcher.builder().cells(cells), List.of());
    rig.dispatcher.submit(of("red", "g", 2, 4).build());
    replay(before, rig, "g-1");
    replay(before, rig, "g-0");
    cells.impliedNodes().forEach(rig.dispatcher::putNode);

    rig.dispatcher.succeeded("g-0");
    rig.run(of("red", "next", 1, 4), of("blue", "other", 1, 8));

    assertThat(rig.started()).containsExactly("next-0", "other-0");
    assertThat(rig.placement("next-0").gpus()).isEqualTo(before.placement("g-0").gpus());
    assertThat(rig.status("g").guaranteed()).isTrue();
  }

  @Test
  void reservationThatIsOutrankedAndWithdrawn_leaksNeitherCardsNorQuota() {
    Rig rig =
        Rig.of(nodes(1, 1, 0).build())
            .run(of("red", "p0", 1, 8))
            .run(of("red", "p1", 1, 8).priority(1));
    rig.dispatcher.gone("p0-0");
    rig.run(of("red", "p2", 1, 4).priority(2)).dispatcher.withdraw("p1");

    assertThat(rig.run(of("red", "next", 1, 8)).nodesOf("p2")).containsExactly("a0");
    assertThat(rig.nodesOf("next")).isEmpty();
    assertThat(rig.end("p2-0").started()).containsExactly("next-0");
  }

  @Test
  void borrowerThatEndsOnAFailedNode_leavesEveryQuotaWhole() {
    Rig rig = Rig.of(nodes(2, 1, 1).build()).run(borrower("guest", 1, 8));
    String failed = rig.placement("guest-0").node();
    rig.dispatcher.setNodeReady(failed, false);
    assertThat(rig.run(of("blue", "own", 1, 8)).started()).containsExactly("own-0");

    rig.end("guest-0").dispatcher.setNodeReady(failed, true);

    assertThat(rig.run(of("red", "next", 1, 8)).nodesOf("next")).containsExactly(failed);
  }

  @Test
  void degradedRacksThatHeal_leaveEveryQuotaWhole() {
    Rig rig = Rig.of(racks(2, 2).quota("red", "RACK", 1).quota("blue", "RACK.NODE", 2).build());
    Stream.of("a0", "b0").forEach(node -> rig.dispatcher.setNodeReady(node, false));
    assertThat(rig.run(of("red", "early", 1, 8)).started()).hasSize(1);
    Stream.of("a0", "b0").forEach(node -> rig.dispatcher.setNodeReady(node, true));

    rig.end("early-0").run(of("blue", "b", 2, 8), of("red", "r", 2, 8));

    assertThat(rig.started()).hasSize(4);
  }

  @Test
  void reservedNodeThatFails_isNotStartedOn() {
    Rig rig =
        Rig.of(nodes(1, 1, 0).build())
            .run(of("red", "low", 1, 8))
            .run(of("red", "urgent", 1, 8).priority(9));
    rig.dispatcher.gone("low-0");
    rig.dispatcher.setNodeReady("a0", false);

    assertThat(rig.run().nodesOf("urgent")).isEmpty();
  }

  @Test
  void gangThatIsHalfEvicted_startsNoFurtherMember() {
    Rig rig = Rig.of(nodes(1, 1, 0).build()).run(of("red", "low", 2, 2).minMember(2));
    rig.run(of("red", "urgent", 1, 8).priority(9)).end("low-0");

    assertThat(
            rig.run(Gang.builder("low").tenant("red").minMember(2).member(cards("late", 2)))
                .started())
        .isEmpty();
    assertThat(rig.end("low-1").started()).containsExactly("urgent-0");
  }

  @Test
  void nodeDroppedFromTheCells_keepsItsPods() {
    Rig rig = Rig.of(nodes(2, 2, 0).build()).run(of("red", "g", 2, 8));

    rig.dispatcher.setCells(nodes(1, 1, 0).build());

    assertThat(rig.run().nodesOf("g")).containsExactlyInAnyOrder("a0", "a1");
    assertThat(rig.evicted()).isEmpty();
  }

  @Test
  void mixedGang_fillsTheQuotaExactly() {
    Rig rig = Rig.of(nodes(4, 2, 2).build());

    assertThat(
            rig.run(of("red", "g", 2, 3).members(2, cards("large", 5)).member(cpus("launcher", 1)))
                .started())
        .hasSize(5);
    assertThat(
            rig.run(of("blue", "h", 3, 2).members(2, cards("mid", 3)).member(cards("top", 4)))
                .started())
        .hasSize(6);
  }

  @Test
  void pod_combinesQuotaCellsSmallerThanANode() {
    Rig rig = Rig.of(racks(1, 1).quota("red", "RACK.PAIR", 3).build());

    assertThat(rig.run(of("red", "g", 1, 6)).started()).containsExactly("g-0");
  }

  @Test
  void gang_spansChainsOnlyIfItSaysSo() {
    Rig rig =
        Rig.of(
            racks(1, 1)
                .nodeType("OLD", "V100", 8)
                .cell(PhysicalCell.ofType("OLD").withAddress("old"))
                .quota("red", "RACK", 1)
                .quota("red", "OLD", 1)
                .build());

    assertThat(rig.run(of("red", "g", 2, 8)).cause("g").code()).isEqualTo(ReasonCode.NEVER_FITS);
    assertThat(rig.run(of("red", "h", 2, 8).anyChain(true)).nodesOf("h"))
        .containsExactlyInAnyOrder("a0", "old");
  }

  @Test
  void gang_takesAnIdleOwnedRackRatherThanStraddle() {
    Rig rig = Rig.of(racks(2, 2).quota("red", "RACK", 2).build()).run(of("red", "first", 1, 8));

    assertThat(rig.run(of("red", "g", 2, 8)).racksOf("g"))
        .hasSize(1)
        .doesNotContainAnyElementsOf(rig.racksOf("first"));
  }

  @Test
  void smallPod_breaksNoIdleSocket() {
    Rig rig =
        Rig.of(nodes(1, 1, 0).build())
            .run(of("red", "first", 1, 4))
            .run(of("red", "second", 1, 2))
            .end("first-0");

    rig.run(of("red", "small", 1, 1));

    assertThat(rig.placement("small-0").gpus().first() / 4)
        .isEqualTo(rig.placement("second-0").gpus().first() / 4);
  }

  @Test
  void node_isChosenForItsInnerLayout() {
    Rig rig = Rig.of(racks(1, 2).build());
    rig.dispatcher.bind(cards("x", 4), "a0", PlacementRecord.of(List.of(GpuSet.of(0, 2, 4, 6))));
    rig.dispatcher.bind(cards("y", 4), "a1", PlacementRecord.of(List.of(GpuSet.of(0, 1, 2, 3))));

    assertThat(rig.run(gang("g", 1, 4)).nodesOf("g")).containsExactly("a1");
  }

  @Test
  void gangWhoseNodeHasLeftTheCells_growsOnNoCardsOfAnotherType() {
    Rig rig = Rig.of(Rig.racks(2, 1).build());
    rig.run(Rig.gang("typed", 1, 1).minMember(1).cardType("A100").allowedNodes(List.of("b0")));
    rig.dispatcher.setCells(Rig.racks(1, 1).build());
    rig.run(Rig.gang("typed", 2, 1).minMember(1).cardType("A100").allowedNodes(List.of("b0")));
    assertThat(rig.status("typed").waiting()).containsExactly("typed-1");
  }

  @Test
  void oneTenantsBacklog_doesNotKeepAnotherFromHolding() {
    Rig rig =
        Rig.of(nodes(2, 1, 1).build()).run(of("blue", "busy", 1, 8), of("red", "small", 1, 1));
    IntStream.range(0, 50).forEach(i -> rig.run(of("blue", "later" + i, 1, 8)));
    assertThat(rig.run(of("red", "big", 1, 8)).after(Duration.ofDays(1)).status("big").state())
        .isEqualTo(GangStatus.State.RESERVING);
  }
}

package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.Cells;
import dev.berth.testkit.internal.oracle.Placements;
import dev.berth.topology.BuddyAllocator;
import dev.berth.topology.CellConfig;
import dev.berth.topology.CellConfigException;
import dev.berth.topology.Chain;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** The fourteen promises of cells and gangs. Every search is also compared with a plain scan. */
@PropertyDefaults(tries = 12)
class CellPropertiesTest {
  @Provide
  Arbitrary<CellConfig> cells() {
    return DispatchGenerators.cells();
  }

  @Provide
  Arbitrary<List<HostEvent>> events() {
    return DispatchGenerators.events();
  }

  @Provide
  Arbitrary<Gang> gangs() {
    return DispatchGenerators.gangs();
  }

  @Property(seed = "1")
  void p1CardsAreExclusive(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(
        cells,
        events,
        (host, turn) -> {
          Invariants.assertBooksBalance(turn.after());
          GangInvariants.assertCardsExclusive(turn);
          CellInvariants.assertCellsDisjoint(host);
        });
  }

  @Property(seed = "2")
  void p2GangsHoldTheirMinimumOrNothing(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(cells, events, GangInvariants::assertAllOrNothing);
  }

  @Property(seed = "3")
  void p3TenantsStayWithinTheirQuota(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(cells, events, (host, turn) -> CellInvariants.assertWithinQuota(host));
  }

  @Property(seed = "4")
  void p4BoundCellsAreDisjointAndRecorded(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(
        cells,
        events,
        (host, turn) -> {
          GangInvariants.assertHostAgrees(host);
          CellInvariants.assertCellsDisjoint(host);
        });
  }

  @Property(seed = "5", tries = 100)
  void p5FreeAndTakenCellsCoverEachCardOnce(@ForAll List<@IntRange(max = 44) Integer> flips) {
    BuddyAllocator buddies = new BuddyAllocator(3, 2, 2, 2);
    Set<List<Integer>> taken = new HashSet<>();
    long used = 0;
    for (int flip : flips) {
      int level = flip % 4;
      int index = flip / 4 % (24 >> level);
      if (taken.remove(List.of(level, index))) {
        buddies.release(level, index);
        used &= ~cardsOf(level, index);
      } else if ((used & cardsOf(level, index)) == 0) {
        assertThat(buddies.take(level, index)).isTrue();
        taken.add(List.of(level, index));
        used |= cardsOf(level, index);
      } else {
        assertThat(buddies.take(level, index)).isFalse();
      }
      for (int at = 0; at < 4; at++) {
        int unmerged = 0;
        for (int cell = 0; cell < 24 >> at; cell++) {
          boolean parentFree = at < 3 && (used & cardsOf(at + 1, cell / 2)) == 0;
          unmerged += (used & cardsOf(at, cell)) == 0 && !parentFree ? 1 : 0;
        }
        assertThat(buddies.freeCells(at)).isEqualTo(unmerged);
      }
    }
  }

  private static long cardsOf(int level, int index) {
    return ((1L << (1 << level)) - 1) << (index << level);
  }

  @Property(seed = "6")
  void p6EveryQuotaCanStillBeBound(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(cells, events, (host, turn) -> CellInvariants.assertEveryQuotaCanBeBound(host));
  }

  @Property(seed = "6", tries = 100)
  void p6CellsLoadExactlyWhenFeasible(
      @ForAll @Size(max = 9) List<@IntRange(max = 2) Integer> levels) {
    CellConfig.Builder config =
        CellConfig.builder().cellType("PAIR", "G", 2).nodeType("N", "PAIR", 2);
    List.of("x", "y", "z").forEach(node -> config.cell(PhysicalCell.ofType("N").withAddress(node)));
    levels.forEach(level -> config.quota("t" + level, List.of("N.G", "N.PAIR", "N").get(level), 1));
    boolean feasible = levels.stream().mapToInt(level -> 1 << level).sum() <= 12;

    assertThat(catchThrowable(config::build) instanceof CellConfigException).isEqualTo(!feasible);
  }

  @Property(seed = "7", tries = 25)
  void p7TenantsAreAdmittedAsIfAlone(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    PrivateCluster.settle(play(cells, events)).assertAdmitsAsIfAlone();
  }

  @Property(seed = "8")
  void p8VictimsAreInTheWay_andBorrowersOrOutranked(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    Host played =
        play(
            cells,
            events,
            (host, turn) -> {
              GangInvariants.assertBordersRespected(host, turn);
              GangInvariants.assertVictimsWereInTheWay(host, turn);
            });
    PrivateCluster.settle(played).assertIdleQuotaComesFirst();
  }

  @Property(seed = "9", tries = 25)
  void p9OnlyTheSameTenantsHigherPriorityTakesReservedRoom(
      @ForAll("cells") CellConfig cells,
      @ForAll("events") List<HostEvent> events,
      @ForAll("gangs") Gang newcomer) {
    Host host = play(cells, events);
    host.submit(newcomer);
    Turn turn = host.dispatch();

    for (Gang holder : turn.trace.gangs().values()) {
      List<Placement> held = turn.trace.heldBefore(holder);
      if (held.stream().anyMatch(Placements::isReserved)
          && turn.trace.isGuaranteed(holder, 0)
          && held.stream().noneMatch(p -> Cells.exceedsSku(host.cells(), p))
          && turn.trace.gangs().values().stream()
              .noneMatch(
                  g -> g.tenant().equals(holder.tenant()) && g.priority() > holder.priority())) {
        assertThat(turn.trace.heldAfter(holder)).as("%s after %s", held, turn).isNotEmpty();
      }
    }
  }

  @Property(seed = "9")
  void p9WithdrawingAPreemptorLeavesOthersAsTheyWere(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    Host host = play(cells, events);
    for (Gang gang : host.gangs()) {
      GangStatus status = host.dispatcher().status(gang.name()).orElseThrow();
      if (status.state() == GangStatus.State.RESERVING) {
        List<Placement> expected = new ArrayList<>(host.dispatcher().snapshot().placements());
        expected.removeAll(status.placements());
        host.withdraw(gang.name());
        assertThat(host.dispatcher().snapshot().placements())
            .containsExactlyInAnyOrderElementsOf(expected);
      }
    }
  }

  @Property(seed = "10")
  void p10NothingStartsOnBadOrDisallowedNodes(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(cells, events, (host, turn) -> GangInvariants.assertStartsAllowed(turn));
  }

  @Property(seed = "11")
  void p11WaitsAndDryRunsLeaveNoTrace(
      @ForAll("cells") CellConfig cells,
      @ForAll("events") List<HostEvent> events,
      @ForAll("gangs") Gang tried) {
    Gang gang = DispatchGenerators.renamed(tried, "tried");
    List<String> actions =
        actionsOf(
            cells,
            events,
            (host, turn) -> {
              GangInvariants.assertWaitingLeavesNoTrace(turn);
              host.dispatcher().dryRun(gang);
              Invariants.assertSameHoldings(turn.after(), host.dispatcher().snapshot());
            });

    assertThat(actions).isEqualTo(actionsOf(cells, events, (host, turn) -> {}));
  }

  @Property(seed = "12")
  void p12AfterDrainingAllTenantsFillTheirQuotasAsOnAFreshCluster(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    Host host = play(cells, events);
    host.drain();
    Dispatcher drained = host.dispatcher();
    assertThat(drained.snapshot().placements()).isEmpty();
    assertThat(drained.audit().findings()).isEmpty();
    Dispatcher fresh = selfChecking().cells(host.cells()).build();
    drained.snapshot().nodes().forEach(node -> fresh.putNode(node.node()));

    for (Gang gang : fillingEveryQuota(host.cells())) {
      for (Dispatcher dispatcher : List.of(drained, fresh)) {
        dispatcher.submit(gang);
        dispatcher.dispatch(host.now());
        assertThat(dispatcher.status(gang.name()).orElseThrow().reasons()).as("%s", gang).isEmpty();
      }
    }
    Invariants.assertSameHoldings(fresh.snapshot(), drained.snapshot());
  }

  /** One gang for each quota and pin, the largest cells first. */
  private static List<Gang> fillingEveryQuota(CellConfig cells) {
    List<Gang> gangs = new ArrayList<>();
    for (Chain chain : cells.chains()) {
      for (Chain.Pin pin : chain.pins()) {
        gangs.add(
            filling(pin.id(), chain, pin.level(), 1)
                .tenant(pin.tenant())
                .pinnedCell(pin.id())
                .build());
      }
      for (Chain.Quota quota :
          chain.quotas().stream().sorted(Comparator.comparingInt(q -> -q.level())).toList()) {
        gangs.add(
            filling("q" + gangs.size(), chain, quota.level(), quota.count())
                .tenant(quota.tenant())
                .build());
      }
    }
    return gangs;
  }

  private static Gang.Builder filling(String name, Chain chain, int level, int count) {
    int cards = chain.sizes().get(Math.min(level, chain.nodeLevel()));
    Pod pod = Pod.builder(name).gpus(cards).cpu(String.valueOf(8 * cards)).build();
    return Gang.builder(name)
        .members(count * chain.sizes().get(level) / cards, pod)
        .cardType(chain.cardType());
  }

  @Property(seed = "13", tries = 25)
  void p13RestartsInAnyOrderRestoreHoldingsAndGuarantees(
      @ForAll("cells") CellConfig cells,
      @ForAll("events") List<HostEvent> events,
      @ForAll long order) {
    Host host = play(cells, events);
    Map<String, String> before = guarantees(host);

    host.restart(order);
    host.gangs().forEach(gang -> dropWaitingPods(host, gang));
    host.dispatch();

    assertThat(guarantees(host)).isEqualTo(before);
    GangInvariants.assertHostAgrees(host);
  }

  @Property(seed = "13")
  void p13ReconfiguringStopsNoPod(
      @ForAll("cells") CellConfig cells,
      @ForAll("events") List<HostEvent> events,
      @ForAll("cells") CellConfig next) {
    Host host = play(cells, events);
    host.gangs().forEach(gang -> dropWaitingPods(host, gang));
    ClusterView before = host.dispatcher().snapshot();

    host.reconfigure(next);
    Turn turn = host.dispatch();

    assertThat(podsIn(turn.after())).isEqualTo(podsIn(before));
    GangInvariants.assertAll(host, turn);
    CellInvariants.assertAll(host);
  }

  /**
   * Room that is kept for the replacements of lost or moved pods is no pod, and may come and go.
   */
  private static Set<List<Object>> podsIn(ClusterView cluster) {
    return cluster.placements().stream()
        .filter(held -> !Placements.isPlaceholder(held) && !Placements.isDestination(held))
        .map(held -> List.<Object>of(held.pod(), held.node(), held.gpusByClaim(), held.gpuCost()))
        .collect(Collectors.toSet());
  }

  private static void dropWaitingPods(Host host, Gang gang) {
    gang.members().stream()
        .map(member -> host.pods.get(member.pod().name()))
        .filter(pod -> pod.node.isEmpty())
        .forEach(pod -> host.end(pod, false));
  }

  private static Map<String, String> guarantees(Host host) {
    return host.pods.values().stream()
        .filter(HostedPod::isLive)
        .collect(Collectors.toMap(HostedPod::name, pod -> pod.node + " " + pod.record));
  }

  @Property(seed = "14")
  void p14EqualHistoriesGiveEqualActions(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    assertThat(actionsOf(cells, events, (host, turn) -> {}))
        .isEqualTo(actionsOf(cells, events, (host, turn) -> {}));
  }

  @Property(seed = "15")
  void aSecondDispatchDoesNothing(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    play(
        cells,
        events,
        (host, turn) -> {
          Turn second = host.dispatch();
          assertThat(second.actions()).isEmpty();
          Invariants.assertSameHoldings(turn.after(), second.after());
        });
  }

  @Property(seed = "16")
  void noGangThatCouldStartIsLeftAsleep(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    Host played = play(cells, events, (host, turn) -> GangInvariants.assertNobodyOverslept(host));

    played.dispatcher().invalidate();

    assertThat(played.dispatch().actions()).isEmpty();
  }

  @Property(seed = "17", tries = 40)
  void invariantsHoldWithHeldRoomAndSeveralEventsPerDispatch(
      @ForAll("cells") CellConfig cells,
      @ForAll("events") List<HostEvent> events,
      @ForAll @IntRange(min = 1, max = 5) int perDispatch,
      @ForAll boolean holdsRoom) {
    Host host =
        Host.of(
            () -> holdsRoom ? selfChecking().reserveAfter(Duration.ofSeconds(30)) : selfChecking(),
            cells);
    for (int i = 0; i < events.size(); i++) {
      events.get(i).applyTo(host);
      if (i % perDispatch == 0) {
        GangInvariants.assertAll(host, host.dispatch());
        CellInvariants.assertAll(host);
      }
    }
  }

  private static Dispatcher.Builder selfChecking() {
    return Dispatcher.builder().profile(Profile.empty().withSearchMode(SearchMode.SELF_CHECK));
  }

  private static List<String> actionsOf(
      CellConfig cells, List<HostEvent> events, BiConsumer<Host, Turn> check) {
    List<String> actions = new ArrayList<>();
    play(cells, events, check.andThen((host, turn) -> actions.add(turn.toString())));
    return actions;
  }

  private static Host play(CellConfig cells, List<HostEvent> events) {
    return play(cells, events, (host, turn) -> {});
  }

  private static Host play(CellConfig cells, List<HostEvent> events, BiConsumer<Host, Turn> check) {
    Host host = Host.of(CellPropertiesTest::selfChecking, cells);
    host.dispatch();
    for (HostEvent event : events) {
      event.applyTo(host);
      check.accept(host, host.dispatch());
    }
    return host;
  }
}

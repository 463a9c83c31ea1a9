package dev.berth.gang;

import static dev.berth.gang.TenantCluster.daemon;
import static dev.berth.gang.TenantCluster.job;
import static dev.berth.gang.TenantCluster.nodes;
import static dev.berth.gang.TenantCluster.pod;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TenantCellsTest {
  @Test
  void podsGetTheTightestCellAndLeaveTheLargestWhole() {
    TenantCluster cluster = new TenantCluster(nodes(2).quota("a", "NODE", 2));

    cluster.run(job("one", "a", 1));
    cluster.run(job("two", "a", 2));
    cluster.run(job("last", "a", 1));
    cluster.run(job("four", "a", 4));

    assertThat(Stream.of("one", "two", "last", "four").map(cluster::seat))
        .containsExactly("n0 [0]", "n0 [2, 3]", "n0 [1]", "n0 [4, 5, 6, 7]");
  }

  @Test
  void aSpareReplacesABadNode() {
    TenantCluster cluster = new TenantCluster(nodes(2).quota("a", "NODE", 1));
    cluster.dispatcher.setGpuHealthy("n0", 5, false);

    cluster.run(job("small", "a", 1));

    assertThat(cluster.seat("small")).isEqualTo("n1 [0]");
  }

  @Test
  void aSpareIsSplitOnlyWhileOtherTenantsStaySafe() {
    TenantCluster cluster =
        new TenantCluster(nodes(2).quota("a", "NODE.SOCKET", 2).quota("b", "NODE", 1));
    cluster.run(job("first", "a", 4));
    cluster.dispatcher.setGpuHealthy("n0", 7, false);

    cluster.run(job("second", "a", 4));
    assertThat(cluster.seat("second")).isEqualTo("nowhere");

    cluster.dispatcher.setCells(nodes(2).quota("a", "NODE.SOCKET", 2).build());
    cluster.dispatch();
    assertThat(cluster.seat("second")).isEqualTo("n1 [0, 1, 2, 3]");
  }

  @Test
  void aCellShortOfItsSkuIsUsedLast() {
    TenantCluster cluster = new TenantCluster(nodes(2).quota("a", "NODE", 1).quota("b", "NODE", 1));
    cluster.dispatcher.bind(daemon("1500m"), "n0");

    cluster.run(job("early", "a", 1));
    cluster.run(job("late", "b", 1));

    assertThat(Stream.of("early", "late").map(cluster::seat)).containsExactly("n1 [0]", "n0 [0]");
  }

  @Test
  void aBorrowerIsSparedIfAnotherVictimsCellsComeFreeAnyway() {
    TenantCluster cluster =
        new TenantCluster(
            nodes(2)
                .quota("a", "NODE.SOCKET", 1)
                .quota("b", "NODE.SOCKET", 1)
                .quota("c", "NODE", 1));
    cluster.run(
        Gang.builder("hog").member(Pod.builder("hog").gpus(4).cpu("56").build()).tenant("b"));
    cluster.dispatcher.bind(pod("borrower", 3), "n0");
    Pod fair = Pod.builder("fair").gpus(4).cpu("16").build();

    List<Action> actions = cluster.run(Gang.builder("fair").member(fair).tenant("a"));

    assertThat(actions)
        .filteredOn(Action.Evict.class::isInstance)
        .extracting(action -> ((Action.Evict) action).gang())
        .containsExactly("hog");
    assertThat(cluster.seat("fair")).isEqualTo("n1 [0, 1, 2, 3]");
  }

  @Test
  void aBorrowerIsNotStartedAndEvictedInOneDispatch() {
    TenantCluster cluster = new TenantCluster(nodes(1).quota("a", "NODE", 1));
    cluster.dispatcher.submit(pod("borrower", 8).withPriority(9));

    List<Action> actions = cluster.run(job("owner", "a", 8));

    assertThat(actions).hasSize(2).first().isInstanceOf(Action.Start.class);
    assertThat(actions).last().isInstanceOf(Action.Wait.class);
    assertThat(cluster.seat("owner")).startsWith("n0");
    assertThat(cluster.dispatcher.status("borrower").orElseThrow().waiting()).hasSize(1);
  }

  @Test
  void aReservationThatWasHonouredLeavesNoDeadline() {
    TenantCluster cluster = new TenantCluster(nodes(1).quota("a", "NODE", 1));
    cluster.run(job("borrower", "a", 8).priority(Gang.OPPORTUNISTIC));
    cluster.run(job("owner", "a", 8));
    assertThat(cluster.dispatcher.nextDeadline()).isPresent();

    cluster.dispatcher.gone("borrower");
    cluster.dispatch();

    assertThat(cluster.dispatcher.nextDeadline()).isEmpty();
  }

  @Test
  void aSmallerQuotaDemotesTheLowestPriorityAndThenTheYoungest() {
    TenantCluster cluster = new TenantCluster(nodes(3).quota("a", "NODE", 3));
    cluster.run(job("old", "a", 8));
    cluster.run(job("young", "a", 8));
    cluster.run(job("urgent", "a", 8).priority(5));

    cluster.dispatcher.setCells(nodes(3).quota("a", "NODE", 2).build());
    assertThat(cluster.dispatch()).singleElement().isInstanceOf(Action.UpdateRecord.class);
    assertThat(cluster.guaranteed("old", "young", "urgent")).containsExactly("old", "urgent");

    cluster.dispatcher.setCells(nodes(3).quota("a", "NODE", 1).build());
    cluster.dispatch();
    assertThat(cluster.guaranteed("old", "young", "urgent")).containsExactly("urgent");
    assertThat(cluster.dispatcher.snapshot().placements()).hasSize(3);
  }

  @Test
  void aDemotedGangThatRefusesEvictionIsNotPromoted() {
    TenantCluster cluster = new TenantCluster(nodes(1).quota("a", "NODE", 1));
    cluster.run(job("demoted", "a", 8));
    cluster.dispatcher.setCells(nodes(1).tenant("a").build());
    cluster.dispatcher.setCells(nodes(1).quota("a", "NODE", 1).build());
    cluster.run(job("owner", "a", 8));

    cluster.dispatcher.evictionRefused("demoted");
    cluster.dispatch();

    assertThat(cluster.guaranteed("demoted")).isEmpty();
  }

  @Test
  void requestsThatCanNeverBeServedAreRejectedWithTheirFault() {
    Map<Gang.Builder, String> faults =
        Map.of(
            job("j", "nobody", 1), "tenant \"nobody\" is not known",
            job("j", "a", 1).priority(1001), "priority is 1001",
            job("j", "a", 1).cardType("H100"), "no cell has cards of type [H100]",
            job("j", "poor", 1).cardType("A100"), "has no unpinned quota",
            job("j", "a", 1).pinnedCell("x"), "does not own pinned cell \"x\"",
            job("j", "a", 1).pinnedCell("x").priority(-1), "an opportunistic gang cannot",
            Gang.builder("j").member(pod("j", 1)).pinnedCell("x"), "without a tenant");
    TenantCluster cluster = new TenantCluster(nodes(1).quota("a", "NODE", 1).tenant("poor"));

    faults.forEach(
        (gang, fault) -> {
          assertThat(cluster.run(gang))
              .singleElement()
              .isInstanceOfSatisfying(
                  Action.Reject.class,
                  reject -> assertThat(reject.reason().message()).contains(fault));
          assertThat(cluster.dispatcher.status("j")).isEmpty();
        });
  }
}

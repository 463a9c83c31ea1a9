package dev.berth.queue;

import static dev.berth.queue.Cluster.gang;
import static dev.berth.queue.Cluster.job;
import static dev.berth.queue.Cluster.minutes;
import static dev.berth.queue.Cluster.names;
import static dev.berth.queue.Cluster.node;
import static dev.berth.queue.Cluster.pod;
import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DemandTest {
  private static final NodeTemplate EIGHT = NodeTemplate.of(node("eight", 8).build(), 100);

  @Test
  void underAParentsMaximum_guaranteesComeFirst() {
    Cluster cluster =
        new Cluster(
            queue("p").max("gpu", "12").child(queue("a", 3).build()).child(queue("b", 6).build()));
    cluster.fill("a", "p.a", 12);
    cluster.fill("b", "p.b", 12);

    List<String> demand = cluster.demand();
    assertThat(demand).hasSize(12).isEqualTo(cluster.demand());
    assertThat(demand.subList(0, 9)).filteredOn(name -> name.startsWith("a")).hasSize(3);
    assertThat(demand.subList(0, 9)).filteredOn(name -> name.startsWith("b")).hasSize(6);
    assertThat(names(cluster.queues.demand().heldByQuota()))
        .hasSize(12)
        .doesNotContainAnyElementsOf(demand);
    assertThat(cluster.queues.demand().total().get(Resource.GPU)).isEqualTo(12_000);
    assertThat(cluster.scaleUp(EIGHT).counts()).containsExactly(Map.entry("eight", 2));
  }

  @Test
  void onAnEmptyCluster_siblingsShareAMaximumByWeight() {
    Cluster cluster =
        new Cluster(
            queue("p")
                .max("gpu", "12")
                .child(queue("a").build())
                .child(queue("b").weight(2).build()));
    cluster.fill("a", "p.a", 12);
    cluster.fill("b", "p.b", 12);
    assertThat(cluster.demand()).filteredOn(name -> name.startsWith("a")).hasSize(4);
    assertThat(cluster.scaleUp(EIGHT).unmet()).isEmpty();
  }

  @Test
  void withinAGuarantee_servicesPrecedeBatchWork() {
    Cluster cluster = new Cluster(queue("a", 1).max("gpu", "1"));
    cluster.submit(job("batch", "a", 1));
    cluster.submit(
        Gang.builder("web").queue("a").member(pod("web", 1).kind(Pod.Kind.SERVICE).build()));
    assertThat(cluster.demand()).containsExactly("web");
  }

  @Test
  void minimum_countsWholeOrNotAtAll() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "5")).nodes(1, 1);
    cluster.submit(job("running", "a", 1));
    cluster.submit(gang("tooBig", "a", 5, 1));
    cluster.submit(gang("elastic", "a", 6, 1).minMember(3));
    cluster.submit(gang("incomplete", "", 1, 1).minMember(2));
    assertThat(cluster.demand())
        .containsExactly("elastic-0", "elastic-1", "elastic-2", "elastic-3");
    assertThat(cluster.queues.demand().heldByQuota()).hasSize(7);
  }

  @Test
  void minimum_hasEnoughOfEachRole() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "2"));
    cluster.submit(
        gang("g", "a", 3, 1)
            .member(Member.of(pod("chief", 1).build()).withRole("chief"))
            .minMember(2)
            .roleMinimum("chief", 1));
    assertThat(cluster.demand()).containsExactly("g-0", "chief");
  }

  @Test
  void podsThatNoNewNodeHelps_areLeftOut() {
    Cluster cluster = new Cluster().nodes(1, 8);
    cluster.submit(job("victim", "", 4));
    cluster.slowEviction = true;
    cluster.submit(job("preemptor", "", 8).priority(1));
    cluster.submit(job("listed", "", 1).allowedNodes(List.of("n0")));
    cluster.dispatcher.submit(pod("pinned", 1).nodeSelector(Node.HOSTNAME, "n0").build());
    cluster.dispatcher.submit(
        pod("named", 1).nodeAffinity(Selector.of(Selector.NODE_NAME, "n0")).build());
    cluster.dispatcher.submit(pod("daemon", 1).kind(Pod.Kind.DAEMON).build());
    cluster.dispatcher.submit(
        pod("lonely", 0)
            .podAffinity(PodAffinity.beside(Selector.of("app", "absent"), "zone"))
            .build());
    cluster.dispatcher.submit(pod("fits", 0).build());
    cluster.dispatcher.submit(pod("helped", 1).build());
    assertThat(cluster.demand()).containsExactly("helped");
  }

  @Test
  void gangThatHoldsRoom_isDemand() {
    Cluster cluster = new Cluster(queue("a").max("gpu", "12")).nodes(1, 8);
    cluster.dispatcher.setReserveAfter(minutes(0));
    cluster.submit(job("running", "a", 4));
    cluster.submit(job("holder", "a", 8));
    assertThat(cluster.state("holder")).isEqualTo(GangStatus.State.RESERVING);
    assertThat(names(cluster.scaleUp(EIGHT).starts())).containsExactly("holder");
  }

  @Test
  void daemons_areOverheadOnEachNewNode() {
    Cluster cluster = new Cluster();
    cluster.submit(Gang.builder("g").members(4, Pod.builder("g").cpu("32").build()));
    assertThat(cluster.queues.propose(List.of(EIGHT)).nodes()).hasSize(2);
    assertThat(cluster.scaleUp(EIGHT.withDaemons(pod("agent", 0).build())).nodes()).hasSize(4);
  }

  @Test
  void proposal_takesTheCheapestTemplateThatWorks_upToItsCount() {
    Cluster cluster = new Cluster();
    cluster.submit(job("cpu", "", 0));
    cluster.submit(
        gang("mixed", "", 2, 8).member(Pod.builder("store").request("disk", "1").build()));
    cluster.submit(job("third", "", 8));
    NodeProposal proposal =
        cluster.scaleUp(
            NodeTemplate.of(node("eight", 8).build(), 2),
            NodeTemplate.of(node("plain", 0).build(), 5),
            NodeTemplate.of(Node.builder("storage").allocatable("disk", "1").build(), 5));
    assertThat(proposal.counts()).containsEntry("eight", 2).containsEntry("storage", 1);
    assertThat(names(proposal.unmet())).containsExactly("third");
  }

  @Test
  void proposal_completesAnExistingRack() {
    Cluster cluster = new Cluster();
    cluster.dispatcher.putNode(node("old", 8).label("rack", "r2").build());
    cluster.submit(gang("g", "", 3, 8).within("rack"));
    NodeProposal proposal =
        cluster.scaleUp(
            NodeTemplate.of(node("one", 8).label("rack", "r1").build(), 9),
            NodeTemplate.of(node("two", 8).label("rack", "r2").build(), 9));
    assertThat(proposal.counts()).containsExactly(Map.entry("two", 2));
  }

  @Test
  void proposal_opensNewRacks() {
    Cluster cluster = new Cluster();
    cluster.submit(gang("g", "", 3, 8).within("rack"));
    cluster.submit(gang("h", "", 3, 8).within("rack"));
    cluster.submit(gang("wide", "", 5, 8).within("rack"));
    NodeProposal proposal = cluster.scaleUp(EIGHT.inNewDomains("rack", 4));
    assertThat(proposal.nodes()).hasSize(6);
    assertThat(proposal.unmet()).hasSize(5);
    assertThat(proposal.nodes().stream().map(node -> node.labels().get("rack")).distinct())
        .hasSize(2);
  }

  @Test
  void proposal_keepsPodsApart() {
    Cluster cluster = new Cluster();
    Pod shy =
        pod("shy", 1)
            .label("app", "x")
            .podAffinity(PodAffinity.awayFrom(Selector.of("app", "x"), Node.HOSTNAME))
            .build();
    cluster.submit(Gang.builder("shy").members(5, shy));
    assertThat(cluster.scaleUp(EIGHT).nodes()).hasSize(5);
  }

  @Test
  void proposal_foreseesAHoldOnTheNewNode() {
    Cluster cluster = new Cluster().nodes(1, 8);
    cluster.dispatcher.setReserveAfter(minutes(10));
    cluster.submit(job("running", "", 8));
    cluster.submit(gang("wide", "", 2, 8));
    cluster.at(10);
    cluster.submit(job("late", "", 8));

    NodeProposal one = cluster.queues.propose(List.of(NodeTemplate.of(EIGHT.node(), 1)));
    assertThat(one.starts()).isEmpty();
    assertThat(one.nodes()).isEmpty();
    assertThat(names(cluster.scaleUp(EIGHT).starts())).containsExactly("wide-0", "wide-1", "late");
  }

  @Test
  void proposal_foreseesAnEvictionThatTheNewNodeMakesWorthwhile() {
    Cluster cluster = lowRunsAndUrgentNeedsTwoNodes();
    NodeProposal proposal = cluster.scaleUp(NodeTemplate.of(EIGHT.node(), 1));
    assertThat(names(proposal.starts())).containsExactly("urgent-0", "urgent-1");
    assertThat(names(proposal.unmet())).containsExactly("late");
    assertThat(cluster.evicted).containsExactly("low");
  }

  @Test
  void proposal_prefersNodesToVictims() {
    Cluster cluster = lowRunsAndUrgentNeedsTwoNodes();
    assertThat(cluster.scaleUp(EIGHT).nodes()).hasSize(3);
    assertThat(cluster.evicted).isEmpty();
  }

  private static Cluster lowRunsAndUrgentNeedsTwoNodes() {
    Cluster cluster = new Cluster().nodes(1, 8);
    cluster.submit(job("low", "", 8));
    cluster.submit(gang("urgent", "", 2, 8).priority(1));
    cluster.submit(job("late", "", 8));
    return cluster;
  }

  @Test
  void proposal_keepsAQueueMoving_whenAnEarlierGangTakesItsMaximum() {
    Cluster cluster = new Cluster(queue("a", 1).max("gpu", "1"));
    cluster.submit(job("batch", "a", 1));
    cluster.submit(
        Gang.builder("web").queue("a").member(pod("web", 1).kind(Pod.Kind.SERVICE).build()));
    NodeProposal proposal = cluster.scaleUp(EIGHT);
    assertThat(proposal.nodes()).hasSize(1);
    assertThat(names(proposal.unmet())).containsExactly("web");
    assertThat(cluster.started).containsExactly("batch");
  }

  @Test
  void templates_areChecked() {
    Queues queues = new Cluster().queues;
    assertThatThrownBy(() -> queues.propose(List.of(EIGHT, EIGHT)))
        .hasMessageContaining("\"eight\"");
    assertThatThrownBy(() -> NodeTemplate.of(EIGHT.node(), -1)).hasMessageContaining("-1");
    assertThatThrownBy(() -> EIGHT.inNewDomains("rack", 0)).hasMessageContaining("rack");
  }

  @Test
  void gangThatOnlyLacksAnyChain_isNoDemand_unlessItsCardsWouldDiffer() {
    for (String model : List.of("A100", "V100")) {
      Cluster chains = new Cluster();
      CellConfig cells =
          CellConfig.builder()
              .nodeType("LEFT", "A100", 8)
              .nodeType("RIGHT", model, 8)
              .cell(PhysicalCell.ofType("LEFT").withAddress("n0"))
              .cell(PhysicalCell.ofType("RIGHT").withAddress("n1"))
              .build();
      chains.dispatcher.setCells(cells);
      cells.impliedNodes().forEach(chains.dispatcher::putNode);
      chains.submit(Cluster.gang("first", "", 2, 8));
      chains.submit(Cluster.gang("second", "", 2, 8));
      assertThat(chains.demand())
          .contains("second-0", "second-1")
          .hasSize(model.equals("A100") ? 2 : 4);
    }
  }

  @Test
  void gangThatTheNextDispatchRejects_isNoDemand() {
    Cluster cluster = new Cluster(queue("team")).nodes(1, 8);
    cluster.dispatcher.submit(job("valid", "team", 16).build());
    cluster.dispatcher.submit(job("stray", "team", 16).pinnedCell("nobodys").build());

    assertThat(cluster.demand()).containsExactly("valid");
  }

  @Test
  void gangOnWhichAPluginThrows_isNoDemand() {
    Cluster cluster = new Cluster(queue("team")).nodes(1, 8);
    Filter broken =
        Filter.of(
            "broken",
            (pod, node) -> {
              throw new IllegalStateException();
            });
    cluster.dispatcher.setProfile(Profile.empty().plus(broken));
    cluster.submit(job("small", "team", 1));

    assertThat(cluster.demand()).isEmpty();
  }
}

package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.codes;
import static dev.berth.core.Fixtures.fitting;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static dev.berth.core.Fixtures.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FiltersTest {
  private static final Selector WEB = Selector.of("app", "web");
  private static final Taint TAINT = Taint.of("team", "ml", Taint.Effect.NO_SCHEDULE);
  private static final Spread BY_ZONE = Spread.of(WEB, "zone", 1);

  private static Pod.Builder web(String name) {
    return pod(name).label("app", "web");
  }

  private static Node.Builder in(String zone, String name) {
    return node(name).label("zone", zone);
  }

  private static Scheduler zones() {
    return cluster(in("x", "x1"), in("x", "x2"), in("y", "y1"), node("bare"));
  }

  private static List<Integer> sevenReplicas(Scheduler s, Spread spread) {
    for (int i = 0; i < 7; i++) {
      s.schedule(web("web" + i).spread(spread).build());
    }
    return s.snapshot().nodes().stream().map(n -> n.placements().size()).toList();
  }

  private static Scheduler threeZonesAnd(Node.Builder fourth) {
    return cluster(in("a", "a"), in("b", "b"), in("c", "c"), fourth);
  }

  @Test
  void exactFitFitsAndSlotsRunOut() {
    Scheduler s = cluster(node("a").pods(2).allocatable("rdma/hca", "1"));
    refused(s, pod("over").cpu("8001m"));
    refused(s, pod("unlisted").request("fpga", "1"));
    placed(s, pod("exact").cpu("8").memory("16Gi").request("rdma/hca", "1").request("fpga", "0"));
    placed(s, pod("empty"));
    assertThat(refused(s, pod("third")).reasons())
        .extracting(Reason::subject)
        .containsExactly("pods");
  }

  @Test
  void overcommittedResourceStopsOnlyPodsThatAskForIt() {
    Scheduler s = cluster(node("a"));
    s.bind(pod("big").cpu("9").build(), "a");
    refused(s, pod("p").cpu("1m"));
    placed(s, pod("p").memory("1Gi"));
  }

  @Test
  void unlimitedNodeLimitsOnlyWhatItListsAndCards() {
    Scheduler s = cluster(Node.builder("a").cpu("1").unlimited(true));
    placed(s, pod("p").memory("1P").request("fpga", "9"));
    refused(s, pod("q").cpu("2"));
    refused(s, pod("q").gpus(1));
  }

  @Test
  void taintsAndCordonsNeedAMatchingToleration() {
    Scheduler s =
        cluster(
            node("hard").taint(TAINT),
            node("evicts").taint(Taint.of("team", "", Taint.Effect.NO_EXECUTE)),
            node("soft").taint(Taint.of("x", "", Taint.Effect.PREFER_NO_SCHEDULE)),
            node("cordoned").cordoned(true),
            node("down").ready(false));
    assertThat(fitting(s, pod("p").toleration(Toleration.of("team", "web"))))
        .containsExactly("soft");
    assertThat(fitting(s, pod("p").toleration(Toleration.of("team", "ml"))))
        .containsExactly("hard", "soft");
    assertThat(
            fitting(
                s, pod("p").toleration(Toleration.of("team").withEffect(Taint.Effect.NO_EXECUTE))))
        .containsExactly("evicts", "soft");
    assertThat(fitting(s, pod("p").toleration(Toleration.of("node.kubernetes.io/unschedulable"))))
        .containsExactly("soft", "cordoned");
    assertThat(fitting(s, pod("p").toleration(Toleration.everything())))
        .containsExactly("hard", "evicts", "soft", "cordoned");
  }

  @ParameterizedTest
  @CsvSource({
    "IN,2,two",
    "NOT_IN,2,ten text bare",
    "EXISTS,,two ten text",
    "DOES_NOT_EXIST,,bare",
    "GREATER_THAN,2,ten",
    "LESS_THAN,10,two"
  })
  void nodeAffinityOperators(Selector.Operator operator, String value, String expected) {
    Scheduler s =
        cluster(
            node("two").label("k", "2"),
            node("ten").label("k", "10"),
            node("text").label("k", "x"),
            node("bare"));
    Selector term = Selector.any().and("k", operator, value == null ? List.of() : List.of(value));
    assertThat(String.join(" ", fitting(s, pod("p").nodeAffinity(term)))).isEqualTo(expected);
  }

  @Test
  void affinityTermsAreAlternativesAndTheSelectorAlwaysHolds() {
    Pod.Builder p =
        pod("p")
            .nodeAffinity(Selector.of(Selector.NODE_NAME, "x2"))
            .nodeAffinity(Selector.of("zone", "y"))
            .nodeAffinity(Selector.none());
    assertThat(fitting(zones(), p)).containsExactly("x2", "y1");
    assertThat(fitting(zones(), p.nodeSelector("zone", "x"))).containsExactly("x2");
  }

  @ParameterizedTest
  @CsvSource({
    "80,tcp,10.0.0.1,0",
    "80,TCP,'',0",
    "80,TCP,10.0.0.2,1",
    "80,UDP,'',1",
    "81,TCP,'',1"
  })
  void hostPortsCollideByPortProtocolAndAddress(
      int port, String protocol, String address, int nodes) {
    Scheduler s = cluster(node("a"));
    placed(s, pod("p").hostPort(HostPort.of(80, "", "10.0.0.1")));
    assertThat(fitting(s, pod("q").hostPort(HostPort.of(port, protocol, address)))).hasSize(nodes);
  }

  @Test
  void onlyAPodThatSelectsItselfMayStartAGroup() {
    Scheduler s = zones();
    PodAffinity near = PodAffinity.beside(WEB, "zone");
    assertThat(codes(s, pod("p").podAffinity(near))).containsExactly(ReasonCode.POD_AFFINITY);
    assertThat(fitting(s, web("p").podAffinity(near))).containsExactly("x1", "x2", "y1");
    s.bind(web("first").build(), "x2");
    assertThat(fitting(s, web("p").podAffinity(near))).containsExactly("x1", "x2");
  }

  @Test
  void onePodMustMatchAllRequiredAffinityTerms() {
    Scheduler s = zones();
    s.bind(web("web").build(), "x1");
    s.bind(pod("gold").label("tier", "gold").build(), "x1");
    s.bind(web("both").label("tier", "gold").build(), "y1");
    assertThat(
            fitting(
                s,
                pod("p")
                    .podAffinity(PodAffinity.beside(WEB, "zone"))
                    .podAffinity(PodAffinity.beside(Selector.of("tier", "gold"), "zone"))))
        .containsExactly("y1");
  }

  @Test
  void antiAffinityWorksBothWaysAndSparesUnlabelledNodes() {
    Scheduler s = zones();
    PodAffinity away = PodAffinity.awayFrom(WEB, "zone");
    s.bind(web("web").build(), "x1");
    assertThat(fitting(s, pod("p").podAffinity(away.preferred(100)))).hasSize(4);
    assertThat(fitting(s, pod("p").podAffinity(away))).containsExactly("y1", "bare");
    placed(s, pod("p").podAffinity(away));
    s.terminating("p");
    assertThat(fitting(s, web("q"))).containsExactly("x1", "x2", "bare");
    assertThat(fitting(s, web("q").namespace("other"))).hasSize(4);
  }

  @Test
  void termsLookAtTheirOwnNamespaceUnlessTheyNameOthers() {
    Scheduler s = zones();
    s.bind(web("own").build(), "x1");
    s.bind(web("far").namespace("prod").namespaceLabels(Map.of("env", "live")).build(), "y1");
    PodAffinity near = PodAffinity.beside(WEB, Node.HOSTNAME);
    assertThat(fitting(s, pod("p").podAffinity(near))).containsExactly("x1");
    assertThat(fitting(s, pod("p").podAffinity(near.withNamespaces(List.of("prod")))))
        .containsExactly("y1");
    assertThat(
            fitting(
                s, pod("p").podAffinity(near.withNamespaceSelector(Selector.of("env", "live")))))
        .containsExactly("y1");
    assertThat(fitting(s, pod("p").podAffinity(near.withNamespaceSelector(Selector.any()))))
        .containsExactly("x1", "y1");
  }

  @Test
  void spreadCountsLivePodsOfItsNamespace() {
    Scheduler s = zones();
    s.bind(web("web").build(), "x1");
    s.bind(web("far").namespace("prod").build(), "y1");
    assertThat(fitting(s, web("p").spread(BY_ZONE))).containsExactly("y1");
    assertThat(fitting(s, pod("unselected").spread(BY_ZONE))).containsExactly("x1", "x2", "y1");
    assertThat(fitting(s, web("p").spread(BY_ZONE.withRequired(false)))).hasSize(4);
    s.terminating("web");
    assertThat(fitting(s, web("p").spread(BY_ZONE))).containsExactly("x1", "x2", "y1");
  }

  @Test
  void tooFewDomainsMakeTheMinimumZero() {
    assertThat(sevenReplicas(zones(), BY_ZONE.withMinDomains(3))).containsExactly(1, 0, 1, 0);
  }

  @Test
  void taintedZonePinsTheMinimumByDefaultAndIsNamed() {
    Scheduler s = threeZonesAnd(in("unusable", "d").taint(TAINT));
    assertThat(sevenReplicas(s, BY_ZONE)).containsExactly(1, 1, 1, 0);
    assertThat(refused(s, web("p").spread(BY_ZONE)).explain())
        .contains("3 past skew 1 over zone (unusable has 0)");
  }

  @Test
  void honouringTaintsLeavesOutUnusableZones() {
    for (Node.Builder unusable :
        List.of(
            in("d", "d").taint(TAINT), in("d", "d").cordoned(true), in("d", "d").ready(false))) {
      assertThat(sevenReplicas(threeZonesAnd(unusable), BY_ZONE.withHonorTaints(true)))
          .containsExactly(3, 2, 2, 0);
    }
  }

  @Test
  void zonesOutsideTheNodeAffinityDoNotCountUnlessAsked() {
    Scheduler s = zones();
    s.bind(web("web").build(), "x1");
    assertThat(fitting(s, web("p").nodeSelector("zone", "x").spread(BY_ZONE)))
        .containsExactly("x1", "x2");
    assertThat(
            fitting(
                s, web("p").nodeSelector("zone", "x").spread(BY_ZONE.withHonorNodeAffinity(false))))
        .isEmpty();
  }
}

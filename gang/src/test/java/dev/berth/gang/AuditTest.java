package dev.berth.gang;

import static dev.berth.gang.TenantCluster.daemon;
import static dev.berth.gang.TenantCluster.job;
import static dev.berth.gang.TenantCluster.nodes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.topology.Audit;
import java.util.List;
import org.junit.jupiter.api.Test;

class AuditTest {
  private final TenantCluster cluster = new TenantCluster(nodes(2).quota("a", "NODE", 1));
  private final Dispatcher dispatcher = cluster.dispatcher;

  @Test
  void aDaemonStrandsACardUntilItLeaves() {
    dispatcher.bind(daemon("1500m"), "n1");

    Audit.Finding finding = onlyFinding("n1", Resource.CPU, 1500, 1);
    assertThat(dispatcher.audit().safeSkus())
        .extracting("cardType", "resource", "perGpu", "limitingNode")
        .containsExactly(tuple("A100", Resource.CPU, 7812L, "n1"));
    assertThat(cluster.dispatch())
        .singleElement()
        .isInstanceOfSatisfying(
            Action.FindingRaised.class, told -> assertThat(told.finding()).isEqualTo(finding));
    assertThat(cluster.dispatch()).isEmpty();

    dispatcher.gone("agent");

    assertThat(cluster.dispatch())
        .singleElement()
        .isInstanceOfSatisfying(
            Action.FindingCleared.class, told -> assertThat(told.finding()).isEqualTo(finding));
    assertThat(dispatcher.audit().findings()).isEmpty();
  }

  @Test
  void theSafeSkuClearsTheFinding() {
    dispatcher.bind(daemon("1500m"), "n1");
    cluster.dispatch();

    Resources safe = Resources.none().with("cpu", "7812m");
    dispatcher.setCells(nodes(2).quota("a", "NODE", 1).sku("A100", safe).build());

    assertThat(cluster.dispatch()).singleElement().isInstanceOf(Action.FindingCleared.class);
  }

  @Test
  void failedCardsAndMissingNodesAreFound() {
    dispatcher.setGpuHealthy("n0", 3, false);
    onlyFinding("n0", Resource.GPU, 1000, 1);

    dispatcher.removeNode("n0");
    onlyFinding("n0", Resource.GPU, 8000, 8);
  }

  @Test
  void ordinaryPodsAndPassingDaemonsAreNoNews() {
    cluster.run(job("work", "a", 8));
    dispatcher.bind(daemon("1500m"), "n1");
    dispatcher.gone("agent");

    assertThat(cluster.dispatch()).isEmpty();
    assertThat(dispatcher.audit().findings()).isEmpty();
  }

  private Audit.Finding onlyFinding(String node, Resource resource, long deficit, int stranded) {
    List<Audit.Finding> findings = dispatcher.audit().findings();
    assertThat(findings).hasSize(1);
    String message = findings.get(0).message();
    assertThat(findings)
        .extracting("node", "resource", "deficit", "strandedGpus", "tenants")
        .containsExactly(tuple(node, resource, deficit, stranded, List.of("a")));
    assertThat(message).contains(node);
    return findings.get(0);
  }
}

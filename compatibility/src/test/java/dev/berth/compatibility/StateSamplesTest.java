package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StateSamplesTest implements JobHost {
  private final List<String> calls = new ArrayList<>();
  private final Dispatcher berth =
      Dispatcher.builder()
          .cells(
              CellConfig.builder()
                  .nodeType("NODE", "A100", 8)
                  .cell(PhysicalCell.ofType("NODE").withAddress("a"))
                  .quota("red", "NODE", 1)
                  .build())
          .build();

  StateSamplesTest() throws IOException {
    Stream.of("a", "b", "c")
        .forEach(name -> berth.putNode(Node.builder(name).gpus(8, "A100").build()));
    berth.restore(Files.readAllLines(Samples.v1("state/entries.txt")));
    settle();
  }

  private void settle() {
    berth.settle(Instant.parse("2026-03-01T09:01:00Z"), this);
  }

  private GangStatus status(String gang) {
    return berth.status(gang).orElseThrow();
  }

  @Test
  void gangs_standWhereTheyStood() {
    assertThat(berth.gangs(GangQuery.all()))
        .map(gang -> gang.gang() + " " + gang.state())
        .containsExactlyInAnyOrder(
            "train RUNNING",
            "victim WAITING",
            "failed FAILED",
            "urgent RESERVING",
            "starting RUNNING",
            "mirrored RUNNING",
            "cancelled STOPPING",
            "rich;gang SUSPENDED");
    assertThat(calls)
        .containsExactlyInAnyOrder(
            "check 6", "check 3", "check 4", "stop 4", "check 7", "check 8", "check 9", "stop 9");
    assertThat(status("train").members())
        .map(member -> member.state() + " " + member.attempts())
        .containsExactly("SUCCEEDED 1", "RUNNING 2", "RUNNING 1");
    assertThat(berth.record("train-2").orElseThrow().encode())
        .isEqualTo("v1;gpus=4,5;cells=NODE:4,5;done=:1;at=2026-03-01T09:00:00Z;seq=0");
    assertThat(berth.placement("starting-0").orElseThrow().state())
        .isEqualTo(Placement.State.STARTING);
    assertThat(status("victim").requeues()).isOne();
    assertThat(status("failed").reasons().get(0).subject()).isEqualTo("failed-0");
  }

  @Test
  void gangs_goOnFromThere() {
    calls.clear();
    berth.gone(4);
    berth.gone(9);
    settle();

    assertThat(calls).containsExactly("start urgent-0 as 10");
    assertThat(status("victim").waiting()).containsExactly("victim-0");
    assertThat(status("cancelled").state()).isEqualTo(GangStatus.State.CANCELLED);
  }

  @Test
  void pod_hasEveryField() {
    Selector some = Selector.of("app", "é b").and("tier", Selector.Operator.EXISTS, List.of());
    assertThat(status("rich;gang").members().get(0).pod())
        .isEqualTo(
            Pod.builder("rich pod")
                .namespace("ml")
                .namespaceLabels(Map.of("team", "x"))
                .label("app", "é b")
                .kind(Pod.Kind.SERVICE)
                .priority(2)
                .cpu("500m")
                .memory("1Gi")
                .request("rdma/hca", "1")
                .assumedRequest(Resource.CPU, 700)
                .gpuClaim(GpuClaim.of(2, 300, 1L << 30).withModels("A100", "H100"))
                .nodeSelector("zone", "z1")
                .nodeAffinity(some)
                .nodeAffinity(Selector.none())
                .preferNodes(some, 5)
                .toleration(Toleration.of("k", "v").withEffect(Taint.Effect.NO_SCHEDULE))
                .hostPort(HostPort.of(53, "UDP", "::1"))
                .podAffinity(
                    PodAffinity.awayFrom(some, "zone")
                        .withNamespaces(List.of("ml"))
                        .withNamespaceSelector(Selector.any())
                        .preferred(9))
                .spread(
                    Spread.of(some, "zone", 2)
                        .withRequired(false)
                        .withMinDomains(3)
                        .withHonorNodeAffinity(false)
                        .withHonorTaints(true))
                .build());
  }

  @Override
  public void store(StateBatch batch) {}

  @Override
  public void start(Attempt attempt) {
    calls.add("start " + attempt.pod().name() + " as " + attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    calls.add("stop " + attempt.id());
  }

  @Override
  public void check(Attempt attempt) {
    calls.add("check " + attempt.id());
  }
}

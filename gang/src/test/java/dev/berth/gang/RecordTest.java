package dev.berth.gang;

import static dev.berth.gang.TenantCluster.job;
import static dev.berth.gang.TenantCluster.nodes;
import static dev.berth.gang.TenantCluster.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RecordTest {
  /** Hosts have stored this text. It must be read the same way for ever. */
  private static final String STORED_V1 =
      "v1;gpus=0,1|4;cells=A100+PAIR:0,1|SOCKET:4;done=:1|worker:3;at=2026-01-02T03:04:05Z;seq=7";

  @Test
  void readsAStoredRecordOfVersionOne() {
    PlacementRecord expected =
        PlacementRecord.of(List.of(GpuSet.of(0, 1), GpuSet.of(4)))
            .withGuaranteed(true)
            .withCellTypes(Map.of(0, "A100 PAIR", 1, "A100 PAIR", 4, "SOCKET"))
            .withSucceeded(Map.of("", 1, "worker", 3))
            .withStartedAt(Instant.parse("2026-01-02T03:04:05Z"))
            .withSequence(7);

    assertThat(PlacementRecord.parse(STORED_V1)).isEqualTo(expected);
    assertThat(expected.encode()).isEqualTo(STORED_V1);
  }

  @Property(seed = "1", tries = 200)
  void anyNamesSurviveAsOneLineOfAscii(
      @ForAll String type, @ForAll String role, @ForAll long cards, @ForAll long sequence) {
    GpuSet gpus = GpuSet.ofBits(cards | 1);
    PlacementRecord record =
        PlacementRecord.of(List.of(gpus))
            .withGuaranteed(true)
            .withCellTypes(Map.of(0, type + ";|:=%"))
            .withSucceeded(Map.of(role, 2))
            .withSequence(sequence);

    assertThat(record.encode()).matches("\\p{Graph}+");
    assertThat(PlacementRecord.parse(record.encode())).isEqualTo(record);
  }

  @Test
  void damagedRecordsAreRefusedWithTheirPlace() {
    for (String field :
        List.of(
            "gpus",
            "gpus=x",
            "gpus=64",
            "gpus=-1",
            "cells=N",
            "cells=%z:0",
            "cells=A:0|B:0",
            "done=w:-1",
            "done=w:1|w:2",
            "at=noon",
            "seq=",
            "colour=red",
            "")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> PlacementRecord.parse("v1;" + field))
          .withMessageContaining("damaged at \"" + field + "\"");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PlacementRecord.parse("v2;gpus=0"))
        .withMessageContaining("not of version v1");
  }

  @Test
  void aRecordOfTheWrongSizeChangesNothing() {
    Dispatcher dispatcher = new TenantCluster(nodes(1)).dispatcher;

    assertThatIllegalArgumentException()
        .isThrownBy(() -> dispatcher.bind(pod("p", 2), "n0", PlacementRecord.parse("v1;gpus=0")));

    assertThat(dispatcher.status("p")).isEmpty();
  }

  @Test
  void aLeavingPodsOldRecordCostsNobodyTheirCell() {
    TenantCluster cluster =
        new TenantCluster(nodes(2).quota("a", "NODE", 1).quota("a", "NODE.SOCKET", 1));
    cluster.dispatcher.submit(job("old", "a", 1).build());
    cluster.dispatcher.submit(job("new", "a", 1).member(pod("before", 1)).minMember(1).build());

    bind(cluster, "old", "n0", "v1;gpus=0;cells=SOCKET:0");
    bind(cluster, "before", "n0", "v1;gpus=1");
    bind(cluster, "new", "n1", "v1;gpus=0;cells=SOCKET:0");
    cluster.dispatcher.terminating("old");
    cluster.dispatcher.terminating("before");
    cluster.dispatch();

    assertThat(cluster.dispatcher.record("new").orElseThrow().cellTypes())
        .isEqualTo(Map.of(0, "SOCKET"));
  }

  @Test
  void aRecordCountsWhenItConfirmsProvisionalCards() {
    TenantCluster cluster = new TenantCluster(nodes(1).quota("a", "NODE", 1));
    cluster.dispatcher.submit(job("p", "a", 1).build());
    cluster.dispatcher.bind(pod("p", 1), "n0");

    bind(cluster, "p", "n0", "v1;gpus=0;cells=NODE:0;done=:2");
    cluster.dispatch();

    assertThat(cluster.guaranteed("p")).containsExactly("p");
    assertThat(cluster.dispatcher.record("p").orElseThrow().succeeded()).isEqualTo(Map.of("", 2));
  }

  private static void bind(TenantCluster cluster, String pod, String node, String record) {
    cluster.dispatcher.bind(pod(pod, 1), node, PlacementRecord.parse(record));
  }
}

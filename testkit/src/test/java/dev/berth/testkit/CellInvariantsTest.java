package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Each check fails on records that no dispatcher should have given. */
class CellInvariantsTest {
  private final Host host =
      Host.of(
          Dispatcher::builder,
          CellConfig.builder()
              .nodeType("NODE", "A100", 2)
              .cell(PhysicalCell.ofType("NODE").withAddress("n1"))
              .cell(PhysicalCell.ofType("NODE").withAddress("n2"))
              .cell(PhysicalCell.ofType("NODE").withAddress("n3").withPinnedId("pin"))
              .quota("red", "NODE.A100", 1)
              .quota("blue", "NODE.A100", 1)
              .quota("green", "NODE", 1)
              .pin("green", "pin")
              .build());

  private static Gang.Builder of(String tenant) {
    return Gang.builder("gang").member(Pod.builder("pod").gpus(1).build()).tenant(tenant);
  }

  private void stored(Gang.Builder gang, String node, int card, String cellType) {
    HostedPod pod = host.pods.get(host.submit(gang.build()) + "-0");
    pod.phase = HostedPod.Phase.RUNNING;
    pod.node = node;
    pod.record =
        PlacementRecord.of(List.of(GpuSet.ofBits(1L << card)))
            .withGuaranteed(true)
            .withCellTypes(Map.of(card, cellType));
  }

  private void fails(String message, Consumer<Host> check) {
    assertThatThrownBy(() -> check.accept(host))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  @Test
  void moreCellsThanTheQuota() {
    stored(of("red"), "n1", 0, "A100");
    CellInvariants.assertAll(host);
    stored(of("red"), "n1", 1, "A100");
    fails("beyond its tenant's quota", CellInvariants::assertWithinQuota);
  }

  @Test
  void pinnedGangOutsideItsPin() {
    stored(of("green").pinnedCell("pin"), "n3", 0, "NODE");
    CellInvariants.assertAll(host);
    stored(of("green").pinnedCell("pin"), "n1", 0, "NODE");
    fails("beyond its tenant's quota", CellInvariants::assertWithinQuota);
  }

  @Test
  void guaranteeWithoutACell() {
    stored(of("red"), "n1", 0, "RACK");
    fails("guaranteed in no cell", CellInvariants::assertWithinQuota);
  }

  @Test
  void cellInsideAnother() {
    stored(of("green"), "n1", 0, "NODE");
    stored(of("red"), "n1", 1, "A100");
    fails("overlaps", CellInvariants::assertCellsDisjoint);
  }

  @Test
  void smallCellsThatLeaveNoLargeOne() {
    stored(of("red"), "n1", 0, "A100");
    stored(of("blue"), "n2", 0, "A100");
    fails("too few of NODE", CellInvariants::assertEveryQuotaCanBeBound);
  }
}

package dev.berth.examples;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.util.List;

/** A tenant takes its node back from a borrower. */
public final class TenantCells {
  private TenantCells() {}

  public static void main(String[] args) {
    CellConfig cells =
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .cell(PhysicalCell.ofType("NODE").withAddress("n1"))
            .quota("red", "NODE", 1)
            .build();
    Dispatcher dispatcher = Dispatcher.builder().cells(cells).build();
    dispatcher.restore(List.of());
    dispatcher.putNode(Node.builder("n1").gpus(8, "A100").build());

    dispatcher.bind(Pod.builder("borrower").gpus(2).build(), "n1");
    Pod worker = Pod.builder("worker").gpus(8).build();
    dispatcher.create(Gang.builder("train").member(worker).tenant("red").build());
    PrintingHost.settle(dispatcher);
  }
}

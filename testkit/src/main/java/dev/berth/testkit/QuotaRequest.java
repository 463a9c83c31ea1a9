package dev.berth.testkit;

import dev.berth.core.model.Resources;
import dev.berth.topology.CellConfig;
import dev.berth.topology.CellConfigException;
import dev.berth.topology.PhysicalCell;
import java.util.ArrayList;
import java.util.List;

/**
 * A tenant's request for part of the generated hardware: racks of two 8-card A100 nodes, and 4-card
 * V100 nodes. A path that starts with {@code pin} is a pinned id.
 */
record QuotaRequest(String tenant, String path, int count) {
  static final List<String> TENANTS = List.of("a", "b", "c");
  static final List<String> PINS = List.of("pin-socket", "pin-node", "pin-pair");
  static final List<String> PATHS =
      List.of(
          "RACK.NODE",
          "RACK.SOCKET",
          "RACK",
          "RACK.PAIR",
          "RACK.A100",
          "BOX",
          "BOX.DUO",
          "BOX.V100");

  /** Returns the cells with each request that is feasible together with the earlier ones. */
  static CellConfig grant(int racks, int boxes, boolean skus, List<QuotaRequest> requests) {
    List<QuotaRequest> granted = new ArrayList<>();
    CellConfig config = build(racks, boxes, skus, granted);
    for (QuotaRequest request : requests) {
      granted.add(request);
      try {
        config = build(racks, boxes, skus, granted);
      } catch (CellConfigException infeasible) {
        granted.remove(granted.size() - 1);
      }
    }
    return config;
  }

  private static CellConfig build(int racks, int boxes, boolean skus, List<QuotaRequest> requests) {
    CellConfig.Builder config =
        CellConfig.builder()
            .cellType("PAIR", "A100", 2)
            .cellType("SOCKET", "PAIR", 2)
            .nodeType("NODE", "SOCKET", 2)
            .cellType("RACK", "NODE", 2)
            .cellType("DUO", "V100", 2)
            .nodeType("BOX", "DUO", 2);
    if (skus) {
      Resources sku = Resources.none().with("cpu", "8");
      config.sku("A100", sku).sku("V100", sku);
    }
    for (int rack = 0; rack < racks; rack++) {
      PhysicalCell left = PhysicalCell.at("n" + 2 * rack);
      PhysicalCell right = PhysicalCell.at("n" + (2 * rack + 1));
      if (rack == 0) {
        left = left.withPinnedId("pin-node");
        right = right.withChildren(PhysicalCell.of(), PhysicalCell.of().withPinnedId("pin-socket"));
      }
      config.cell(PhysicalCell.ofType("RACK").withChildren(left, right));
    }
    for (int i = 0; i < boxes; i++) {
      PhysicalCell box = PhysicalCell.ofType("BOX").withAddress("box" + i);
      PhysicalCell pinned = PhysicalCell.of().withPinnedId("pin-pair");
      config.cell(i == 0 ? box.withChildren(pinned, PhysicalCell.of()) : box);
    }
    TENANTS.forEach(config::tenant);
    for (QuotaRequest request : requests) {
      if (PINS.contains(request.path)) {
        config.pin(request.tenant, request.path);
      } else {
        config.quota(request.tenant, request.path, request.count);
      }
    }
    return config.build();
  }
}

package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.List;
import java.util.Optional;

/** What the configured cells say about a placement. */
public final class Cells {
  private Cells() {}

  static List<Chain> chainsOf(CellConfig cells, Placement held) {
    return cells.chains().stream().filter(chain -> chain.nodes().contains(held.node())).toList();
  }

  public static Optional<Chain> chainOf(CellConfig cells, String node, int card) {
    return cells.chains().stream().filter(chain -> position(chain, node, card) >= 0).findFirst();
  }

  /** A card's place in a chain, counted from the left, or -1. */
  static int position(Chain chain, String node, int card) {
    int index = chain.nodes().indexOf(node);
    int offset = index < 0 ? -1 : chain.cards().get(index).indexOf(card);
    return offset < 0 ? -1 : index * chain.sizes().get(chain.nodeLevel()) + offset;
  }

  static boolean hasTenants(CellConfig cells, Placement held) {
    return chainsOf(cells, held).stream()
        .anyMatch(chain -> !chain.quotas().isEmpty() || !chain.pins().isEmpty());
  }

  public static boolean exceedsSku(CellConfig cells, Placement held) {
    Resources asked = held.pod().requests();
    return chainsOf(cells, held).stream()
        .map(Chain::sku)
        .anyMatch(
            sku ->
                sku.names().stream()
                    .anyMatch(
                        name -> asked.get(name) > sku.get(name) * held.gpuCost() / Gpu.WHOLE));
  }
}

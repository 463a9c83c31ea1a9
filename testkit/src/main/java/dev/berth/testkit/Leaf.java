package dev.berth.testkit;

import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.Optional;

/** A card by its place in a chain, counted from the left. */
record Leaf(Chain chain, int position) {
  static Optional<Leaf> of(CellConfig cells, String node, int card) {
    for (Chain chain : cells.chains()) {
      int index = chain.nodes().indexOf(node);
      int offset = index < 0 ? -1 : chain.cards().get(index).indexOf(card);
      if (offset >= 0) {
        return Optional.of(new Leaf(chain, index * chain.sizes().get(chain.nodeLevel()) + offset));
      }
    }
    return Optional.empty();
  }

  /** The index of the cell of a level that holds it. */
  int cellAt(int level) {
    return position / chain.sizes().get(level);
  }
}

package dev.berth.topology.internal;

import java.util.List;

/** One physical cell. */
record Cell(ChainState chain, int level, int index) {
  String type() {
    return chain.config.types().get(level);
  }

  /** The slices that the cell spans, or the one that it lies in. */
  List<NodeSlice> slices() {
    int size = chain.size(level);
    int perNode = chain.size(chain.nodeLevel);
    int first = index * size / perNode;
    return chain.slices.subList(first, first + Math.max(1, size / perNode));
  }

  /** The cell's cards on a slice, which must be one of {@link #slices}. */
  long cardsOn(NodeSlice slice) {
    return level >= chain.nodeLevel
        ? slice.cards
        : slice.masks[level][index % slice.masks[level].length];
  }

  boolean overlaps(NodeSlice slice) {
    int position =
        level < chain.nodeLevel ? index % (chain.size(chain.nodeLevel) / chain.size(level)) : 0;
    return chain.equals(slice.chain) && slice.cellIndex(level, position) == index;
  }

  Cell ancestor(int at) {
    return new Cell(chain, at, index / (chain.size(at) / chain.size(level)));
  }
}

package dev.berth.topology.internal;

import java.util.List;

/** One physical cell. */
record Cell(ChainState chain, int level, int index) {
  String type() {
    return chain.config.types().get(level);
  }

  /** The sites that the cell spans, or the one that it lies in. */
  List<Site> sites() {
    int size = chain.size(level);
    int perNode = chain.size(chain.nodeLevel);
    int first = index * size / perNode;
    return chain.sites.subList(first, first + Math.max(1, size / perNode));
  }

  /** The cell's cards on each of its sites that it is asked about. */
  long cardsOn(Site site) {
    return level >= chain.nodeLevel
        ? site.cards
        : site.masks[level][index % site.masks[level].length];
  }

  boolean overlaps(Site site) {
    int position =
        level < chain.nodeLevel ? index % (chain.size(chain.nodeLevel) / chain.size(level)) : 0;
    return chain.equals(site.chain) && site.cellIndex(level, position) == index;
  }

  Cell ancestor(int at) {
    return new Cell(chain, at, index / (chain.size(at) / chain.size(level)));
  }
}

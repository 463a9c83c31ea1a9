package dev.berth.topology.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of one node that belongs to one chain. Sets of cards are bit masks. */
final class NodeSlice {
  final ChainState chain;
  final int index;
  final String node;

  /** The cards of each cell, by level up to the node's. */
  final long[][] masks;

  final CardGroups groups;
  final long cards;

  /** The bound cells that lie in this slice or hold it. */
  final List<Binding> bindings = new ArrayList<>(0);

  private long boundCards;
  private @Nullable String soleTenant;

  boolean busy;

  /** Whether any card cannot be used: the node or card is down, or the SKU cannot be served. */
  boolean damaged;

  boolean shortOfSku;

  /** Whether a maintenance window is ahead or open, which counts as damage for a new binding. */
  boolean draining;

  /** As {@link #damaged}, but for that. */
  boolean faulty;

  /** Cards that are down or held by daemon and foreign pods. */
  long lostCards;

  NodeSlice(ChainState chain, int index, long[][] masks, CardGroups groups) {
    this.chain = chain;
    this.index = index;
    this.node = chain.config.nodes().get(index);
    this.masks = masks;
    this.groups = groups;
    this.cards = masks[chain.nodeLevel][0];
  }

  /** Returns the cell at a position of a level within the node, or the one that holds the node. */
  Cell cell(int level, int position) {
    return new Cell(chain, level, cellIndex(level, position));
  }

  int cellIndex(int level, int position) {
    return level <= chain.nodeLevel
        ? index * masks[level].length + position
        : index / chain.nodesIn(level);
  }

  Cell cellHolding(int card, int level) {
    int position = 0;
    while (level < chain.nodeLevel && (masks[level][position] & 1L << card) == 0) {
      position++;
    }
    return cell(level, position);
  }

  void bind(Binding binding) {
    bindings.add(binding);
    summarize();
  }

  void unbind(Binding binding) {
    bindings.remove(binding);
    summarize();
  }

  private void summarize() {
    boundCards = 0;
    bindings.forEach(binding -> boundCards |= binding.cell.cardsOn(this));
    soleTenant = bindings.size() == 1 && boundCards == cards ? bindings.get(0).tenant : null;
  }

  long boundCards() {
    return boundCards;
  }

  /** Reads no bindings, since this is the answer for most nodes of a large cluster. */
  boolean belongsToOtherThan(String tenant) {
    return soleTenant != null && !soleTenant.equals(tenant);
  }

  long cardsOf(String tenant, @Nullable String pin) {
    long owned = 0;
    for (int i = 0; i < bindings.size(); i++) {
      Binding binding = bindings.get(i);
      owned |= binding.serves(tenant, pin) ? binding.cell.cardsOn(this) : 0;
    }
    return owned;
  }

  @Nullable Binding bindingOf(int card) {
    for (Binding binding : bindings) {
      if ((binding.cell.cardsOn(this) & 1L << card) != 0) {
        return binding;
      }
    }
    return null;
  }
}

package dev.berth.gang.internal.autoscale;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import java.util.Comparator;
import java.util.List;

/** What new nodes cost: cards count first, then cpu, then memory. */
record Price(double cards, double cpu, double memory) implements Comparable<Price> {
  private static final Comparator<Price> ORDER =
      Comparator.comparingDouble(Price::cards)
          .thenComparingDouble(Price::cpu)
          .thenComparingDouble(Price::memory);

  static Price of(Node node, double count) {
    return new Price(
        count * node.allocatable().get(Resource.GPU),
        count * node.allocatable().get(Resource.CPU),
        count * node.allocatable().get(Resource.MEMORY));
  }

  static Price of(List<NodeGroup.NewNode> newNodes) {
    return newNodes.stream()
        .map(newNode -> of(newNode.node(), 1))
        .reduce(new Price(0, 0, 0), Price::plus);
  }

  private Price plus(Price other) {
    return new Price(cards + other.cards, cpu + other.cpu, memory + other.memory);
  }

  @Override
  public int compareTo(Price other) {
    return ORDER.compare(this, other);
  }
}

package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.evaluation.ShapeKey;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The nodes that a search may use. Keep one to search it again: it remembers the last shape. */
public final class Scope {
  private static final Scope ALL = new Scope(null);

  private final @Nullable Collection<String> names;
  private int[] slots = {};
  private long layout = -1;
  private @Nullable ShapeKey shape;
  private @Nullable ShapeIndex index;
  private long generation;

  private Scope(@Nullable Collection<String> names) {
    this.names = names;
  }

  public static Scope all() {
    return ALL;
  }

  /** Returns a scope for one ledger. Names of no node are passed over. */
  public static Scope of(Collection<String> nodes) {
    return new Scope(nodes);
  }

  public boolean isAll() {
    return names == null;
  }

  /** Returns the known nodes in the order of ties. */
  public List<NodeState> nodes(Ledger ledger) {
    int[] chosen = slots(ledger);
    int count = chosen == null ? ledger.slotCount() : chosen.length;
    List<NodeState> nodes = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      NodeState node = ledger.at(chosen == null ? i : chosen[i]);
      if (node.known()) {
        nodes.add(node);
      }
    }
    return nodes;
  }

  /** Returns the slots in ascending order, which the caller must not change. */
  public int[] slotsIn(Ledger ledger) {
    int[] chosen = slots(ledger);
    return chosen == null ? IntStream.range(0, ledger.slotCount()).toArray() : chosen;
  }

  /** Returns the slots in ascending order, or null for all. */
  int @Nullable [] slots(Ledger ledger) {
    if (names == null) {
      return null;
    }
    if (layout != ledger.layout()) {
      int[] found = names.stream().mapToInt(ledger::slotOf).toArray();
      Arrays.sort(found);
      int kept = 0;
      for (int slot : found) {
        if (slot >= 0 && (kept == 0 || slot != found[kept - 1])) {
          found[kept++] = slot;
        }
      }
      slots = Arrays.copyOf(found, kept);
      layout = ledger.layout();
      index = null;
    }
    return slots;
  }

  /** Returns this scope's own index, made anew if it was for another shape or older plugins. */
  ShapeIndex indexFor(ShapeKey wanted, Ledger ledger, long pluginGeneration) {
    int[] chosen = requireNonNull(slots(ledger));
    if (index == null || generation != pluginGeneration || !wanted.equals(shape)) {
      index = new ShapeIndex(chosen.length, chosen);
      shape = wanted;
      generation = pluginGeneration;
    }
    return index;
  }
}

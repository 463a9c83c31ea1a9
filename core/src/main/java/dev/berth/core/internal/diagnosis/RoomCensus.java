package dev.berth.core.internal.diagnosis;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.fit.AllowedNodes;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeTracker;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.Resource;
import java.util.BitSet;

/**
 * What the nodes have free, sorted, for the pods that one set of them allows. It counts the nodes
 * that are short of something without a pass over them.
 */
public final class RoomCensus {
  /** What a node has free on its cards, as in the columns. */
  record Cards(int idle, int largestShare, int free) {}

  // Of the allowed nodes that are sound.
  final TreeMultiset<Long> cpu = TreeMultiset.create();
  final TreeMultiset<Long> memory = TreeMultiset.create();
  final Multiset<Cards> cards = HashMultiset.create();

  /** The slots of the other allowed nodes. */
  final BitSet unsound = new BitSet();

  /** The known nodes that are not allowed, by their rounded types. */
  final Multiset<NodeType> refused = HashMultiset.create();

  private final NodeTracker tracker;
  private final BitSet allowed;
  private final BitSet wasAllowed = new BitSet();

  public RoomCensus(Ledger ledger, AllowedNodes.NodeSet nodes) {
    tracker = new NodeTracker(ledger);
    allowed = nodes.slots();
  }

  public static long bytesFor(int slots, int allowed) {
    return 5L * slots + 160L * allowed;
  }

  void catchUp() {
    tracker.catchUp(
        (slot, before, after) -> {
          count(slot, before, -1);
          wasAllowed.set(slot, allowed.get(slot));
          count(slot, after, 1);
        });
  }

  private void count(int slot, NodeState node, int change) {
    if (!node.known()) {
      return;
    }
    if (!wasAllowed.get(slot)) {
      count(refused, node.type().rounded(), change);
    } else if (!Columns.isSound(node)) {
      unsound.set(slot, change > 0);
    } else {
      count(cpu, node.free(Resource.CPU), change);
      count(memory, node.free(Resource.MEMORY), change);
      count(
          cards,
          new Cards(node.idleGpus().size(), node.largestFreeShare(), (int) node.free(Resource.GPU)),
          change);
    }
  }

  private static <T> void count(Multiset<T> counts, T value, int change) {
    var unused = change > 0 ? counts.add(value) : counts.remove(value);
  }
}

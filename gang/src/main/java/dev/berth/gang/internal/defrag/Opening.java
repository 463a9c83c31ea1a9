package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PodSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sets of gangs whose leaving gives one node room for one more member, the cheapest first. */
final class Opening {
  /** Of equal prices, a set that is known to make room goes before a mere bound. */
  static final Comparator<Opening> CHEAPEST_FIRST =
      Comparator.<Opening, Price>comparing(opening -> opening.price)
          .thenComparing(opening -> opening.set == null)
          .thenComparingInt(opening -> opening.node.slot());

  private static final int MAX_SETS_READ = 1024;

  /** A node whose sets keep failing on the ledger is refused for something that room hides. */
  private static final int MAX_SETS_TRIED = 4;

  private final NodeState node;
  private final PodSet podSet;
  private final NodeMovers movers;
  private final Set<Job> moved;
  private final long lacking;
  private @Nullable Subsets sets;
  private @Nullable List<Mover> set;
  private Price price;
  private int read;
  private int tried;

  private Opening(
      NodeState node, PodSet podSet, NodeMovers movers, Set<Job> moved, long lacking, Price least) {
    this.node = node;
    this.podSet = podSet;
    this.movers = movers;
    this.moved = moved;
    this.lacking = lacking;
    price = least;
  }

  /**
   * Empty if no set frees enough cards. The node may have changed since its gangs were read, and
   * those that have moved stay out.
   */
  static Optional<Opening> of(
      NodeState node, PodSet podSet, NodeMovers movers, Set<Job> moved, Effort effort) {
    long lacking = podSet.pod().requests().get(Resource.GPU) - node.free(Resource.GPU);
    return movers
        .leastPrice(lacking, effort)
        .map(least -> new Opening(node, podSet, movers, moved, lacking, least));
  }

  int slot() {
    return node.slot();
  }

  /** That of {@link #set}, or until there is one a lower bound. */
  Price price() {
    return price;
  }

  @Nullable List<Mover> set() {
    return set;
  }

  /** Goes on to the next set, and returns false if there is none. */
  boolean advance(Effort effort) {
    if (sets == null) {
      sets =
          new Subsets(
              movers.small(effort).stream()
                  .filter(mover -> !moved.contains(mover.job()) && movers.mayLeave(mover, effort))
                  .toList());
    }
    tried++;
    while (tried <= MAX_SETS_TRIED && sets.hasNext() && read++ < MAX_SETS_READ) {
      effort.spend(read % 4 == 1 ? 1 : 0);
      price = sets.nextPrice();
      set = sets.next();
      long freed = 0;
      for (Mover mover : set) {
        freed += mover.gpuOn(node);
      }

      if (freed >= lacking && podSet.fit().hasRoom(without(node, set))) {
        return true;
      }
    }
    return false;
  }

  static NodeState without(NodeState node, List<Mover> gangs) {
    return node.keeping(pod -> !Iterables.any(gangs, mover -> mover.job().equals(pod.owner())));
  }
}

package dev.berth.queue;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A queue in the live tree, with the usage of all that is at or below it. */
final class Branch {
  private static final Comparator<Branch> NEXT_FIRST =
      Comparator.<Branch>comparingDouble(branch -> Math.min(1, branch.filled))
          .thenComparingDouble(branch -> branch.dominantShare / branch.spec.weight())
          // A cluster that has nothing yet gives no shares, and its demand must still be divided.
          .thenComparingDouble(branch -> branch.size / branch.spec.weight())
          .thenComparingInt(branch -> branch.position);

  final String name;
  final Queue spec;
  final int position;
  final Resources guaranteed;
  final List<Resource> limited;

  /** In the order of their turns, once refreshed. */
  final List<Branch> children = new ArrayList<>();

  /** For a leaf: one for each queue from the top level down to itself. */
  List<Promise> path = List.of();

  /** For a leaf: whether any queue on its path has a guarantee. */
  boolean promised;

  /** For a leaf: what its evictable pods hold, by their gang's priority. */
  final NavigableMap<Integer, Tally> byPriority = new TreeMap<>();

  /**
   * Every allocation; those that are not terminating; and of these, those that are not reserved.
   */
  final Tally used = new Tally();

  final Tally staying = new Tally();
  final Tally live = new Tally();

  /** How many evictable pods take nothing that the guarantee lists. */
  int uncovered;

  /** Whether usage has changed since the figures below were worked out. */
  boolean stale = true;

  double dominantShare;
  private double filled;
  private double size;
  private boolean borrows;
  private int borrowingChildren;

  Branch(String name, Queue spec, int position) {
    this.name = name;
    this.spec = spec;
    this.position = position;
    this.guaranteed = guaranteeOf(spec);
    this.limited = spec.max().names();
  }

  private static Resources guaranteeOf(Queue queue) {
    Resources sum =
        queue.children().stream()
            .map(Branch::guaranteeOf)
            .reduce(Resources.none(), Resources::plus);
    for (Resource name : queue.guaranteed().names()) {
      sum = sum.with(name, queue.guaranteed().get(name));
    }
    return sum;
  }

  boolean isLeaf() {
    return children.isEmpty();
  }

  boolean underGuarantee() {
    return filled < 1;
  }

  /** Whether a child other than this one may hold more than its guarantee. */
  boolean lendsBeside(Branch child) {
    return borrowingChildren > (child.borrows ? 1 : 0);
  }

  /** Brings the figures up to date, here and below; with {@code all}, even where usage stood. */
  void refresh(Tally cluster, boolean all) {
    if (!stale && !all) {
      return;
    }
    stale = false;
    dominantShare = staying.dominantShareOf(cluster);
    size = (double) Math.max(staying.get(Resource.GPU), staying.pods());
    borrows = uncovered > 0;
    filled = -1;
    for (Resource resource : guaranteed.names()) {
      long held = staying.get(resource);
      long promise = guaranteed.get(resource);
      borrows |= held > promise;
      filled =
          held == 0 && promise == 0 ? filled : Math.max(filled, (double) held / (double) promise);
    }
    filled = filled < 0 ? 1 : filled;
    borrowingChildren = 0;
    for (Branch child : children) {
      child.refresh(cluster, all);
      borrowingChildren += child.borrows ? 1 : 0;
    }
    // Nearly sorted already, so this is one pass.
    children.sort(NEXT_FIRST);
  }

  /** What this leaf's evictable pods of a lower priority hold. */
  Resources heldBelow(int priority) {
    Resources sum = Resources.none();
    for (Tally tally : byPriority.headMap(priority).values()) {
      sum = sum.plus(tally.toResources());
    }
    return sum;
  }
}

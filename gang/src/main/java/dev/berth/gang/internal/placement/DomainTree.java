package dev.berth.gang.internal.placement;

import com.google.common.collect.Iterables;
import com.google.common.math.IntMath;
import com.google.common.primitives.ImmutableIntArray;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Like members' room, by nested domains. It divides members among the domains so that the fewest
 * are used at each level, the widest level first, and of those the ones with the least room.
 */
final class DomainTree {
  /** A knapsack with more steps than this gives way to taking the roomiest domains first. */
  private static final long MAX_STEPS = 4_000_000;

  private static final long NEVER = Long.MAX_VALUE / 2;

  /**
   * One level of the tree.
   *
   * @param granule a domain takes a multiple of this many members
   * @param leastRoom a domain with room for fewer takes none
   * @param required whether a node that is in no domain of the level takes none
   * @param used the domains that the gang is in already, which cost nothing
   */
  record Tier(Level level, int granule, int leastRoom, boolean required, Set<Integer> used) {}

  /** So many members go to the nodes in these slots, which are one domain of the tightest level. */
  record Share(ImmutableIntArray slots, int members) {}

  private static final class Branch {
    final Map<Integer, Branch> children = new LinkedHashMap<>();
    final List<Integer> slots = new ArrayList<>(0);
    int room;
    int capacity;
    long price;

    /** By the number of members, in steps of the tree's unit: the least price below this branch. */
    long @Nullable [] prices;

    /**
     * For each child and number of members, that child's part. Null where it is worked out
     * greedily.
     */
    int @Nullable [][] choices;

    List<Branch> ordered = List.of();
  }

  private final List<Tier> tiers;
  private final int members;
  private final int unit;

  /** Whether the last segment is short. Then one domain of each tier takes what is left over. */
  private final boolean shortLast;

  private final Branch root = new Branch();

  /** The tiers go from the widest to the tightest. The room is by position in {@code slots}. */
  DomainTree(List<Tier> tiers, int[] slots, IntUnaryOperator roomAt, int members) {
    this.tiers = new ArrayList<>(tiers);
    this.members = members;
    // What one tier's domains take a multiple of, those above them do too.
    for (int depth = tiers.size() - 2; depth >= 0; depth--) {
      Tier tier = tiers.get(depth);
      int granule = Math.max(tier.granule(), this.tiers.get(depth + 1).granule());
      this.tiers.set(
          depth, new Tier(tier.level(), granule, tier.leastRoom(), tier.required(), tier.used()));
    }
    shortLast = Iterables.any(this.tiers, tier -> members % tier.granule() != 0);
    unit = tiers.isEmpty() || shortLast ? 1 : tiers.get(tiers.size() - 1).granule();
    for (int position = 0; position < slots.length; position++) {
      add(slots[position], roomAt.applyAsInt(position));
    }
    measure(root, -1, weights());
  }

  private void add(int slot, int room) {
    if (room == 0
        || Iterables.any(tiers, tier -> tier.required() && tier.level().areaOf(slot) < 0)) {
      return;
    }
    Branch branch = root;
    for (Tier tier : tiers) {
      branch = branch.children.computeIfAbsent(tier.level().areaOf(slot), unused -> new Branch());
    }
    branch.slots.add(slot);
    branch.room = IntMath.saturatedAdd(branch.room, room);
  }

  /**
   * One domain of a tier outweighs all below it. Where a long cannot hold that, the last weigh
   * nothing.
   */
  private long[] weights() {
    long[] weights = new long[tiers.size() + 1];
    long left = NEVER / 2;
    for (int depth = 0; depth < tiers.size(); depth++) {
      left /= members + 1;
      weights[depth] = left;
    }
    // A unit of room in a domain of the last tier.
    weights[tiers.size()] = left > 4L * members * members ? 1 : 0;
    return weights;
  }

  private void measure(Branch branch, int depth, long[] weights) {
    long capacity = branch.room;
    for (Map.Entry<Integer, Branch> entry : branch.children.entrySet()) {
      Branch child = entry.getValue();
      measure(child, depth + 1, weights);
      long spare =
          child.children.isEmpty() ? Math.min(child.room, 4L * members) * weights[tiers.size()] : 0;
      child.price =
          tiers.get(depth + 1).used().contains(entry.getKey()) ? 0 : weights[depth + 1] + spare;
      capacity += child.capacity;
      branch.room = IntMath.saturatedAdd(branch.room, child.room);
    }
    int granule = depth < 0 || shortLast ? 1 : tiers.get(depth).granule();
    boolean usable = depth < 0 || branch.room >= tiers.get(depth).leastRoom();
    branch.capacity = usable ? (int) Math.min(capacity, members) / granule * granule : 0;
  }

  /**
   * The most members that it can take, up to those asked for. With a short last segment, all or
   * none.
   */
  int capacity() {
    return shortLast && price() == NEVER ? 0 : root.capacity;
  }

  boolean hasShortLast() {
    return shortLast;
  }

  /** Lower is tighter. Comparable among trees of the same tiers and members. */
  long price() {
    return root.capacity < members ? NEVER : pricesOf(root, -1)[members / unit];
  }

  /** Returns the shares of as many members as fit, in the order of the tree. */
  List<Share> divide() {
    List<Share> shares = new ArrayList<>();
    divide(root, -1, capacity(), shares);
    return shares;
  }

  private void divide(Branch branch, int depth, int count, List<Share> shares) {
    if (count == 0) {
      return;
    }
    if (branch.children.isEmpty()) {
      shares.add(new Share(ImmutableIntArray.copyOf(branch.slots), count));
      return;
    }
    prepare(branch, depth);
    int[] parts = partsOf(branch, count);
    int step = tiers.get(depth + 1).granule();
    IntStream.range(0, parts.length)
        .boxed()
        .sorted(Comparator.comparing(i -> parts[i] % step != 0))
        .forEach(i -> divide(branch.ordered.get(i), depth + 1, parts[i], shares));
  }

  private int[] partsOf(Branch branch, int count) {
    int[][] choices = branch.choices;
    if (choices == null) {
      return greedyParts(branch, count);
    }
    int[] parts = new int[choices.length];
    for (int i = parts.length - 1, left = count / unit; i >= 0; i--) {
      parts[i] = choices[i][left] * unit;
      left -= choices[i][left];
    }
    return parts;
  }

  /** Domains in use come first, then the roomiest, and for the rest the tightest that holds it. */
  private int[] greedyParts(Branch branch, int count) {
    List<Branch> ordered = branch.ordered;
    int[] parts = new int[ordered.size()];
    int left = count;
    for (int i = 0; left > 0; i++) {
      int chosen = i;
      for (int j = i + 1;
          ordered.get(i).price > 0 && j < parts.length && ordered.get(j).capacity >= left;
          j++) {
        chosen = ordered.get(j).room < ordered.get(chosen).room ? j : chosen;
      }
      parts[chosen] = Math.min(left, ordered.get(chosen).capacity);
      left -= parts[chosen];
    }
    return parts;
  }

  /** Orders the children, and solves the knapsack where greed could miss the fewest domains. */
  private void prepare(Branch branch, int depth) {
    if (!branch.ordered.isEmpty()) {
      return;
    }
    branch.ordered =
        branch.children.values().stream()
            .filter(child -> child.capacity > 0)
            .sorted(
                Comparator.<Branch, Boolean>comparing(child -> child.price > 0)
                    .thenComparingInt(child -> -child.capacity)
                    .thenComparingInt(child -> child.room))
            .toList();
    int step = tiers.get(depth + 1).granule();
    long steps =
        branch.ordered.stream().mapToLong(child -> child.capacity / step + 1).sum()
            * (shortLast ? 3L * (branch.capacity / step + 1) : branch.capacity / unit);
    if ((shortLast || depth + 2 < tiers.size()) && steps <= MAX_STEPS) {
      solve(branch, depth, Math.max(1, step / unit));
    } else if (shortLast) {
      branch.prices = new long[branch.capacity + 1];
      Arrays.fill(branch.prices, NEVER);
    }
  }

  private void solve(Branch branch, int depth, int step) {
    long[] best = new long[branch.capacity / unit + 1];
    Arrays.fill(best, 1, best.length, NEVER);
    int[][] choices = new int[branch.ordered.size()][best.length];
    for (int i = 0; i < choices.length; i++) {
      Branch child = branch.ordered.get(i);
      long[] prices = pricesOf(child, depth + 1);
      for (int total = best.length - 1; total > 0; total--) {
        // A total that is no multiple of the step has the short segment, in this child or an
        // earlier one.
        int over = total % step;
        int most =
            over == 0 || over == members / unit % step ? Math.min(total, child.capacity / unit) : 0;
        for (int part = over == 0 ? step : over;
            part <= most;
            part += part % step == 0 && over > 0 ? over : step - over) {
          long price = best[total - part] + prices[part];
          if (price < NEVER && price + child.price < best[total]) {
            best[total] = price + child.price;
            choices[i][total] = part;
          }
        }
      }
    }
    branch.prices = best;
    branch.choices = choices;
  }

  private long[] pricesOf(Branch branch, int depth) {
    if (branch.prices == null && !branch.children.isEmpty()) {
      prepare(branch, depth);
    }
    if (branch.prices == null) {
      long[] prices = new long[branch.capacity / unit + 1];
      int step = branch.children.isEmpty() ? unit : Math.max(unit, tiers.get(depth + 1).granule());
      for (int i = 1; i < prices.length && !branch.children.isEmpty(); i++) {
        prices[i] = i * unit % step == 0 ? greedyPrice(branch, depth, i * unit) : NEVER;
      }
      branch.prices = prices;
    }
    return branch.prices;
  }

  private long greedyPrice(Branch branch, int depth, int count) {
    int[] parts = greedyParts(branch, count);
    long price = 0;
    for (int i = 0; i < parts.length && price < NEVER; i++) {
      Branch child = branch.ordered.get(i);
      price +=
          parts[i] == 0
              ? 0
              : child.price
                  + (child.children.isEmpty() ? 0 : pricesOf(child, depth + 1)[parts[i] / unit]);
    }
    return Math.min(price, NEVER);
  }
}

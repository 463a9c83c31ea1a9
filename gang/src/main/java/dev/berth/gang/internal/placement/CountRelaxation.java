package dev.berth.gang.internal.placement;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/*
 * Divides the like items of each group among its options, in fractions, so that the sum of every
 * row reaches its target.
 *
 * This is the first phase of the simplex method, with generalised upper bounds: each group has a
 * "key" option that takes whatever its others leave, so the basis has only one column for each row,
 * however many groups there are. Options are not listed. A group is asked for one that is worth more
 * than its key at the rows' present prices.
 */
final class CountRelaxation {
  static final double TOLERANCE = 1e-6;
  private static final double TINY = 1e-9;

  /**
   * One use of an item.
   *
   * @param rows what it adds to each row
   * @param spread for a node, whether shares go to its emptiest cards
   */
  @SuppressWarnings("ArrayRecordComponent") // Options are never compared.
  record Option(double[] rows, boolean spread) {
    double worth(double[] prices) {
      double sum = 0;
      for (int row = 0; row < rows.length; row++) {
        sum += rows[row] * prices[row];
      }
      return sum;
    }
  }

  /** Without a better option, {@code certain} says whether there is none. */
  record Offer(@Nullable Option better, boolean certain) {}

  /** Finds a group's option that is worth more than some amount. */
  @FunctionalInterface
  interface Pricer {
    Offer offer(int group, double[] prices, double toBeat);
  }

  /** So many of a group's items take an option. */
  record Share(int group, Option option, double items) {}

  enum Result {
    SOLVED,
    IMPOSSIBLE,
    UNKNOWN
  }

  /** The group of a column that stands for what a row lacks. */
  private static final int DEFICIT = -1;

  private static final int SURPLUS = -2;

  private final int rows;
  private final int[] items;
  private final Pricer pricer;
  private final WorkBudget budget;
  private final Share[] keys;
  private final Share[] basis;
  private final double[] prices;
  private double[][] inverse = {};

  /** Every item begins with its group's option in {@code first}. */
  CountRelaxation(
      double[] targets, int[] items, List<Option> first, Pricer pricer, WorkBudget budget) {
    this.items = items;
    this.pricer = pricer;
    this.budget = budget;
    rows = targets.length;
    prices = new double[rows];
    keys = new Share[items.length];
    double[] lacking = targets.clone();
    for (int group = 0; group < items.length; group++) {
      keys[group] = new Share(group, first.get(group), items[group]);
      for (int row = 0; row < rows; row++) {
        lacking[row] -= items[group] * first.get(group).rows[row];
      }
    }
    basis = new Share[rows];
    for (int row = 0; row < rows; row++) {
      basis[row] =
          lacking[row] > 0
              ? new Share(DEFICIT, unit(row, 1), lacking[row])
              : new Share(SURPLUS, unit(row, -1), -lacking[row]);
    }
    budget.spend((long) rows * items.length);
  }

  private Option unit(int row, int sign) {
    double[] column = new double[rows];
    column[row] = sign;
    return new Option(column, false);
  }

  /** The lots order the groups, which decides between equally good solutions. */
  Result solve(Random lots) {
    List<Integer> order = new ArrayList<>();
    IntStream.range(0, items.length).filter(group -> items[group] > 0).forEach(order::add);
    Collections.shuffle(order, lots);
    boolean sound = factorize();
    boolean certain = true;
    int next = 0;
    int unimproved = 0;
    while (sound && !budget.isSpent()) {
      if (deficit() <= TOLERANCE) {
        return Result.SOLVED;
      }
      Share entering = surplusToEnter();
      while (entering == null && unimproved < order.size() && !budget.isSpent()) {
        int group = order.get(next);
        Offer offer = pricer.offer(group, prices, keys[group].option.worth(prices) + TINY);
        certain &= offer.certain;
        entering = offer.better == null ? null : new Share(group, offer.better, 0);
        unimproved++;
        next = (next + 1) % order.size();
      }
      if (entering == null) {
        return certain && unimproved == order.size() ? Result.IMPOSSIBLE : Result.UNKNOWN;
      }
      sound = pivot(entering) && factorize();
      certain = true;
      unimproved = 0;
    }
    return Result.UNKNOWN;
  }

  /** The solution. At most as many groups as there are rows have more than one share. */
  List<Share> shares() {
    List<Share> shares = new ArrayList<>(List.of(keys));
    shares.addAll(List.of(basis));
    shares.removeIf(share -> share.group < 0 || share.items <= TOLERANCE);
    return shares;
  }

  private double deficit() {
    double sum = 0;
    for (Share share : basis) {
      sum += share.group == DEFICIT ? share.items : 0;
    }
    return sum;
  }

  private @Nullable Share surplusToEnter() {
    for (int row = 0; row < rows; row++) {
      if (prices[row] < -TINY) {
        return new Share(SURPLUS, unit(row, -1), 0);
      }
    }
    return null;
  }

  /** What a row gains when one item moves from its group's key to this option. */
  private double gain(Share share, int row) {
    return share.option.rows[row] - (share.group < 0 ? 0 : keys[share.group].option.rows[row]);
  }

  /** Moves items to an option until another has none left. False if rounding errors prevent it. */
  private boolean pivot(Share entering) {
    double[] falls = new double[rows];
    for (int row = 0; row < rows; row++) {
      double gain = gain(entering, row);
      for (int i = 0; i < rows; i++) {
        falls[i] += inverse[i][row] * gain;
      }
    }
    double moved = Double.POSITIVE_INFINITY;
    int leaving = -1;
    boolean keyLeaves = false;
    // The position after the basis stands for the entering column, whose group's key may run out.
    for (int i = 0; i <= rows; i++) {
      if (i < rows && falls[i] > TINY && basis[i].items / falls[i] < moved) {
        moved = basis[i].items / falls[i];
        leaving = i;
        keyLeaves = false;
      }
      int group = i < rows ? basis[i].group : entering.group;
      double fall = group < 0 ? 0 : keyFall(group, entering, falls);
      if (fall > TINY && keys[group].items / fall < moved) {
        moved = keys[group].items / fall;
        leaving = i;
        keyLeaves = true;
      }
    }
    if (leaving < 0) {
      return false;
    }
    for (int i = 0; i < rows; i++) {
      basis[i] = plus(basis[i], -moved * falls[i]);
    }
    Share entered = plus(entering, moved);
    for (int i = 0; i <= rows; i++) {
      int group = i < rows ? basis[i].group : entering.group;
      if (group >= 0) {
        double rest = items[group] - (group == entering.group ? moved : 0);
        for (Share share : basis) {
          rest -= share.group == group ? share.items : 0;
        }
        keys[group] = new Share(group, keys[group].option, Math.max(0, rest));
      }
    }
    if (keyLeaves) {
      Share key = leaving < rows ? basis[leaving] : entered;
      keys[key.group] = key;
    }
    if (leaving < rows) {
      basis[leaving] = entered;
    }
    return true;
  }

  private double keyFall(int group, Share entering, double[] falls) {
    double fall = group == entering.group ? 1 : 0;
    for (int i = 0; i < rows; i++) {
      fall -= basis[i].group == group ? falls[i] : 0;
    }
    return fall;
  }

  private static Share plus(Share share, double more) {
    return new Share(share.group, share.option, Math.max(0, share.items + more));
  }

  /** Inverts the basis afresh, so that errors do not build up, and prices the rows. */
  private boolean factorize() {
    double[][] matrix = new double[rows][2 * rows];
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < rows; i++) {
        matrix[row][i + rows] = gain(basis[i], row);
      }
      matrix[row][row] = 1;
    }
    budget.spend(4L * rows * rows);
    for (int i = 0; i < rows; i++) {
      if (!eliminate(matrix, i)) {
        return false;
      }
    }
    inverse = matrix;
    for (int row = 0; row < rows; row++) {
      prices[row] = 0;
      for (int i = 0; i < rows; i++) {
        prices[row] += basis[i].group == DEFICIT ? inverse[i][row] : 0;
      }
    }
    return true;
  }

  /** One step of Gauss-Jordan on the right half of a matrix. */
  private boolean eliminate(double[][] matrix, int step) {
    int column = step + rows;
    int largest = step;
    for (int row = step + 1; row < rows; row++) {
      largest = Math.abs(matrix[row][column]) > Math.abs(matrix[largest][column]) ? row : largest;
    }
    double[] pivot = matrix[largest];
    matrix[largest] = matrix[step];
    matrix[step] = pivot;
    double divisor = pivot[column];
    if (Math.abs(divisor) < TINY) {
      return false;
    }
    for (int i = 0; i < pivot.length; i++) {
      pivot[i] /= divisor;
    }
    for (int row = 0; row < rows; row++) {
      double factor = matrix[row][column];
      if (row != step && factor != 0) {
        budget.spend(rows / 4);
        for (int i = 0; i < pivot.length; i++) {
          matrix[row][i] -= factor * pivot[i];
        }
      }
    }
    return true;
  }
}

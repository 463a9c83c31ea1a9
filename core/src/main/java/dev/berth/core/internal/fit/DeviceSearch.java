package dev.berth.core.internal.fit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/*
 * Gives each need its devices, by backtracking.
 *
 * Most searches take the first devices that are open and are done. Once a choice has failed, that
 * device is ruled out for the rest of the branch, so no set is tried in two orders. If failures go
 * on, so are all devices like it, and each step must leave a matching of needs to devices. That
 * makes asking for one more than exist fail at once, however the requests overlap.
 */
final class DeviceSearch {
  /** The failures after which the costlier pruning pays. */
  private static final int EASY = 6;

  private static final Comparator<DeviceNeed> HARDEST_FIRST =
      Comparator.<DeviceNeed>comparingInt(need -> -need.request.leastShare())
          .thenComparingInt(need -> need.candidates.length - need.count);

  private record Ban(DeviceNeed need, int at) {}

  private final DeviceUse use;
  private final List<DeviceNeed> needs;
  private final boolean best;
  private final LongPredicate leavesEnough;
  private final List<Ban> bans = new ArrayList<>(0);
  private @Nullable DeviceSymmetry symmetry;
  private int failures;
  private int stepsLeft;

  /**
   * Prepares a search.
   *
   * @param best whether to try first the devices that rule out the least, and not just the first
   * @param leavesEnough judges the cards that a solution takes
   */
  DeviceSearch(
      DeviceUse use, List<DeviceNeed> needs, boolean best, LongPredicate leavesEnough, int steps) {
    this.use = use;
    this.needs = new ArrayList<>(needs);
    this.needs.sort(HARDEST_FIRST);
    this.best = best;
    this.leavesEnough = leavesEnough;
    stepsLeft = steps;
  }

  /** If it returns true, the needs have their devices. */
  boolean solve() {
    return mayFit() && extend(0);
  }

  int stepsLeft() {
    return stepsLeft;
  }

  private boolean extend(int from) {
    int next = from;
    while (next < needs.size() && needs.get(next).missing == 0) {
      next++;
    }
    if (next == needs.size()) {
      return leavesEnough.test(use.cardsTaken());
    }
    DeviceNeed need = needs.get(next);
    int bansBefore = bans.size();
    for (int at = choose(need); at >= 0 && stepsLeft > 0; at = mayFit() ? choose(need) : -1) {
      stepsLeft--;
      need.take(at, 1, use);
      if ((failures == 0 || (leavesEnough.test(use.cardsTaken()) && mayFit())) && extend(next)) {
        return true;
      }
      need.take(at, -1, use);
      failures++;
      ruleOut(need, at);
    }
    while (bans.size() > bansBefore) {
      Ban ban = bans.remove(bans.size() - 1);
      ban.need.bans[ban.at]--;
    }
    return false;
  }

  private boolean mayFit() {
    for (int i = 0; i < needs.size(); i++) {
      DeviceNeed need = needs.get(i);
      if (need.open(use, need.missing) < need.missing) {
        return false;
      }
    }
    return failures < EASY
        || (hasShares() && CounterBounds.suffice(needs, use) && DeviceMatching.exists(needs, use));
  }

  /** Whether the cards that are open have as much left as the needs cost. */
  private boolean hasShares() {
    long cards = 0;
    long lacking = 0;
    for (DeviceNeed need : needs) {
      if (need.missing > 0 && need.request.leastShare() > 0 && !need.request.adminAccess()) {
        lacking += (long) need.missing * need.request.leastShare();
        cards |= openCards(need, use);
      }
    }
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      lacking -= use.freeShare(Long.numberOfTrailingZeros(rest));
    }
    return lacking <= 0;
  }

  static long openCards(DeviceNeed need, DeviceUse use) {
    long cards = 0;
    for (int at = 0; at < need.candidates.length; at++) {
      int card = use.table.card[need.candidates[at]];
      cards |= card >= 0 && need.isOpen(at, use) ? 1L << card : 0;
    }
    return cards;
  }

  private int choose(DeviceNeed need) {
    int chosen = -1;
    long lowest = Long.MAX_VALUE;
    for (int at = 0; at < need.candidates.length && (best || chosen < 0); at++) {
      long price = !need.isOpen(at, use) ? Long.MAX_VALUE : best ? priceOf(need, at) : 0;
      if (price < lowest) {
        lowest = price;
        chosen = at;
      }
    }
    return chosen;
  }

  /**
   * Orders by the cards that are preferred, then by what is ruled out, and then fullest card first.
   */
  private long priceOf(DeviceNeed need, int at) {
    int device = need.candidates[at];
    int card = use.table.card[device];
    boolean alone = use.table.group[device].length == 1 || need.request.adminAccess();
    long price =
        (alone ? 0 : use.lossOf(device)) * (Gpu.WHOLE + 1) + (card < 0 ? 0 : use.freeShare(card));
    return card >= 0 && (need.preferredCards >> card & 1) == 0 ? price + (1L << 60) : price;
  }

  /** No solution gives this device to this need, and so none gives a like one to a like need. */
  private void ruleOut(DeviceNeed failed, int at) {
    if (symmetry == null && failures >= EASY) {
      symmetry = new DeviceSymmetry(needs, new DeviceUse(use.node), use);
    }
    int device = failed.candidates[at];
    boolean symmetric =
        symmetry != null && needs.stream().noneMatch(it -> it.request.adminAccess());
    for (DeviceNeed need : needs) {
      if (need.missing > 0 && need.isLike(failed)) {
        for (int other = 0; other < need.candidates.length; other++) {
          if (other == at
              || (symmetric
                  && need.isOpen(other, use)
                  && requireNonNull(symmetry).areAlike(device, need.candidates[other]))) {
            need.bans[other]++;
            bans.add(new Ban(need, other));
          }
        }
      }
    }
  }
}

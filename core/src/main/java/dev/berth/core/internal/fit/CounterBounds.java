package dev.berth.core.internal.fit;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.DeviceTable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Bounds on how many devices can be had together, where they overlap as MIG instances do. */
final class CounterBounds {
  private CounterBounds() {}

  /** False if the counters surely do not suffice for what some needs still lack. */
  static boolean suffice(List<DeviceNeed> needs, DeviceUse use) {
    if (use.table.limits.length == 0) {
      return true;
    }
    BitSet drawnOn = new BitSet();
    long demand = 0;
    for (DeviceNeed need : needs) {
      if (need.missing > 0 && !need.request.adminAccess()) {
        int[] open = need.openDevices(use);
        int lacking = 0;
        for (DeviceNeed other : needs) {
          lacking += need.covers(other) ? other.missing : 0;
        }
        if (lacking > need.missing && mostAtOnce(need.freeDevices(use), use) < lacking) {
          return false;
        }
        if (mostAtOnce(open, use) < need.missing) {
          return false;
        }
        demand =
            LongMath.saturatedAdd(
                demand,
                LongMath.saturatedMultiply(need.missing, leastDraw(open, use.table, drawnOn)));
      }
    }
    return demand <= left(drawnOn, use);
  }

  /** An upper bound on how many of some free devices can be taken together. */
  static int mostAtOnce(int[] devices, DeviceUse use) {
    DeviceTable table = use.table;
    if (table.limits.length == 0) {
      return devices.length;
    }
    int most = 0;
    boolean[] counted = new boolean[devices.length];
    int[] tied = new int[devices.length];
    for (int first = 0; first < devices.length; first++) {
      int[] group = table.group[devices[first]];
      int size = 0;
      for (int i = counted[first] ? devices.length : first;
          i < devices.length && size < group.length;
          i++) {
        if (table.group[devices[i]][0] == group[0]) {
          tied[size++] = devices[i];
          counted[i] = true;
        }
      }
      most += size <= 1 ? size : mostOfOneGroup(Arrays.copyOf(tied, size), use);
    }
    return most;
  }

  /** A counter that all of them draw on limits them, and so does the sum of all their counters. */
  private static int mostOfOneGroup(int[] devices, DeviceUse use) {
    BitSet drawnOn = new BitSet();
    long each = leastDraw(devices, use.table, drawnOn);
    long most = each == 0 ? devices.length : Math.min(devices.length, left(drawnOn, use) / each);
    for (int counter : use.table.counters[devices[0]]) {
      long least = Long.MAX_VALUE;
      for (int i = 0; i < devices.length && least > 0; i++) {
        int at = Ints.indexOf(use.table.counters[devices[i]], counter);
        least = at < 0 ? 0 : Math.min(least, use.table.amounts[devices[i]][at]);
      }
      most = least == 0 ? most : Math.min(most, use.left(counter) / least);
    }
    return (int) most;
  }

  /** The least that one of them draws on all counters together. It notes those counters. */
  private static long leastDraw(int[] devices, DeviceTable table, BitSet drawnOn) {
    long least = Long.MAX_VALUE;
    for (int device : devices) {
      long sum = 0;
      for (int i = 0; i < table.counters[device].length; i++) {
        drawnOn.set(table.counters[device][i]);
        sum = LongMath.saturatedAdd(sum, table.amounts[device][i]);
      }
      least = Math.min(least, sum);
    }
    // Beside sums that may have saturated, so large a draw proves nothing.
    return least > Long.MAX_VALUE >> 13 ? 0 : least;
  }

  private static long left(BitSet counters, DeviceUse use) {
    long sum = 0;
    for (int at = counters.nextSetBit(0); at >= 0; at = counters.nextSetBit(at + 1)) {
      sum = LongMath.saturatedAdd(sum, use.left(at));
    }
    return sum;
  }
}

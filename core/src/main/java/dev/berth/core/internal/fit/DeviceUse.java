package dev.berth.core.internal.fit;

import dev.berth.core.internal.ledger.DeviceTable;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Device;
import java.util.List;

/** What is in use of a node's devices, counters and cards, as a search takes more. */
final class DeviceUse {
  final NodeState node;
  final DeviceTable table;
  private final boolean[] taken;
  private final long[] left;

  // By card, the thousandths that the search has taken, and the part of that in partitions.
  private final int[] shares;
  private final int[] partitions;

  // The first device of the group that was weighed last, unless anything has been taken since.
  private int weighedGroup = -1;
  private long worthOfGroup;

  DeviceUse(NodeState node) {
    this.node = node;
    table = node.inventory().table();
    taken = new boolean[table.size()];
    left = table.limits.clone();
    shares = new int[Long.SIZE - Long.numberOfLeadingZeros(node.presentGpuBits())];
    partitions = new int[shares.length];
    for (int i = 0; i < node.allocationCount(); i++) {
      List<Device> held = node.allocation(i).held().occupied();
      for (int d = 0; d < held.size(); d++) {
        int at = table.positionOf(held.get(d).name());
        // A reservation may lie on a device whose pod has yet to leave.
        if (at >= 0 && !taken[at]) {
          draw(at, 1);
        }
      }
    }
  }

  boolean isFree(int device) {
    if (taken[device]) {
      return false;
    }
    int[] counters = table.counters[device];
    for (int i = 0; i < counters.length; i++) {
      if (table.amounts[device][i] > left[counters[i]]) {
        return false;
      }
    }
    return table.card[device] < 0 || hasRoomOnItsCard(device);
  }

  private boolean hasRoomOnItsCard(int position) {
    int card = table.card[position];
    return freeShare(card) >= table.share[position]
        && switch (table.kind[position]) {
          case CARD -> (node.idleGpuBits() >> card & 1) != 0;
          case SLICE -> (node.partitionedGpuBits() >> card & 1) == 0 && partitions[card] == 0;
          case PARTITION -> node.takesPartitions(card) && shares[card] == partitions[card];
          case OTHER -> true;
        };
  }

  int freeShare(int card) {
    return node.freeGpuShare(card) - shares[card];
  }

  long left(int counter) {
    return left[counter];
  }

  boolean isTaken(int device) {
    return taken[device];
  }

  /** Takes a device, or with a sign of -1 gives it back. */
  void take(int position, int sign) {
    draw(position, sign);
    int card = table.card[position];
    if (card >= 0) {
      Device device = table.device(position);
      shares[card] += sign * device.gpuShare();
      partitions[card] += device.kind() == Device.Kind.PARTITION ? sign * device.gpuShare() : 0;
    }
  }

  private void draw(int device, int sign) {
    weighedGroup = -1;
    taken[device] = sign > 0;
    for (int i = 0; i < table.counters[device].length; i++) {
      left[table.counters[device][i]] -= sign * table.amounts[device][i];
    }
  }

  /** The cards of which the search has taken any part. */
  long cardsTaken() {
    long bits = 0;
    for (int card = 0; card < shares.length; card++) {
      bits |= shares[card] > 0 ? 1L << card : 0;
    }
    return bits;
  }

  /**
   * What taking a free device would rule out. A large part of a card weighs more than many small.
   */
  long lossOf(int device) {
    int[] group = table.group[device];
    if (weighedGroup != group[0]) {
      worthOfGroup = worthOfFree(group);
    }
    take(device, 1);
    long loss = worthOfGroup - worthOfFree(group);
    take(device, -1);
    weighedGroup = group[0];
    return loss;
  }

  private long worthOfFree(int[] devices) {
    long sum = 0;
    for (int device : devices) {
      long share = Math.max(1, table.share[device]);
      sum += isFree(device) ? share * share : 0;
    }
    return sum;
  }
}

package dev.berth.core.internal.fit;

import dev.berth.core.internal.ledger.DeviceTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells which devices can stand in for each other, such as the same instance on two empty cards.
 */
final class DeviceSymmetry {
  private final List<DeviceNeed> needs;
  private final DeviceUse unused;
  private final DeviceUse use;

  /** By a group's first device, a number from 1 for all that a search reads of it, once asked. */
  private final int[] groupKind;

  private final Map<Object, Integer> kinds = new HashMap<>();

  /** Takes a node on which the search has taken nothing. */
  DeviceSymmetry(List<DeviceNeed> needs, DeviceUse unused, DeviceUse use) {
    this.needs = needs;
    this.unused = unused;
    this.use = use;
    groupKind = new int[unused.table.size()];
  }

  private int kindOf(int[] group) {
    if (groupKind[group[0]] == 0) {
      groupKind[group[0]] =
          kinds.computeIfAbsent(describe(group, needs, unused), it -> kinds.size() + 1);
    }
    return groupKind[group[0]];
  }

  /** Names counters and cards by their order in the group, so that like groups read alike. */
  private static List<Object> describe(int[] group, List<DeviceNeed> needs, DeviceUse use) {
    DeviceTable table = use.table;
    List<Object> parts = new ArrayList<>();
    Map<Integer, Integer> counters = new HashMap<>();
    Map<Integer, Integer> cards = new HashMap<>();
    for (int device : group) {
      int card = table.card[device];
      Collections.addAll(
          parts, table.device(device).kind(), table.device(device).gpuShare(), use.isFree(device));
      if (card >= 0) {
        if (!cards.containsKey(card)) {
          parts.add(use.node.gpuSignature(card));
        }
        parts.add(cards.computeIfAbsent(card, it -> cards.size()));
      }
      for (int i = 0; i < table.counters[device].length; i++) {
        int counter = table.counters[device][i];
        parts.add(
            List.of(
                counters.computeIfAbsent(counter, it -> counters.size()),
                table.amounts[device][i],
                use.left(counter)));
      }
      for (DeviceNeed need : needs) {
        parts.add(Arrays.binarySearch(need.candidates, device) >= 0);
        parts.add(card < 0 || (need.allowedCards >> card & 1) != 0);
        need.rules.forEach(rule -> parts.add(rule.values[device]));
      }
    }
    return parts;
  }

  /** Whether swapping the groups of two devices changes nothing that is still to be decided. */
  boolean areAlike(int device, int other) {
    int[] ours = use.table.group[device];
    int[] theirs = use.table.group[other];
    if (ours.length != theirs.length
        || Arrays.binarySearch(ours, device) != Arrays.binarySearch(theirs, other)) {
      return false;
    }
    for (int place = 0; place < ours.length; place++) {
      if (use.isTaken(ours[place]) != use.isTaken(theirs[place])) {
        return false;
      }
    }
    return kindOf(ours) == kindOf(theirs);
  }
}

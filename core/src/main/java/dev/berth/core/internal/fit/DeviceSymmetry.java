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
  private final DeviceUse use;

  /** By device, a number for all that a search reads of its group. */
  private final int[] groupKind;

  private final int[] placeInGroup;

  /** Takes a node on which the search has taken nothing. */
  DeviceSymmetry(List<DeviceNeed> needs, DeviceUse unused, DeviceUse use) {
    this.use = use;
    DeviceTable table = unused.table;
    groupKind = new int[table.size()];
    placeInGroup = new int[table.size()];
    Map<Object, Integer> kinds = new HashMap<>();
    for (int first = 0; first < table.size(); first++) {
      int[] group = table.group[first];
      if (group[0] == first) {
        int kind = kinds.computeIfAbsent(describe(group, needs, unused), it -> kinds.size());
        for (int place = 0; place < group.length; place++) {
          groupKind[group[place]] = kind;
          placeInGroup[group[place]] = place;
        }
      }
    }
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
        parts.add(cards.computeIfAbsent(card, it -> cards.size()));
        parts.add(use.node.gpuSignature(card));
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
    if (groupKind[device] != groupKind[other] || placeInGroup[device] != placeInGroup[other]) {
      return false;
    }
    int[] ours = use.table.group[device];
    int[] theirs = use.table.group[other];
    for (int place = 0; place < ours.length; place++) {
      if (use.isTaken(ours[place]) != use.isTaken(theirs[place])) {
        return false;
      }
    }
    return true;
  }
}

package dev.berth.gang.internal;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How many members of each group of an ask each node could take, for one claimant. */
final class Census {
  final CellRequest cellRequest;

  /** The slots of the nodes that could take any member, ascending. */
  final int[] slots;

  /** By group and then by position in {@link #slots}. */
  private final int[][] copies;

  private final BitSet avoided = new BitSet();
  private final Ask ask;

  /** The members that could go to a domain, by group, and those that could on preferred nodes. */
  static final class Count {
    final int[] byGroup;
    final int[] preferredByGroup;

    Count(int groups) {
      byGroup = new int[groups];
      preferredByGroup = new int[groups];
    }
  }

  /** With {@code states}, nodes are counted as it gives them; null counts them as they are. */
  Census(Workspace space, Ask ask, CellRequest cellRequest, NodeState @Nullable [] states) {
    this.ask = ask;
    this.cellRequest = cellRequest;
    Ledger ledger = space.ledger;
    List<Capacity> capacities =
        ask.groups.stream().map(group -> new Capacity(space, ask, group, cellRequest)).toList();
    int[] found = new int[ledger.slotCount()];
    copies = new int[capacities.size()][16];
    int count = 0;
    for (int slot = 0; slot < found.length; slot++) {
      boolean any = false;
      for (int g = 0; g < copies.length; g++) {
        Capacity capacity = capacities.get(g);
        int here =
            states != null
                ? capacity.copies(states[slot])
                : capacity.mayFit(ledger.columns(), slot) ? capacity.copies(ledger.at(slot)) : 0;
        if (here > 0) {
          copies[g] = Ints.ensureCapacity(copies[g], count + 1, count);
          copies[g][count] = here;
          avoided.set(count, avoided.get(count) || !capacity.preferred);
          any = true;
        }
      }
      if (any) {
        found[count++] = slot;
      }
    }
    slots = Arrays.copyOf(found, count);
  }

  int copies(int group, int position) {
    return position < copies[group].length ? copies[group][position] : 0;
  }

  /** Sums the nodes by the domains of a level. Domains that could take nobody are left out. */
  SortedMap<Integer, Count> byDomain(Level level) {
    SortedMap<Integer, Count> counts = new TreeMap<>();
    Count count = null;
    int lastArea = -1;
    for (int position = 0; position < slots.length; position++) {
      int area = level.areaOf(slots[position]);
      if (area < 0) {
        continue;
      }
      if (count == null || area != lastArea) {
        count = counts.computeIfAbsent(area, unused -> new Count(copies.length));
        lastArea = area;
      }
      for (int g = 0; g < copies.length; g++) {
        int here = copies(g, position);
        count.byGroup[g] = IntMath.saturatedAdd(count.byGroup[g], here);
        count.preferredByGroup[g] =
            IntMath.saturatedAdd(count.preferredByGroup[g], avoided.get(position) ? 0 : here);
      }
    }
    return counts;
  }

  /** The most members that one node could take. */
  int mostOnOneNode() {
    int most = 0;
    for (int position = 0; position < slots.length; position++) {
      int members = 0;
      for (int g = 0; g < copies.length; g++) {
        members += copies(g, position);
      }
      most = Math.max(most, members);
    }
    return most;
  }

  /** The members that these counts by group make room for. */
  int members(int[] byGroup) {
    int members = 0;
    for (int g = 0; g < byGroup.length; g++) {
      members += Math.min(byGroup[g], ask.groups.get(g).size());
    }
    return members;
  }

  boolean suffices(int[] byGroup) {
    return members(byGroup) >= ask.needed
        && (ask.neededByRole.isEmpty()
            || new Progress(ask).reachable(group -> byGroup[ask.groups.indexOf(group)]));
  }
}

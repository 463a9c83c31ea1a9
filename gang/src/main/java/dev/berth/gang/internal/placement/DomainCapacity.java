package dev.berth.gang.internal.placement;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How many members of each pod set of a request each node could take, for one cell request. */
public final class DomainCapacity {
  final CellRequest cellRequest;

  /** The slots of the nodes that could take any member, ascending. */
  final int[] slots;

  /** By pod set and then by position in {@link #slots}. */
  private final int[][] copies;

  private final BitSet avoided;

  /** Null if all nodes are counted. */
  final Preferences.@Nullable Narrowing narrowing;

  private final PlacementRequest request;

  /** The members that could go to a domain, by pod set, and those that could on preferred nodes. */
  static final class Count {
    final int[] byPodSet;
    final int[] preferredByPodSet;

    Count(int podSets) {
      byPodSet = new int[podSets];
      preferredByPodSet = new int[podSets];
    }
  }

  /** A null counter counts the nodes as they are. */
  DomainCapacity(
      ClusterState cluster,
      PlacementRequest request,
      CellRequest cellRequest,
      NodeCapacity.@Nullable Counter counter) {
    this.request = request;
    this.cellRequest = cellRequest;
    avoided = new BitSet();
    narrowing = null;
    Ledger ledger = cluster.ledger();
    List<NodeCapacity> capacities =
        request.podSets().stream()
            .map(podSet -> new NodeCapacity(cluster, request, podSet, cellRequest))
            .toList();
    BitSet[] allowed =
        request.podSets().stream()
            .map(podSet -> cluster.allowedNodes(request, podSet))
            .toArray(BitSet[]::new);
    int[] found = new int[16];
    copies = new int[capacities.size()][16];
    int count = 0;
    BitSet worthCounting = counter == null ? withRoom(allowed, ledger.columns()) : counter.slots();
    for (int slot = worthCounting.nextSetBit(0);
        slot >= 0;
        slot = worthCounting.nextSetBit(slot + 1)) {
      boolean any = false;
      for (int g = 0; g < copies.length; g++) {
        NodeCapacity nodeCapacity = capacities.get(g);
        int here =
            counter != null
                ? (allowed[g].get(slot) ? counter.copies(nodeCapacity, slot) : 0)
                : nodeCapacity.mayFit(ledger.columns(), slot) && allowed[g].get(slot)
                    ? nodeCapacity.copies(ledger.at(slot))
                    : 0;
        if (here > 0) {
          copies[g] = Ints.ensureCapacity(copies[g], count + 1, count);
          copies[g][count] = here;
          avoided.set(count, avoided.get(count) || !nodeCapacity.preferred());
          any = true;
        }
      }
      if (any) {
        found = Ints.ensureCapacity(found, count + 1, count);
        found[count++] = slot;
      }
    }
    slots = Arrays.copyOf(found, count);
  }

  /** The counts of another, less the nodes that a narrowing keeps members from. */
  DomainCapacity(DomainCapacity all, Preferences.Narrowing narrowing) {
    this.narrowing = narrowing;
    request = all.request;
    cellRequest = all.cellRequest;
    slots = all.slots;
    avoided = all.avoided;
    copies = all.copies.clone();
    for (int g = 0; g < copies.length; g++) {
      if (narrowing.concerns(request.podSets().get(g))) {
        int podSet = g;
        copies[g] =
            IntStream.range(0, slots.length)
                .map(at -> narrowing.slots().get(slots[at]) ? all.copies(podSet, at) : 0)
                .toArray();
      }
    }
  }

  /** Adds the slots of the nodes with room for a member of a pod set. */
  void addSlotsOf(int podSet, BitSet into) {
    for (int position = 0; position < slots.length; position++) {
      if (copies(podSet, position) > 0) {
        into.set(slots[position]);
      }
    }
  }

  private BitSet withRoom(BitSet[] allowed, Columns columns) {
    BitSet any = new BitSet();
    for (int g = 0; g < allowed.length; g++) {
      BitSet roomy = request.podSets().get(g).fit().candidates(columns);
      BitSet both = (BitSet) (roomy == null ? allowed[g] : roomy).clone();
      both.and(allowed[g]);
      any.or(both);
    }
    return any;
  }

  int copies(int podSet, int position) {
    return position < copies[podSet].length ? copies[podSet][position] : 0;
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
        count.byPodSet[g] = IntMath.saturatedAdd(count.byPodSet[g], here);
        count.preferredByPodSet[g] =
            IntMath.saturatedAdd(count.preferredByPodSet[g], avoided.get(position) ? 0 : here);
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

  /** The members that these counts by pod set make room for. */
  int members(int[] byPodSet) {
    int members = 0;
    for (int g = 0; g < byPodSet.length; g++) {
      members += Math.min(byPodSet[g], request.podSets().get(g).size());
    }
    return members;
  }

  boolean suffices(int[] byPodSet) {
    return members(byPodSet) >= request.needed()
        && (request.neededByRole().isEmpty()
            || new MinMemberTracker(request)
                .reachable(podSet -> byPodSet[request.podSets().indexOf(podSet)]));
  }
}

package dev.berth.core.internal.fit;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Counts a node's free devices for a pod's requests, each by itself. */
public final class DeviceRoom {
  private final NodeState node;
  private final DeviceUse use;
  private final long allowedCards;

  public DeviceRoom(NodeState node, long allowedCards) {
    this.node = node;
    this.use = new DeviceUse(node);
    this.allowedCards = allowedCards;
  }

  /** How many devices a request without alternatives needs here. */
  public int needed(DeviceRequest request) {
    return request.takesAll()
        ? Math.max(request.count(), matches(request).length)
        : request.count();
  }

  /** How many of its devices are free. They may rule each other out. */
  public int free(DeviceRequest request) {
    int free = 0;
    for (int device : matches(request)) {
      free += request.adminAccess() || isOpen(device) ? 1 : 0;
    }
    return free;
  }

  private int[] matches(DeviceRequest request) {
    return node.inventory().matches(request).devices();
  }

  private boolean isOpen(int device) {
    int card = use.table.card[device];
    return (card < 0 || (allowedCards >> card & 1) != 0) && use.isFree(device);
  }

  /** An upper bound on how many such pods the devices have room for. */
  public long copies(Pod pod) {
    long copies = Integer.MAX_VALUE;
    Map<Object, Integer> asked = new HashMap<>();
    for (DeviceClaim claim : pod.deviceClaims()) {
      for (DeviceRequest request : claim.requests()) {
        long own = request.alternatives().stream().mapToLong(it -> copies(it, needed(it))).sum();
        if (request.alternatives().isEmpty()) {
          // Requests for the same devices add up.
          Object devices = request.adminAccess() ? request : Ints.asList(matches(request));
          own = copies(request, asked.merge(devices, needed(request), Integer::sum));
        }
        copies = Math.min(copies, own);
      }
      for (DeviceClaim.Constraint constraint : claim.constraints()) {
        copies =
            constraint.distinct() ? copies : Math.min(copies, copiesMatching(claim, constraint));
      }
    }
    return copies;
  }

  private long copies(DeviceRequest request, int each) {
    if (request.adminAccess()) {
      return free(request) >= each ? Integer.MAX_VALUE : 0;
    }
    int[] open = Arrays.stream(matches(request)).filter(this::isOpen).toArray();
    return CounterBounds.mostAtOnce(open, use) / each;
  }

  /** Each copy lies on one value of the attribute. */
  private long copiesMatching(DeviceClaim claim, DeviceClaim.Constraint constraint) {
    int[] values = node.inventory().values(constraint.attribute());
    long[] copies = new long[values.length];
    Arrays.fill(copies, Integer.MAX_VALUE);
    for (DeviceRequest request : claim.requests()) {
      if (request.alternatives().isEmpty()
          && !request.adminAccess()
          && (constraint.requests().isEmpty() || constraint.requests().contains(request.name()))) {
        int[] free = new int[values.length];
        for (int device : matches(request)) {
          if (values[device] >= 0 && isOpen(device)) {
            free[values[device]]++;
          }
        }
        Arrays.setAll(copies, value -> Math.min(copies[value], free[value] / needed(request)));
      }
    }
    return Arrays.stream(copies).sum();
  }

  /** Equal for nodes that have the same devices free. */
  static Object signature(NodeState node) {
    DeviceUse use = new DeviceUse(node);
    BitSet taken = new BitSet();
    IntStream.range(0, use.table.size()).filter(use::isTaken).forEach(taken::set);
    return List.of(
        node.inventory(),
        taken,
        Lists.transform(GpuSet.ofBits(node.presentGpuBits()).toList(), node::gpuSignature));
  }
}

package dev.berth.core.internal.facts;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.HeldDevices;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.GpuChooser;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Books what the host reports, whether or not it fits, in the caller's transaction. Then it moves
 * provisional cards that collide with recorded ones, and cancels reservations that no longer fit.
 */
public final class FactApplier {
  private final Ledger ledger;

  public FactApplier(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Adds or changes a node, and returns the reservations that this cancelled. */
  public List<Allocation> putNode(Node node) {
    NodeState before = ledger.node(node.name());
    if (before != null && before.known() && before.node().equals(node)) {
      return List.of();
    }
    ledger.putNode(node);
    return settle(node.name(), true);
  }

  /** Returns the node as this fact would leave it, if it is known. */
  public Optional<Node> withReady(String node, boolean ready) {
    return known(node).map(state -> state.node().withReady(ready));
  }

  /** Returns the node as this fact would leave it, if it and its card are known. */
  public Optional<Node> withGpuHealthy(String node, int gpu, boolean healthy) {
    return known(node)
        .filter(state -> state.gpu(gpu) != null)
        .map(state -> state.node().withGpuHealthy(gpu, healthy));
  }

  private Optional<NodeState> known(String node) {
    return Optional.ofNullable(ledger.node(node)).filter(NodeState::known);
  }

  /** Removes a node, and returns its allocations and the reservations cancelled with them. */
  public List<Allocation> removeNode(String name) {
    List<Allocation> gone = new ArrayList<>(ledger.removeNode(name));
    for (Allocation allocation : List.copyOf(gone)) {
      if (allocation.state() == Placement.State.RESERVED) {
        gone.addAll(ledger.cancelReservations(requireNonNull(allocation.owner())));
      }
    }
    return gone;
  }

  /**
   * Returns the allocation of a pod reported on a node, not yet booked. Where its cards or devices
   * are not given, it keeps those it has there, or else gets provisional ones.
   *
   * @param recorded may leave out the claims that stand for device requests
   */
  public Allocation reported(
      Pod pod, String nodeName, @Nullable List<GpuSet> recorded, List<AllocatedDevice> named) {
    checkArgument(!nodeName.isBlank(), "pod \"%s\": the node's name is empty; give it", pod.name());
    NodeState node = ledger.node(nodeName);
    node = node == null ? NodeState.empty(Node.builder(nodeName).build()) : node;
    Allocation running = Allocation.of(pod, node, List.of()).in(Placement.State.RUNNING);
    Allocation earlier = ledger.allocation(pod.name());
    if (earlier != null && earlier.node().equals(nodeName)) {
      node = node.without(earlier);
    } else {
      earlier = null;
    }
    HeldDevices devices = ReportedDevices.of(pod, node, named, earlier);
    boolean anyGuessed = !devices.guessed().isEmpty();
    if (recorded != null && (!recorded.isEmpty() || named.isEmpty())) {
      checkRecorded(pod, recorded);
      return running.on(node, List.copyOf(recorded), devices, anyGuessed);
    }
    List<GpuClaim> stated = DeviceFit.statedClaims(pod);
    if (earlier != null && earlier.pod().gpuClaims().equals(pod.gpuClaims())) {
      boolean guessed = anyGuessed || (earlier.provisional() && !stated.isEmpty());
      return running.on(node, earlier.gpusByClaim(), devices, guessed);
    }
    return running.on(node, guess(stated, node, devices), devices, anyGuessed || !stated.isEmpty());
  }

  /** Books a reported allocation in place of any other, and returns the cancelled reservations. */
  public List<Allocation> bind(Allocation reported) {
    ledger.put(reported);
    return settle(reported.node(), false);
  }

  private static void checkRecorded(Pod pod, List<GpuSet> recorded) {
    List<Integer> claimed = DeviceFit.statedClaims(pod).stream().map(GpuClaim::count).toList();
    checkArgument(
        recorded.size() <= pod.gpuClaims().size()
            && recorded.stream().limit(claimed.size()).map(GpuSet::size).toList().equals(claimed),
        "pod \"%s\": its gpus are %s but it claims %s cards; give one set of that size for each"
            + " claim",
        pod.name(),
        recorded,
        claimed);
  }

  /** Returns cards with room if there are any, and otherwise the least used ones. */
  private static List<GpuSet> guess(List<GpuClaim> claims, NodeState node, HeldDevices own) {
    if (CardFit.fits(claims, node, ~own.cards())) {
      return CardFit.choose(claims, node, ~own.cards(), GpuChooser.tightest());
    }
    NodeState unreserved = node.keeping(FactApplier::isUnreserved);
    if (unreserved.allocationCount() < node.allocationCount()) {
      return guess(claims, unreserved, own);
    }
    long[] load = new long[Gpu.MAX_PER_NODE];
    for (Allocation allocation : node.allocations()) {
      for (int i = 0; i < allocation.gpusByClaim().size(); i++) {
        addLoad(load, allocation.pod().gpuClaims().get(i), allocation.gpusByClaim().get(i));
      }
    }
    List<GpuSet> guessed = new ArrayList<>();
    for (GpuClaim claim : claims) {
      GpuSet cards =
          GpuSet.copyOf(
              node.node().gpus().stream()
                  .map(Gpu::index)
                  .sorted(Comparator.comparingLong(index -> load[index]))
                  .limit(claim.count())
                  .toList());
      addLoad(load, claim, cards);
      guessed.add(cards);
    }
    return List.copyOf(guessed);
  }

  private static void addLoad(long[] load, GpuClaim claim, GpuSet cards) {
    cards.toList().forEach(index -> load[index] += Math.max(1, claim.share()));
  }

  private List<Allocation> settle(String name, boolean nodeChanged) {
    for (Allocation allocation : state(name).allocations()) {
      if (allocation.provisional() || nodeChanged) {
        reassignGpus(allocation);
      }
    }
    List<Allocation> cancelled = new ArrayList<>();
    for (Allocation allocation : Lists.reverse(state(name).allocations())) {
      if (allocation.state() == Placement.State.RESERVED
          && ledger.allocation(allocation.name()) != null
          && !stillFits(allocation)) {
        cancelled.addAll(ledger.cancelReservations(requireNonNull(allocation.owner())));
      }
    }
    return cancelled;
  }

  private void reassignGpus(Allocation allocation) {
    NodeState node = state(allocation.node());
    Pod pod = allocation.pod();
    List<GpuSet> cards = allocation.gpusByClaim();
    HeldDevices devices =
        HeldDevices.of(pod, node, allocation.devices(), allocation.held().guessed());
    if (allocation.provisional()) {
      NodeState others = node.without(allocation);
      // A card that fails keeps its pod, provisional or not.
      if ((!devices.guessed().isEmpty() && devices.known().equals(devices.all()))
          || !CardFit.fitsOnItsGpus(
              allocation, others.healed().keeping(FactApplier::isUnreserved))) {
        devices = ReportedDevices.guess(pod, others, devices.known(), devices.guessed());
        cards = guess(DeviceFit.statedClaims(pod), others, devices);
      }
    }
    // A reservation keeps the devices that it was made for, so that a change cancels it.
    Allocation updated =
        allocation.on(
            node,
            cards,
            allocation.isReserved() ? allocation.held() : devices,
            allocation.provisional());
    if (!updated.equals(allocation) || !updated.costByModel().equals(allocation.costByModel())) {
      ledger.put(updated);
    }
  }

  private static boolean isUnreserved(Allocation allocation) {
    return allocation.state() != Placement.State.RESERVED;
  }

  /** Whether a reservation fits once the pods that it waits for have gone. */
  private boolean stillFits(Allocation reservation) {
    boolean afterRunningPods = reservation.owner() instanceof Reserver owner && owner.hasHold();
    NodeState later =
        state(reservation.node())
            .without(reservation)
            .keeping(
                other ->
                    other.state() != Placement.State.TERMINATING
                        && (!afterRunningPods || other.permanent()));
    return NodeFit.fitsOnItsGpus(reservation, later);
  }

  private NodeState state(String name) {
    return requireNonNull(ledger.node(name));
  }
}

package dev.berth.core.internal.search;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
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
 * Books what the host reports, whether or not it fits, and then settles the node: provisional cards
 * yield to recorded ones, and reservations that no longer hold are cancelled. Each method runs in
 * the caller's transaction.
 */
public final class Facts {
  private final Ledger ledger;

  public Facts(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Adds or changes a node, and returns the reservations that this cancelled. */
  public List<Holding> putNode(Node node) {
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

  /** Removes a node, and returns its holdings and the reservations that fell with them. */
  public List<Holding> removeNode(String name) {
    List<Holding> gone = new ArrayList<>(ledger.removeNode(name));
    for (Holding holding : List.copyOf(gone)) {
      if (holding.state() == Placement.State.RESERVED) {
        gone.addAll(ledger.cancelReservations(requireNonNull(holding.owner())));
      }
    }
    return gone;
  }

  /**
   * Returns the hold of a pod that is reported on a node, not yet booked. Without recorded cards it
   * keeps those it has there, or else gets provisional ones.
   */
  public Holding reported(Pod pod, String nodeName, @Nullable List<GpuSet> recorded) {
    checkArgument(!nodeName.isBlank(), "pod \"%s\": the node's name is empty; give it", pod.name());
    NodeState node = ledger.node(nodeName);
    node = node == null ? NodeState.empty(Node.builder(nodeName).build()) : node;
    Holding running = Holding.of(pod, node, List.of()).in(Placement.State.RUNNING);
    if (recorded != null) {
      checkRecorded(pod, recorded);
      return running.seated(node, List.copyOf(recorded), false);
    }
    Holding earlier = ledger.holding(pod.name());
    if (earlier != null && earlier.node().equals(nodeName)) {
      if (earlier.pod().gpuClaims().equals(pod.gpuClaims())) {
        return running.seated(node, earlier.gpusByClaim(), earlier.provisional());
      }
      node = node.without(earlier);
    }
    return running.seated(node, guess(pod, node), !pod.gpuClaims().isEmpty());
  }

  /** Books a reported hold in place of any earlier one, and returns the reservations cancelled. */
  public List<Holding> bind(Holding reported) {
    ledger.put(reported);
    return settle(reported.node(), false);
  }

  private static void checkRecorded(Pod pod, List<GpuSet> recorded) {
    List<Integer> claimed = pod.gpuClaims().stream().map(GpuClaim::count).toList();
    checkArgument(
        recorded.stream().map(GpuSet::size).toList().equals(claimed),
        "pod \"%s\": its gpus are %s but it claims %s cards; give one set of that size for each"
            + " claim",
        pod.name(),
        recorded,
        claimed);
  }

  /** Returns cards with room if there are any, and otherwise the least used ones. */
  private static List<GpuSet> guess(Pod pod, NodeState node) {
    if (CardFit.fits(pod, node, Steering.ALL_GPUS)) {
      return CardFit.choose(pod, node, Steering.ALL_GPUS, GpuChooser.tightest());
    }
    NodeState unreserved = node.keeping(holding -> holding.state() != Placement.State.RESERVED);
    if (unreserved.holdingCount() < node.holdingCount()) {
      return guess(pod, unreserved);
    }
    long[] load = new long[Gpu.MAX_PER_NODE];
    for (Holding holding : node.holdings()) {
      for (int i = 0; i < holding.gpusByClaim().size(); i++) {
        addLoad(load, holding.pod().gpuClaims().get(i), holding.gpusByClaim().get(i));
      }
    }
    List<GpuSet> guessed = new ArrayList<>();
    for (GpuClaim claim : pod.gpuClaims()) {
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

  private List<Holding> settle(String name, boolean nodeChanged) {
    for (Holding holding : state(name).holdings()) {
      if (holding.provisional() || nodeChanged) {
        reseat(holding);
      }
    }
    List<Holding> cancelled = new ArrayList<>();
    for (Holding holding : Lists.reverse(state(name).holdings())) {
      if (holding.state() == Placement.State.RESERVED
          && ledger.holding(holding.name()) != null
          && !stillHolds(holding)) {
        cancelled.addAll(ledger.cancelReservations(requireNonNull(holding.owner())));
      }
    }
    return cancelled;
  }

  private void reseat(Holding holding) {
    NodeState node = state(holding.node());
    List<GpuSet> cards = holding.gpusByClaim();
    if (holding.provisional()) {
      NodeState others = node.without(holding);
      // A card that fails keeps its pod, provisional or not.
      if (!CardFit.fitsAsSeated(holding, others.healed().keeping(Facts::isThere))) {
        cards = guess(holding.pod(), others);
      }
    }
    Holding seated = holding.seated(node, cards, holding.provisional());
    if (!seated.equals(holding)) {
      ledger.put(seated);
    }
  }

  private static boolean isThere(Holding holding) {
    return holding.state() != Placement.State.RESERVED;
  }

  /** A reservation holds if it fits once the pods that it waits for have gone. */
  private boolean stillHolds(Holding reservation) {
    boolean patient = reservation.owner() instanceof Reserver owner && owner.outwaitsRunningPods();
    NodeState later =
        state(reservation.node())
            .without(reservation)
            .keeping(
                other ->
                    other.state() != Placement.State.TERMINATING
                        && (!patient || other.pod().kind().permanent()));
    return Needs.fitsAsSeated(reservation, later);
  }

  private NodeState state(String name) {
    return requireNonNull(ledger.node(name));
  }
}

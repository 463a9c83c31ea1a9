package dev.berth.core.internal.ledger;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the ledger.
 *
 * @param owner what the pod belongs to, such as a gang. One owner's reservations fall together.
 * @param charge what an account needs to book this entry again after an undo, such as quota cells
 */
public record Holding(
    Pod pod,
    String node,
    List<GpuSet> gpusByClaim,
    long gpuCost,
    boolean provisional,
    State state,
    @Nullable Object owner,
    @Nullable Object charge)
    implements Placement {

  /** Returns a starting pod's hold on these cards. */
  public static Holding of(Pod pod, NodeState node, List<GpuSet> gpusByClaim) {
    long cost = costOf(pod, node, gpusByClaim);
    return new Holding(pod, node.name(), gpusByClaim, cost, false, State.STARTING, null, null);
  }

  private static long costOf(Pod pod, NodeState node, List<GpuSet> gpusByClaim) {
    long cost = pod.requests().get(Resource.GPU);
    for (int i = 0; i < gpusByClaim.size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      GpuSet gpus = gpusByClaim.get(i);
      for (int index = gpus.first(); index >= 0 && claim.memory() > 0; index = gpus.next(index)) {
        Gpu gpu = node.gpu(index);
        cost += gpu == null ? 0 : claim.costOn(gpu) - claim.share();
      }
    }
    return cost;
  }

  public String name() {
    return pod.name();
  }

  @Override
  public GpuSet gpus() {
    long bits = 0;
    for (int i = 0; i < gpusByClaim.size(); i++) {
      bits |= gpusByClaim.get(i).bits();
    }
    return GpuSet.ofBits(bits);
  }

  public Holding in(State next) {
    return new Holding(pod, node, gpusByClaim, gpuCost, provisional, next, owner, charge);
  }

  public Holding ownedBy(@Nullable Object next) {
    return new Holding(pod, node, gpusByClaim, gpuCost, provisional, state, next, charge);
  }

  public Holding chargedTo(@Nullable Object next) {
    return new Holding(pod, node, gpusByClaim, gpuCost, provisional, state, owner, next);
  }

  /** Returns this hold on other cards, or priced again for the node's present cards. */
  public Holding seated(NodeState on, List<GpuSet> cards, boolean guessed) {
    return new Holding(pod, node, cards, costOf(pod, on, cards), guessed, state, owner, charge);
  }

  @Override
  public String toString() {
    return "%s %s on %s%s"
        .formatted(name(), state, node, gpusByClaim.isEmpty() ? "" : " " + gpusByClaim);
  }
}

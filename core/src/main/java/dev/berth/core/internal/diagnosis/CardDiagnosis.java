package dev.berth.core.internal.diagnosis;

import com.google.common.primitives.Longs;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;

/** Says why a pod's claims do not fit a node's cards. */
final class CardDiagnosis {
  private static final Reason UNKNOWN_MEMORY =
      Reason.of(ReasonCode.GPU_MEMORY, "", "with cards that state no memory")
          .withEvictionCouldHelp(false);

  private static final Reason DIVIDED =
      Reason.of(
          ReasonCode.NO_SUCH_DEVICES,
          Resource.GPU.name(),
          "with cards that are divided into parts, where the pod needs whole cards");

  private CardDiagnosis() {}

  static void explain(Pod pod, NodeState node, ReasonCounts tally) {
    for (GpuClaim claim : pod.gpuClaims()) {
      if (lacksModel(claim, node)) {
        String models = String.join(" or ", new TreeSet<>(claim.models()));
        tally.add(Reason.of(ReasonCode.GPU_MODEL, models, "without gpu model " + models), 1);
        return;
      }
    }
    if (lacksWholeCards(pod, node)) {
      tally.add(DIVIDED, 1);
      return;
    }
    long asked = pod.requests().get(Resource.GPU);
    if (node.healthyGpuBits() != node.presentGpuBits()
        && CardFit.fits(pod, node.healed(), NodeRanker.ALL_GPUS)) {
      tally.addShort(ReasonCode.GPU_UNHEALTHY, Resource.GPU, asked, usable(pod, node), 1);
      return;
    }
    boolean shortOfShare = Math.min(node.free(Resource.GPU), freeOnModels(pod, node)) < asked;
    if (shortOfShare) {
      tally.addShort(ReasonCode.INSUFFICIENT_RESOURCE, Resource.GPU, asked, usable(pod, node), 1);
    }
    if (!explainMemory(pod, node, tally) && !shortOfShare) {
      tally.addShort(ReasonCode.GPU_FRAGMENTED, Resource.GPU, asked, usable(pod, node), 1);
    }
  }

  /** Whether the node would have the cards, were none of them offered only in parts. */
  private static boolean lacksWholeCards(Pod pod, NodeState node) {
    if (node.node().devices().isEmpty()) {
      return false;
    }
    long inParts = 0;
    long whole = 0;
    for (Device device : node.node().devices()) {
      long card = device.gpu().isPresent() ? 1L << device.gpu().getAsInt() : 0;
      whole |= device.kind() == Device.Kind.CARD ? card : 0;
      inParts |= card;
    }
    int divided = Long.bitCount(inParts & ~whole);
    int needed =
        DeviceFit.statedClaims(pod).stream()
            .filter(GpuClaim::isWhole)
            .mapToInt(GpuClaim::count)
            .sum();
    int cards = node.node().gpus().size();
    return needed <= cards && needed > cards - divided;
  }

  private static boolean lacksModel(GpuClaim claim, NodeState node) {
    return !claim.models().isEmpty()
        && node.node().gpus().stream().noneMatch(gpu -> claim.models().contains(gpu.model()));
  }

  /** The thousandths left on the cards of a model that some claim accepts. */
  private static long freeOnModels(Pod pod, NodeState node) {
    long sum = 0;
    for (Gpu gpu : node.node().gpus()) {
      for (GpuClaim claim : pod.gpuClaims()) {
        if (claim.models().isEmpty() || claim.models().contains(gpu.model())) {
          sum += node.freeGpuShare(gpu.index());
          break;
        }
      }
    }
    return sum;
  }

  /** Counts the first claim that too few cards have the memory for, and returns whether any was. */
  private static boolean explainMemory(Pod pod, NodeState node, ReasonCounts tally) {
    for (GpuClaim claim : pod.gpuClaims()) {
      long[] free = claim.memory() == 0 ? new long[0] : largestFirst(claim, node, true);
      long closest = free.length < claim.count() ? 0 : free[claim.count() - 1];
      if (closest < claim.memory() && memoryIsUnknown(node)) {
        tally.add(UNKNOWN_MEMORY, 1);
        return true;
      }
      if (closest < claim.memory()) {
        tally.addShort(ReasonCode.GPU_MEMORY, Resource.MEMORY, claim.memory(), closest, 1);
        return true;
      }
    }
    return false;
  }

  private static boolean memoryIsUnknown(NodeState node) {
    List<Gpu> cards = node.node().gpus();
    return !cards.isEmpty() && cards.stream().allMatch(card -> card.memory() == 0);
  }

  /** The thousandths that the pod could get here: of each claim, what its best cards have left. */
  private static long usable(Pod pod, NodeState node) {
    long sum = 0;
    for (GpuClaim claim : pod.gpuClaims()) {
      long[] free = largestFirst(claim, node, false);
      for (int i = 0; i < Math.min(claim.count(), free.length); i++) {
        sum += Math.min(claim.share(), free[i]);
      }
    }
    return Math.min(sum, node.free(Resource.GPU));
  }

  private static long[] largestFirst(GpuClaim claim, NodeState node, boolean memory) {
    long[] free = new long[Long.bitCount(node.presentGpuBits())];
    int count = 0;
    for (Gpu gpu : node.node().gpus()) {
      int index = gpu.index();
      if (claim.models().isEmpty() || claim.models().contains(gpu.model())) {
        boolean shared = claim.isWhole() && !node.idleGpus().contains(index);
        long share = shared ? 0 : node.freeGpuShare(index);
        long bytes = claim.isWhole() ? gpu.memory() : node.freeGpuMemory(index);
        free[count++] = memory ? bytes : share;
      }
    }
    Longs.sortDescending(free, 0, count);
    return Arrays.copyOf(free, count);
  }
}

package dev.berth.gang.internal.placement;

import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The sets of a node's cards that are worth giving to a pod in turn, as masks. */
final class GpuAssignments {
  private static final int MAX_CHOICES = 64;

  /**
   * Masks cannot tell all the ways apart where devices lie on the cards, and each is slow to try.
   */
  private static final int MAX_CHOICES_WITH_DEVICES = 4;

  private final List<Long> masks = new ArrayList<>();
  private final int most;
  private final boolean complete;

  /** Outside cells, the cards of devices need no turns: they are chosen anew as members come. */
  GpuAssignments(Pod pod, NodeState node, boolean hasCells) {
    List<GpuClaim> claims = hasCells ? pod.gpuClaims() : DeviceFit.statedClaims(pod);
    boolean linked =
        claims.size() < pod.gpuClaims().size() || (hasCells && !pod.deviceClaims().isEmpty());
    most = linked ? MAX_CHOICES_WITH_DEVICES : MAX_CHOICES;
    long candidates = 0;
    for (GpuClaim claim : claims) {
      candidates |= CardFit.candidates(claim, node);
    }
    Map<Object, Long> bySignature = new LinkedHashMap<>();
    for (int card : GpuSet.ofBits(candidates).toList()) {
      bySignature.merge(node.gpuSignature(card), 1L << card, (a, b) -> a | b);
    }
    List<Long> kinds = List.copyOf(bySignature.values());
    int cards = claims.stream().mapToInt(GpuClaim::count).sum();
    if (cards == 1 && !linked) {
      masks.addAll(kinds);
    } else {
      masks.add(NodeRanker.ALL_GPUS);
      if (kinds.size() > 1 && cards > 0) {
        addMixtures(kinds, cards, 0);
      }
    }
    // A mask cannot say which of several shares goes on which card.
    complete =
        masks.size() < most
            && (claims.isEmpty() || !linked)
            && (claims.size() <= 1 || claims.stream().allMatch(GpuClaim::isWhole));
  }

  /** Adds each way to take so many cards from these kinds. */
  private void addMixtures(List<Long> kinds, int cards, long chosen) {
    if (cards == 0) {
      masks.add(chosen);
    } else if (kinds.stream().mapToInt(Long::bitCount).sum() >= cards) {
      GpuSet kind = GpuSet.ofBits(kinds.get(0));
      for (int count = Math.min(cards, kind.size()); count >= 0 && masks.size() < most; count--) {
        addMixtures(
            kinds.subList(1, kinds.size()), cards - count, chosen | kind.lowest(count).bits());
      }
    }
  }

  List<Long> masks() {
    return masks;
  }

  /** Whether every assignment is like one that these masks lead to. */
  boolean complete() {
    return complete;
  }
}

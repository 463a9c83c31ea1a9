package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.fit.AllowedNodes;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.CardModels;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Members that may use the same nodes and claim the same cards, whatever their cpu and memory. It
 * knows the most that any of them could get, which rules most out by comparing numbers.
 */
final class MemberKind {
  /** Over so many nodes, nearly every member fits one. */
  private static final int MAX_NODES = 32;

  /** The most that one node offers of each, and for how many members the cluster has cards. */
  static final class Offer {
    long cpu;
    long memory;
    int members;

    boolean covers(long cpuEach, long memoryEach, long count) {
      // One sign test, since branches on these would be guessed wrong.
      return ((cpu - cpuEach) | (memory - memoryEach) | (members - count)) >= 0;
    }
  }

  final Object key;

  /** On the nodes that have gained room. */
  final Offer now = new Offer();

  /** On the room of holds and terminating pods. */
  final Offer later = new Offer();

  /** Whether some of that later room is of terminating pods. */
  boolean afterTerminations;

  /** For how many seconds at most some of it could be backfilled. */
  long backfillSeconds;

  int buckets;

  // No bucket of this kind has ever needed less.
  private long leastCpu = Long.MAX_VALUE;
  private long leastMemory = Long.MAX_VALUE;
  private long shortestRuntime = Long.MAX_VALUE;

  /** Null for gangs of unlike members, which any room may help. */
  private final @Nullable Pod pod;

  private final boolean takesShare;
  private final int wholeCards;

  private long validAt = -1;
  private Set<String> models = Set.of();
  private long modelsAt = -1;

  MemberKind(Object key, PlacementRequest request) {
    this.key = key;
    PodSet first = request.podSets().get(0);
    pod = request.podSets().size() == 1 ? first.pod() : null;
    takesShare = pod != null && first.fit().takesShare();
    wholeCards = pod == null ? 0 : first.fit().wholeCards();
  }

  static Object keyOf(PlacementRequest request) {
    Pod pod = request.podSets().get(0).pod();
    return request.podSets().size() == 1
        ? List.of(AllowedNodes.rulesOf(pod), pod.gpuClaims(), pod.deviceClaims())
        : List.of();
  }

  /** The card models that it can use. Null if that does not matter, or is not known. */
  @Nullable Set<String> models(CardModels all) {
    if (pod == null || !all.areCharged()) {
      return null;
    }
    if (modelsAt != all.version()) {
      models = Set.copyOf(all.acceptedBy(pod));
      modelsAt = all.version();
    }
    return models;
  }

  void note(Bucket bucket) {
    leastCpu = Math.min(leastCpu, bucket.equivalenceClass().cpuEach());
    leastMemory = Math.min(leastMemory, bucket.equivalenceClass().memoryEach());
    shortestRuntime = Math.min(shortestRuntime, bucket.shortestRuntime());
  }

  /** False if the room that there is helps none of its buckets, short of passing a hold. */
  boolean mayGain(FreedRoom freed, Engine engine) {
    update(freed, engine);
    return now.covers(leastCpu, leastMemory, 1)
        || (later.covers(leastCpu, leastMemory, 1)
            && (afterTerminations || shortestRuntime <= backfillSeconds));
  }

  void update(FreedRoom freed, Engine engine) {
    if (validAt != freed.refreshes()) {
      validAt = freed.refreshes();
      afterTerminations = false;
      backfillSeconds = -1;
      update(now, FreedRoom.View.NOW, freed, engine);
      update(later, FreedRoom.View.ALL_SOON, freed, engine);
    }
  }

  private void update(Offer offer, FreedRoom.View view, FreedRoom freed, Engine engine) {
    List<NodeState> nodes = freed.nodes(view, takesShare);
    offer.cpu = -1;
    offer.memory = -1;
    BitSet allowed = pod == null || nodes.isEmpty() ? null : engine.allowedNodes(pod);
    boolean tooMany = view == FreedRoom.View.NOW && nodes.size() > MAX_NODES;
    for (NodeState node : tooMany ? List.<NodeState>of() : nodes) {
      if (pod == null
          || (requireNonNull(allowed).get(node.slot())
              && CardFit.fits(pod, node, NodeRanker.ALL_GPUS))) {
        offer.cpu = Math.max(offer.cpu, node.free(Resource.CPU));
        offer.memory = Math.max(offer.memory, node.free(Resource.MEMORY));
        if (view == FreedRoom.View.ALL_SOON) {
          noteLater(engine.ledger().at(node.slot()), freed);
          afterTerminations |= freed.isClosedForNow(node);
        }
      }
    }
    offer.cpu = tooMany ? Long.MAX_VALUE : offer.cpu;
    offer.memory = tooMany ? Long.MAX_VALUE : offer.memory;
    offer.members = offer.cpu < 0 ? 0 : freed.roomFor(wholeCards, view);
  }

  private void noteLater(NodeState node, FreedRoom freed) {
    for (int i = 0; i < node.allocationCount(); i++) {
      Allocation other = node.allocation(i);
      afterTerminations |= other.isTerminating();
      if (other.isReserved()) {
        backfillSeconds = Math.max(backfillSeconds, freed.backfillSeconds(Job.owning(other)));
      }
    }
  }
}

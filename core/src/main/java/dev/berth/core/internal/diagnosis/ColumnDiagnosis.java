package dev.berth.core.internal.diagnosis;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BoundType;
import com.google.common.collect.SortedMultiset;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import org.jspecify.annotations.Nullable;

/** Counts the commonest refusal, an ordinary node that is too full, from the columns alone. */
final class ColumnDiagnosis {
  private final NodeFit fit;
  private final Columns columns;
  private final long gpu;
  private int shortOfCpu;
  private int shortOfMemory;
  private int shortOfGpu;
  private int fragmented;

  // The most that any of those nodes has.
  private long bestCpu;
  private long bestMemory;
  private long bestGpu;
  private long bestFragmented;

  ColumnDiagnosis(Pod pod, NodeFit fit, Columns columns) {
    this.fit = fit;
    this.columns = columns;
    this.gpu = pod.requests().get(Resource.GPU);
  }

  /**
   * Counts nodes from one position on, and returns that of the first to need a closer look.
   *
   * @param slots the slot at each position; null where they are the same
   */
  int countOrdinary(int @Nullable [] slots, int from, int to) {
    int at = from;
    while (at < to && fit.inColumns) {
      int slot = slots == null ? at : slots[at];
      if (!columns.ordinary[slot] || !explains(slot)) {
        break;
      }
      at++;
    }
    return at;
  }

  /** Counts a sound node that the pod is allowed on, and returns false if it shows no shortage. */
  boolean explains(int slot) {
    if (!fit.roomInColumns) {
      return false;
    }
    // Each mask is all ones for a shortage, since branches on these would be guessed wrong.
    long noCpu = (columns.cpu[slot] - fit.cpu) >> 63;
    long noMemory = (columns.memory[slot] - fit.memory) >> 63;
    shortOfCpu -= (int) noCpu;
    shortOfMemory -= (int) noMemory;
    bestCpu = Math.max(bestCpu, columns.cpu[slot] & noCpu);
    bestMemory = Math.max(bestMemory, columns.memory[slot] & noMemory);
    if (gpu == 0) {
      return (noCpu | noMemory) != 0;
    }
    return countCards(columns.idleGpus[slot], columns.largestShare[slot], columns.freeGpu[slot], 1)
        || (noCpu | noMemory) != 0;
  }

  /** Counts all the sound nodes of a census, in place of any others. */
  void count(RoomCensus census) {
    SortedMultiset<Long> noCpu = census.cpu.headMultiset(fit.cpu, BoundType.OPEN);
    SortedMultiset<Long> noMemory = census.memory.headMultiset(fit.memory, BoundType.OPEN);
    shortOfCpu = noCpu.size();
    shortOfMemory = noMemory.size();
    bestCpu = shortOfCpu == 0 ? 0 : requireNonNull(noCpu.elementSet().last());
    bestMemory = shortOfMemory == 0 ? 0 : requireNonNull(noMemory.elementSet().last());
    census.cards.forEachEntry(
        (cards, nodes) -> countCards(cards.idle(), cards.largestShare(), cards.free(), nodes));
  }

  private boolean countCards(int idle, int largestShare, int inAll, int nodes) {
    int usable = fit.wholeCards() > 0 ? idle * Gpu.WHOLE : largestShare;
    long noCards = (usable - gpu) >> 63;
    long tooFew = noCards & (inAll - gpu) >> 63;
    shortOfGpu += (int) tooFew & nodes;
    fragmented += (int) (noCards ^ tooFew) & nodes;
    bestGpu = Math.max(bestGpu, Math.min(usable, inAll) & tooFew);
    bestFragmented = Math.max(bestFragmented, Math.min(usable, inAll) & (noCards ^ tooFew));
    return noCards != 0;
  }

  void addTo(ReasonCounts tally) {
    ReasonCode tooLittle = ReasonCode.INSUFFICIENT_RESOURCE;
    tally.addShort(tooLittle, Resource.CPU, fit.cpu, bestCpu, shortOfCpu);
    tally.addShort(tooLittle, Resource.MEMORY, fit.memory, bestMemory, shortOfMemory);
    tally.addShort(tooLittle, Resource.GPU, gpu, bestGpu, shortOfGpu);
    tally.addShort(ReasonCode.GPU_FRAGMENTED, Resource.GPU, gpu, bestFragmented, fragmented);
  }
}

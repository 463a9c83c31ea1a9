package dev.berth.formats.trace;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;

/** Turns a row of a job's totals into rows of like pods: one row, or two if they are uneven. */
final class PodSplit {
  private final CsvRow row;
  private final long gpus;

  private PodSplit(CsvRow row, long gpus) {
    this.row = row;
    this.gpus = gpus;
  }

  /** Keeps the job's number of nodes, unless that would make a pod too large. */
  static List<CsvRow> rows(CsvRow row, int cardsPerPod) {
    long gpus = AmountCells.gpus(row, (long) Gang.MAX_MEMBERS * cardsPerPod, "the job");
    long cards = gpus / Gpu.WHOLE;
    long nodes = row.has("nodes") ? row.number("nodes", Gang.MAX_MEMBERS) : 0;
    PodSplit split = new PodSplit(row, gpus);
    if (cards == 0) {
      long pods = gpus > 0 ? 1 : Math.max(1, nodes);
      return List.of(split.part("", pods, gpus, 1.0 / (double) pods));
    }
    if (nodes * cardsPerPod < cards) {
      return split.parts(cards / cardsPerPod, cardsPerPod, 1, cards % cardsPerPod);
    }
    long pods = Math.min(nodes, cards);
    return split.parts(cards % pods, cards / pods + 1, pods - cards % pods, cards / pods);
  }

  private List<CsvRow> parts(long large, long largeCards, long small, long smallCards) {
    if (large == 0) {
      return List.of(part("", small, smallCards));
    }
    return smallCards == 0
        ? List.of(part("", large, largeCards))
        : List.of(part("main", large, largeCards), part("rest", small, smallCards));
  }

  private CsvRow part(String role, long pods, long cards) {
    return part(role, pods, cards * Gpu.WHOLE, (double) (cards * Gpu.WHOLE) / (double) gpus);
  }

  private CsvRow part(String role, long pods, long each, double fraction) {
    long cpu = Math.round((double) AmountCells.cpu(row) * fraction);
    long mebibytes = Math.round((double) AmountCells.memory(row) * fraction / AmountCells.MEBIBYTE);
    return row.with(
        Map.of(
            "role",
            role,
            "pods",
            Long.toString(pods),
            "gpus",
            Resource.GPU.format(each),
            "cpu",
            cpu + "m",
            "memory",
            mebibytes + "Mi"));
  }
}

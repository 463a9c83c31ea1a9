package dev.berth.benchmarks;

import com.sun.management.ThreadMXBean;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Pod;
import dev.berth.scoring.Scores;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.util.Arrays;
import java.util.Locale;

/** What a mean time hides: slow decisions, garbage, and the heap of a very large cluster. */
public final class Costs {
  private static final int WARM_UP = 1_000_000;
  private static final int DECISIONS = 1_000_000;
  private static final int LARGE_NODES = 100_000;
  private static final int LARGE_PODS = 1_000_000;

  private Costs() {}

  public static void main(String[] args) {
    decisions();
    heap();
  }

  /** Times each call of {@code schedule} alone, in the plain workload. */
  private static void decisions() {
    BerthCluster cluster = BerthCluster.filled(Workload.PLAIN_NODES, Variation.NONE);
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] nanos = new long[DECISIONS];
    long bytes = 0;
    for (int i = -WARM_UP; i < DECISIONS; i++) {
      Shape shape = cluster.churn.nextShape();
      Pod pod = shape.pod(cluster.churn.nextName()).build();
      long allocated = thread.getCurrentThreadAllocatedBytes();
      long start = System.nanoTime();
      Decision decision = cluster.scheduler.schedule(pod);
      if (i >= 0) {
        nanos[i] = System.nanoTime() - start;
        bytes += thread.getCurrentThreadAllocatedBytes() - allocated;
      }
      if (decision instanceof Placed placed) {
        cluster.churn.started(pod.name(), shape, placed.node());
      } else {
        cluster.churn.refused(decision.explain());
      }
      cluster.churn.releaseExcess(ended -> cluster.scheduler.release(ended.name()));
    }
    cluster.checkSteady();
    Arrays.sort(nanos);
    System.out.printf(
        Locale.ROOT,
        "schedule, in ns: p50 %,d, p99 %,d, p99.9 %,d, max %,d; it allocates %,d bytes%n",
        nanos[DECISIONS / 2],
        nanos[DECISIONS / 100 * 99],
        nanos[DECISIONS / 1000 * 999],
        nanos[DECISIONS - 1],
        bytes / DECISIONS);
  }

  /** Counts all that is live, the {@code Node} and {@code Pod} objects included. */
  private static void heap() {
    Workload workload = Workload.of(LARGE_NODES, Workload.PLAIN_FILL);
    Scheduler scheduler = Scheduler.builder().profile(Scores.defaultProfile()).build();
    workload.machines().forEach(machine -> scheduler.putNode(machine.node().build()));
    Churn arrivals = new Churn(workload);
    int placed = 0;
    while (placed < LARGE_PODS) {
      Pod pod = arrivals.nextShape().pod(arrivals.nextName()).build();
      placed += scheduler.schedule(pod) instanceof Placed ? 1 : 0;
    }
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    long mebibytes = memory.getHeapMemoryUsage().getUsed() >> 20;
    System.out.printf(
        Locale.ROOT,
        "heap with %,d nodes and %,d pods: %,d MiB%n",
        scheduler.snapshot().nodes().size(),
        placed,
        mebibytes);
  }
}

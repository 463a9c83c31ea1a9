package dev.berth.benchmarks;

import dev.berth.core.decision.Placed;
import dev.berth.core.plugin.Profile;
import dev.berth.scoring.Scores;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * Fenzo and Berth from the same starting state, with the same arrivals and the same score. Fenzo
 * starts a worker for each processor, so both sides are shown one.
 */
@Fork(jvmArgsAppend = "-XX:ActiveProcessorCount=1")
public class FenzoBenchmark extends Timed {
  private static final int BATCH = 500;

  /** Fenzo's {@code cpuMemBinPacker}: the mean used fraction of cpu and memory, with the pod. */
  static Profile packing() {
    return Profile.empty().plus(Scores.mostAllocated().unrounded(), 1);
  }

  private static Workload workload() {
    return Workload.of(Workload.PLAIN_NODES, Workload.PLAIN_FILL);
  }

  @Benchmark
  public Placed berth(OnBerth side) {
    return side.cluster.placeAndRelease();
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public List<?> fenzo(OnFenzo side) {
    List<?> assignments = side.cluster.place(side.cluster.arrivals(BATCH));
    side.cluster.releaseExcess();
    return assignments;
  }

  @State(Scope.Thread)
  public static class OnBerth {
    private BerthCluster cluster;

    @Setup
    @Initializer
    public void fill() {
      cluster = new BerthCluster(workload(), packing());
    }

    @TearDown(Level.Iteration)
    public void checkSteady() {
      cluster.checkSteady();
    }
  }

  @State(Scope.Thread)
  public static class OnFenzo {
    private FenzoCluster cluster;

    /** Berth does the filling, which would take Fenzo minutes. */
    @Setup
    @Initializer
    public void fill() {
      Workload workload = workload();
      cluster = new FenzoCluster(workload, new BerthCluster(workload, packing()).churn);
    }

    @TearDown(Level.Iteration)
    public void checkSteady() {
      cluster.checkSteady();
    }

    @TearDown
    public void stop() {
      cluster.close();
    }
  }
}

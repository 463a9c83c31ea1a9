package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Joiner;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Pod;
import dev.berth.scoring.Scores;
import java.util.ArrayList;
import java.util.List;

/**
 * Berth's half of {@code benchmarks/kube}. It prints the plain cluster and the pods that arrive
 * next, one object a line, and last the mean time that Berth takes to place each of those.
 */
public final class KubeComparison {
  private static final int WARM_UP = 1_000_000;

  /** One pass takes milliseconds, too little to time on a shared machine. */
  private static final int PASSES = 200;

  private KubeComparison() {}

  public static void main(String[] args) {
    Workload workload = Workload.of(Integer.parseInt(args[0]), Workload.PLAIN_FILL);
    BerthCluster cluster = new BerthCluster(workload, Scores.defaultProfile());
    for (int i = 0; i < WARM_UP; i++) {
      cluster.placeAndRelease();
    }
    for (Machine node : workload.machines()) {
      print("node", node.name(), node.cores() * 1000L, (long) node.gibibytes() << 30, node.gpus());
    }
    cluster.churn.running().forEach(pod -> print("running", pod.name(), pod.shape(), pod.node()));
    List<Pod> arrivals = new ArrayList<>();
    for (int i = Integer.parseInt(args[1]); i > 0; i--) {
      String name = cluster.churn.nextName();
      Shape shape = cluster.churn.nextShape();
      print("arrival", name, shape, "");
      arrivals.add(shape.pod(name).build());
    }
    long nanos = 0;
    for (int pass = 0; pass < PASSES; pass++) {
      nanos += timePlacing(arrivals, cluster.scheduler);
    }
    print("nanos", nanos / PASSES / arrivals.size());
  }

  private static long timePlacing(List<Pod> pods, Scheduler scheduler) {
    long start = System.nanoTime();
    for (Pod pod : pods) {
      checkState(scheduler.schedule(pod) instanceof Placed, "%s was refused", pod);
    }
    long nanos = System.nanoTime() - start;
    pods.forEach(pod -> scheduler.release(pod.name()));
    return nanos;
  }

  private static void print(String kind, String name, Shape shape, String node) {
    print(kind, name, shape.millicores(), shape.bytes(), shape.gpus(), node);
  }

  private static void print(Object... fields) {
    System.out.println(Joiner.on(' ').join(fields));
  }
}

package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The tenants' cluster at 80% fill, with borrowers on every card that is left. */
@State(Scope.Thread)
@Warmup(iterations = 20, time = 1) // Much code runs only once a gang, and is slow to be compiled.
public class PreemptionBenchmark extends Timed {
  private TenantCluster cluster;

  @Setup
  @Initializer
  public void fill() {
    cluster = new TenantCluster(0.8);
    for (NodeView node : cluster.dispatcher.snapshot().nodes()) {
      int idle = node.idleGpus().size();
      while (idle > 0) {
        int cards = Integer.highestOneBit(Math.min(idle, 4));
        cluster.dispatcher.bind(TenantCluster.pod(cluster.nextName(), cards), node.name());
        idle -= cards;
      }
    }
    checkState(cluster.dispatch().isEmpty(), "borrowers need no action");
  }

  /** Evicts for a gang of 64 pods and starts it, then ends it and puts the victims back. */
  @Benchmark
  public Action.Start gang64() {
    Dispatcher dispatcher = cluster.dispatcher;
    String name = cluster.nextName();
    dispatcher.submit(cluster.gang64(name).priority(1).build());
    List<Placement> victims = new ArrayList<>();
    for (Action action : cluster.dispatch()) {
      if (action instanceof Action.Evict evict) {
        victims.addAll(evict.placements());
      }
    }
    checkState(victims.size() >= 64, "only %s pods were evicted", victims.size());
    victims.forEach(victim -> dispatcher.gone(victim.pod().name()));
    Action.Start start = cluster.dispatchOneStart();
    dispatcher.withdraw(name);
    victims.forEach(
        victim ->
            dispatcher.bind(victim.pod(), victim.node(), PlacementRecord.of(victim.gpusByClaim())));
    return start;
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    cluster.checkFill(1);
  }
}

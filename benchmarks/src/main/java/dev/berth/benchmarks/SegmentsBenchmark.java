package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.scoring.Scores;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** A gang of 1,024 pods of four cards, on 5,000 nodes of eight in racks of 18, at 70% fill. */
@State(Scope.Thread)
@Warmup(iterations = 15, time = 1)
public class SegmentsBenchmark extends Timed {
  private static final int NODES = 5000;
  private static final int RACK = 18;
  private static final int PODS = 1024;
  private static final double FILL = 0.7;

  /** Every so many pods must be in one rack. With 0 the gang has no segments. */
  @Param({"0", "16"})
  public int segment;

  private Dispatcher dispatcher;
  private Gang gang;

  @Setup
  @Initializer
  public void fill() {
    dispatcher =
        Dispatcher.builder().profile(Scores.defaultProfile()).levels(List.of("rack")).build();
    SplittableRandom random = new SplittableRandom(Workload.SEED);
    double fillOfRack = FILL;
    for (int i = 0; i < NODES; i++) {
      // Racks are from 40% to wholly full, as large jobs leave them.
      fillOfRack = i % RACK == 0 ? random.nextDouble(2 * FILL - 1, 1) : fillOfRack;
      String node = "n" + i;
      dispatcher.putNode(Node.builder(node).gpus(8, "H100").label("rack", "r" + i / RACK).build());
      for (int half = 0; half < 2; half++) {
        if (random.nextDouble() < fillOfRack) {
          dispatcher.bind(Pod.builder(node + "-" + half).gpus(4).build(), node);
        }
      }
    }
    Member member = Member.of(Pod.builder("w").gpus(4).build());
    gang =
        Gang.builder("train")
            .members(
                PODS, segment == 0 ? member : member.withSegments(Segment.within(segment, "rack")))
            .build();
  }

  /** Admits and ends the gang. */
  @Benchmark
  public List<Action> gang() {
    dispatcher.submit(gang);
    List<Action> actions = dispatcher.dispatch(Instant.EPOCH);
    checkState(
        actions.get(0) instanceof Action.Start start && start.placements().size() == PODS,
        "it did not start");
    dispatcher.withdraw(gang.name());
    return actions;
  }
}

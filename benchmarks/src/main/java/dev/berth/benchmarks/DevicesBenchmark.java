package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.scoring.Scores;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * A pod that claims two cards and two NICs on one PCIe root. Every node has eight cards and eight
 * NICs on four roots, and 70% of the cards are in use. Pods with one card and its NIC hold a third
 * of those, so that many free cards do not match. Both kinds have the plain workload's 100 sizes,
 * scaled to fit beside their cards.
 */
@State(Scope.Thread)
public class DevicesBenchmark extends Timed {
  private static final int CARDS = 8;
  private static final String ROOT = "pcieRoot";

  private final SplittableRandom random = new SplittableRandom(Workload.SEED + 5);
  private final Scheduler scheduler = Scheduler.builder().profile(Scores.defaultProfile()).build();
  private final List<String> pairs = new ArrayList<>();
  private final DeviceClaim pair = claim(2);
  private long arrived;

  private static DeviceClaim claim(int count) {
    return DeviceClaim.of(
            "train", DeviceRequest.cards("gpus", count), DeviceRequest.of("nics", count))
        .matching(ROOT);
  }

  /** It fills every card and then ends pods at random, which leaves gaps all over the cluster. */
  @Setup
  public void fill() {
    for (int i = 0; i < Workload.PLAIN_NODES; i++) {
      scheduler.putNode(node("node-" + i));
    }
    int cards = Workload.PLAIN_NODES * CARDS;
    List<String> singles = new ArrayList<>();
    DeviceClaim single = claim(1);
    while (2 * pairs.size() + singles.size() < cards - 2 * CARDS) {
      if (random.nextBoolean()) {
        pairs.add(place(pair).pod().name());
      } else {
        singles.add(place(single).pod().name());
      }
    }
    while (2 * pairs.size() + singles.size() > Workload.PLAIN_FILL * cards) {
      releaseOneOf(random.nextBoolean() ? pairs : singles);
    }
    for (int left = 2 * pairs.size(); left > 0; left--) {
      placeAndRelease();
    }
  }

  private static Node node(String name) {
    Node.Builder node = new Machine(name, 96, 768, CARDS).node();
    for (int i = 0; i < CARDS; i++) {
      node.device(Device.of("gpu" + i).asCard(i).withAttribute(ROOT, "r" + i / 2));
      node.device(Device.of("nic" + i).withAttribute(ROOT, "r" + i / 2));
    }
    return node.build();
  }

  @Benchmark
  public Placed placeAndRelease() {
    Placed placed = place(pair);
    pairs.add(placed.pod().name());
    releaseOneOf(pairs);
    return placed;
  }

  private Placed place(DeviceClaim claim) {
    Shape drawn = Workload.draw(random);
    Shape shape = new Shape(drawn.rank(), drawn.millicores() * 3 / 4, drawn.bytes() * 3 / 4, 0);
    Decision decision =
        scheduler.schedule(shape.pod("pod-" + arrived++).deviceClaim(claim).build());
    if (decision instanceof Placed placed) {
      return placed;
    }
    throw new IllegalStateException(decision.explain());
  }

  private void releaseOneOf(List<String> pods) {
    Collections.swap(pods, random.nextInt(pods.size()), pods.size() - 1);
    scheduler.release(pods.remove(pods.size() - 1));
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    long used =
        scheduler.snapshot().nodes().stream().mapToLong(node -> node.used(Resource.GPU)).sum();
    double fill = (double) used / Gpu.WHOLE / Workload.PLAIN_NODES / CARDS;
    checkState(Math.abs(fill - Workload.PLAIN_FILL) < 0.005, "the fill drifted to %s", fill);
  }
}

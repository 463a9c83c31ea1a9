package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.scoring.Scores;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * 5,008 nodes of eight cards, in racks of 16, shared by ten tenants that own whole racks and single
 * nodes. It runs on a dispatcher, through the public API alone.
 */
final class TenantCluster {
  static final int TENANTS = 10;
  static final int RACKS = 313;
  static final int NODES_A_RACK = 16;
  static final int CARDS = RACKS * NODES_A_RACK * 8;

  private static final int[] SIZES = {1, 2, 4, 8};
  private static final Instant NOW = Instant.EPOCH;

  private record Running(String name, int cards) {}

  final Dispatcher dispatcher;
  private final SplittableRandom random = new SplittableRandom(Workload.SEED);
  private final List<List<Running>> running =
      Stream.<List<Running>>generate(ArrayList::new).limit(TENANTS).toList();
  private final List<String> tenants =
      IntStream.range(0, TENANTS).mapToObj(i -> "tenant-" + i).toList();
  private final int[] used = new int[TENANTS];
  private final int cardsInUse;
  private long submitted;

  /** Fills every tenant's quota to the same fraction, then replaces its pods twice over. */
  TenantCluster(double fill) {
    cardsInUse = (int) (fill * CARDS / TENANTS);
    dispatcher = Dispatcher.builder().profile(Scores.defaultProfile()).cells(cells()).build();
    for (int i = 0; i < RACKS * NODES_A_RACK; i++) {
      dispatcher.putNode(new Machine("node-" + i, 96, 768, 8).node().build());
    }
    for (int tenant = 0; tenant < TENANTS; tenant++) {
      while (used[tenant] < cardsInUse) {
        place(tenant);
      }
    }
    for (long left = 2 * submitted; left > 0; left--) {
      placeAndRelease();
    }
  }

  private CellConfig cells() {
    CellConfig.Builder cells =
        CellConfig.builder()
            .cellType("SWITCH", "A100", 2)
            .cellType("SOCKET", "SWITCH", 2)
            .nodeType("NODE", "SOCKET", 2)
            .cellType("RACK", "NODE", NODES_A_RACK)
            .sku("A100", Resources.parse(Map.of("cpu", "12", "memory", "96Gi")));
    for (int rack = 0; rack < RACKS; rack++) {
      int first = rack * NODES_A_RACK;
      cells.cell(
          PhysicalCell.ofType("RACK")
              .withChildren(
                  IntStream.range(first, first + NODES_A_RACK)
                      .mapToObj(i -> PhysicalCell.at("node-" + i))
                      .toList()));
    }
    // This leaves eight nodes spare.
    tenants.forEach(tenant -> cells.quota(tenant, "RACK", 20).quota(tenant, "RACK.NODE", 180));
    return cells.build();
  }

  static Pod pod(String name, int cards) {
    return new Shape(0, 8_000L * cards, (64L << 30) * cards, cards).pod(name).build();
  }

  String nextName() {
    return "job-" + submitted++;
  }

  /** Starts a gang of 64 pods of eight cards for a random tenant. */
  Gang.Builder gang64(String name) {
    String tenant = tenants.get(random.nextInt(TENANTS));
    return Gang.builder(name).members(64, pod(name, 8)).tenant(tenant).near("RACK");
  }

  List<Action> dispatch() {
    return dispatcher.dispatch(NOW);
  }

  /** Dispatches, and throws unless the one result is a start. */
  Action.Start dispatchOneStart() {
    List<Action> actions = dispatch();
    checkState(
        actions.size() == 1 && actions.get(0) instanceof Action.Start,
        "expected one start, got %s",
        actions);
    return (Action.Start) actions.get(0);
  }

  /** One guaranteed pod of a random size and tenant, and the releases that make up for it. */
  Action.Start placeAndRelease() {
    int tenant = random.nextInt(TENANTS);
    Action.Start start = place(tenant);
    List<Running> pods = running.get(tenant);
    while (used[tenant] > cardsInUse) {
      Collections.swap(pods, random.nextInt(pods.size()), pods.size() - 1);
      Running ended = pods.remove(pods.size() - 1);
      used[tenant] -= ended.cards();
      dispatcher.succeeded(ended.name());
    }
    return start;
  }

  private Action.Start place(int tenant) {
    String name = nextName();
    int cards = SIZES[random.nextInt(SIZES.length)];
    dispatcher.submit(
        Gang.builder(name).member(pod(name, cards)).tenant(tenants.get(tenant)).build());
    running.get(tenant).add(new Running(name, cards));
    used[tenant] += cards;
    return dispatchOneStart();
  }

  /** Throws unless the dispatcher's own books show this fraction of the cards in use. */
  void checkFill(double fill) {
    double actual =
        dispatcher.snapshot().nodes().stream()
                .mapToDouble(node -> node.used(Resource.GPU) / 1000.0)
                .sum()
            / CARDS;
    checkState(Math.abs(actual - fill) < 0.005, "the fill drifted from %s to %s", fill, actual);
  }
}

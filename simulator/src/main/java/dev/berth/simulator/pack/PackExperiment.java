package dev.berth.simulator.pack;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleConsumer;
import java.util.function.ObjDoubleConsumer;

/**
 * The packing experiment of Weng et al., "Beware of Fragmentation", USENIX ATC 2023: pods arrive in
 * random order until they ask for 130% of the cluster's cards, each is offered once, and none
 * leaves. Immutable, so runs may go in parallel.
 */
public final class PackExperiment {
  private static final int FINAL_DEMAND_PERCENT = 130;
  private static final long FIRST_SEED = 42;
  private static final int MAX_ARRIVALS = 2_000_000;
  private static final List<PodClass> CLASSES = List.of(PodClass.values());

  private final List<Node> nodes;
  private final List<Pod> workload;
  private final long capacity;
  private final long workloadDemand;
  private final long finalDemand;

  private PackExperiment(List<Node> nodes, List<Pod> workload) {
    this.nodes = nodes.stream().sorted(Comparator.comparing(Node::name)).toList();
    this.workload = workload.stream().sorted(Comparator.comparing(Pod::name)).toList();
    capacity = nodes.stream().mapToLong(node -> node.allocatable().get(Resource.GPU)).sum();
    workloadDemand = workload.stream().mapToLong(PackExperiment::demand).sum();
    finalDemand = capacity * FINAL_DEMAND_PERCENT / 100;
    checkArgument(
        nodes.stream().map(Node::name).distinct().count() == nodes.size(),
        "two nodes have one name; rename one");
    checkArgument(capacity > 0, "no node has a card; the experiment measures cards, so add some");
    checkArgument(workloadDemand > 0, "no pod asks for a card; add some that do");
    long arrivals = Math.round((double) finalDemand / (double) workloadDemand * workload.size());
    checkArgument(
        arrivals <= MAX_ARRIVALS,
        "filling the cluster takes about %s arrivals and the limit is %s; use fewer nodes",
        arrivals,
        MAX_ARRIVALS);
  }

  /**
   * Sets up the experiment. The order of the lists does not matter.
   *
   * @throws IllegalArgumentException if two nodes have one name, no node has a card, no pod
   *     requests one, or a run would take more than two million arrivals
   */
  public static PackExperiment of(List<Node> nodes, List<Pod> workload) {
    return new PackExperiment(nodes, workload);
  }

  /**
   * Runs once on this thread, at the cost of one decision for each arrival. The seed alone fixes
   * the arrivals and the order of ties, whatever the strategy.
   */
  public PackResult run(PackStrategy strategy, long seed) {
    return run(scheduler(strategy), seed, done -> {});
  }

  /**
   * Runs each strategy on this thread, in the map's order, with the published seeds: 42, 43 and so
   * on.
   *
   * @param progress is often told a strategy's name and how far it is, from 0 to 1, and last 1
   * @throws IllegalArgumentException without a strategy or a seed
   */
  public PackComparison compare(
      Map<String, PackStrategy> strategies, int seeds, ObjDoubleConsumer<String> progress) {
    checkArgument(!strategies.isEmpty(), "there is no strategy; give at least one");
    checkArgument(seeds > 0, "seeds is %s; use 1 or more", seeds);
    Map<String, PackResult> results = new LinkedHashMap<>();
    List<List<NodeView>> endStates = new ArrayList<>();
    strategies.forEach(
        (name, strategy) -> {
          List<PackResult> runs = new ArrayList<>();
          for (int i = 0; i < seeds; i++) {
            int before = i;
            Scheduler scheduler = scheduler(strategy);
            runs.add(
                run(
                    scheduler,
                    FIRST_SEED + i,
                    done -> progress.accept(name, (before + done) / seeds)));
            if (i == 0) {
              endStates.add(
                  scheduler.snapshot().nodes().stream()
                      .sorted(Comparator.comparing(NodeView::name))
                      .toList());
            }
          }
          progress.accept(name, 1);
          results.put(name, PackResult.mean(runs));
        });
    return new PackComparison(nodes, seeds, results, endStates);
  }

  private Scheduler scheduler(PackStrategy strategy) {
    return Scheduler.builder().profile(strategy.profile(workload)).build();
  }

  private PackResult run(Scheduler scheduler, long seed, DoubleConsumer progress) {
    Random random = new Random(seed);
    List<Pod> arrivals = arrivals(random);
    shuffled(nodes, random).forEach(scheduler::putNode);
    return offer(arrivals, scheduler, progress);
  }

  private List<Pod> arrivals(Random random) {
    List<Pod> pods = shuffled(workload, random);
    long total = workloadDemand;
    if (total > finalDemand) {
      // The order is random, so dropping from the end drops random pods.
      while (total > finalDemand) {
        total -= demand(pods.remove(pods.size() - 1));
      }
      return pods;
    }
    while (true) {
      Pod drawn = workload.get(random.nextInt(workload.size()));
      // As published: the test is on one card's share, so a large pod may overshoot.
      if (total + drawn.gpuClaims().stream().mapToInt(GpuClaim::share).sum() > finalDemand) {
        return pods;
      }
      pods.add(drawn);
      total += demand(drawn);
    }
  }

  private PackResult offer(List<Pod> arrivals, Scheduler scheduler, DoubleConsumer progress) {
    AllocationCurve curve = new AllocationCurve(FINAL_DEMAND_PERCENT);
    Multiset<PodClass> arrived = EnumMultiset.create(PodClass.class);
    Multiset<PodClass> placed = EnumMultiset.create(PodClass.class);
    long demanded = 0;
    long allocated = 0;
    for (int i = 0; i < arrivals.size(); i++) {
      progress.accept((double) i / arrivals.size());
      Pod pod = arrivals.get(i).withName("arrival-" + i);
      demanded += demand(pod);
      count(pod, arrived);
      if (scheduler.schedule(pod) instanceof Placed) {
        allocated += demand(pod);
        count(pod, placed);
      }
      curve.record(percent(demanded, capacity), percent(allocated, capacity));
    }
    Map<PodClass, Double> shares = new EnumMap<>(PodClass.class);
    for (PodClass pods : arrived.elementSet()) {
      shares.put(pods, percent(placed.count(pods), arrived.count(pods)));
    }
    return new PackResult(curve.values(), shares);
  }

  private static void count(Pod pod, Multiset<PodClass> tally) {
    for (PodClass pods : CLASSES) {
      if (pods.includes(pod)) {
        tally.add(pods);
      }
    }
  }

  private static <T> List<T> shuffled(List<T> items, Random random) {
    List<T> copy = new ArrayList<>(items);
    Collections.shuffle(copy, random);
    return copy;
  }

  private static long demand(Pod pod) {
    return pod.requests().get(Resource.GPU);
  }

  private static double percent(long part, long all) {
    return 100 * (double) part / (double) all;
  }
}

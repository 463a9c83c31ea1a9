package dev.berth.examples;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import dev.berth.simulator.replay.PolicyResult;
import dev.berth.simulator.replay.SimulatedPolicy;
import dev.berth.simulator.replay.Simulation;
import dev.berth.simulator.replay.SimulationResult;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * The main result of HiveD (Zhao et al., OSDI 2020): with a quota of cards in a shared cluster, a
 * tenant can wait longer than it would on that many cards of its own. With cells it does not.
 */
public final class SharingAnomaly {
  /** A tenant's mean waits, in minutes, for the same jobs. */
  public record Waiting(String tenant, double alone, double quotas, double cells) {}

  /** A job asks for one of the sizes, each as likely as the others. */
  private record Tenant(String name, List<Integer> sizes, double load) {}

  private static final List<Tenant> TENANTS =
      List.of(
          new Tenant("large", List.of(8), 0.5),
          new Tenant("mixed", List.of(1, 2, 4, 8), 0.9),
          new Tenant("small-a", List.of(1, 1, 2), 1.0),
          new Tenant("small-b", List.of(1, 1, 2), 1.0));
  private static final int NODES_EACH = 2;
  private static final int CARDS = 8;
  private static final double MEAN_MINUTES = 240;
  private static final Duration ARRIVALS_END = Duration.ofDays(7);

  private SharingAnomaly() {}

  /** Prints means and ranges over the seeds from 1 to the argument, or to 20 without one. */
  public static void main(String[] args) {
    int seeds = args.length == 0 ? 20 : Integer.parseInt(args[0]);
    List<List<Waiting>> runs =
        IntStream.rangeClosed(1, seeds).mapToObj(SharingAnomaly::run).toList();
    System.out.println("minutes     alone  quotas   cells   quotas/alone    cells/alone");
    for (int i = 0; i < TENANTS.size(); i++) {
      int tenant = i;
      List<Waiting> waits = runs.stream().map(run -> run.get(tenant)).toList();
      System.out.printf(
          Locale.ROOT,
          "%-9s %7.1f %7.1f %7.1f %14s %14s%n",
          TENANTS.get(i).name(),
          waits.stream().mapToDouble(Waiting::alone).sum() / seeds,
          waits.stream().mapToDouble(Waiting::quotas).sum() / seeds,
          waits.stream().mapToDouble(Waiting::cells).sum() / seeds,
          range(waits, each -> each.quotas() / each.alone()),
          range(waits, each -> each.cells() / each.alone()));
    }
  }

  private static String range(List<Waiting> waits, ToDoubleFunction<Waiting> ratio) {
    DoubleSummaryStatistics all = waits.stream().mapToDouble(ratio).summaryStatistics();
    return String.format(Locale.ROOT, "%.2f to %.2f", all.getMin(), all.getMax());
  }

  /** Replays each tenant's jobs alone, and then all together under quotas and under cells. */
  public static List<Waiting> run(int seed) {
    Random random = new Random(seed);
    List<List<TraceJob>> jobs = TENANTS.stream().map(tenant -> jobs(tenant, random)).toList();
    List<Node> nodes = nodes(NODES_EACH * TENANTS.size());
    SimulationResult shared =
        Simulation.builder()
            .nodes(nodes)
            .jobs(jobs.stream().flatMap(List::stream).toList())
            .policy(SimulatedPolicy.of("quotas", SharingAnomaly::withQuotas).ignoringTenants())
            .policy(SimulatedPolicy.of("cells", () -> withCells(nodes, TENANTS)))
            .build()
            .run();
    List<Waiting> waits = new ArrayList<>();
    for (int i = 0; i < TENANTS.size(); i++) {
      String tenant = TENANTS.get(i).name();
      waits.add(
          new Waiting(
              tenant,
              minutes(alone(TENANTS.get(i), jobs.get(i)), tenant),
              minutes(shared.policy("quotas"), tenant),
              minutes(shared.policy("cells"), tenant)));
    }
    return waits;
  }

  private static PolicyResult alone(Tenant tenant, List<TraceJob> jobs) {
    List<Node> nodes = nodes(NODES_EACH);
    return Simulation.builder()
        .nodes(nodes)
        .jobs(jobs)
        .policy(SimulatedPolicy.of("alone", () -> withCells(nodes, List.of(tenant))))
        .build()
        .run()
        .policy("alone");
  }

  /** Without holds, as in the paper, so that only the way of sharing differs. */
  private static Dispatcher.Builder builder() {
    return Dispatcher.builder().profile(Scores.defaultProfile()).reserveNever();
  }

  private static Dispatcher withQuotas() {
    String quota = String.valueOf(NODES_EACH * CARDS);
    List<Queue> queues =
        TENANTS.stream()
            .map(t -> Queue.builder(t.name()).guaranteed("gpu", quota).max("gpu", quota).build())
            .toList();
    return builder().queues(Queues.of(queues)).build();
  }

  private static Dispatcher withCells(List<Node> nodes, List<Tenant> tenants) {
    CellConfig.Builder cells = CellConfig.builder().nodeType("NODE", "A100", CARDS);
    nodes.forEach(node -> cells.cell(PhysicalCell.ofType("NODE").withAddress(node.name())));
    tenants.forEach(tenant -> cells.quota(tenant.name(), "NODE", NODES_EACH));
    return builder().cells(cells.build()).build();
  }

  private static List<Node> nodes(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> Node.builder("n" + i).gpus(CARDS, "A100").build())
        .toList();
  }

  private static List<TraceJob> jobs(Tenant tenant, Random random) {
    double meanCards = tenant.sizes().stream().mapToInt(size -> size).average().orElseThrow();
    double meanGap = meanCards * MEAN_MINUTES / (NODES_EACH * CARDS * tenant.load());
    List<TraceJob> jobs = new ArrayList<>();
    for (Duration time = exponential(meanGap, random);
        time.compareTo(ARRIVALS_END) < 0;
        time = time.plus(exponential(meanGap, random))) {
      String name = tenant.name() + "-" + jobs.size();
      int cards = tenant.sizes().get(random.nextInt(tenant.sizes().size()));
      Gang gang =
          Gang.builder(name)
              .member(Pod.builder(name).gpus(cards).build())
              .queue(tenant.name())
              .tenant(tenant.name())
              .build();
      jobs.add(TraceJob.of(gang, time, exponential(MEAN_MINUTES, random)));
    }
    return jobs;
  }

  private static Duration exponential(double meanMinutes, Random random) {
    return Duration.ofMillis(
        1 + (long) (-60_000 * meanMinutes * StrictMath.log(1 - random.nextDouble())));
  }

  private static double minutes(PolicyResult result, String tenant) {
    return (double) requireNonNull(result.waitsByTenant().get(tenant)).mean().toMillis() / 60_000;
  }
}

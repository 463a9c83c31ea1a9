package dev.berth.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A seeded cluster of four node types, and 100 pod shapes whose frequencies follow Zipf's law. At
 * 70% fill a node holds about ten pods.
 *
 * @param fill the fraction of the cluster's cpu that is kept in use
 */
record Workload(List<Machine> machines, double fill) {
  static final long SEED = 1;
  static final int PLAIN_NODES = 5_000;
  static final double PLAIN_FILL = 0.7;

  // The lengths share no factor, so the first 110 pairs all differ.
  private static final double[] CORES = {2, 4, 1, 8, 0.5, 6, 3, 12, 1.5, 16, 5};
  private static final double[] GIBIBYTES_A_CORE = {4, 2, 8, 4.5, 3, 6, 1, 5, 2.5, 7};

  static final List<Shape> SHAPES = IntStream.range(0, 100).mapToObj(Workload::shape).toList();

  private static final double HARMONIC_SUM =
      SHAPES.stream().mapToDouble(shape -> 1.0 / (shape.rank() + 1)).sum();
  private static final double[] CUMULATIVE = cumulativeFrequencies();

  static Workload of(int nodes, double fill) {
    SplittableRandom random = new SplittableRandom(SEED);
    return new Workload(
        IntStream.range(0, nodes).mapToObj(i -> machine("node-" + i, random)).toList(), fill);
  }

  /** Returns the fraction of arrivals that have this shape. */
  static double frequency(Shape shape) {
    return 1.0 / (shape.rank() + 1) / HARMONIC_SUM;
  }

  static Shape draw(SplittableRandom random) {
    int found = Arrays.binarySearch(CUMULATIVE, random.nextDouble());
    return SHAPES.get(Math.min(found < 0 ? -found - 1 : found, SHAPES.size() - 1));
  }

  long millicores() {
    return machines.stream().mapToLong(machine -> machine.cores() * 1000L).sum();
  }

  private static Machine machine(String name, SplittableRandom random) {
    return switch (random.nextInt(5)) {
      case 0 -> new Machine(name, 96, 768, 8);
      case 1 -> new Machine(name, 64, 256, 4);
      case 2 -> new Machine(name, 64, 512, 0);
      default -> new Machine(name, 32, 128, 0);
    };
  }

  private static Shape shape(int rank) {
    double cores = CORES[rank % CORES.length];
    double gibibytes = cores * GIBIBYTES_A_CORE[rank % GIBIBYTES_A_CORE.length];
    int gpus = rank % 7 == 1 ? gpusFor((int) cores) : 0;
    return new Shape(rank, (long) (cores * 1000), (long) (gibibytes * (1L << 30)), gpus);
  }

  private static int gpusFor(int cores) {
    return switch (cores) {
      case 4, 5, 8 -> 1;
      case 6 -> 2;
      case 12 -> 4;
      case 16 -> 8;
      default -> 0;
    };
  }

  private static double[] cumulativeFrequencies() {
    double[] sums = SHAPES.stream().mapToDouble(Workload::frequency).toArray();
    for (int i = 1; i < sums.length; i++) {
      sums[i] += sums[i - 1];
    }
    return sums;
  }
}

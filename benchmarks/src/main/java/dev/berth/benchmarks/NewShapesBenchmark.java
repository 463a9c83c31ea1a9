package dev.berth.benchmarks;

import dev.berth.core.model.Node;
import dev.berth.core.model.Taint;
import java.util.SplittableRandom;

/**
 * Plain, but no two pods ask for the same, and every tenth node has a taint that none tolerates.
 * Those nodes stay empty, so they have the best scores.
 */
public class NewShapesBenchmark extends Steady {
  private static final Taint DEDICATED = Taint.of("dedicated", "infra", Taint.Effect.NO_SCHEDULE);
  private static final int SERIAL_BITS = 24;

  private final SplittableRandom random = new SplittableRandom(Workload.SEED + 3);
  private long serial;

  @Override
  public Node node(Machine machine, int index) {
    return (index % 10 == 0 ? machine.node().taint(DEDICATED) : machine.node()).build();
  }

  /** Cpu and memory each move by up to a tenth, and the lowest bytes count the pods. */
  @Override
  public Shape vary(Shape drawn) {
    long bytes = nudged(drawn.bytes()) >> SERIAL_BITS << SERIAL_BITS;
    return new Shape(
        drawn.rank(),
        nudged(drawn.millicores()),
        bytes + serial++ % (1 << SERIAL_BITS),
        drawn.gpus());
  }

  private long nudged(long amount) {
    return amount + random.nextLong(-amount / 10, amount / 10 + 1);
  }
}

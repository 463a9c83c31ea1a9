package dev.berth.benchmarks.mig;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.scoring.Scores;

/** A scheduler with the default profile, on nodes whose cpu and memory never run out. */
final class BerthPlacer implements MigPlacer {
  private final Scheduler scheduler = Scheduler.builder().profile(Scores.defaultProfile()).build();

  BerthPlacer(int nodes, int cardsEach) {
    for (int i = 0; i < nodes; i++) {
      scheduler.putNode(
          Node.builder("node-" + i)
              .cpu("128")
              .memory("1Ti")
              .gpus(cardsEach, "A100", "80Gi")
              .mig()
              .build());
    }
  }

  @Override
  public boolean place(int id, String profile) {
    return scheduler.schedule(Pod.builder("pod-" + id).cpu("2").memory("8Gi").mig(profile).build())
        instanceof Placed;
  }

  @Override
  public void release(int id) {
    scheduler.release("pod-" + id);
  }
}

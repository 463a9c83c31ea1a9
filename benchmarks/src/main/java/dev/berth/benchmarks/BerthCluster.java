package dev.berth.benchmarks;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Profile;
import dev.berth.scoring.Scores;

/** A workload running on Berth, through the public API alone. */
final class BerthCluster {
  final Scheduler scheduler;
  final Churn churn;
  private final Variation variation;

  BerthCluster(Workload workload, Profile profile) {
    this(workload, profile, Variation.NONE);
  }

  /** Fills the cluster, then replaces most pods so that it looks long in use, not newly packed. */
  BerthCluster(Workload workload, Profile profile, Variation variation) {
    this.variation = variation;
    scheduler = Scheduler.builder().profile(profile).build();
    churn = new Churn(workload);
    for (int i = 0; i < workload.machines().size(); i++) {
      scheduler.putNode(variation.node(workload.machines().get(i), i));
    }
    while (!churn.aboveFill()) {
      place();
    }
    for (int left = 2 * churn.running().size(); left > 0; left--) {
      placeAndRelease();
    }
  }

  static BerthCluster filled(int nodes, Variation variation) {
    return new BerthCluster(
        Workload.of(nodes, Workload.PLAIN_FILL), Scores.defaultProfile(), variation);
  }

  /** One successful placement of a newly built pod, and the releases that make up for it. */
  Placed placeAndRelease() {
    Placed placed = place();
    churn.releaseExcess(pod -> scheduler.release(pod.name()));
    return placed;
  }

  void checkSteady() {
    churn.checkSteady(
        scheduler.snapshot().nodes().stream().mapToLong(node -> node.used(Resource.CPU)).sum());
  }

  private Placed place() {
    while (true) {
      String name = churn.nextName();
      Shape shape = variation.vary(churn.nextShape());
      Decision decision = scheduler.schedule(variation.pod(name, shape));
      if (decision instanceof Placed placed) {
        churn.started(name, shape, placed.node());
        return placed;
      }
      churn.refused(decision.explain());
    }
  }
}

package dev.berth.benchmarks;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Profile;

/** A workload running on Berth, through the public API alone. */
final class BerthCluster {
  final Scheduler scheduler;
  final Churn churn;

  /** Fills the cluster, then replaces most pods so that it looks long in use, not newly packed. */
  BerthCluster(Workload workload, Profile profile) {
    scheduler = Scheduler.builder().profile(profile).build();
    churn = new Churn(workload);
    workload.machines().forEach(machine -> scheduler.putNode(machine.node().build()));
    while (!churn.aboveFill()) {
      place();
    }
    for (int left = 2 * churn.running().size(); left > 0; left--) {
      placeAndRelease();
    }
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
      Shape shape = churn.nextShape();
      Decision decision = scheduler.schedule(shape.pod(name).build());
      if (decision instanceof Placed placed) {
        churn.started(name, shape, placed.node());
        return placed;
      }
      churn.refused(decision.explain());
    }
  }
}

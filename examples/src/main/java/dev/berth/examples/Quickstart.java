package dev.berth.examples;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.scoring.Scores;

/** Places one pod, is told why another does not fit, and places that one once there is room. */
public final class Quickstart {
  private Quickstart() {}

  public static void main(String[] args) {
    Scheduler scheduler = Scheduler.builder().profile(Scores.defaultProfile()).build();
    scheduler.putNode(Node.builder("a").cpu("64").memory("512Gi").gpus(8, "A100").build());
    Pod train = Pod.builder("train").cpu("32").memory("256Gi").gpus(6).build();
    Pod tune = Pod.builder("tune").cpu("8").memory("64Gi").gpus(4).build();
    if (scheduler.schedule(train) instanceof Placed placed) {
      System.out.println("start train on " + placed.node() + " with cards " + placed.gpus());
    }
    System.out.println(scheduler.schedule(tune).explain());
    scheduler.release("train");
    System.out.println(scheduler.retry(tune).explain());
  }
}

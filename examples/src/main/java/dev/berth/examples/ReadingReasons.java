package dev.berth.examples;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Refused;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;

/** Reads a refusal as values. */
public final class ReadingReasons {
  private ReadingReasons() {}

  public static void main(String[] args) {
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(Node.builder("a").cpu("16").gpus(4, "T4").build());
    scheduler.putNode(Node.builder("b").cpu("16").gpus(4, "T4").cordoned(true).build());
    scheduler.bind(Pod.builder("old").cpu("12").gpus(3).build(), "a");

    if (scheduler.dryRun(Pod.builder("new").cpu("6").gpus(2).build()) instanceof Refused refused) {
      System.out.println(refused.explain());
      for (Reason reason : refused.reasons()) {
        long shortfall = reason.shortage().map(Shortage::shortfall).orElse(0L);
        System.out.println(reason.code() + " [" + reason.subject() + "] " + shortfall);
      }
      System.out.println("eviction could help: " + refused.evictionCouldHelp());
    }
  }
}

package dev.berth.examples;

import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import java.util.List;

/** Logs a dispatcher's decisions, and lists the head of a queue. */
public final class Observing {
  private Observing() {}

  public static void main(String[] args) {
    Dispatcher berth = Dispatcher.builder().listener(event -> System.out.println(event)).build();
    berth.restore(List.of());
    berth.create(
        Gang.builder("train")
            .queue("research")
            .member(Pod.builder("worker").gpus(8).build())
            .build());
    PrintingHost.settle(berth);

    GangQuery head = GangQuery.all().withQueue("research").withLimit(20);
    for (GangStatus gang : berth.gangs(head.withStates(GangStatus.State.WAITING))) {
      System.out.println(gang.position().orElseThrow() + ". " + gang.gang() + " " + gang.reasons());
    }
  }
}

package dev.berth.examples;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import java.util.List;

/** A training gang that needs one whole rack, and evicts the least that gives it one. */
public final class PreemptingGang {
  private PreemptingGang() {}

  public static void main(String[] args) {
    Dispatcher dispatcher = Dispatcher.builder().levels(List.of("rack")).build();
    dispatcher.restore(List.of());
    for (String node : List.of("a1", "a2", "b1", "b2")) {
      dispatcher.putNode(
          Node.builder(node).gpus(8, "H100").label("rack", node.substring(0, 1)).build());
    }
    dispatcher.bind(Pod.builder("serving").gpus(1).priority(5).build(), "a1");
    dispatcher.bind(Pod.builder("notebook").gpus(2).build(), "b2");

    Gang train =
        Gang.builder("train")
            .members(2, Pod.builder("worker").gpus(8).build())
            .within("rack")
            .priority(10)
            .build();
    DryRun polite = dispatcher.dryRun(train.toBuilder().preempts(false).build());
    System.out.println(polite.status().reasons().get(0).message());
    dispatcher.create(train);
    PrintingHost.settle(dispatcher);
  }
}

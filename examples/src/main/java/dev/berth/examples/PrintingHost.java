package dev.berth.examples;

import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import java.time.Instant;
import java.util.List;

/** The loop of a host whose pods start and stop at once. */
final class PrintingHost {
  private PrintingHost() {}

  static void settle(Dispatcher dispatcher) {
    List<Action> actions;
    do {
      actions = dispatcher.dispatch(Instant.now());
      for (Action action : actions) {
        if (action instanceof Action.Start start) {
          for (Placement placed : start.placements()) {
            System.out.println("start " + placed.pod().name() + " on " + placed.node());
            dispatcher.started(placed.pod().name());
          }
        } else if (action instanceof Action.Evict evict) {
          for (Placement victim : evict.placements()) {
            System.out.println("evict " + victim.pod().name() + " for " + evict.forGang());
            dispatcher.gone(victim.pod().name());
          }
        } else if (action instanceof Action.Wait wait) {
          System.out.println(wait.status().reasons().get(0).message());
        }
      }
    } while (!actions.isEmpty());
  }
}

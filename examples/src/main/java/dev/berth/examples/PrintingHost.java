package dev.berth.examples;

import dev.berth.core.model.Placement;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import java.time.Instant;

/** A host that stores nothing, and whose pods start and stop at once. */
record PrintingHost(Dispatcher dispatcher) implements JobHost {
  static void settle(Dispatcher dispatcher) {
    dispatcher.settle(Instant.now(), new PrintingHost(dispatcher));
  }

  @Override
  public void store(StateBatch batch) {}

  @Override
  public void start(Attempt attempt) {
    System.out.println("start " + attempt.pod().name() + " on " + attempt.node());
    dispatcher.started(attempt.id());
  }

  @Override
  public void stop(Attempt attempt) {
    dispatcher.gone(attempt.id());
  }

  @Override
  public void check(Attempt attempt) {
    dispatcher.lost(attempt.id());
  }

  @Override
  public void onAction(Action action) {
    if (action instanceof Action.Evict evict) {
      for (Placement victim : evict.placements()) {
        System.out.println("evict " + victim.pod().name() + " for " + evict.forGang());
      }
    } else if (action instanceof Action.Wait wait) {
      System.out.println(wait.status().reasons().get(0).message());
    }
  }
}

package dev.berth.gang;

import dev.berth.gang.model.GangEvent;
import java.util.List;
import java.util.function.Consumer;

/** Hands decisions to the user's listeners. */
final class Listeners {
  private Listeners() {}

  /** The decisions stand whatever a listener does, so what it throws is only logged. */
  static void tell(List<Consumer<GangEvent>> listeners, List<GangEvent> events) {
    for (GangEvent event : events) {
      for (Consumer<GangEvent> listener : listeners) {
        try {
          listener.accept(event);
        } catch (RuntimeException e) {
          System.getLogger(Dispatcher.class.getName())
              .log(System.Logger.Level.WARNING, "a listener failed on " + event, e);
        }
      }
    }
  }
}

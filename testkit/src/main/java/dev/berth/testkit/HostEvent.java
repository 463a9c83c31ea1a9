package dev.berth.testkit;

import java.util.function.Consumer;

/**
 * One thing that happens to a {@link Host}. Immutable, so one history can drive several hosts. An
 * event that finds no pod or node to happen to does nothing.
 */
public final class HostEvent {
  private final String description;
  private final Consumer<Host> action;

  HostEvent(String description, Consumer<Host> action) {
    this.description = description;
    this.action = action;
  }

  /** Makes it happen and tells the dispatcher. It does not dispatch. */
  public void applyTo(Host host) {
    action.accept(host);
  }

  /** Describes the event for a failure report. The wording may change. */
  @Override
  public String toString() {
    return description;
  }
}

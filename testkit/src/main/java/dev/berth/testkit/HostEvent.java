package dev.berth.testkit;

import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One thing that happens to a {@link Host}. Immutable, so one history can drive several hosts. An
 * event that finds no pod or node to happen to does nothing.
 */
public final class HostEvent {
  /** Such as "pod succeeds". */
  final String kind;

  private final Object detail;
  private final Predicate<Host> action;

  /** The action returns whether it found anything to happen to. */
  HostEvent(String kind, Object detail, Predicate<Host> action) {
    this.kind = kind;
    this.detail = detail;
    this.action = action;
  }

  static HostEvent always(String kind, Object detail, Consumer<Host> action) {
    return new HostEvent(
        kind,
        detail,
        host -> {
          action.accept(host);
          return true;
        });
  }

  /** Makes it happen and tells the dispatcher. It does not dispatch. */
  public void applyTo(Host host) {
    happensTo(host);
  }

  /** Like {@link #applyTo}, and returns whether anything happened. */
  boolean happensTo(Host host) {
    return action.test(host);
  }

  /** Describes the event for a failure report. The wording may change. */
  @Override
  public String toString() {
    return (kind + " " + detail).strip();
  }
}

package dev.berth.testkit;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One thing that happens to a scheduler. Immutable, so one history can drive several schedulers. An
 * event about a pod or node that is not there does nothing.
 */
public final class SchedulerEvent {
  private final Supplier<String> description;
  private final Function<Scheduler, Optional<Decision>> action;

  private SchedulerEvent(
      Supplier<String> description, Function<Scheduler, Optional<Decision>> action) {
    this.description = description;
    this.action = action;
  }

  static SchedulerEvent deciding(
      Supplier<String> description, Function<Scheduler, Decision> action) {
    return new SchedulerEvent(description, action.andThen(Optional::of));
  }

  static SchedulerEvent reporting(Supplier<String> description, Consumer<Scheduler> action) {
    return new SchedulerEvent(
        description,
        scheduler -> {
          action.accept(scheduler);
          return Optional.empty();
        });
  }

  /** Makes it happen, and returns the decision if it asked for one, as a dry run also does. */
  public Optional<Decision> applyTo(Scheduler scheduler) {
    return action.apply(scheduler);
  }

  /** Describes the event for a failure report. The wording may change. */
  @Override
  public String toString() {
    return description.get();
  }
}

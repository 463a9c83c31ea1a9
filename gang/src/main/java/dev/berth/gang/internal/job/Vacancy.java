package dev.berth.gang.internal.job;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A member that a running gang has lost, and where it ran. Each links to the one lost before it.
 */
public final class Vacancy {
  private final Task task;
  private final String node;
  private final @Nullable Vacancy earlier;

  Vacancy(Task task, String node, @Nullable Vacancy earlier) {
    this.task = task;
    this.node = node;
    this.earlier = earlier;
  }

  /** It may no longer be in its job. */
  public Task task() {
    return task;
  }

  public String node() {
    return node;
  }

  /** The name under which its room is booked. No Kubernetes pod can have it. */
  public String placeholder() {
    return placeholderFor(task.name());
  }

  public static String placeholderFor(String pod) {
    return "replacement of " + pod;
  }

  /** This one and all before it, the latest first. */
  Stream<Vacancy> withEarlier() {
    return Stream.iterate(this, Objects::nonNull, vacancy -> vacancy.earlier);
  }
}

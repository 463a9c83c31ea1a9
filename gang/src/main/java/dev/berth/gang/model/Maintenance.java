package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.Arguments;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Set;
import org.immutables.value.Value;

/** A time in which some nodes are to run no gang. Immutable. */
@Value.Immutable
public abstract class Maintenance {
  private static final Duration LONGEST = Duration.ofDays(36_500);

  Maintenance() {}

  /** The nodes need not be known yet. */
  public static Maintenance of(
      String name, Collection<String> nodes, Instant start, Duration length) {
    requireNonNull(name, "name");
    Arguments.requireNoNulls(nodes, "nodes");
    requireNonNull(start, "start");
    requireNonNull(length, "length");
    return ImmutableMaintenance.builder()
        .name(name)
        .nodes(nodes)
        .start(start)
        .length(length)
        .build();
  }

  /** Unique within a dispatcher. Reasons and evictions name it. */
  public abstract String name();

  public abstract Set<String> nodes();

  public abstract Instant start();

  public abstract Duration length();

  public final Instant end() {
    return start().plus(length());
  }

  @Value.Check
  void check() {
    checkArgument(!name().isBlank(), "a maintenance window's name is empty; give it one");
    checkArgument(!nodes().isEmpty(), "maintenance \"%s\" has no nodes; name some", name());
    Times.check("maintenance \"" + name() + "\": start", start());
    checkArgument(
        length().compareTo(Duration.ZERO) > 0 && length().compareTo(LONGEST) <= 0,
        "maintenance \"%s\": its length is %s; use more than zero, and at most 100 years",
        name(),
        length());
  }
}

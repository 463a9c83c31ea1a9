package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import org.immutables.value.Value;

/** Runs of consecutive members, each of which lies in one domain. Runs may share one. Immutable. */
@Value.Immutable
public abstract class Segment {
  Segment() {}

  /** Requires every {@code size} members to be in one domain of a level. */
  public static Segment within(int size, String level) {
    return ImmutableSegment.builder().size(size).level(level).required(true).build();
  }

  /** Like {@link #within}, but the gang starts without it if it must. */
  public static Segment near(int size, String level) {
    return ImmutableSegment.builder().size(size).level(level).required(false).build();
  }

  /** The last run may be shorter. */
  public abstract int size();

  /** A node label, a cell type of whole nodes, or {@code node}. */
  public abstract String level();

  public abstract boolean required();

  @Value.Check
  void check() {
    checkArgument(
        size() >= 1 && size() <= Gang.MAX_MEMBERS,
        "a segment's size is %s; use 1 to %s",
        size(),
        Gang.MAX_MEMBERS);
    checkArgument(
        !level().isBlank(), "a segment's level is empty; name a node label, a cell type or node");
  }
}

package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.Arguments;
import dev.berth.core.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.immutables.value.Value;

/** A pod as part of a gang. Immutable. */
@Value.Immutable
public abstract class Member {
  /** How deep segments may nest. */
  public static final int MAX_SEGMENTS = 8;

  Member() {}

  /** Returns a member without a role that may be evicted. */
  public static Member of(Pod pod) {
    requireNonNull(pod, "pod");
    return ImmutableMember.builder().pod(pod).role("").group("").evictable(true).build();
  }

  public abstract Pod pod();

  /** Matters to {@link Gang#roleMinimums}. Empty for none. */
  public abstract String role();

  /** False protects the pod from all but the owner of a cell that it borrows. */
  public abstract boolean evictable();

  /**
   * The pods, of any gang, that use something booked under this one, each with the name of that
   * thing for messages. It is freed only when all have gone, so a plan evicts this pod only with
   * those of them that are placed, and needs a right to each.
   */
  public abstract Map<String, String> sharers();

  /**
   * Names the members to which {@link #within}, {@link #near} and {@link #segments} apply together,
   * such as a leader and its workers. If it is empty, they are those of its role that state the
   * same.
   */
  public abstract String group();

  /** A level of which one domain must hold its whole group. */
  public abstract Optional<String> within();

  /** Like {@link #within}, but more domains are used if one does not work. */
  public abstract Optional<String> near();

  /** How its group is divided, widest first. The widest start, grow and are evicted whole. */
  public abstract List<Segment> segments();

  /**
   * Its place in its group, from 0, which says what segments it is in. If absent, it takes the
   * lowest that is free when it is added.
   */
  public abstract OptionalInt rank();

  @Value.Check
  void check() {
    String pod = pod().name();
    checkArgument(
        segments().size() <= MAX_SEGMENTS,
        "pod \"%s\": its segments nest %s deep; use at most %s",
        pod,
        segments().size(),
        MAX_SEGMENTS);
    for (int i = 1; i < segments().size(); i++) {
      int outer = segments().get(i - 1).size();
      int inner = segments().get(i).size();
      checkArgument(
          outer % inner == 0,
          "pod \"%s\": segments of %s do not divide those of %s; list the widest first, each a multiple of the next",
          pod,
          inner,
          outer);
    }
    checkArgument(
        rank().orElse(0) >= 0, "pod \"%s\": rank is %s; use zero or more", pod, rank().orElse(0));
  }

  public Member withGroup(String group) {
    return ((ImmutableMember) this).copyWithGroup(group);
  }

  public Member withWithin(String within) {
    return ((ImmutableMember) this).copyWithWithin(within);
  }

  public Member withNear(String near) {
    return ((ImmutableMember) this).copyWithNear(near);
  }

  public Member withSegments(Segment... segments) {
    Arguments.requireNoNulls(segments, "segments");
    return ((ImmutableMember) this).copyWithSegments(segments);
  }

  public Member withRank(int rank) {
    return ((ImmutableMember) this).copyWithRank(rank);
  }

  public Member withPod(Pod pod) {
    return ((ImmutableMember) this).copyWithPod(pod);
  }

  public Member withRole(String role) {
    return ((ImmutableMember) this).copyWithRole(role);
  }

  public Member withEvictable(boolean evictable) {
    return ((ImmutableMember) this).copyWithEvictable(evictable);
  }

  public Member withSharers(Map<String, String> sharers) {
    requireNoNulls(sharers, "sharers");
    return ((ImmutableMember) this).copyWithSharers(new TreeMap<>(sharers));
  }
}

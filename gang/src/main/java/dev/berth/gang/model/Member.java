package dev.berth.gang.model;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import org.immutables.value.Value;

/** A pod as part of a gang. Immutable. */
@Value.Immutable
public abstract class Member {
  Member() {}

  /** Returns a member without a role that may be evicted. */
  public static Member of(Pod pod) {
    requireNonNull(pod, "pod");
    return ImmutableMember.builder().pod(pod).role("").evictable(true).build();
  }

  public abstract Pod pod();

  /** Matters to {@link Gang#roleMinimums}. Empty for none. */
  public abstract String role();

  /** False protects the pod from all but the owner of a cell that it borrows. */
  public abstract boolean evictable();

  public Member withPod(Pod pod) {
    return ((ImmutableMember) this).copyWithPod(pod);
  }

  public Member withRole(String role) {
    return ((ImmutableMember) this).copyWithRole(role);
  }

  public Member withEvictable(boolean evictable) {
    return ((ImmutableMember) this).copyWithEvictable(evictable);
  }
}

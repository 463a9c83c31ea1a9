package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.Arguments;
import dev.berth.core.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.immutables.value.Value;

/** Pods that start together or not at all, and the terms on which they run. Immutable. */
@Value.Immutable
@SuppressWarnings("immutables:incompat") // Builder wraps the generated one on purpose.
public abstract class Gang {
  /** The most members that a gang may have. */
  public static final int MAX_MEMBERS = 100_000;

  /** The priority at which a tenant's gang only borrows idle cards. */
  public static final int OPPORTUNISTIC = -1;

  /** The highest priority of a tenant's gang. */
  public static final int MAX_TENANT_PRIORITY = 1000;

  Gang() {}

  public static Builder builder(String name) {
    requireNonNull(name, "name");
    checkArgument(!name.isBlank(), "a gang's name is empty; give it one");
    return new Builder(name);
  }

  /** Returns a gang of one, named after its pod. */
  public static Gang of(Pod pod) {
    requireNonNull(pod, "pod");
    return builder(pod.name()).member(pod).build();
  }

  /** Unique within a dispatcher. */
  public abstract String name();

  public abstract List<Member> members();

  /**
   * How many must fit at once. If absent, the most members that the gang has had at once, so state
   * it on a gang that gains replacements or is restored after a restart.
   */
  public abstract OptionalInt minMember();

  /** How many of each role must be among those. */
  public abstract Map<String, Integer> roleMinimums();

  abstract OptionalInt statedPriority();

  /** Higher goes first, and may evict lower. By default the highest of the members' pods. */
  @Value.Derived
  public int priority() {
    int highest = members().isEmpty() ? 0 : Integer.MIN_VALUE;
    for (Member member : members()) {
      highest = Math.max(highest, member.pod().ownPriority());
    }
    return statedPriority().orElse(highest);
  }

  /**
   * The queue's full name. If it is empty, the gang goes to the queue that lists its namespace, or
   * else to the one named {@code default}, or else to an unlimited one.
   */
  public abstract String queue();

  /** Who submitted it, for a queue's limits and fairness among users. Empty for nobody. */
  public abstract String user();

  /** Whose cells the gang is guaranteed, unless its priority is {@link #OPPORTUNISTIC}. */
  public abstract Optional<String> tenant();

  /** The tenant's pinned cell, which the gang then uses alone. */
  public abstract Optional<String> pinnedCell();

  /** The leaf type of the cells to use. With a pinned cell it is ignored. */
  public abstract Optional<String> cardType();

  /** Whether the gang's cards may come from several chains. Default false. */
  public abstract boolean anyChain();

  /**
   * A level of which one domain must hold every member: a node label, a cell type or {@code node}.
   */
  public abstract Optional<String> within();

  /** Like {@link #within}, but wider levels are used if this one does not work. */
  public abstract Optional<String> near();

  /**
   * A level whose domains it shares with no other gang. Daemon and foreign pods do not count. It
   * may take several domains, unless it is also {@link #within} one.
   */
  public abstract Optional<String> exclusive();

  /** The only nodes that it may use. Empty allows all. */
  public abstract Set<String> allowedNodes();

  /** How long it is expected to run. It lets the gang use room that is held for another. */
  public abstract Optional<Duration> runtime();

  /** Whether it may evict others. Default true. */
  public abstract boolean preempts();

  /** Whether its tenant's higher priorities take its guarantee and leave it running if they can. */
  public abstract boolean lazyPreemption();

  /** Whether it may be stopped and restarted elsewhere, to make room. Default false. */
  public abstract boolean movable();

  /**
   * How often it waits again after it was evicted or lost members, as with a node. Extras come back
   * without being counted, unless this is zero. If absent there is no limit. Only for a gang that
   * is created.
   */
  public abstract OptionalInt maxRequeues();

  /**
   * How often each member is run again after it fails. Default 0. Only for a gang that is created.
   */
  public abstract int maxRetries();

  /**
   * Its age. If absent, the time of the first dispatch that sees it. Ties go by submission order.
   */
  public abstract Optional<Instant> submittedAt();

  /** Returns the same terms with other members, as for one that arrives later. */
  public Gang withMembers(Iterable<? extends Member> members) {
    return ((ImmutableGang) this).copyWithMembers(Arguments.checkedList(members, "members"));
  }

  public Gang withSubmittedAt(Instant submittedAt) {
    return ((ImmutableGang) this).copyWithSubmittedAt(submittedAt);
  }

  public final Builder toBuilder() {
    return toBuilder(name());
  }

  /** Like {@link #toBuilder()}, for a gang of another name. The members keep theirs. */
  public final Builder toBuilder(String name) {
    requireNonNull(name, "name");
    Builder copy = builder(name);
    copy.fields.from(this).name(name);
    return copy;
  }

  @Value.Check
  void check() {
    checkArgument(
        members().size() <= MAX_MEMBERS,
        "gang \"%s\" has %s members; use at most %s",
        name(),
        members().size(),
        MAX_MEMBERS);
    submittedAt().ifPresent(time -> Times.check("gang \"" + name() + "\": submittedAt", time));
    Set<String> names = new HashSet<>();
    Map<String, Member> firstOfGroup = new HashMap<>();
    for (Member member : members()) {
      String pod = member.pod().name();
      checkArgument(
          names.add(pod), "gang \"%s\" has two pods named \"%s\"; rename one", name(), pod);
      Member first =
          member.group().isEmpty()
              ? member
              : firstOfGroup.computeIfAbsent(member.group(), unused -> member);
      checkArgument(
          first.within().equals(member.within())
              && first.near().equals(member.near())
              && first.segments().equals(member.segments()),
          "gang \"%s\": pods \"%s\" and \"%s\" are in group \"%s\", but differ in within, near or segments; state the same on both",
          name(),
          first.pod().name(),
          pod,
          member.group());
    }
  }

  /**
   * Builds a gang. Each method checks its argument at once, and sets what the {@link Gang} method
   * of its name describes. Not thread-safe.
   */
  public static final class Builder {
    private static final int MAX_USER_LENGTH = 1024;
    private static final Duration MAX_RUNTIME = Duration.ofDays(36_500);

    private final String name;
    private final ImmutableGang.Builder fields = ImmutableGang.builder();

    private Builder(String name) {
      this.name = name;
      fields
          .name(name)
          .queue("")
          .user("")
          .anyChain(false)
          .preempts(true)
          .lazyPreemption(false)
          .movable(false)
          .maxRetries(0);
    }

    public Builder member(Pod pod) {
      requireNonNull(pod, "pod");
      return member(Member.of(pod));
    }

    public Builder member(Member member) {
      requireNonNull(member, "member");
      fields.addMembers(member);
      return this;
    }

    /** Adds copies of a pod, named after it with {@code -0}, {@code -1} and so on. */
    public Builder members(int count, Pod template) {
      requireNonNull(template, "template");
      return members(count, Member.of(template));
    }

    /** Like {@link #members(int, Pod)}, with the template's role and protection. */
    public Builder members(int count, Member template) {
      requireNonNull(template, "template");
      inRange("the count of members", count, 0);
      Pod pod = template.pod();
      for (int i = 0; i < count; i++) {
        member(template.withPod(pod.withName(pod.name() + "-" + i)));
      }
      return this;
    }

    public Builder minMember(int minimum) {
      fields.minMember(inRange("minMember", minimum, 1));
      return this;
    }

    public Builder roleMinimum(String role, int minimum) {
      requireNonNull(role, "role");
      fields.putRoleMinimums(role, inRange("the minimum of role \"" + role + "\"", minimum, 0));
      return this;
    }

    public Builder priority(int priority) {
      fields.statedPriority(priority);
      return this;
    }

    public Builder queue(String queue) {
      requireNonNull(queue, "queue");
      fields.queue(queue);
      return this;
    }

    public Builder user(String user) {
      requireNonNull(user, "user");
      checkArgument(
          user.length() <= MAX_USER_LENGTH,
          "gang \"%s\": its user has %s characters; use at most %s",
          name,
          user.length(),
          MAX_USER_LENGTH);
      fields.user(user);
      return this;
    }

    public Builder tenant(String tenant) {
      requireNonNull(tenant, "tenant");
      fields.tenant(tenant);
      return this;
    }

    public Builder pinnedCell(String id) {
      requireNonNull(id, "id");
      fields.pinnedCell(id);
      return this;
    }

    public Builder cardType(String leafType) {
      requireNonNull(leafType, "leafType");
      fields.cardType(leafType);
      return this;
    }

    public Builder anyChain(boolean value) {
      fields.anyChain(value);
      return this;
    }

    public Builder within(String level) {
      requireNonNull(level, "level");
      fields.within(level);
      return this;
    }

    public Builder near(String level) {
      requireNonNull(level, "level");
      fields.near(level);
      return this;
    }

    public Builder exclusive(String level) {
      requireNonNull(level, "level");
      fields.exclusive(level);
      return this;
    }

    public Builder allowedNodes(Collection<String> nodes) {
      Arguments.requireNoNulls(nodes, "nodes");
      checkArgument(
          !nodes.isEmpty(), "gang \"%s\": allowedNodes is empty; name some or leave it out", name);
      fields.allowedNodes(nodes);
      return this;
    }

    public Builder runtime(Duration runtime) {
      requireNonNull(runtime, "runtime");
      checkArgument(
          runtime.compareTo(Duration.ZERO) > 0 && runtime.compareTo(MAX_RUNTIME) <= 0,
          "gang \"%s\": runtime is %s; use more than zero, and at most 100 years",
          name,
          runtime);
      fields.runtime(runtime);
      return this;
    }

    public Builder preempts(boolean value) {
      fields.preempts(value);
      return this;
    }

    public Builder lazyPreemption(boolean value) {
      fields.lazyPreemption(value);
      return this;
    }

    public Builder movable(boolean value) {
      fields.movable(value);
      return this;
    }

    public Builder maxRequeues(int limit) {
      fields.maxRequeues(notNegative("maxRequeues", limit));
      return this;
    }

    public Builder maxRetries(int limit) {
      fields.maxRetries(notNegative("maxRetries", limit));
      return this;
    }

    public Builder submittedAt(Instant time) {
      requireNonNull(time, "time");
      fields.submittedAt(time);
      return this;
    }

    public Gang build() {
      return fields.build();
    }

    private int notNegative(String what, int value) {
      checkArgument(value >= 0, "gang \"%s\": %s is %s; use zero or more", name, what, value);
      return value;
    }

    private int inRange(String what, int value, int least) {
      checkArgument(
          value >= least && value <= MAX_MEMBERS,
          "gang \"%s\": %s is %s; use %s to %s",
          name,
          what,
          value,
          least,
          MAX_MEMBERS);
      return value;
    }
  }
}

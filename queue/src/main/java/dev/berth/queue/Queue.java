package dev.berth.queue;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.VendorResources;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.immutables.value.Value;

/**
 * One queue, with the queues below it. Gangs go to queues that have no children, by their full
 * dotted name, such as {@code research.vision}. Immutable.
 */
@Value.Immutable
@SuppressWarnings("immutables:incompat") // Builder wraps the generated one on purpose.
public abstract class Queue {
  /** The most levels that a tree may have. */
  public static final int MAX_DEPTH = 16;

  /** The most queues that may be configured in all. */
  public static final int MAX_QUEUES = 10_000;

  private static final int MAX_NAME_LENGTH = 253;

  Queue() {}

  /** Starts a queue with no guarantee, no maximum and a weight of 1. The name has no dots. */
  public static Builder builder(String name) {
    requireNonNull(name, "name");
    checkArgument(
        !name.isBlank() && name.length() <= MAX_NAME_LENGTH,
        "a queue's name has %s characters; use 1 to %s",
        name.strip().length(),
        MAX_NAME_LENGTH);
    checkArgument(
        !name.contains("."),
        "queue \"%s\": its name has a dot; make the part after it a child queue",
        name);
    checkArgument(
        name.equals(name.strip()),
        "queue \"%s\": its name starts or ends in a space; drop it",
        name);
    return new Builder(name);
  }

  /** The last part of its full name. */
  public abstract String name();

  /**
   * What it may take back from other queues, and what they never take from it. A resource that is
   * not listed plays no part in that, except that a parent then has the sum of its children's.
   * Cards count under {@code gpu} and under {@linkplain Resource#gpu their model}.
   */
  public abstract Resources guaranteed();

  /** The most that it may hold, with the queues below it. An unlisted resource has no limit. */
  public abstract Resources max();

  /** Like {@link #max}, for the gangs of each user. */
  public abstract Resources maxPerUser();

  /** How many gangs each user may have running, here and below. */
  public abstract OptionalInt maxGangsPerUser();

  /** Its part, beside its siblings, of what guarantees leave. */
  public abstract double weight();

  /** The namespaces whose pods may use it and the queues below it. Empty allows all. */
  public abstract Set<String> namespaces();

  /**
   * How long after its start a gang's minimum is safe from eviction. If absent, as for the queue
   * above, and at the top as for the dispatcher.
   */
  public abstract Optional<Duration> minRuntime();

  /** In the order that breaks ties. */
  public abstract List<Queue> children();

  @Value.Derived
  @Value.Auxiliary
  int depth() {
    return 1 + children().stream().mapToInt(Queue::depth).max().orElse(0);
  }

  @Value.Derived
  @Value.Auxiliary
  long size() {
    return 1 + children().stream().mapToLong(Queue::size).sum();
  }

  public final Builder toBuilder() {
    Builder copy = new Builder(name()).guaranteed(guaranteed()).max(max()).maxPerUser(maxPerUser());
    copy.fields.from(this);
    return copy;
  }

  @Value.Check
  void check() {
    for (Resource resource : max().names()) {
      checkArgument(
          guaranteed().get(resource) <= max().get(resource),
          "queue \"%s\": guaranteed %s is %s, over its max of %s; lower the one or raise the other",
          name(),
          resource,
          resource.format(guaranteed().get(resource)),
          resource.format(max().get(resource)));
    }
    checkArgument(
        depth() <= MAX_DEPTH,
        "queue \"%s\" has %s levels; use at most %s",
        name(),
        depth(),
        MAX_DEPTH);
    checkSiblings("queue \"" + name() + "\"", children());
  }

  static void checkSiblings(String place, List<Queue> siblings) {
    long size = siblings.stream().mapToLong(Queue::size).sum();
    checkArgument(
        size <= MAX_QUEUES, "%s holds %s queues; use at most %s", place, size, MAX_QUEUES);
    Set<String> names = new HashSet<>();
    for (Queue queue : siblings) {
      checkArgument(
          names.add(queue.name()),
          "%s has two queues named \"%s\"; rename one",
          place,
          queue.name());
    }
  }

  /** Builds a queue. Each method checks its argument at once. Not thread-safe. */
  public static final class Builder {
    private static final double MIN_WEIGHT = 1e-6;
    private static final double MAX_WEIGHT = 1e6;
    private static final Duration MAX_MIN_RUNTIME = Duration.ofDays(36_500);

    private final String name;
    private final ImmutableQueue.Builder fields = ImmutableQueue.builder();
    private Resources guaranteed = Resources.none();
    private Resources max = Resources.none();
    private Resources maxPerUser = Resources.none();

    private Builder(String name) {
      this.name = name;
      fields.name(name).weight(1);
    }

    /** Guarantees a Kubernetes quantity of one resource; {@code gpu} is in cards. */
    public Builder guaranteed(String resource, String quantity) {
      requireNonNull(resource, "resource");
      requireNonNull(quantity, "quantity");
      return guaranteed(with(guaranteed, "guaranteed", resource, quantity));
    }

    /** Replaces the whole guarantee. */
    public Builder guaranteed(Resources resources) {
      requireNonNull(resources, "resources");
      guaranteed = resources;
      return this;
    }

    /** Limits one resource to a Kubernetes quantity; {@code gpu} is in cards. Zero allows none. */
    public Builder max(String resource, String quantity) {
      requireNonNull(resource, "resource");
      requireNonNull(quantity, "quantity");
      return max(with(max, "max", resource, quantity));
    }

    /** Replaces the whole maximum. */
    public Builder max(Resources resources) {
      requireNonNull(resources, "resources");
      max = resources;
      return this;
    }

    /** Limits one resource for each user. Gangs that name no user are not limited. */
    public Builder maxPerUser(String resource, String quantity) {
      requireNonNull(resource, "resource");
      requireNonNull(quantity, "quantity");
      return maxPerUser(with(maxPerUser, "maxPerUser", resource, quantity));
    }

    /** Replaces the whole maximum for each user. */
    public Builder maxPerUser(Resources resources) {
      maxPerUser = requireNonNull(resources, "resources");
      return this;
    }

    /** Limits how many gangs each user has running: one or more. */
    public Builder maxGangsPerUser(int gangs) {
      checkArgument(gangs > 0, "queue \"%s\": maxGangsPerUser is %s; use one or more", name, gangs);
      fields.maxGangsPerUser(gangs);
      return this;
    }

    /**
     * Sets its part, beside its siblings, of what guarantees leave: 0.000001 to 1000000, by default
     * 1.
     */
    public Builder weight(double weight) {
      checkArgument(
          weight >= MIN_WEIGHT && weight <= MAX_WEIGHT,
          "queue \"%s\": weight is %s; use 0.000001 to 1000000",
          name,
          weight);
      fields.weight(weight);
      return this;
    }

    /** Adds a namespace that may use the queue. Until one is added, all may. */
    public Builder namespace(String namespace) {
      requireNonNull(namespace, "namespace");
      checkArgument(!namespace.isBlank(), "queue \"%s\": a namespace is empty; name it", name);
      fields.addNamespaces(namespace);
      return this;
    }

    /** Keeps a gang's minimum from being evicted this soon after its start: zero to 100 years. */
    public Builder minRuntime(Duration time) {
      requireNonNull(time, "time");
      checkArgument(
          !time.isNegative() && time.compareTo(MAX_MIN_RUNTIME) <= 0,
          "queue \"%s\": minRuntime is %s; use zero to 100 years",
          name,
          time);
      fields.minRuntime(time);
      return this;
    }

    /** Adds a queue below it. Of siblings that tie, the earlier is served first. */
    public Builder child(Queue child) {
      requireNonNull(child, "child");
      fields.addChildren(child);
      return this;
    }

    public Queue build() {
      return fields.guaranteed(guaranteed).max(max).maxPerUser(maxPerUser).build();
    }

    private Resources with(Resources before, String field, String resource, String quantity) {
      try {
        VendorResources.refuse(resource, quantity, "write gpu");
        return before.with(resource, quantity);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "queue \"" + name + "\": " + field + ": " + e.getMessage(), e);
      }
    }
  }
}

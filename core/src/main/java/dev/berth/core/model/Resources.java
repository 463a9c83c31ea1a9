package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Amounts by resource, each from 0 to {@link #MAX}. A resource that is not listed reads as zero,
 * and {@link #has} tells the two apart, because an absent limit is no limit.
 */
public final class Resources {
  /** The largest amount. Sums stop here, so adding two amounts never overflows a {@code long}. */
  public static final long MAX = (1L << 62) - 1;

  private static final int FIXED = Resource.BUILT_IN_COUNT;
  private static final Resources NONE = new Resources(0, 0, 0, 0, 0, Extended.NONE);

  /** The resources that are not built in, in their natural order, with an amount for each. */
  private static final class Extended {
    static final Extended NONE = new Extended(List.of(), new long[0]);

    final List<Resource> names;
    final long[] amounts;

    Extended(List<Resource> names, long[] amounts) {
      this.names = names;
      this.amounts = amounts;
    }

    long get(Resource resource) {
      int found = Collections.binarySearch(names, resource);
      return found < 0 ? 0 : amounts[found];
    }

    Extended with(Resource resource, long amount) {
      int found = Collections.binarySearch(names, resource);
      if (found >= 0) {
        long[] changed = amounts.clone();
        changed[found] = amount;
        return new Extended(names, changed);
      }
      List<Resource> moreNames = new ArrayList<>(names);
      List<Long> moreAmounts = new ArrayList<>(Longs.asList(amounts));
      moreNames.add(-found - 1, resource);
      moreAmounts.add(-found - 1, amount);
      return new Extended(List.copyOf(moreNames), Longs.toArray(moreAmounts));
    }
  }

  // Fields, since an array would be one more fetch from memory for every reader.
  private final long cpu;
  private final long memory;
  private final long gpu;
  private final long pods;
  private final int listedBuiltIns;
  private final Extended extended;

  private Resources(
      long cpu, long memory, long gpu, long pods, int listedBuiltIns, Extended extended) {
    this.cpu = cpu;
    this.memory = memory;
    this.gpu = gpu;
    this.pods = pods;
    this.listedBuiltIns = listedBuiltIns;
    this.extended = extended;
  }

  /** Returns the value that lists nothing. */
  public static Resources none() {
    return NONE;
  }

  /** Reads names and Kubernetes quantities, such as {@code Map.of("cpu", "2", "memory", "4Gi")}. */
  public static Resources parse(Map<String, String> quantities) {
    requireNoNulls(quantities, "quantities");
    Resources result = NONE;
    for (Map.Entry<String, String> entry : quantities.entrySet()) {
      result = result.with(entry.getKey(), entry.getValue());
    }
    return result;
  }

  /** Returns the amount in the resource's unit, or zero if it is not listed. */
  @SuppressWarnings("ReferenceEquality") // The built-in resources are singletons.
  public long get(Resource resource) {
    if (resource == Resource.CPU) {
      return cpu;
    }
    if (resource == Resource.MEMORY) {
      return memory;
    }
    if (resource == Resource.GPU) {
      return gpu;
    }
    return resource == Resource.PODS ? pods : extended.get(requireNonNull(resource, "resource"));
  }

  /** Whether the resource is listed, even with zero. */
  public boolean has(Resource resource) {
    requireNonNull(resource, "resource");
    return resource.position < FIXED
        ? (listedBuiltIns & 1 << resource.position) != 0
        : Collections.binarySearch(extended.names, resource) >= 0;
  }

  public boolean isEmpty() {
    return listedBuiltIns == 0 && extended.names.isEmpty();
  }

  /** Returns the listed resources in their natural order. */
  public List<Resource> names() {
    List<Resource> names = new ArrayList<>(FIXED + extended.names.size());
    for (Resource resource : Resource.BUILT_IN) {
      if (has(resource)) {
        names.add(resource);
      }
    }
    names.addAll(extended.names);
    return Collections.unmodifiableList(names);
  }

  /** Returns the listed resources other than cpu, memory, gpu and pods, by name. */
  public List<Resource> extendedNames() {
    return extended.names;
  }

  /**
   * Returns a copy with this Kubernetes quantity in place of any earlier amount.
   *
   * @throws IllegalArgumentException if it is malformed, or a slip: {@code 512m} or {@code 1.5} of
   *     bytes, or part of a resource that is counted in pieces. {@link Resource#parse} rounds those
   *     up
   */
  public Resources with(String resource, String quantity) {
    requireNonNull(resource, "resource");
    requireNonNull(quantity, "quantity");
    Resource named = Resource.of(resource);
    return with(named, named.parseStrictly(quantity));
  }

  /** Returns a copy with this amount, in the resource's unit, in place of any earlier one. */
  public Resources with(Resource resource, long amount) {
    requireNonNull(resource, "resource");
    checkArgument(amount >= 0, "%s is %s; use zero or more", resource, amount);
    checkArgument(amount <= MAX, "%s is %s; use at most Resources.MAX", resource, amount);
    if (resource.position >= FIXED) {
      return new Resources(cpu, memory, gpu, pods, listedBuiltIns, extended.with(resource, amount));
    }
    return new Resources(
        resource.equals(Resource.CPU) ? amount : cpu,
        resource.equals(Resource.MEMORY) ? amount : memory,
        resource.equals(Resource.GPU) ? amount : gpu,
        resource.equals(Resource.PODS) ? amount : pods,
        listedBuiltIns | 1 << resource.position,
        extended);
  }

  /** Returns a copy that does not list the resource. */
  public Resources without(Resource resource) {
    requireNonNull(resource, "resource");
    Resources result = NONE;
    for (Resource name : names()) {
      result = name.equals(resource) ? result : result.with(name, get(name));
    }
    return result;
  }

  /** Returns the sums, each at most {@link #MAX}, listing what either side lists. */
  public Resources plus(Resources other) {
    requireNonNull(other, "other");
    return combine(other, 1);
  }

  /** Returns the differences, each at least zero, listing what either side lists. */
  public Resources minus(Resources other) {
    requireNonNull(other, "other");
    return combine(other, -1);
  }

  private Resources combine(Resources other, int sign) {
    Extended rest = extended;
    for (int i = 0; i < other.extended.amounts.length; i++) {
      Resource name = other.extended.names.get(i);
      rest = rest.with(name, clamp(get(name) + sign * other.extended.amounts[i]));
    }
    return new Resources(
        clamp(cpu + sign * other.cpu),
        clamp(memory + sign * other.memory),
        clamp(gpu + sign * other.gpu),
        clamp(pods + sign * other.pods),
        listedBuiltIns | other.listedBuiltIns,
        rest);
  }

  private static long clamp(long amount) {
    return Math.max(0, Math.min(MAX, amount));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Resources that
        && listedBuiltIns == that.listedBuiltIns
        && cpu == that.cpu
        && memory == that.memory
        && gpu == that.gpu
        && pods == that.pods
        && Arrays.equals(extended.amounts, that.extended.amounts)
        && extended.names.equals(that.extended.names);
  }

  @Override
  public int hashCode() {
    long mixed = ((cpu * 1_000_003 + memory) * 1_000_003 + gpu) * 1_000_003 + pods;
    return 31 * (Long.hashCode(mixed) + Arrays.hashCode(extended.amounts)) + listedBuiltIns;
  }

  @Override
  public String toString() {
    return names().stream()
        .map(name -> name + "=" + name.format(get(name)))
        .collect(Collectors.joining(", ", "{", "}"));
  }
}

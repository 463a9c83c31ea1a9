package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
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
  private static final Resources NONE = new Resources(new long[FIXED], 0, List.of());

  /** The built-in resources by position, then one amount for each of {@link #extended}. */
  private final long[] amounts;

  private final int listedBuiltIns;
  private final List<Resource> extended;

  private Resources(long[] amounts, int listedBuiltIns, List<Resource> extended) {
    this.amounts = amounts;
    this.listedBuiltIns = listedBuiltIns;
    this.extended = extended;
  }

  /** Returns the value that lists nothing. */
  public static Resources none() {
    return NONE;
  }

  /** Reads names and Kubernetes quantities, such as {@code Map.of("cpu", "2", "memory", "4Gi")}. */
  public static Resources parse(Map<String, String> quantities) {
    Resources result = NONE;
    for (Map.Entry<String, String> entry : quantities.entrySet()) {
      result = result.with(entry.getKey(), entry.getValue());
    }
    return result;
  }

  /** Returns the amount in the resource's unit, or zero if it is not listed. */
  public long get(Resource resource) {
    int position = resource.position;
    if (position < FIXED) {
      return amounts[position];
    }
    int found = Collections.binarySearch(extended, resource);
    return found < 0 ? 0 : amounts[FIXED + found];
  }

  /** Whether the resource is listed, even with zero. */
  public boolean has(Resource resource) {
    return resource.position < FIXED
        ? (listedBuiltIns & 1 << resource.position) != 0
        : Collections.binarySearch(extended, resource) >= 0;
  }

  public boolean isEmpty() {
    return listedBuiltIns == 0 && extended.isEmpty();
  }

  /** Returns the listed resources in their natural order. */
  public List<Resource> names() {
    List<Resource> names = new ArrayList<>(FIXED + extended.size());
    for (Resource resource : Resource.BUILT_IN) {
      if (has(resource)) {
        names.add(resource);
      }
    }
    names.addAll(extended);
    return Collections.unmodifiableList(names);
  }

  /** Returns the listed resources other than cpu, memory, gpu and pods, by name. */
  public List<Resource> extendedNames() {
    return extended;
  }

  /** Returns a copy with this Kubernetes quantity in place of any earlier amount. */
  public Resources with(String resource, String quantity) {
    Resource named = Resource.of(resource);
    return with(named, named.parse(quantity));
  }

  /** Returns a copy with this amount, in the resource's unit, in place of any earlier one. */
  public Resources with(Resource resource, long amount) {
    checkArgument(amount >= 0, "%s is %s; use zero or more", resource, amount);
    checkArgument(amount <= MAX, "%s is %s; use at most Resources.MAX", resource, amount);
    if (resource.position < FIXED) {
      long[] changed = amounts.clone();
      changed[resource.position] = amount;
      return new Resources(changed, listedBuiltIns | 1 << resource.position, extended);
    }
    TreeMap<Resource, Long> all = new TreeMap<>();
    extended.forEach(name -> all.put(name, get(name)));
    all.put(resource, amount);
    long[] changed = Arrays.copyOf(amounts, FIXED + all.size());
    int next = FIXED;
    for (long value : all.values()) {
      changed[next++] = value;
    }
    return new Resources(changed, listedBuiltIns, List.copyOf(all.keySet()));
  }

  /** Returns a copy that does not list the resource. */
  public Resources without(Resource resource) {
    Resources result = NONE;
    for (Resource name : names()) {
      result = name.equals(resource) ? result : result.with(name, get(name));
    }
    return result;
  }

  /** Returns the sums, each at most {@link #MAX}, listing what either side lists. */
  public Resources plus(Resources other) {
    return combine(other, 1);
  }

  /** Returns the differences, each at least zero, listing what either side lists. */
  public Resources minus(Resources other) {
    return combine(other, -1);
  }

  private Resources combine(Resources other, int sign) {
    long[] combined = amounts.clone();
    for (int i = 0; i < FIXED; i++) {
      combined[i] = clamp(amounts[i] + sign * other.amounts[i]);
    }
    Resources result = new Resources(combined, listedBuiltIns | other.listedBuiltIns, extended);
    for (int i = 0; i < other.extended.size(); i++) {
      Resource name = other.extended.get(i);
      result = result.with(name, clamp(get(name) + sign * other.amounts[FIXED + i]));
    }
    return result;
  }

  private static long clamp(long amount) {
    return Math.max(0, Math.min(MAX, amount));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Resources that
        && listedBuiltIns == that.listedBuiltIns
        && Arrays.equals(amounts, that.amounts)
        && extended.equals(that.extended);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(amounts) + listedBuiltIns;
  }

  @Override
  public String toString() {
    return names().stream()
        .map(name -> name + "=" + name.format(get(name)))
        .collect(Collectors.joining(", ", "{", "}"));
  }
}

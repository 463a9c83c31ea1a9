package dev.berth.queue.internal.tree;

import com.google.common.math.LongMath;
import dev.berth.core.internal.text.VendorResources;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A running sum of resources. Unlike {@link Resources} it never saturates, so undo is exact. */
public final class ResourceSum {
  private static final int MAX_IDLE_NAMES = 12;
  private static final int LOW_BITS = 31;
  private static final long LOW_MASK = (1L << LOW_BITS) - 1;
  private static final List<Resource> BUILT_IN =
      List.of(Resource.CPU, Resource.MEMORY, Resource.GPU, Resource.PODS);

  private final List<Resource> names = new ArrayList<>(BUILT_IN);

  /** For each name, the sums of the amounts' high and low bits. */
  private long[] sums = new long[2 * BUILT_IN.size()];

  /** Adds the amounts, or with a sign of -1 takes them away. */
  public void add(Resources amounts, int sign) {
    add(0, amounts.get(Resource.CPU), sign);
    add(1, amounts.get(Resource.MEMORY), sign);
    add(2, amounts.get(Resource.GPU), sign);
    add(3, amounts.get(Resource.PODS), sign);
    for (int i = 0; i < amounts.extendedNames().size(); i++) {
      Resource name = amounts.extendedNames().get(i);
      int position = names.indexOf(name);
      if (position < 0) {
        position = names.size();
        names.add(name);
        sums = Arrays.copyOf(sums, 2 * names.size());
      }
      add(position, amounts.get(name), sign);
      // The few card models come back at once, so they stay until the sum is empty.
      if (sums[2 * position] == 0
          && sums[2 * position + 1] == 0
          && (names.size() > MAX_IDLE_NAMES || !Cards.isModel(name))) {
        drop(position);
      }
    }
    if (sign < 0
        && pods() == 0
        && names.size() > BUILT_IN.size()
        && Arrays.stream(sums).allMatch(sum -> sum == 0)) {
      names.subList(BUILT_IN.size(), names.size()).clear();
      sums = new long[2 * BUILT_IN.size()];
    }
  }

  /** Forgets a resource that nothing has any more, since new names may keep coming. */
  private void drop(int position) {
    names.remove(position);
    System.arraycopy(sums, 2 * position + 2, sums, 2 * position, 2 * (names.size() - position));
    sums = Arrays.copyOf(sums, 2 * names.size());
  }

  private void add(int position, long amount, int sign) {
    sums[2 * position] += sign * (amount >>> LOW_BITS);
    sums[2 * position + 1] += sign * (amount & LOW_MASK);
  }

  /** Returns the sum, or {@link Resources#MAX} if it is greater. */
  @SuppressWarnings("ReferenceEquality")
  public long get(Resource resource) {
    // The built-in resources are singletons.
    int position =
        resource == Resource.GPU
            ? 2
            : resource == Resource.CPU
                ? 0
                : resource == Resource.MEMORY ? 1 : names.indexOf(resource);
    return position < 0 ? 0 : at(position);
  }

  private long at(int position) {
    long high = sums[2 * position];
    return high >> LOW_BITS > 0
        ? Resources.MAX
        : Math.min(Resources.MAX, LongMath.saturatedAdd(high << LOW_BITS, sums[2 * position + 1]));
  }

  /** Every pod takes a slot, so this is how many were added. */
  public long pods() {
    return at(3);
  }

  /**
   * The largest fraction that this is of any resource that the whole has. Pod slots do not count,
   * nor does a vendor's name for cards that are counted already.
   */
  public double dominantShareOf(ResourceSum whole) {
    double share = 0;
    for (int i = 0; i < names.size(); i++) {
      Resource name = names.get(i);
      boolean repeatsCards =
          i >= BUILT_IN.size() && get(Resource.GPU) > 0 && VendorResources.countsCards(name.name());
      long all = name.equals(Resource.PODS) || repeatsCards ? 0 : whole.get(name);
      share = all == 0 ? share : Math.max(share, (double) at(i) / (double) all);
    }
    return share;
  }

  public Resources toResources() {
    Resources all = Resources.none();
    for (Resource name : names) {
      all = get(name) == 0 ? all : all.with(name, get(name));
    }
    return all;
  }
}

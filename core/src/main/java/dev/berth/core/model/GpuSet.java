package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some cards of one node, by index. Walk it without allocating: {@code for (int i = set.first(); i
 * >= 0; i = set.next(i))}.
 */
public final class GpuSet {
  /** Every set of an eight-card node, so that the search allocates none. */
  private static final GpuSet[] SMALL =
      IntStream.range(0, 256).mapToObj(GpuSet::new).toArray(GpuSet[]::new);

  private final long bits;

  private GpuSet(long bits) {
    this.bits = bits;
  }

  public static GpuSet of(int... indices) {
    requireNonNull(indices, "indices");
    long bits = 0;
    for (int index : indices) {
      checkIndex(index);
      checkArgument((bits & 1L << index) == 0, "gpu %s is listed twice; list it once", index);
      bits |= 1L << index;
    }
    return ofBits(bits);
  }

  public static GpuSet copyOf(Collection<Integer> indices) {
    requireNoNulls(indices, "indices");
    return of(indices.stream().mapToInt(Integer::intValue).toArray());
  }

  /** Returns the set that has card {@code i} where bit {@code i} is set. */
  public static GpuSet ofBits(long bits) {
    return bits >= 0 && bits < SMALL.length ? SMALL[(int) bits] : new GpuSet(bits);
  }

  static void checkIndex(int index) {
    checkArgument(
        index >= 0 && index < Gpu.MAX_PER_NODE,
        "gpu index is %s; use 0 to %s",
        index,
        Gpu.MAX_PER_NODE - 1);
  }

  /** Bit {@code i} is set if card {@code i} is in the set. */
  public long bits() {
    return bits;
  }

  public int size() {
    return Long.bitCount(bits);
  }

  public boolean isEmpty() {
    return bits == 0;
  }

  public boolean contains(int index) {
    return index >= 0 && index < Gpu.MAX_PER_NODE && (bits & 1L << index) != 0;
  }

  /** Returns the lowest index, or -1 if the set is empty. */
  public int first() {
    return bits == 0 ? -1 : Long.numberOfTrailingZeros(bits);
  }

  /** Returns the lowest index above the given one, or -1 if there is none. */
  public int next(int index) {
    long above = bits & -2L << index;
    return above == 0 ? -1 : Long.numberOfTrailingZeros(above);
  }

  /** Returns the {@code count} lowest cards, or all if there are fewer. */
  public GpuSet lowest(int count) {
    long rest = bits;
    for (int i = 0; i < count && rest != 0; i++) {
      rest &= rest - 1;
    }
    return ofBits(bits ^ rest);
  }

  /** Returns the indices in ascending order. */
  public List<Integer> toList() {
    return IntStream.iterate(first(), index -> index >= 0, this::next).boxed().toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuSet that && bits == that.bits;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(bits);
  }

  @Override
  public String toString() {
    return toList().toString();
  }
}

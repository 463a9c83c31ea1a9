package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.util.Map;
import java.util.OptionalInt;
import org.immutables.value.Value;

/**
 * Something on a node that one pod at a time can have: a NIC, a card, or a part of a card. Each of
 * a node's cards is a device by itself, unless the node lists devices for it.
 */
@Value.Immutable
@PrehashedStyle
public abstract class Device {
  /** What a device is of a card. */
  public enum Kind {
    /** No card. */
    OTHER,
    /** A whole card. */
    CARD,
    /** A share such as a time slice. Other shares of that card may be in use. */
    SLICE,
    /** A partition such as a MIG instance. While one is in use, the card serves only partitions. */
    PARTITION
  }

  Device() {}

  /** Returns a device that is no card, with no attributes. */
  public static Device of(String name) {
    requireNonNull(name, "name");
    return ImmutableDevice.builder().name(name).kind(Kind.OTHER).gpuShare(0).build();
  }

  /** Unique on its node. */
  public abstract String name();

  /** What claims select by, and can require to match or differ. */
  public abstract Map<String, String> attributes();

  /** Amounts that claims can require a least value of, such as memory. They are not used up. */
  public abstract Map<String, Long> capacities();

  /** What it draws on each of {@link Node#counters} while it is in use. */
  public abstract Map<String, Long> consumes();

  public abstract Kind kind();

  /** The index of the card that it is, or is part of. */
  public abstract OptionalInt gpu();

  /** What it costs of that card in quotas, in thousandths. */
  public abstract int gpuShare();

  public Device withAttribute(String name, String value) {
    requireNonNull(name, "name");
    requireNonNull(value, "value");
    return copy().putAttributes(name, value).build();
  }

  public Device withCapacity(String name, long amount) {
    return copy().putCapacities(requireNonNull(name, "name"), amount).build();
  }

  public Device consuming(String counter, long amount) {
    return copy().putConsumes(requireNonNull(counter, "counter"), amount).build();
  }

  /** Returns it as the whole card of this index. */
  public Device asCard(int gpu) {
    return copy().kind(Kind.CARD).gpu(gpu).gpuShare(Gpu.WHOLE).build();
  }

  /** Returns it as 1 to 1000 thousandths of a card. */
  public Device asSlice(int gpu, int share) {
    return copy().kind(Kind.SLICE).gpu(gpu).gpuShare(share).build();
  }

  /** Returns it as a partition that costs 1 to 1000 thousandths of a card. */
  public Device asPartition(int gpu, int share) {
    return copy().kind(Kind.PARTITION).gpu(gpu).gpuShare(share).build();
  }

  private ImmutableDevice.Builder copy() {
    return ImmutableDevice.builder().from(this);
  }

  @Value.Check
  void check() {
    checkArgument(!name().isBlank(), "a device's name is empty; give it one");
    gpu().ifPresent(GpuSet::checkIndex);
    checkArgument(
        kind() == Kind.OTHER || (gpuShare() >= 1 && gpuShare() <= Gpu.WHOLE),
        "device \"%s\": its share is %s; use 1 to 1000 thousandths of a card",
        name(),
        gpuShare());
    for (Map.Entry<String, Long> amount :
        Iterables.concat(capacities().entrySet(), consumes().entrySet())) {
      checkArgument(
          amount.getValue() >= 0 && amount.getValue() <= Resources.MAX,
          "device \"%s\": %s is %s; use 0 to Resources.MAX",
          name(),
          amount.getKey(),
          amount.getValue());
    }
  }
}

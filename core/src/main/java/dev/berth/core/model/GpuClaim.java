package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.checkedList;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.immutables.value.Value;

/**
 * What one container needs on each of {@link #count} distinct cards of a node: the whole card, or a
 * share, an amount of memory, or both. Share and memory are counted apart. Claims of different
 * containers may share a card.
 */
@Value.Immutable
@PrehashedStyle
public abstract class GpuClaim {
  GpuClaim() {}

  /** Claims cards that nobody else uses. */
  public static GpuClaim whole(int cards) {
    return of(cards, Gpu.WHOLE, 0);
  }

  /** Claims thousandths of one card. */
  public static GpuClaim share(int thousandths) {
    return of(1, thousandths, 0);
  }

  /** Claims bytes of one card's memory. */
  public static GpuClaim memory(long bytes) {
    return of(1, 0, bytes);
  }

  /** Claims {@code share} thousandths and {@code memory} bytes on each of {@code count} cards. */
  public static GpuClaim of(int count, int share, long memory) {
    return ImmutableGpuClaim.builder().count(count).share(share).memory(memory).build();
  }

  static GpuClaim forCards(String request, int count) {
    return ImmutableGpuClaim.builder().from(whole(count)).deviceRequest(request).build();
  }

  static GpuClaim forPart(String request, int share) {
    return ImmutableGpuClaim.builder().from(share(share)).deviceRequest(request).part(true).build();
  }

  /** The number of distinct cards. */
  public abstract int count();

  /** Thousandths of each card. {@link Gpu#WHOLE} takes the card's memory too. */
  public abstract int share();

  /** Bytes on each card. With whole cards, the least memory a card must have. */
  public abstract long memory();

  /** The acceptable card models. Empty accepts any. */
  public abstract Set<String> models();

  /**
   * Present if Berth has added this claim, as the least that a {@link DeviceRequest} takes of
   * cards. It is then {@code claim/request}.
   */
  public abstract Optional<String> deviceRequest();

  /** Whether a partition will do, even if that fills its card. */
  @Value.Default
  boolean part() {
    return false;
  }

  public GpuClaim withModels(String... models) {
    requireNoNulls(models, "models");
    return withModels(List.of(models));
  }

  public GpuClaim withModels(Iterable<String> models) {
    return ImmutableGpuClaim.builder().from(this).models(checkedList(models, "models")).build();
  }

  public final boolean isWhole() {
    return share() == Gpu.WHOLE && !part();
  }

  /** Whether the card is of an acceptable model and large enough, whatever its use and health. */
  public final boolean accepts(Gpu gpu) {
    requireNonNull(gpu, "gpu");
    return memory() <= gpu.memory() && (models().isEmpty() || models().contains(gpu.model()));
  }

  /**
   * What this claim costs on that one card for quota, in thousandths: the greater of its share and
   * its fraction of the card's memory, rounded up.
   */
  public final int costOn(Gpu gpu) {
    requireNonNull(gpu, "gpu");
    if (memory() == 0 || gpu.memory() == 0) {
      return share();
    }
    double fraction = Math.ceil((double) memory() * Gpu.WHOLE / (double) gpu.memory());
    return Math.max(share(), (int) Math.min(Gpu.WHOLE, fraction));
  }

  @Value.Check
  void check() {
    checkArgument(
        count() >= 1 && count() <= Gpu.MAX_PER_NODE,
        "gpu count is %s; use 1 to %s, since a pod runs on one node",
        count(),
        Gpu.MAX_PER_NODE);
    checkArgument(
        share() >= 0 && share() <= Gpu.WHOLE,
        "gpu share is %s; use 0 to 1000 thousandths of a card",
        share());
    checkArgument(
        memory() >= 0 && memory() <= Resources.MAX,
        "gpu memory is %s; use 0 to Resources.MAX",
        memory());
    checkArgument(
        share() > 0 || memory() > 0, "a gpu claim asks for nothing; give it a share or memory");
  }
}

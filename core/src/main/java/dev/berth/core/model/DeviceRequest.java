package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.immutables.value.Value;

/** One part of a {@link DeviceClaim}: so many devices that meet its conditions, or all that do. */
@Value.Immutable
@PrehashedStyle
public abstract class DeviceRequest {
  /** The most alternatives that one request may list. */
  public static final int MAX_ALTERNATIVES = 8;

  DeviceRequest() {}

  /** Asks for devices that are not cards. */
  public static DeviceRequest of(String name, int count) {
    return of(name, count, 0, EnumSet.of(Device.Kind.OTHER));
  }

  /** Asks for whole cards. */
  public static DeviceRequest cards(String name, int count) {
    return of(name, count, Gpu.WHOLE, EnumSet.of(Device.Kind.CARD));
  }

  /**
   * Asks for cards, slices or partitions that each cost at least so many thousandths. Queues and
   * cells plan with that amount, so state the most that is true.
   */
  public static DeviceRequest cardParts(String name, int count, int leastShare) {
    checkArgument(
        leastShare >= 1 && leastShare <= Gpu.WHOLE,
        "request \"%s\": its least share is %s; use 1 to 1000 thousandths of a card",
        name,
        leastShare);
    return of(name, count, leastShare, EnumSet.complementOf(EnumSet.of(Device.Kind.OTHER)));
  }

  /** Asks for devices of any kind. It gets no card that is in a cell. */
  public static DeviceRequest any(String name, int count) {
    return of(name, count, 0, EnumSet.allOf(Device.Kind.class));
  }

  /** Asks for the first of these that the rest of the pod's claims leave possible. */
  public static DeviceRequest firstAvailable(String name, List<DeviceRequest> alternatives) {
    requireNoNulls(alternatives, "alternatives");
    checkArgument(
        !alternatives.isEmpty()
            && alternatives.size() <= MAX_ALTERNATIVES
            && Iterables.all(alternatives, each -> each.alternatives().isEmpty()),
        "request \"%s\" has %s alternatives; give 1 to %s that have none themselves",
        name,
        alternatives.size(),
        MAX_ALTERNATIVES);
    DeviceClaim.checkDistinct("request \"" + name + "\"", alternatives);
    return ImmutableDeviceRequest.builder().from(any(name, 1)).alternatives(alternatives).build();
  }

  private static DeviceRequest of(String name, int count, int leastShare, Set<Device.Kind> kinds) {
    return ImmutableDeviceRequest.builder()
        .name(requireNonNull(name, "name"))
        .count(count)
        .takesAll(false)
        .kinds(kinds)
        .leastShare(leastShare)
        .selector(Selector.any())
        .adminAccess(false)
        .charged(false)
        .build();
  }

  /** Unique in its claim. */
  public abstract String name();

  /** If there are any, only they and its name count. */
  public abstract List<DeviceRequest> alternatives();

  public abstract int count();

  /**
   * Whether it takes every matching device of the node. They must all be free, and number {@link
   * #count} or more.
   */
  public abstract boolean takesAll();

  public abstract Set<Device.Kind> kinds();

  /** The least {@link Device#gpuShare} that a device must have. */
  public abstract int leastShare();

  /** Selects by {@link Device#attributes}. */
  public abstract Selector selector();

  /** The least that a device must have of each capacity. */
  public abstract Map<String, Long> capacities();

  /** A further condition, as code. */
  public abstract Optional<Predicate<Device>> predicate();

  /** What each matching device must meet, if it {@link #takesAll}. */
  public abstract Optional<Predicate<Device>> usable();

  /** The words for {@link #usable}, or empty text. */
  @Value.Default
  public String usableMeans() {
    return "";
  }

  /** Whether others may have its devices too. They cost nothing, unless it is {@link #charged}. */
  public abstract boolean adminAccess();

  /** Whether its devices count in its queue although it has only {@link #adminAccess} to them. */
  public abstract boolean charged();

  /** Returns it with {@link #takesAll}. */
  public DeviceRequest all() {
    return copy().takesAll(true).build();
  }

  /**
   * Like {@link #all()}, but it gets nothing on a node where a matching device fails this test. The
   * test has the rules of a {@linkplain #withPredicate predicate}.
   *
   * @param means ends the reason "not all of them are", such as {@code cabled}
   */
  public DeviceRequest all(Predicate<Device> usable, String means) {
    requireNonNull(usable, "usable");
    requireNonNull(means, "means");
    return copy().takesAll(true).usable(usable).usableMeans(means).build();
  }

  public DeviceRequest withSelector(Selector selector) {
    return copy().selector(requireNonNull(selector, "selector")).build();
  }

  public DeviceRequest withCapacity(String name, long atLeast) {
    return copy().putCapacities(requireNonNull(name, "name"), atLeast).build();
  }

  /**
   * Returns it with a condition that must be pure. Answers are cached by its {@code equals}, so use
   * one object for many pods, or a record. A device on which it throws does not match. Code cannot
   * be stored, so a gang that is created cannot have one.
   */
  public DeviceRequest withPredicate(Predicate<Device> predicate) {
    return copy().predicate(requireNonNull(predicate, "predicate")).build();
  }

  public DeviceRequest withAdminAccess() {
    return copy().adminAccess(true).charged(false).build();
  }

  /**
   * Returns it for devices that are booked under another pod. They need not be free, but they count
   * in this pod's queue too.
   */
  public DeviceRequest withSharedAccess() {
    return copy().adminAccess(true).charged(true).build();
  }

  private ImmutableDeviceRequest.Builder copy() {
    checkState(
        alternatives().isEmpty(),
        "request \"%s\" lists alternatives; set this on each of them",
        name());
    return ImmutableDeviceRequest.builder().from(this);
  }

  /** Whether a device meets the conditions of a request without alternatives, whatever its use. */
  public final boolean accepts(Device device) {
    requireNonNull(device, "device");
    return kinds().contains(device.kind())
        && device.gpuShare() >= leastShare()
        && selector().matches(device.attributes())
        && Iterables.all(
            capacities().entrySet(),
            least -> device.capacities().getOrDefault(least.getKey(), -1L) >= least.getValue())
        && (predicate().isEmpty() || predicate().get().test(device));
  }

  /** The least that it takes of cards, whichever devices it gets. */
  final List<GpuClaim> leastCards(String claim) {
    List<DeviceRequest> options = alternatives().isEmpty() ? List.of(this) : alternatives();
    int share =
        options.stream().mapToInt(it -> it.adminAccess() ? 0 : it.leastShare()).min().orElse(0);
    int fewest = options.stream().mapToInt(DeviceRequest::count).min().orElse(0);
    String request = claim + "/" + name();
    if (Iterables.all(options, it -> it.kinds().equals(Set.of(Device.Kind.CARD))) && share > 0) {
      return List.of(GpuClaim.forCards(request, fewest));
    }
    return share == 0 ? List.of() : Collections.nCopies(fewest, GpuClaim.forPart(request, share));
  }

  @Value.Check
  void check() {
    DeviceClaim.checkName("request", name());
    checkArgument(
        count() >= 1 && count() <= DeviceClaim.MAX_DEVICES,
        "request \"%s\": its count is %s; use 1 to %s",
        name(),
        count(),
        DeviceClaim.MAX_DEVICES);
  }
}

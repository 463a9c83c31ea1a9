package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.immutables.value.Value;

/**
 * Devices of one node that a pod needs together.
 *
 * <pre>{@code
 * DeviceClaim.of("train", DeviceRequest.cards("gpus", 2), DeviceRequest.of("nic", 1))
 *     .matching("pcieRoot");
 * }</pre>
 */
@Value.Immutable
@PrehashedStyle
public abstract class DeviceClaim {
  /** The most devices that one claim can get, and the most requests and constraints it may have. */
  public static final int MAX_DEVICES = 32;

  /** Requires the devices of some requests to have an attribute, with equal or distinct values. */
  @Value.Immutable
  public abstract static class Constraint {
    Constraint() {}

    public abstract String attribute();

    public abstract boolean distinct();

    /** Names such as {@code gpus}, or {@code gpus/large} for one alternative. Empty means all. */
    public abstract Set<String> requests();
  }

  private record Unavailable(String why) implements Predicate<Device> {
    @Override
    public boolean test(Device device) {
      return false;
    }
  }

  DeviceClaim() {}

  public static DeviceClaim of(String name, DeviceRequest... requests) {
    requireNoNulls(requests, "requests");
    return ImmutableDeviceClaim.builder()
        .name(requireNonNull(name, "name"))
        .addRequests(requests)
        .build();
  }

  /**
   * Returns a claim that no node can meet yet. The pod still counts as a member of its gang. Like a
   * predicate, it cannot be stored.
   *
   * @param why a clause for the pod's reasons, such as {@code class "nic" does not exist}
   */
  public static DeviceClaim unavailable(String name, String why) {
    requireNonNull(name, "name");
    requireNonNull(why, "why");
    checkArgument(!why.isBlank(), "the reason why a claim is unavailable is empty; give one");
    return of(name, DeviceRequest.of("unavailable", 1).withPredicate(new Unavailable(why)));
  }

  /** Present for a claim that is {@link #unavailable}. */
  public final Optional<String> whyUnavailable() {
    return requests().size() == 1
            && requests().get(0).predicate().orElse(null) instanceof Unavailable unavailable
        ? Optional.of(unavailable.why)
        : Optional.empty();
  }

  /** Unique in its pod. */
  public abstract String name();

  public abstract List<DeviceRequest> requests();

  public abstract List<Constraint> constraints();

  /**
   * Returns it with the devices of these requests, or with none named of all, equal in an
   * attribute.
   */
  public DeviceClaim matching(String attribute, String... requests) {
    return with(attribute, false, requests);
  }

  /** Like {@link #matching}, but no two may be equal. */
  public DeviceClaim distinct(String attribute, String... requests) {
    return with(attribute, true, requests);
  }

  private DeviceClaim with(String attribute, boolean distinct, String... requests) {
    requireNonNull(attribute, "attribute");
    requireNoNulls(requests, "requests");
    Constraint constraint =
        ImmutableConstraint.builder()
            .attribute(attribute)
            .distinct(distinct)
            .addRequests(requests)
            .build();
    return ImmutableDeviceClaim.builder().from(this).addConstraints(constraint).build();
  }

  static void checkName(String what, String name) {
    checkArgument(
        !name.isBlank() && !name.contains("/"),
        "a device %s's name is \"%s\"; give it one without a slash",
        what,
        name);
  }

  static void checkDistinct(String where, List<DeviceRequest> requests) {
    Set<String> seen = new HashSet<>();
    for (DeviceRequest request : requests) {
      checkArgument(
          seen.add(request.name()), "%s names \"%s\" twice; rename one", where, request.name());
    }
  }

  @Value.Check
  void check() {
    checkName("claim", name());
    checkArgument(
        requests().size() <= MAX_DEVICES && constraints().size() <= MAX_DEVICES,
        "claim \"%s\" has %s requests and %s constraints; use at most %s of each",
        name(),
        requests().size(),
        constraints().size(),
        MAX_DEVICES);
    checkDistinct("claim \"" + name() + "\"", requests());
    List<String> known = new ArrayList<>();
    for (DeviceRequest request : requests()) {
      known.add(request.name());
      request.alternatives().forEach(each -> known.add(request.name() + "/" + each.name()));
    }
    for (Constraint constraint : constraints()) {
      for (String request : constraint.requests()) {
        checkArgument(
            known.contains(request),
            "claim \"%s\" has no request \"%s\"; use one of %s",
            name(),
            request,
            known);
      }
    }
  }
}

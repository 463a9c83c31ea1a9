package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import org.immutables.value.Value;

/**
 * A topology spread constraint: keeps the numbers of selected pods of one namespace even over the
 * values of a node label. Defaults are those of Kubernetes.
 */
@Value.Immutable
@PrehashedStyle
public abstract class Spread {
  Spread() {}

  /** Requires that the pod's domain ends at most {@code maxSkew} above the emptiest one. */
  public static Spread of(Selector pods, String topologyKey, int maxSkew) {
    requireNonNull(pods, "pods");
    return ImmutableSpread.builder()
        .selector(pods)
        .topologyKey(topologyKey)
        .maxSkew(maxSkew)
        .required(true)
        .minDomains(1)
        .honorNodeAffinity(true)
        .honorTaints(false)
        .build();
  }

  public abstract Selector selector();

  public abstract String topologyKey();

  public abstract int maxSkew();

  /** True for {@code DoNotSchedule}; false for {@code ScheduleAnyway}, which is a score. */
  public abstract boolean required();

  /** With fewer eligible domains than this, the emptiest counts as having no pods. */
  public abstract int minDomains();

  /** Whether nodes outside the pod's node selector and affinity are left out. Default true. */
  public abstract boolean honorNodeAffinity();

  /**
   * Whether nodes that are not ready, or have a cordon or taint that the pod does not tolerate, are
   * left out. Default false.
   */
  public abstract boolean honorTaints();

  public Spread withRequired(boolean required) {
    return ImmutableSpread.builder().from(this).required(required).build();
  }

  public Spread withMinDomains(int minDomains) {
    return ImmutableSpread.builder().from(this).minDomains(minDomains).build();
  }

  public Spread withHonorNodeAffinity(boolean honor) {
    return ImmutableSpread.builder().from(this).honorNodeAffinity(honor).build();
  }

  public Spread withHonorTaints(boolean honor) {
    return ImmutableSpread.builder().from(this).honorTaints(honor).build();
  }

  @Value.Check
  void check() {
    checkArgument(!topologyKey().isBlank(), "topologyKey is empty; name a node label");
    checkArgument(maxSkew() >= 1, "maxSkew is %s; use 1 or more", maxSkew());
    checkArgument(minDomains() >= 1, "minDomains is %s; use 1 or more", minDomains());
  }
}

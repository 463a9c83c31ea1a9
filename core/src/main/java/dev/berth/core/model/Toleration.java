package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.immutables.value.Value;

/** Lets a pod onto nodes with matching taints. A part that is absent matches anything. */
@Value.Immutable
public abstract class Toleration {
  Toleration() {}

  /** Tolerates every taint, and cordons. */
  public static Toleration everything() {
    return ImmutableToleration.builder().build();
  }

  /** Tolerates taints with this key, like Kubernetes' {@code Exists}. */
  public static Toleration of(String key) {
    return ImmutableToleration.builder().key(checked(key)).build();
  }

  /** Tolerates taints with this key and value, like Kubernetes' {@code Equal}. */
  public static Toleration of(String key, String value) {
    return ImmutableToleration.builder().key(checked(key)).value(value).build();
  }

  private static String checked(String key) {
    requireNonNull(key, "key");
    checkArgument(
        !key.isBlank(), "a toleration's key is empty; give it one, or tolerate everything");
    return key;
  }

  public abstract Optional<String> key();

  public abstract Optional<String> value();

  public abstract Optional<Taint.Effect> effect();

  /** Returns a copy that tolerates this effect alone. */
  public abstract Toleration withEffect(Taint.Effect effect);

  public final boolean tolerates(Taint taint) {
    requireNonNull(taint, "taint");
    return (key().isEmpty() || key().get().equals(taint.key()))
        && (value().isEmpty() || value().get().equals(taint.value()))
        && (effect().isEmpty() || effect().get() == taint.effect());
  }
}

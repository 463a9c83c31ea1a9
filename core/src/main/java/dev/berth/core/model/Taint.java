package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import org.immutables.value.Value;

/** Keeps pods off a node unless they have a matching {@link Toleration}. */
@Value.Immutable
public abstract class Taint {
  /** What happens to pods that do not tolerate a taint. */
  public enum Effect {
    NO_SCHEDULE,
    /** Only lowers a score. */
    PREFER_NO_SCHEDULE,
    /** Refuses new pods. Removing those that already run is up to the host. */
    NO_EXECUTE
  }

  Taint() {}

  public static Taint of(String key, String value, Effect effect) {
    requireNonNull(key, "key");
    checkArgument(!key.isBlank(), "a taint's key is empty; give it one");
    return ImmutableTaint.builder().key(key).value(value).effect(effect).build();
  }

  public abstract String key();

  public abstract String value();

  public abstract Effect effect();
}

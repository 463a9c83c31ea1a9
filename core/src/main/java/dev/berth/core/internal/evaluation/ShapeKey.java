package dev.berth.core.internal.evaluation;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Everything about a pod that its cached scores depend on. */
public final class ShapeKey {
  private final List<Object> parts;
  private final int hash;

  ShapeKey(List<Object> parts) {
    this.parts = parts;
    this.hash = parts.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ShapeKey that && hash == that.hash && parts.equals(that.parts);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

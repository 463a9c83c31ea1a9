package dev.berth.core.decision;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Resource;

/** How much was asked and how much was free, in the resource's unit. */
public record Shortage(Resource resource, long asked, long free) {
  public Shortage {
    requireNonNull(resource, "resource");
  }

  /** What is missing. An exact fit has a shortfall of zero. */
  public long shortfall() {
    return Math.max(0, asked - free);
  }
}

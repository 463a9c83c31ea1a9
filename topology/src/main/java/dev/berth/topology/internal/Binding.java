package dev.berth.topology.internal;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A physical cell that stands for one of a tenant's quota cells. */
final class Binding {
  final Cell cell;
  final String tenant;
  final @Nullable String pin;
  int allocations;

  Binding(Cell cell, String tenant, @Nullable String pin) {
    this.cell = cell;
    this.tenant = tenant;
    this.pin = pin;
  }

  boolean serves(String otherTenant, @Nullable String otherPin) {
    return tenant.equals(otherTenant) && Objects.equals(pin, otherPin);
  }
}

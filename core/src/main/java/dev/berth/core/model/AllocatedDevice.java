package dev.berth.core.model;

import org.immutables.value.Value;

/** A device that a pod has, and what for. */
@Value.Immutable
public abstract class AllocatedDevice {
  AllocatedDevice() {}

  /** In a report, only the device's name counts: Berth finds the rest on the node. */
  public static AllocatedDevice of(String claim, String request, Device device) {
    return ImmutableAllocatedDevice.builder().claim(claim).request(request).device(device).build();
  }

  public abstract String claim();

  /** The request's name, or {@code request/alternative}. */
  public abstract String request();

  public abstract Device device();

  @Override
  public final String toString() {
    return claim() + "/" + request() + "=" + device().name();
  }
}

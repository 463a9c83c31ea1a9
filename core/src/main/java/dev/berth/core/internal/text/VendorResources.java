package dev.berth.core.internal.text;

import com.google.common.base.Ascii;
import java.util.Set;

/** Device plugins' names for cards. Berth would count such a resource apart from the cards. */
public final class VendorResources {
  private static final Set<String> NAMES =
      Set.of(
          "nvidia.com/gpu",
          "amd.com/gpu",
          "gpu.intel.com/i915",
          "gpu.intel.com/xe",
          "gpu.intel.com/millicores",
          "gpu.intel.com/memory.max");

  private VendorResources() {}

  /** Whether the resource counts cards or parts of them, such as time slices or MIG instances. */
  public static boolean countsCards(String resource) {
    return NAMES.contains(resource)
        || resource.equals("nvidia.com/gpu.shared")
        || resource.startsWith("nvidia.com/mig-");
  }

  /** Throws, with the remedy, if the resource is one of them. */
  public static void refuse(String resource, String quantity, String remedy) {
    if (NAMES.contains(Ascii.toLowerCase(resource.strip()))) {
      throw new IllegalArgumentException(
          "%s is \"%s\", which would not count cards; %s".formatted(resource, quantity, remedy));
    }
  }
}

package dev.berth.kubernetes.internal.translate;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.Arrays;
import java.util.List;

/** A resource that counts cards, with the node labels that describe them. */
enum Vendor {
  NVIDIA("nvidia.com/gpu", "nvidia", "nvidia.com/gpu.product"),
  AMD("amd.com/gpu", "amd", "amd.com/gpu.product-name"),
  INTEL_I915("gpu.intel.com/i915", "intel", "gpu.intel.com/product"),
  INTEL_XE("gpu.intel.com/xe", "intel", "gpu.intel.com/product");

  static final Resource MILLICORES = Resource.of("gpu.intel.com/millicores");
  static final Resource INTEL_MEMORY = Resource.of("gpu.intel.com/memory.max");
  static final Resource TILES = Resource.of("gpu.intel.com/tiles");

  private final String resourceName;
  final String defaultModel;
  final String modelLabel;

  Vendor(String resourceName, String defaultModel, String modelLabel) {
    this.resourceName = resourceName;
    this.defaultModel = defaultModel;
    this.modelLabel = modelLabel;
  }

  Resource resource() {
    return Resource.of(resourceName);
  }

  boolean isIntel() {
    return this == INTEL_I915 || this == INTEL_XE;
  }

  /** The vendors of which there is at least one card in these amounts. */
  static List<Vendor> in(Resources amounts) {
    return amounts.extendedNames().isEmpty()
        ? List.of()
        : Arrays.stream(values()).filter(vendor -> amounts.get(vendor.resource()) > 0).toList();
  }
}

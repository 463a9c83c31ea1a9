package dev.berth.kubernetes.internal.translate;

import com.google.common.base.Splitter;
import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Works out a node's cards from its vendor's resource and labels. */
record NodeCards(
    Vendor vendor, Map<String, String> labels, Resources capacity, Resources allocatable) {
  private static final List<String> CLOUD_MODEL_LABELS =
      List.of("cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator");

  /**
   * Kubernetes says how many cards have failed but not which, so the last are marked unhealthy.
   * Cards past {@link Gpu#MAX_PER_NODE} are left out.
   */
  List<Gpu> cards() {
    long usable = allocatable.get(vendor.resource());
    long advertised = Math.max(usable, capacity.get(vendor.resource()));
    List<Integer> named = vendor.isIntel() ? namedIndices() : List.of();
    long millicores = vendor.isIntel() ? allocatable.get(Vendor.MILLICORES) : 0;
    long count = advertised;
    if (!named.isEmpty()) {
      count = named.size();
    } else if (millicores >= Gpu.WHOLE) {
      count = Math.max(millicores, capacity.get(Vendor.MILLICORES)) / Gpu.WHOLE;
    }
    // Intel's plugin advertises each card several times.
    long healthy =
        LongMath.divide(
            LongMath.saturatedMultiply(count, usable), advertised, RoundingMode.CEILING);
    String model = model();
    long memory = memory(count);
    List<Gpu> cards = new ArrayList<>();
    for (int i = 0; i < Math.min(count, Gpu.MAX_PER_NODE); i++) {
      int index = named.isEmpty() ? i : named.get(i);
      cards.add(Gpu.of(index, model).withMemory(memory).withHealthy(i < healthy));
    }
    return cards;
  }

  /** A card of the model and memory that the labels give. */
  Gpu first() {
    return Gpu.of(0, model()).withMemory(memory(1));
  }

  private List<Integer> namedIndices() {
    String names =
        label("gpu.intel.com/gpu-numbers").or(() -> label("gpu.intel.com/cards")).orElse("");
    return Splitter.on('.')
        .splitToStream(names)
        .map(name -> Ints.tryParse(name.replace("card", "")))
        .filter(index -> index != null && index >= 0 && index < Gpu.MAX_PER_NODE)
        .distinct()
        .sorted()
        .toList();
  }

  private String model() {
    return Stream.concat(Stream.of(Keys.GPU_MODEL, vendor.modelLabel), CLOUD_MODEL_LABELS.stream())
        .flatMap(key -> label(key).stream())
        .findFirst()
        .orElse(vendor.defaultModel);
  }

  private long memory(long count) {
    long stated = bytes(label(Keys.GPU_MEMORY));
    if (stated > 0) {
      return stated;
    }
    return switch (vendor) {
      case NVIDIA -> bytes(label("nvidia.com/gpu.memory").map(mebibytes -> mebibytes + "Mi"));
      // AMD's labeller writes 64G for 64 GiB.
      case AMD ->
          bytes(label("amd.com/gpu.vram").map(size -> size.endsWith("G") ? size + "i" : size));
      case INTEL_I915, INTEL_XE -> allocatable.get(Vendor.INTEL_MEMORY) / count;
    };
  }

  /** Zero, which means unknown, for a label that is absent or not a quantity. */
  private static long bytes(Optional<String> quantity) {
    try {
      return quantity.map(Resource.MEMORY::parse).orElse(0L);
    } catch (IllegalArgumentException e) {
      return 0;
    }
  }

  private Optional<String> label(String key) {
    return Optional.ofNullable(labels.get(key)).filter(value -> !value.isBlank());
  }
}

package dev.berth.formats.internal.scenario;

import com.google.common.base.Ascii;
import dev.berth.core.internal.text.Spelling;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.formats.internal.tree.Value;
import java.util.List;

/** Reads resources by name. */
final class Amounts {
  private Amounts() {}

  static Resources read(Value mapping) {
    Resources amounts = Resources.none();
    for (Resource resource : names(mapping)) {
      amounts = amounts.with(resource, amount(mapping.get(resource.name()), resource));
    }
    return amounts;
  }

  /** Reads one entry of a mapping. */
  static Resources one(Value mapping, String name) {
    Resource resource = resource(name, mapping.get(name));
    return Resources.none().with(resource, amount(mapping.get(name), resource));
  }

  static long amount(Value quantity, Resource resource) {
    return quantity.checked(() -> resource.parse(quantity.text()));
  }

  /** The resources that a mapping's keys name. */
  static List<Resource> names(Value mapping) {
    return mapping.keys().stream().map(name -> resource(name, mapping.get(name))).toList();
  }

  static Resource resource(String name, Value place) {
    if (Ascii.equalsIgnoreCase(name, "nvidia.com/gpu")) {
      throw place.error(
          "would not count as cards; write gpu instead, or for a node gpus: 8 beside allocatable");
    }
    String meant = Spelling.closest(name, List.of("memory", "gpuMemory")).orElse(name);
    if (meant.equals("gpuMemory")) {
      throw place.error(
          "is not a resource; a pod states gpuMemory beside its requests, and a node memory under gpus");
    }
    if (!meant.equals(name)) {
      throw place.error("unknown resource \"" + name + "\"; did you mean \"" + meant + "\"?");
    }
    return place.checked(() -> Resource.of(name));
  }
}

package dev.berth.dump.internal;

import dev.berth.kubernetes.internal.translate.Keys;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.math.BigDecimal;
import java.util.Objects;
import java.util.stream.Stream;

/** Refuses mistakes in a manifest that the translation of its pods would not notice. */
final class ManifestLint {
  private ManifestLint() {}

  /** A controller gives its pods the template's annotations alone. */
  static void checkAnnotations(Item item, ObjectMeta owner, ObjectMeta template) {
    for (String key : Keys.USER_ANNOTATIONS) {
      if (states(owner, key) && !states(template, key)) {
        throw item.error(
            "metadata.annotations",
            key + " does not reach the pods; move it to spec.template.metadata.annotations");
      }
    }
  }

  private static boolean states(ObjectMeta metadata, String key) {
    return metadata.getAnnotations() != null && metadata.getAnnotations().containsKey(key);
  }

  /** The API server takes an extended resource only whole, with its request equal to its limit. */
  static void checkDevices(Item item, PodSpec spec) {
    Stream.of(spec.getInitContainers(), spec.getContainers())
        .filter(Objects::nonNull)
        .flatMap(containers -> containers.stream().filter(Objects::nonNull))
        .map(Container::getResources)
        .filter(Objects::nonNull)
        .forEach(stated -> checkDevices(item, stated));
  }

  private static void checkDevices(Item item, ResourceRequirements stated) {
    Stream.of(stated.getLimits(), stated.getRequests())
        .filter(Objects::nonNull)
        .flatMap(amounts -> amounts.entrySet().stream())
        .filter(listed -> isExtended(listed.getKey()) && listed.getValue() != null)
        .forEach(listed -> checkDevice(item, listed.getKey(), listed.getValue(), stated));
  }

  private static boolean isExtended(String resource) {
    return resource.contains("/") && !resource.contains("kubernetes.io/");
  }

  private static void checkDevice(
      Item item, String resource, Quantity quantity, ResourceRequirements stated) {
    BigDecimal amount = quantity.getNumericalAmount();
    if (amount.stripTrailingZeros().scale() > 0) {
      throw item.error(
          resource,
          "is %s; use a whole number, or for part of a card the annotation %s"
              .formatted(quantity, Keys.GPU_SHARE));
    }
    Quantity limit = stated.getLimits() == null ? null : stated.getLimits().get(resource);
    if (limit != null && limit.getNumericalAmount().compareTo(amount) != 0) {
      throw item.error(
          resource, "has request %s and limit %s; make them equal".formatted(quantity, limit));
    }
  }
}

package dev.berth.dump.internal;

import com.google.common.base.Ascii;
import dev.berth.kubernetes.internal.translate.Keys;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Refuses mistakes in a manifest that the translation of its pods would not notice. */
final class ManifestLint {
  private static final Pattern HARMLESS_GROUPS =
      Pattern.compile(
          "(.*\\.)?(networking|authorization|storage|resource|apiextensions|admissionregistration|autoscaling)\\.k8s\\.io|policy|autoscaling|kueue\\.x-k8s\\.io|scheduling\\..*|.*\\.istio\\.io|.*cert-manager\\.io|external-secrets\\.io");
  private static final Set<String> HARMLESS_KINDS =
      Set.of("PersistentVolumeClaim", "PodTemplate", "Secret", "ConfigMap", "Service");
  private static final Pattern WORKLOAD_KINDS =
      Pattern.compile(".*(Job|Set|Deployment|Application|Workflow|Cluster|Service|Run|Release)");
  private static final List<String> WORKLOAD_FIELDS =
      List.of(
          "containers", "container", "image", "replicas", "template", "podTemplate", "resources");

  private ManifestLint() {}

  /** A controller gives its pods the template's annotations alone. */
  static void checkAnnotations(Item item, JsonNode template) {
    for (String key : Keys.USER_ANNOTATIONS) {
      if (states(item.tree(), key) && !states(template, key)) {
        throw item.error(
            "metadata.annotations",
            key + " does not reach the pods; move it to spec.template.metadata.annotations");
      }
    }
  }

  private static boolean states(JsonNode object, String key) {
    return object.at("/metadata/annotations").has(key);
  }

  /** Refuses to pass over an object that may make pods, since the answer could be a wrong yes. */
  static void checkMakesNoPods(Item item) {
    boolean harmless =
        item.kind().endsWith("TrainingRuntime")
            || HARMLESS_GROUPS.matcher(item.group()).matches()
            || (item.group().isEmpty() && HARMLESS_KINDS.contains(item.kind()));
    if (!harmless
        && (WORKLOAD_KINDS.matcher(item.kind()).matches()
            || WORKLOAD_FIELDS.stream().anyMatch(field -> item.tree().findValue(field) != null))) {
      throw item.error(
          "kind",
          "%s may make pods, and Berth does not know which; give those pods instead, or leave it out"
              .formatted(Ascii.truncate(item.describe(), 120, "...")));
    }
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

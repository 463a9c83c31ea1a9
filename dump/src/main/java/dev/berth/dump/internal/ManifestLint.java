package dev.berth.dump.internal;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Keys;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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

  /** By group and kind, what pods refer to. A taint rule's fields differ by version. */
  private static final Map<String, Class<? extends HasMetadata>> MODELS =
      Stream.<Class<? extends HasMetadata>>of(
              ResourceClaim.class,
              ResourceClaimTemplate.class,
              DeviceClass.class,
              ResourceSlice.class,
              PersistentVolumeClaim.class,
              PersistentVolume.class,
              StorageClass.class,
              PriorityClass.class,
              PodDisruptionBudget.class,
              Namespace.class)
          .collect(
              Collectors.toUnmodifiableMap(
                  type -> HasMetadata.getGroup(type) + "/" + HasMetadata.getKind(type),
                  type -> type));

  private ManifestLint() {}

  /** Refuses a field that Kubernetes does not have, in an object that makes no pods. */
  static void checkFields(Item item) {
    Class<? extends HasMetadata> model = MODELS.get(item.group() + "/" + item.kind());
    if (model != null) {
      item.strictlyAs(model);
    }
  }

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

  /**
   * The API server takes an extended resource only whole, with its request equal to its limit, and
   * a container's claim only if the pod has it.
   */
  static void checkDevices(Item item, PodSpec spec) {
    Stream.of(spec.getInitContainers(), spec.getContainers())
        .filter(Objects::nonNull)
        .flatMap(containers -> containers.stream().filter(Objects::nonNull))
        .map(Container::getResources)
        .filter(Objects::nonNull)
        .forEach(
            stated -> {
              checkDevices(item, stated);
              checkClaims(item, stated, spec);
            });
  }

  private static void checkClaims(Item item, ResourceRequirements stated, PodSpec spec) {
    List<String> known =
        Stream.ofNullable(spec.getResourceClaims())
            .flatMap(List::stream)
            .filter(Objects::nonNull)
            .map(PodResourceClaim::getName)
            .toList();
    Stream.ofNullable(stated.getClaims())
        .flatMap(List::stream)
        .map(claim -> claim == null ? "" : nullToEmpty(claim.getName()))
        .filter(name -> !known.contains(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw item.error(
                  "resources.claims",
                  "names %s, which is no claim of the pod; use a name from its resourceClaims"
                      .formatted(Fields.quoted(name)));
            });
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

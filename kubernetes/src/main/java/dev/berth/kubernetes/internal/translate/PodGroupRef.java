package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Names a PodGroup object. */
public record PodGroupRef(Api api, String namespace, String name) {
  /** The two kinds of PodGroup. Both have the plural {@code podgroups}. */
  public enum Api {
    SCHEDULER_PLUGINS("scheduling.x-k8s.io", "v1alpha1"),
    VOLCANO("scheduling.volcano.sh", "v1beta1");

    private final String group;
    private final String version;

    Api(String group, String version) {
      this.group = group;
      this.version = version;
    }

    public String group() {
      return group;
    }

    public String version() {
      return version;
    }
  }

  private static final String PLUGINS_LABEL = "scheduling.x-k8s.io/pod-group";
  private static final List<String> VOLCANO_ANNOTATIONS =
      List.of("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name");

  /** Returns the PodGroup that a pod's translation depends on, if any. */
  public static Optional<PodGroupRef> namedBy(HasMetadata pod) {
    ObjectMeta metadata = Fields.metadata(pod);
    Map<String, String> annotations = orEmpty(metadata.getAnnotations());
    if (annotations.containsKey(Keys.GANG) || annotations.containsKey(Keys.HIVED_SPEC)) {
      return Optional.empty();
    }
    String namespace = Fields.namespace(metadata);
    String label = orEmpty(metadata.getLabels()).getOrDefault(PLUGINS_LABEL, "");
    if (!label.isEmpty()) {
      return Optional.of(new PodGroupRef(Api.SCHEDULER_PLUGINS, namespace, label));
    }
    return VOLCANO_ANNOTATIONS.stream()
        .map(key -> annotations.getOrDefault(key, ""))
        .filter(name -> !name.isEmpty())
        .findFirst()
        .map(name -> new PodGroupRef(Api.VOLCANO, namespace, name));
  }

  /** Returns the name of a PodGroup, or nothing if it belongs to another API group. */
  public static Optional<PodGroupRef> of(GenericKubernetesResource podGroup) {
    ObjectMeta metadata = Fields.metadata(podGroup);
    return Arrays.stream(Api.values())
        .filter(api -> nullToEmpty(podGroup.getApiVersion()).startsWith(api.group() + "/"))
        .findFirst()
        .map(
            api ->
                new PodGroupRef(api, Fields.namespace(metadata), nullToEmpty(metadata.getName())));
  }
}

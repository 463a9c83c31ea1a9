package dev.berth.kubernetes.internal.translate;

import dev.berth.core.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Set;

/** Builds test objects from YAML. */
final class Yaml {
  private static final KubernetesSerialization READER = new KubernetesSerialization();

  private Yaml() {}

  static <T> T parse(String yaml, Class<T> type) {
    return READER.unmarshal("---\n" + yaml, type);
  }

  /** Returns pod {@code ml/p}, of UID {@code u1}, with this spec. */
  static io.fabric8.kubernetes.api.model.Pod podOf(String spec) {
    io.fabric8.kubernetes.api.model.Pod pod = new io.fabric8.kubernetes.api.model.Pod();
    pod.setMetadata(
        new ObjectMetaBuilder().withNamespace("ml").withName("p").withUid("u1").build());
    pod.setSpec(parse(spec, PodSpec.class));
    return pod;
  }

  static io.fabric8.kubernetes.api.model.Pod annotated(String spec, String... keysAndValues) {
    io.fabric8.kubernetes.api.model.Pod pod = podOf(spec);
    for (int i = 0; i < keysAndValues.length; i += 2) {
      pod.getMetadata().getAnnotations().put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return pod;
  }

  static TranslatedPod translate(io.fabric8.kubernetes.api.model.Pod pod) {
    return Pods.translate(pod, new TranslationContext(Set.of()));
  }

  static Node nodeOf(String name, String labels, String rest) {
    String yaml = "metadata: {name: %s, labels: {%s}}\n%s".formatted(name, labels, rest);
    return Nodes.translate(parse(yaml, io.fabric8.kubernetes.api.model.Node.class));
  }
}

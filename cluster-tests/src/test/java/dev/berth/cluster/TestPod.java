package dev.berth.cluster;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A Pod for the shipped scheduler, with one container that asks for nothing yet. */
final class TestPod {
  private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();

  private final Pod pod;

  private TestPod(String name) {
    pod =
        new PodBuilder()
            .withNewMetadata()
            .withName(name)
            .endMetadata()
            .withNewSpec()
            .withSchedulerName("berth")
            .addToContainers(container("main"))
            .endSpec()
            .build();
  }

  static TestPod pod(String name) {
    return new TestPod(name);
  }

  static Container container(String name) {
    return new ContainerBuilder()
        .withName(name)
        .withImage("none")
        .withNewResources()
        .endResources()
        .build();
  }

  TestPod cpu(String amount) {
    return asks("cpu", amount);
  }

  TestPod gpus(int count) {
    return asks("nvidia.com/gpu", Integer.toString(count));
  }

  /** Sets the first container's limit, from which the API server makes its request. */
  TestPod asks(String resource, String amount) {
    Container main = pod.getSpec().getContainers().get(0);
    main.getResources().getLimits().put(resource, new Quantity(amount));
    return this;
  }

  TestPod gang(String name, int minMember) {
    return annotate("berth.dev/gang", name)
        .annotate("berth.dev/min-member", Integer.toString(minMember));
  }

  TestPod annotate(String key, String value) {
    pod.getMetadata().getAnnotations().put(key, value);
    return this;
  }

  TestPod label(String key, String value) {
    pod.getMetadata().getLabels().put(key, value);
    return this;
  }

  /** Puts it in the PriorityClass "urgent". Other pods have priority 0. */
  TestPod urgent() {
    return spec(spec -> spec.setPriorityClassName("urgent"));
  }

  /** Makes it a fact: a pod that is already on the node. */
  TestPod on(String node) {
    return spec(spec -> spec.setNodeName(node));
  }

  TestPod onlyOn(String label, String value) {
    return spec(spec -> spec.setNodeSelector(Map.of(label, value)));
  }

  TestPod mounts(String claim) {
    return spec("volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]".formatted(claim));
  }

  TestPod ownedBy(String apiVersion, String kind, String name) {
    OwnerReference owner =
        new OwnerReferenceBuilder()
            .withApiVersion(apiVersion)
            .withKind(kind)
            .withName(name)
            .withUid("uid-of-" + name)
            .withController(true)
            .build();
    pod.getMetadata().getOwnerReferences().add(owner);
    return this;
  }

  TestPod spec(Consumer<PodSpec> edit) {
    edit.accept(pod.getSpec());
    return this;
  }

  /** Sets the spec's top-level fields that the YAML names. */
  TestPod spec(String yaml) {
    Map<?, ?> old = SERIALIZATION.convertValue(pod.getSpec(), Map.class);
    Map<?, ?> changes = SERIALIZATION.unmarshal(yaml, Map.class);
    Map<Object, Object> fields = new HashMap<>(old);
    fields.putAll(changes);
    pod.setSpec(SERIALIZATION.convertValue(fields, PodSpec.class));
    return this;
  }

  Pod build() {
    return pod;
  }
}

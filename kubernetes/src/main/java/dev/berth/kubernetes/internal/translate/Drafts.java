package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;

import dev.berth.kubernetes.internal.workload.PodDraft;
import dev.berth.kubernetes.internal.workload.PodMeta;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** Turns the pods that a controller would create into Kubernetes' own type, and back. */
public final class Drafts {
  /** Beyond this many, a gang's late pods get no room before they exist. */
  static final int MAX_STAND_INS = 10_000;

  private Drafts() {}

  static PodMeta meta(ObjectMeta metadata) {
    return new PodMeta(
        orEmpty(metadata.getLabels()),
        orEmpty(metadata.getAnnotations()),
        orEmpty(metadata.getOwnerReferences()).stream()
            .filter(owner -> Boolean.TRUE.equals(owner.getController()))
            .findFirst()
            .map(
                owner ->
                    new PodMeta.Reference(
                        nullToEmpty(owner.getApiVersion()),
                        nullToEmpty(owner.getKind()),
                        nullToEmpty(owner.getName()),
                        nullToEmpty(owner.getUid())))
            .orElse(PodMeta.Reference.NONE));
  }

  /** Returns a draft as a pod with this spec. */
  public static Pod pod(PodDraft draft, String namespace, String uid, PodSpec spec) {
    PodMeta.Reference owner = draft.meta().controller();
    ObjectMeta metadata = new ObjectMeta();
    metadata.setNamespace(namespace);
    metadata.setName(draft.name());
    metadata.setUid(uid);
    metadata.setLabels(draft.meta().labels());
    metadata.setAnnotations(draft.meta().annotations());
    metadata.setOwnerReferences(
        List.of(
            new OwnerReference(
                owner.apiVersion(), null, true, owner.kind(), owner.name(), owner.uid())));
    Pod pod = new Pod();
    pod.setMetadata(metadata);
    pod.setSpec(spec);
    return pod;
  }

  /**
   * Returns a draft as admission would probably leave it, going by another pod of its owner. A
   * stand-in that fits too many nodes only holds the wrong room; one that fits none stops its gang.
   */
  static Pod standIn(PodDraft draft, Pod sibling) {
    PodSpec spec = JsonMapper.shared().treeToValue(draft.spec(), PodSpec.class);
    spec.setNodeName(null);
    spec.setSchedulerName(sibling.getSpec().getSchedulerName());
    spec.setPriority(sibling.getSpec().getPriority());
    List<Toleration> tolerations = new ArrayList<>(orEmpty(spec.getTolerations()));
    tolerations.addAll(orEmpty(sibling.getSpec().getTolerations()));
    orEmpty(spec.getContainers()).stream()
        .filter(it -> it.getResources() != null && it.getResources().getLimits() != null)
        .flatMap(it -> it.getResources().getLimits().keySet().stream())
        .filter(resource -> resource.contains("/"))
        .forEach(it -> tolerations.add(new Toleration("NoSchedule", it, "Exists", null, null)));
    spec.setTolerations(tolerations);
    Pod pod = pod(draft, Fields.namespace(sibling.getMetadata()), "later", spec);
    PodGroups.join(pod, sibling);
    return pod;
  }
}

package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;
import static java.util.Objects.requireNonNullElse;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Translates pods. */
public final class Pods {
  private static final String MIRROR = "kubernetes.io/config.mirror";

  /** What is booked as cards, or means nothing to a node. */
  private static final Set<Resource> NOT_COUNTED =
      Set.of(
          Resource.GPU,
          Resource.PODS,
          Vendor.MILLICORES,
          Vendor.INTEL_MEMORY,
          Resource.of(Keys.HIVED_ENABLE));

  private final io.fabric8.kubernetes.api.model.Pod source;
  private final TranslationContext context;
  private final ObjectMeta metadata;
  private final PodSpec spec;
  private final Map<String, String> annotations;
  private final Map<String, String> labels;
  private final Faults faults = new Faults();

  private Pods(io.fabric8.kubernetes.api.model.Pod source, TranslationContext context) {
    this.source = source;
    this.context = context;
    metadata = Fields.metadata(source);
    spec = Fields.spec(source);
    annotations = orEmpty(metadata.getAnnotations());
    labels = orEmpty(metadata.getLabels());
  }

  /**
   * Translates any pod, and never throws. A fault in an unbound pod is a refusal; a bound pod is a
   * fact, and only loses the faulty part. Daemon and foreign pods are gangs of one with no
   * settings.
   */
  public static TranslatedPod translate(
      io.fabric8.kubernetes.api.model.Pod pod, TranslationContext context) {
    return new Pods(pod, context).translate(/* exists= */ true);
  }

  /** Translates a pod that its controller has yet to make. */
  static TranslatedPod translateStandIn(
      io.fabric8.kubernetes.api.model.Pod pod, TranslationContext context) {
    return new Pods(pod, context).translate(/* exists= */ false);
  }

  /** Keeps a spec to one node, through its required affinity. */
  public static void restrictToNode(PodSpec spec, String node) {
    spec.setAffinity(requireNonNullElse(spec.getAffinity(), new Affinity()));
    NodeAffinity nodes =
        requireNonNullElse(spec.getAffinity().getNodeAffinity(), new NodeAffinity());
    spec.getAffinity().setNodeAffinity(nodes);
    NodeSelector required =
        requireNonNullElse(
            nodes.getRequiredDuringSchedulingIgnoredDuringExecution(),
            new NodeSelector(List.of(new NodeSelectorTerm())));
    nodes.setRequiredDuringSchedulingIgnoredDuringExecution(required);
    for (NodeSelectorTerm term : required.getNodeSelectorTerms()) {
      term.getMatchFields()
          .add(new NodeSelectorRequirement(Selector.NODE_NAME, "In", List.of(node)));
    }
  }

  private TranslatedPod translate(boolean exists) {
    Optional<String> node = Optional.ofNullable(spec.getNodeName()).filter(name -> !name.isBlank());
    Optional<HivedSpec> hived = HivedSpec.read(annotations, faults);
    Requests requests = new Requests(source, context.claimRules().servedByClaim(source), faults);
    Unsupported.checkLabels(labels, faults);
    Unsupported.check(spec, annotations, requests.effective(), faults);
    AnnotationLint.check(annotations, labels, faults);
    GpuClaims claims = GpuClaims.of(requests, annotations, hived, faults);
    RecordReader.Reading stored =
        node.map(name -> RecordReader.read(metadata, annotations, name, claims, hived))
            .orElse(RecordReader.Reading.NONE);
    Pod.Builder draft = pod(requests, hived);
    stored = addCards(draft, requests, claims, node, stored);
    TranslatedPod.Phase phase = phase(node.isPresent());
    boolean ended = !phase.holdsRoom() && phase != TranslatedPod.Phase.PENDING;
    boolean needsScheduler = exists && !ended && context.volumeRules().apply(source, draft);
    if (!exists) {
      context.volumeRules().applyToStandIn(source, draft);
    }
    ClaimRules.Holding holding =
        ended
            ? ClaimRules.Holding.NONE
            : context
                .claimRules()
                .apply(source, requests.effective().extendedNames(), draft, faults::add);
    Pod pod = draft.build();
    // Read for every pod, so that a PodGroup's pods can be found from it.
    PodGroups.markedOn(source).ifPresent(context::note);
    GangReader reader =
        pod.kind().permanent() ? null : new GangReader(source, hived, context, faults);
    Gang gang =
        dated(
            reader == null
                ? Gang.builder(pod.name()).member(pod)
                : reader.read(pod, stored.record()));
    gang = holding.applyTo(gang);
    Optional<Instant> checkpointedAt =
        pod.kind().permanent()
            ? Optional.empty()
            : new GangAnnotations(annotations, faults).checkpointedAt();

    return new TranslatedPod(
        phase,
        gang,
        node,
        stored.record(),
        stored.fault(),
        node.isPresent() ? Optional.empty() : faults.first(),
        !pod.kind().permanent() && hived.filter(it -> !it.group().isEmpty()).isPresent(),
        checkpointedAt,
        reader == null ? Ownership.NONE : reader.ownership(),
        needsScheduler,
        holding.devices());
  }

  private TranslatedPod.Phase phase(boolean bound) {
    String phase = source.getStatus() == null ? "" : nullToEmpty(source.getStatus().getPhase());
    boolean deleted = metadata.getDeletionTimestamp() != null;
    if (phase.equals("Succeeded")) {
      return TranslatedPod.Phase.SUCCEEDED;
    }
    if (phase.equals("Failed") || (deleted && !bound)) {
      return TranslatedPod.Phase.GONE;
    }
    if (deleted) {
      return TranslatedPod.Phase.TERMINATING;
    }
    return bound ? TranslatedPod.Phase.BOUND : TranslatedPod.Phase.PENDING;
  }

  /** Returns the pod's record, in the terms of the claims that it has been given. */
  private RecordReader.Reading addCards(
      Pod.Builder pod,
      Requests requests,
      GpuClaims claims,
      Optional<String> node,
      RecordReader.Reading stored) {
    List<AllocatedDevice> recorded =
        stored.record().map(PlacementRecord::devices).orElse(List.of());
    Optional<DeviceClaim> parts =
        context.parts().of(requests.effective(), claims.claims(), node, recorded);
    parts.ifPresent(pod::deviceClaim);
    if (parts.filter(PartClaims::replacesCards).isEmpty()) {
      claims.claims().forEach(pod::gpuClaim);
      return stored;
    }
    return recorded.isEmpty()
        ? new RecordReader.Reading(stored.record().map(PartClaims::migrated), stored.fault())
        : stored;
  }

  private Pod.Builder pod(Requests requests, Optional<HivedSpec> hived) {
    String namespace = Fields.namespace(metadata);
    Pod.Builder pod =
        Pod.builder(Names.ofPod(source))
            .namespace(namespace)
            .namespaceLabels(orEmpty(context.namespaceLabels(namespace)))
            .labels(labels)
            .kind(kind())
            .priority(
                hived.map(HivedSpec::priority).orElse(requireNonNullElse(spec.getPriority(), 0)));
    Resources effective = requests.effective();
    for (Resource resource : effective.names()) {
      if (!NOT_COUNTED.contains(resource)) {
        pod.request(resource, effective.get(resource));
      }
    }
    Resources assumed = requests.assumed();
    for (Resource resource : List.of(Resource.CPU, Resource.MEMORY)) {
      if (assumed.get(resource) != effective.get(resource)) {
        pod.assumedRequest(resource, assumed.get(resource));
      }
    }
    PlacementRules.copy(spec, labels, pod, faults);
    return pod;
  }

  private Pod.Kind kind() {
    boolean daemon =
        annotations.containsKey(MIRROR)
            || orEmpty(metadata.getOwnerReferences()).stream()
                .anyMatch(owner -> "DaemonSet".equals(owner.getKind()));
    if (daemon) {
      return Pod.Kind.DAEMON;
    }
    if (!context.serves(source)) {
      return Pod.Kind.FOREIGN;
    }
    boolean ends =
        "Never".equals(spec.getRestartPolicy()) || "OnFailure".equals(spec.getRestartPolicy());
    return ends ? Pod.Kind.BATCH : Pod.Kind.SERVICE;
  }

  private Gang dated(Gang.Builder gang) {
    String created = metadata.getCreationTimestamp();
    if (created != null) {
      Fields.time(created)
          .ifPresentOrElse(
              gang::submittedAt,
              () ->
                  faults.add(
                      Refusal.Cause.BAD_SPEC,
                      "metadata.creationTimestamp",
                      "is " + quoted(created) + "; leave it out"));
    }
    return gang.build();
  }
}

package dev.berth.kubernetes.internal.volume;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Translates one pod's volumes. An object of a kind that is not listed may exist unseen, so its
 * absence holds no pod back.
 */
final class PodVolumes {
  /** A label that all nodes have alike. Reasons name it as the domain that is taken. */
  static final String EVERY_NODE = "ReadWriteOncePod claim";

  /** Before a shared claim's name, in a label that tells its pods from those that are not alike. */
  private static final String SHARES = "shares claim ";

  private final Storage storage;
  private final TranslationContext context;
  private final io.fabric8.kubernetes.api.model.Pod source;
  private final Pod.Builder pod;
  private final ObjectMeta metadata;
  private final String node;
  private final Map<ObjectKey, Mount> mounts = new LinkedHashMap<>();
  private final Set<VolumeAffinity> affinities = new LinkedHashSet<>();
  private final Multiset<Resource> requests = HashMultiset.create();
  private boolean needsScheduler;

  PodVolumes(
      Storage storage,
      TranslationContext context,
      io.fabric8.kubernetes.api.model.Pod source,
      Pod.Builder pod) {
    this.storage = storage;
    this.context = context;
    this.source = source;
    this.pod = pod;
    metadata = Objects.requireNonNullElseGet(source.getMetadata(), ObjectMeta::new);
    node = nullToEmpty(source.getSpec().getNodeName());
  }

  List<Mount> translate() {
    for (Volume volume : source.getSpec().getVolumes()) {
      if (volume == null) {
        continue;
      }
      if (volume.getPersistentVolumeClaim() != null) {
        mount(nullToEmpty(volume.getPersistentVolumeClaim().getClaimName()), volume);
      } else if (volume.getEphemeral() != null) {
        mount(metadata.getName() + "-" + volume.getName(), volume);
      } else {
        needsScheduler |= !fitsAnywhere(volume);
      }
    }
    affinities.forEach(pod::volumeAffinity);
    requests.forEachEntry(pod::request);
    return List.copyOf(mounts.values());
  }

  boolean needsScheduler() {
    return needsScheduler && node.isEmpty();
  }

  private static boolean fitsAnywhere(Volume volume) {
    return Stream.of(
            volume.getEmptyDir(),
            volume.getConfigMap(),
            volume.getSecret(),
            volume.getProjected(),
            volume.getDownwardAPI(),
            volume.getHostPath(),
            volume.getImage(),
            volume.getNfs(),
            volume.getCsi())
        .anyMatch(Objects::nonNull);
  }

  private void mount(String name, Volume volume) {
    ObjectKey key =
        Kind.CLAIM.key(
            isNullOrEmpty(metadata.getNamespace()) ? "default" : metadata.getNamespace(), name);
    if (mounts.containsKey(key)) {
      return;
    }
    boolean shared = storage.isMountedByAnother(key, Names.ofPod(source));
    mounts.put(key, new Mount(key, node, "", "", shared, null));
    needsScheduler |= !context.isListed(Kind.CSI_NODE);
    JsonNode claim = context.get(key).or(() -> template(volume)).orElse(null);
    if (claim == null) {
      missing(Kind.CLAIM, key, "does not exist");
      return;
    }
    String fault = fault(claim, volume);
    if (fault != null) {
      unavailable(key, fault);
    }
    if ((shared || !node.isEmpty())
        && Terms.texts(claim.at("/spec/accessModes")).contains("ReadWriteOncePod")) {
      keepApart(key);
    }
    String volumeName = claim.at("/spec/volumeName").asString("");
    if (volumeName.isEmpty()) {
      unbound(key, claim, shared);
    } else {
      bound(key, claim, volumeName, shared);
    }
  }

  /** A manifest's pod does not exist yet, and so neither do the claims that are made for it. */
  private Optional<JsonNode> template(Volume volume) {
    return metadata.getCreationTimestamp() == null && volume.getEphemeral() != null
        ? Optional.ofNullable(volume.getEphemeral().getVolumeClaimTemplate()).map(Json::treeOf)
        : Optional.empty();
  }

  /** Whether it is a manifest's, which the controllers have yet to see. */
  private static boolean isNew(JsonNode claim) {
    return !claim.path("status").hasNonNull("phase");
  }

  private @Nullable String fault(JsonNode claim, Volume volume) {
    if (claim.path("metadata").hasNonNull("deletionTimestamp")) {
      return "is being deleted";
    }
    if (claim.at("/status/phase").asString("").equals("Lost")) {
      return "has lost its volume";
    }
    boolean anothers =
        volume.getEphemeral() != null
            && metadata.getCreationTimestamp() != null
            && claim
                .at("/metadata/ownerReferences")
                .valueStream()
                .noneMatch(owner -> owner.path("uid").asString("").equals(metadata.getUid()));
    return anothers ? "was not made for this pod" : null;
  }

  private void keepApart(ObjectKey claim) {
    pod.label(SHARES + claim.name(), "");
    if (node.isEmpty()) {
      storage.expectExclusiveClaims();
      pod.podAffinity(PodAffinity.awayFrom(Selector.of(SHARES + claim.name(), ""), EVERY_NODE));
    }
  }

  private void bound(ObjectKey key, JsonNode claim, String volumeName, boolean shared) {
    if (!isNew(claim)
        && !claim.at("/metadata/annotations").has("pv.kubernetes.io/bind-completed")) {
      unavailable(key, "is not bound yet");
    }
    Optional<PersistentVolume> found =
        context.get(Kind.VOLUME.key("", volumeName)).map(PersistentVolume::of);
    if (found.isPresent()) {
      use(key, found.get(), shared);
    } else {
      missing(Kind.VOLUME, key, "names a volume that does not exist");
      attach(key, volumeName, driverOf(Terms.className(claim)), shared, null);
    }
  }

  private void use(ObjectKey key, PersistentVolume volume, boolean shared) {
    needsScheduler |= !volume.modelled();
    keepTo(volume.reach());
    Terms.ofZoneLabels(volume.labels()).forEach(this::keepTo);
    attach(key, volume.name(), volume.driver(), shared, null);
  }

  private void unbound(ObjectKey key, JsonNode claim, boolean shared) {
    needsScheduler = true;
    String className = className(claim);
    Optional<JsonNode> stated = context.get(Kind.STORAGE_CLASS.key("", className));
    boolean delayed =
        stated
            .filter(it -> it.path("volumeBindingMode").asString("").equals("WaitForFirstConsumer"))
            .isPresent();
    String selected =
        claim.at("/metadata/annotations").path("volume.kubernetes.io/selected-node").asString("");
    Optional<PersistentVolume> kept = storage.keptFor(key);
    ClaimShape shape = null;
    if (stated.isEmpty() && !context.isListed(Kind.STORAGE_CLASS)) {
      return;
    } else if (!delayed && !isNew(claim)) {
      unavailable(key, "is not bound yet");
    } else if (kept.isPresent()) {
      use(key, kept.get(), shared);
      return;
    } else if (!selected.isEmpty() && shared) {
      // Until then kube-scheduler allows only that node, which is no reason to evict there.
      unavailable(key, "is being provisioned");
    } else if (!selected.isEmpty()) {
      keepTo(List.of(Selector.of(Selector.NODE_NAME, selected)));
    } else if (node.isEmpty()) {
      shape = ask(ClaimShape.of(claim, className), shared);
    }
    attach(key, "", driverOf(className), shared, shape);
  }

  /** The API server gives a claim that names no class the newest default one. */
  private String className(JsonNode claim) {
    String stated = Terms.className(claim);
    if (!stated.isEmpty() || !isNew(claim) || claim.path("spec").has("storageClassName")) {
      return stated;
    }
    return context.list(Kind.STORAGE_CLASS, "").stream()
        .map(each -> each.path("metadata"))
        .filter(
            each ->
                each.path("annotations")
                    .path("storageclass.kubernetes.io/is-default-class")
                    .asString("")
                    .equals("true"))
        .max(Comparator.comparing(each -> each.path("creationTimestamp").asString("")))
        .map(each -> each.path("name").asString(""))
        .orElse("");
  }

  /** Returns the shape if the pod's node decides which volume the claim gets, or where it is. */
  private @Nullable ClaimShape ask(ClaimShape shape, boolean shared) {
    Supply supply = storage.supply(shape.className());
    if (!supply.isCounted()) {
      keepTo(supply.topologies);
      boolean tiesPods =
          shared
              && !shape.spansNodes()
              && !storage.attachments().topologyKeys(driverOf(shape.className())).isEmpty();
      return tiesPods ? shape : null;
    }
    if (!context.isListed(supply.tracksCapacity ? Kind.STORAGE_CAPACITY : Kind.VOLUME)) {
      return null;
    }
    if (!shared) {
      requests.add(shape.resource());
    }
    return shape;
  }

  private String driverOf(String className) {
    return context
        .get(Kind.STORAGE_CLASS.key("", className))
        .map(stated -> PersistentVolume.driverOf(stated.path("provisioner").asString("")))
        .orElse("");
  }

  private void attach(
      ObjectKey key, String volume, String driver, boolean shared, @Nullable ClaimShape shape) {
    if (!driver.isEmpty()) {
      // Storage outdates this key when the nodes say something new of the driver.
      var unused = context.get(Kind.CSI_DRIVER.key("", driver));
    }
    boolean limited = storage.attachments().isLimited(driver);
    if (limited && !shared) {
      requests.add(Attachments.slots(driver));
    } else if (shared && (limited || shape != null)) {
      pod.label(SHARES + key.name(), "");
    }
    mounts.put(key, new Mount(key, node, volume, limited ? driver : "", shared, shape));
  }

  private void keepTo(List<Selector> terms) {
    if (!terms.equals(Terms.ANYWHERE)) {
      affinities.add(VolumeAffinity.of(terms));
    }
  }

  private void missing(Kind kind, ObjectKey claim, String problem) {
    needsScheduler = true;
    if (context.isListed(kind)) {
      unavailable(claim, problem);
    }
  }

  private void unavailable(ObjectKey claim, String problem) {
    needsScheduler = true;
    if (node.isEmpty()) {
      affinities.add(
          VolumeAffinity.unavailable("claim " + Fields.quoted(claim.name()) + " " + problem));
    }
  }
}

package dev.berth.kubernetes.internal.volume;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Filter;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.translate.VolumeRules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * The cluster's storage, and which pods mount it. It learns of pods as they are translated, and
 * collects the nodes and pods whose translations a change has outdated.
 */
public final class Storage implements VolumeRules {
  private final TranslationContext context;
  private final Map<String, Supply> supplies = new TreeMap<>();
  private final Attachments attachments = new Attachments();
  private final Map<ObjectKey, PersistentVolume> keptFor = new HashMap<>();
  private final Map<String, List<Mount>> mountsByPod = new HashMap<>();
  private final SetMultimap<ObjectKey, String> podsByClaim = HashMultimap.create();

  /** The waiting pods that have a claim to bind, and those that share a volume. */
  private final Set<String> binding = new TreeSet<>();

  private final Set<String> sharing = new HashSet<>();

  private final Filter filter = new VolumeFilter(this);
  private final Set<ObjectKey> outdatedReads = new LinkedHashSet<>();
  private final OutdatedNodes outdatedNodes = new OutdatedNodes();
  private boolean anyExclusive;

  /** Becomes the volume rules of the context. */
  public static Storage of(TranslationContext context) {
    Storage storage = new Storage(context);
    context.setVolumeRules(storage);
    return storage;
  }

  private Storage(TranslationContext context) {
    this.context = context;
  }

  /**
   * Puts an object of any kind into the context, or with null removes it. Returns as the context
   * does.
   */
  public Set<ObjectKey> put(ObjectKey key, @Nullable JsonNode object) {
    JsonNode before = context.get(key).orElse(null);
    Set<ObjectKey> changed = context.put(key, object);
    if (!changed.contains(key)) {
      return changed;
    }
    if (before != null) {
      index(key, before, false);
    }
    if (object != null) {
      index(key, object, true);
    }
    JsonNode now = object == null ? MissingNode.getInstance() : object;
    switch (key.kind()) {
      case STORAGE_CLASS -> configure(key.name());
      case CSI_DRIVER -> List.copyOf(supplies.keySet()).forEach(this::configure);
      case CSI_NODE -> {
        outdatedNodes.add(key.name());
        for (String driver : attachments.putLimits(key.name(), now)) {
          outdatedReads.add(Kind.CSI_DRIVER.key("", driver));
          outdatedNodes.addAll();
        }
      }
      default -> {}
    }
    return changed;
  }

  public static boolean hasClaims(io.fabric8.kubernetes.api.model.Pod pod) {
    return pod.getSpec() != null
        && pod.getSpec().getVolumes() != null
        && pod.getSpec().getVolumes().stream()
            .anyMatch(
                volume ->
                    volume != null
                        && (volume.getPersistentVolumeClaim() != null
                            || volume.getEphemeral() != null));
  }

  private void index(ObjectKey key, JsonNode object, boolean present) {
    switch (key.kind()) {
      case VOLUME -> index(PersistentVolume.of(object), present);
      case VOLUME_ATTACHMENT ->
          outdatedNodes.add(attachments.setAttached(key.name(), object, present));
      case STORAGE_CAPACITY -> {
        Supply supply = supply(object.path("storageClassName").asString(""));
        String name = key.namespace() + "/" + key.name();
        List<Selector> reach = List.of(Terms.ofLabelSelector(object.path("nodeTopology")));
        if (present) {
          supply.capacities.put(name, Supply.Capacity.of(object), reach);
        } else {
          supply.capacities.remove(name);
        }
        changedWithin(supply, reach);
      }
      default -> {}
    }
  }

  private void index(PersistentVolume volume, boolean present) {
    volume
        .claim()
        .ifPresent(
            claim -> {
              if (present) {
                keptFor.put(claim, volume);
              } else {
                keptFor.remove(claim, volume);
              }
              outdatedReads.add(claim);
            });
    if (!volume.spare()) {
      return;
    }
    Supply supply = supply(volume.className());
    if (present) {
      supply.spare.put(volume.name(), volume, volume.reach());
    } else {
      supply.spare.remove(volume.name());
    }
    changedWithin(supply, volume.reach());
    if (!supply.hadSpare) {
      supply.hadSpare = true;
      configure(volume.className());
    }
  }

  private void changedWithin(Supply supply, List<Selector> reach) {
    if (!supply.countedShapes().isEmpty()) {
      outdatedNodes.add(reach);
    }
  }

  private void configure(String className) {
    ObjectKey key = Kind.STORAGE_CLASS.key("", className);
    JsonNode stated = context.get(key).orElse(MissingNode.getInstance());
    String provisioner = stated.path("provisioner").asString("");
    Supply supply = supply(className);
    supply.provisioner = provisioner.equals("kubernetes.io/no-provisioner") ? "" : provisioner;
    supply.topologies = Terms.ofTopologies(stated.path("allowedTopologies"));
    supply.tracksCapacity =
        context
            .get(Kind.CSI_DRIVER.key("", provisioner))
            .filter(driver -> driver.at("/spec/storageCapacity").asString("").equals("true"))
            .isPresent();
    outdatedReads.add(key);
    outdatedNodes.addAll();
  }

  Supply supply(String className) {
    return supplies.computeIfAbsent(className, unused -> new Supply());
  }

  Attachments attachments() {
    return attachments;
  }

  /** The volume that names an unbound claim, and that its controller is about to bind it to. */
  Optional<PersistentVolume> keptFor(ObjectKey claim) {
    return Optional.ofNullable(keptFor.get(claim));
  }

  boolean isMountedByAnother(ObjectKey claim, String pod) {
    Set<String> pods = podsByClaim.get(claim);
    return pods.size() > (pods.contains(pod) ? 1 : 0);
  }

  /** Whether any claim has several pods. */
  public boolean anyShared() {
    return podsByClaim.size() > podsByClaim.keySet().size();
  }

  List<Mount> mountsOf(String pod) {
    return mountsByPod.getOrDefault(pod, List.of());
  }

  Set<String> podsWithClaimsToBind() {
    return binding;
  }

  /** From now on nodes carry the label that keeps the pods of such a claim apart. */
  void expectExclusiveClaims() {
    if (!anyExclusive) {
      anyExclusive = true;
      outdatedNodes.addAll();
    }
  }

  @Override
  public boolean apply(io.fabric8.kubernetes.api.model.Pod source, Pod.Builder pod) {
    if (source.getSpec() == null
        || source.getSpec().getVolumes() == null
        || source.getSpec().getVolumes().isEmpty()) {
      return false;
    }
    PodVolumes volumes = new PodVolumes(this, context, source, pod);
    setMounts(Names.ofPod(source), volumes.translate());
    return volumes.needsScheduler();
  }

  @Override
  public void applyToStandIn(io.fabric8.kubernetes.api.model.Pod source, Pod.Builder pod) {
    if (source.getSpec() != null && source.getSpec().getVolumes() != null) {
      Pod.Builder mounted = Pod.builder(Names.ofPod(source));
      var unused = new PodVolumes(this, context, source, mounted).translate();
      mounted.build().volumeAffinities().forEach(pod::volumeAffinity);
    }
  }

  /**
   * Forgets a pod that has ended or gone. Returns a task to run once its volumes have had time to
   * be detached, if it had any.
   */
  public Optional<Runnable> release(String pod) {
    List<Mount> attached =
        mountsOf(pod).stream()
            .filter(mount -> !mount.node().isEmpty() && !mount.driver().isEmpty())
            .toList();
    setMounts(pod, List.of());
    attached.forEach(attachments::beginDetach);
    Runnable overdue =
        () ->
            attached.forEach(
                mount -> {
                  attachments.endDetach(mount);
                  outdatedNodes.add(mount.node());
                });
    return attached.isEmpty() ? Optional.empty() : Optional.of(overdue);
  }

  private void setMounts(String pod, List<Mount> now) {
    List<Mount> before = mountsOf(pod);
    if (before.equals(now)) {
      return;
    }
    Set<ObjectKey> claims = now.stream().map(Mount::claim).collect(Collectors.toSet());
    binding.remove(pod);
    sharing.remove(pod);
    for (Mount mount : before) {
      if (!claims.contains(mount.claim())
          && podsByClaim.remove(mount.claim(), pod)
          && podsByClaim.get(mount.claim()).size() == 1) {
        outdatedReads.add(mount.claim());
      }
      remove(mount);
    }
    for (Mount mount : now) {
      if (podsByClaim.put(mount.claim(), pod) && podsByClaim.get(mount.claim()).size() == 2) {
        outdatedReads.add(mount.claim());
      }
      add(pod, mount);
    }
    mountsByPod.compute(pod, (unused, old) -> now.isEmpty() ? null : now);
  }

  private void add(String pod, Mount mount) {
    ClaimShape shape = mount.shape();
    if (shape != null) {
      binding.add(pod);
      if (supply(shape.className()).addWaiting(shape)) {
        outdatedNodes.addAll();
      }
    }
    if (mount.node().isEmpty()) {
      if (mount.shared() && (shape != null || !mount.driver().isEmpty())) {
        sharing.add(pod);
      }
    } else if (!mount.driver().isEmpty()) {
      attachments.add(mount);
      outdatedNodes.add(mount.node());
    }
  }

  private void remove(Mount mount) {
    ClaimShape shape = mount.shape();
    if (shape != null) {
      supply(shape.className()).removeWaiting(shape);
    }
    if (!mount.node().isEmpty() && !mount.driver().isEmpty()) {
      attachments.remove(mount);
      outdatedNodes.add(mount.node());
    }
  }

  /** Returns a node with its attach slots, and with what it can give unbound claims. */
  public Node addTo(Node node) {
    Resources amounts = attachments.slotsOn(node.name());
    for (Supply supply : supplies.values()) {
      for (ClaimShape shape : supply.countedShapes()) {
        long count = supply.count(shape, node);
        amounts = count == 0 ? amounts : amounts.with(shape.resource(), count);
      }
    }
    if (amounts.isEmpty() && !anyExclusive) {
      return node;
    }
    Node.Builder with = node.toBuilder().allocatable(amounts);
    return (anyExclusive ? with.label(PodVolumes.EVERY_NODE, "") : with).build();
  }

  /** The filter that waiting pods now need, if counting alone would let some of them collide. */
  public Optional<Filter> filter() {
    boolean needed =
        !sharing.isEmpty()
            || (!binding.isEmpty() && supplies.values().stream().anyMatch(Supply::isContended));
    return needed ? Optional.of(filter) : Optional.empty();
  }

  /** Returns keys whose readers must be translated again, and forgets them. */
  public List<ObjectKey> takeOutdatedReads() {
    List<ObjectKey> keys = List.copyOf(outdatedReads);
    outdatedReads.clear();
    return keys;
  }

  /** Returns those of the nodes, given by name, for which {@link #addTo} may have a new answer. */
  public List<Node> takeOutdated(Map<String, Node> nodes) {
    return outdatedNodes.take(nodes);
  }
}

package dev.berth.kubernetes.internal.volume;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rules that no count of a node can state: a shared volume takes one attach slot, a spare
 * volume serves one claim, and the pods of a shared claim all reach the volume that it gets.
 */
final class VolumeFilter implements Filter {
  private final Storage storage;

  VolumeFilter(Storage storage) {
    this.storage = storage;
  }

  @Override
  public String name() {
    return "volumes";
  }

  @Override
  public NodeFilter prepare(Pod pod, ClusterView cluster) {
    List<Mount> mounts = storage.mountsOf(pod.name());
    List<Mount> attached = mounts.stream().filter(mount -> !mount.driver().isEmpty()).toList();
    if (mounts.stream().noneMatch(this::competes)) {
      // Pods with volumes of their own differ only in how many.
      List<Object> key =
          attached.stream()
              .<Object>map(
                  mount -> mount.shared() ? List.of(mount.driver(), mount.claim()) : mount.driver())
              .toList();
      return attached.isEmpty()
          ? NodeFilter.skip()
          : NodeFilter.declared(Reads.NODE_STATE, key, node -> hasSlots(attached, node));
    }
    Choices planned = new Choices(null);
    for (String other : storage.podsWithClaimsToBind()) {
      if (!other.equals(pod.name())) {
        cluster
            .placement(other)
            .flatMap(placement -> cluster.node(placement.node()))
            .ifPresent(node -> planned.choose(storage.mountsOf(other), node.node()));
      }
    }
    return node -> hasSlots(attached, node) && new Choices(planned).choose(mounts, node.node());
  }

  private boolean competes(Mount mount) {
    ClaimShape shape = mount.shape();
    return shape != null && (mount.shared() || storage.supply(shape.className()).isContended());
  }

  /**
   * The node's resource already lacks the slots of unshared volumes, and of bound pods' shared
   * ones.
   */
  private boolean hasSlots(List<Mount> wanted, NodeView node) {
    if (wanted.isEmpty()) {
      return true;
    }
    Set<ObjectKey> counted = new HashSet<>();
    Map<ObjectKey, String> planned = new HashMap<>();
    for (Placement placement : node.placements()) {
      for (Mount mount : storage.mountsOf(placement.pod().name())) {
        if (!mount.node().isEmpty()) {
          counted.add(mount.claim());
        } else if (mount.shared()) {
          planned.put(mount.claim(), mount.driver());
        }
      }
    }
    List<Mount> added =
        wanted.stream()
            .filter(
                mount -> !counted.contains(mount.claim()) && !planned.containsKey(mount.claim()))
            .toList();
    planned.keySet().removeAll(counted);
    added.forEach(mount -> planned.put(mount.claim(), mount.driver()));
    return added.stream()
        .map(Mount::driver)
        .allMatch(
            driver ->
                Collections.frequency(planned.values(), driver)
                    <= node.free(Attachments.slots(driver)));
  }

  /** The volumes that kube-scheduler would give claims: to each the smallest that suits it. */
  private final class Choices {
    private final @Nullable Choices earlier;
    private final Set<String> taken = new HashSet<>();
    private final Map<ObjectKey, List<Selector>> reaches = new HashMap<>();

    Choices(@Nullable Choices earlier) {
      this.earlier = earlier;
    }

    /** Returns whether each of a pod's claims has a volume that the node reaches. */
    boolean choose(List<Mount> mounts, Node node) {
      boolean all = true;
      for (Mount mount :
          mounts.stream()
              .filter(each -> each.shape() != null)
              .sorted(Comparator.comparingLong(each -> requireNonNull(each.shape()).bytes()))
              .toList()) {
        List<Selector> reach = reaches.get(mount.claim());
        reach = reach == null && earlier != null ? earlier.reaches.get(mount.claim()) : reach;
        if (reach == null) {
          reach = take(requireNonNull(mount.shape()), node);
          if (!reach.isEmpty()) {
            reaches.put(mount.claim(), reach);
          }
        }
        all &= ByReach.reaches(reach, node);
      }
      return all;
    }

    /** Returns the reach of the volume, which is empty if there is none. */
    private List<Selector> take(ClaimShape shape, Node node) {
      Supply supply = storage.supply(shape.className());
      Optional<PersistentVolume> spare =
          supply.spare.reachedBy(node).stream()
              .filter(volume -> shape.suits(volume) && !isTaken(volume.name()))
              .min(Comparator.comparingLong(PersistentVolume::bytes));
      if (spare.isPresent()) {
        taken.add(spare.get().name());
        return spare.get().reach();
      }
      if (supply.provisionable(shape, node) == 0) {
        return List.of();
      }
      Map<String, String> topology = new HashMap<>(node.labels());
      topology
          .keySet()
          .retainAll(
              shape.spansNodes()
                  ? Set.of()
                  : storage
                      .attachments()
                      .topologyKeys(PersistentVolume.driverOf(supply.provisioner)));
      return List.of(Selector.of(topology));
    }

    private boolean isTaken(String volume) {
      return taken.contains(volume) || (earlier != null && earlier.isTaken(volume));
    }
  }
}

package dev.berth.kubernetes.internal.volume;

import com.google.common.base.Ascii;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.collect.Table;
import com.google.common.primitives.Longs;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * The attach limits, as resources of nodes. A pod asks for a slot for each volume of its own. A
 * volume that bound pods share, or that is attached for no pod, comes off the node's slots once.
 */
final class Attachments {
  private record Attached(String driver, String volume) {}

  /** By node and driver. */
  private final Table<String, String, Long> limits = HashBasedTable.create();

  private final Multiset<String> limitedDrivers = HashMultiset.create();
  private final SetMultimap<String, String> topologyKeys = LinkedHashMultimap.create();

  // All by node.
  private final Table<String, String, Attached> attached = HashBasedTable.create();
  private final ListMultimap<String, Mount> mounts = ArrayListMultimap.create();
  private final ListMultimap<String, String> detaching = ArrayListMultimap.create();

  static Resource slots(String driver) {
    return Resource.of("attachable-volumes/" + Ascii.truncate(driver, 253, ""));
  }

  /** Takes a CSINode, or a missing one. Returns the drivers of which pods must now know more. */
  Set<String> putLimits(String node, JsonNode csiNode) {
    Set<String> before = Set.copyOf(limitedDrivers.elementSet());
    Set<String> changed = new HashSet<>();
    limits.row(node).keySet().forEach(limitedDrivers::remove);
    limits.row(node).clear();
    for (JsonNode driver : csiNode.at("/spec/drivers")) {
      String name = driver.path("name").asString("");
      Long count = Longs.tryParse(driver.at("/allocatable/count").asString(""));
      if (count != null && limits.put(node, name, Math.min(count, Supply.PLENTY)) == null) {
        limitedDrivers.add(name);
      }
      if (topologyKeys.putAll(name, Terms.texts(driver.path("topologyKeys")))) {
        changed.add(name);
      }
    }
    changed.addAll(Sets.symmetricDifference(before, limitedDrivers.elementSet()));
    return changed;
  }

  /** Whether any node limits the driver. */
  boolean isLimited(String driver) {
    return limitedDrivers.contains(driver);
  }

  /** The labels whose values a driver's new volume takes from the node that it is made for. */
  Set<String> topologyKeys(String driver) {
    return topologyKeys.get(driver);
  }

  /** Adds or removes a VolumeAttachment, and returns its node. */
  String setAttached(String name, JsonNode attachment, boolean present) {
    String node = attachment.at("/spec/nodeName").asString("");
    String volume = attachment.at("/spec/source/persistentVolumeName").asString("");
    if (present && !volume.isEmpty()) {
      attached.put(node, name, new Attached(attachment.at("/spec/attacher").asString(""), volume));
    } else {
      attached.remove(node, name);
    }
    return node;
  }

  void add(Mount mount) {
    mounts.put(mount.node(), mount);
  }

  void remove(Mount mount) {
    mounts.remove(mount.node(), mount);
  }

  /**
   * A volume that is being detached counts as gone, or a preemptor would lose its victim's slot.
   */
  void beginDetach(Mount mount) {
    detaching.put(mount.node(), mount.volume());
  }

  void endDetach(Mount mount) {
    detaching.remove(mount.node(), mount.volume());
  }

  Resources slotsOn(String node) {
    Resources slots = Resources.none();
    for (String driver : limitedDrivers.elementSet()) {
      Long limit = limits.get(node, driver);
      slots =
          slots.with(
              slots(driver),
              limit == null
                  ? Supply.PLENTY
                  : Math.max(0, limit - takenWithoutRequest(node, driver)));
    }
    return slots;
  }

  private long takenWithoutRequest(String node, String driver) {
    Set<String> accounted = new HashSet<>(detaching.get(node));
    mounts.get(node).forEach(mount -> accounted.add(mount.volume()));
    long orphans =
        attached.row(node).values().stream()
            .filter(each -> each.driver.equals(driver) && !accounted.contains(each.volume))
            .count();
    return orphans
        + mounts.get(node).stream()
            .filter(mount -> mount.shared() && mount.driver().equals(driver))
            .map(Mount::claim)
            .distinct()
            .count();
  }
}

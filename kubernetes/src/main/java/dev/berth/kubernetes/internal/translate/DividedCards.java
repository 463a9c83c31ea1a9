package dev.berth.kubernetes.internal.translate;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The time slices and MIG instances that NVIDIA's device plugin advertises, as parts of real cards.
 * The plugin says only how many there are, so they are dealt to cards in order.
 */
final class DividedCards {
  /** The attribute of a part that names the resource by which pods ask for it. */
  static final String RESOURCE = "berth.dev/resource";

  static final String GPU = Vendor.NVIDIA.resource().name();

  private static final String SHARED = ".shared";
  private static final Pattern MIG_RESOURCE =
      Pattern.compile("nvidia\\.com/mig-(?:\\dc\\.)?(\\d)g\\.\\d+gb.*");
  private static final Pattern LABELLED_RESOURCE =
      Pattern.compile("^(nvidia\\.com/(?:gpu|mig-.+))\\.(?:replicas|count)$");
  private static final Pattern MIG_PRODUCT = Pattern.compile("-MIG-(\\d)g\\.\\d+gb.*");

  /**
   * What one resource counts.
   *
   * @param share of each instance, or of each card that is only sliced
   * @param replicas how often each of those is advertised
   */
  private record Part(Resource resource, boolean mig, int share, int replicas) {
    int unitShare() {
      return Math.max(1, share / replicas);
    }
  }

  private final Map<String, String> labels;
  private final Resources capacity;
  private final Resources allocatable;
  private final List<Part> parts = new ArrayList<>();

  DividedCards(Map<String, String> labels, Resources capacity, Resources allocatable) {
    this.labels = labels;
    this.capacity = capacity;
    this.allocatable = allocatable;
    for (Resource resource : capacity.plus(allocatable).extendedNames()) {
      if (advertised(resource) > 0) {
        partOf(resource).ifPresent(parts::add);
      }
    }
    parts.sort(Comparator.comparing(Part::share).reversed());
  }

  private long advertised(Resource resource) {
    return Math.max(capacity.get(resource), allocatable.get(resource));
  }

  private Optional<Part> partOf(Resource resource) {
    String name = resource.name();
    String plain =
        name.endsWith(SHARED) ? name.substring(0, name.length() - SHARED.length()) : name;
    String product = labels.getOrDefault(Vendor.NVIDIA.modelLabel, "");
    Matcher profile =
        plain.equals(GPU) ? MIG_PRODUCT.matcher(product) : MIG_RESOURCE.matcher(plain);
    boolean mig = profile.find();
    // Where the plugin renames the replicas, the plain name counts what is not shared.
    boolean renamed = advertised(Resource.of(plain + SHARED)) > 0;
    Integer stated = Ints.tryParse(labels.getOrDefault(plain + ".replicas", ""));
    int replicas = stated == null || (renamed && plain.equals(name)) ? 1 : Math.max(1, stated);
    if (!mig && (!plain.equals(GPU) || (replicas == 1 && plain.equals(name)))) {
      return Optional.empty();
    }
    boolean ofFour =
        product.matches(".*\\bA30\\b.*") || plain.matches(".*-(1g\\.6gb|2g\\.12gb|4g\\.24gb).*");
    int share = mig ? Gpu.WHOLE * Integer.parseInt(profile.group(1)) / (ofFour ? 4 : 7) : Gpu.WHOLE;
    return Optional.of(
        new Part(resource, mig, Ints.constrainToRange(share, 1, Gpu.WHOLE), replicas));
  }

  /** Returns, by resource, the share of each part that a node's labels alone tell of. */
  static Map<String, Integer> sharesByLabels(Map<String, String> labels) {
    DividedCards none = new DividedCards(labels, Resources.none(), Resources.none());
    return labels.keySet().stream()
        .flatMap(key -> LABELLED_RESOURCE.matcher(key).results().map(match -> match.group(1)))
        .distinct()
        .flatMap(name -> Stream.of(name, name + SHARED))
        .flatMap(name -> none.partOf(Resource.of(name)).stream())
        .collect(Collectors.toMap(part -> part.resource.name(), Part::unitShare, Math::min));
  }

  /** Whether this resource counts parts, and so no whole cards. */
  boolean counts(Resource resource) {
    return parts.stream().anyMatch(part -> part.resource.equals(resource));
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  /** Adds the cards from this index on, each like the one given, and their parts. */
  void addTo(Node.Builder node, int firstIndex, Gpu like) {
    String model = MIG_PRODUCT.matcher(like.model()).replaceFirst("");
    List<Integer> used = new ArrayList<>();
    Set<Integer> healthy = new HashSet<>();
    int devices = 0;
    for (Part part : parts) {
      long units = advertised(part.resource);
      for (long unit = 0; unit < units && devices < Node.MAX_DEVICES / 2; unit += part.replicas) {
        int card = deal(used, part.share);
        if (firstIndex + card >= Gpu.MAX_PER_NODE) {
          break;
        }
        for (long i = unit;
            i < Math.min(units, unit + part.replicas) && devices++ < Node.MAX_DEVICES / 2;
            i++) {
          node.device(device(part, i, firstIndex + card));
        }
        // Kubernetes says how many have failed but not which, so the last are taken to.
        if (unit < allocatable.get(part.resource)) {
          healthy.add(card);
        }
      }
    }
    for (int card = 0; card < used.size() && firstIndex + card < Gpu.MAX_PER_NODE; card++) {
      node.gpu(
          Gpu.of(firstIndex + card, model)
              .withMemory(like.memory())
              .withHealthy(healthy.contains(card)));
    }
  }

  /** Returns the first card that has this share left, which may be a new one. */
  private static int deal(List<Integer> used, int share) {
    int card = Iterables.indexOf(used, sum -> sum + share <= Gpu.WHOLE);
    if (card < 0) {
      used.add(0);
      card = used.size() - 1;
    }
    used.set(card, used.get(card) + share);
    return card;
  }

  private static Device device(Part part, long unit, int card) {
    Device device =
        Device.of(nameOf(part.resource.name(), unit)).withAttribute(RESOURCE, part.resource.name());
    int share = part.unitShare();
    return part.mig ? device.asPartition(card, share) : device.asSlice(card, share);
  }

  static String nameOf(String resource, long unit) {
    return resource.substring(resource.indexOf('/') + 1) + "." + unit;
  }
}

package dev.berth.kubernetes.internal.dra;

import com.google.common.collect.Iterables;
import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.kubernetes.internal.translate.Keys;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes the devices of NVIDIA's driver a node's cards, and parts of them. */
final class NvidiaCards {
  static final String DRIVER = "gpu.nvidia.com";

  /** The number is the card's minor, in its MIG instances' names too. */
  private static final Pattern NUMBERED = Pattern.compile("gpu-(\\d{1,2})(-mig-.*)?");

  private static final Pattern COMPUTE_SLICES = Pattern.compile("(\\d)g\\.");
  private static final Pattern OF_FOUR_SLICES = Pattern.compile("\\bA30\\b|RTX.PRO");

  private NvidiaCards() {}

  /** Gives a device its kind and share. Its card's index is known only on its node. */
  static Device classified(Device device) {
    if (!DeviceAttributes.driver(device).equals(DRIVER)) {
      return device;
    }
    return switch (DeviceAttributes.attribute(device, "type").orElse("gpu")) {
      case "gpu" -> device.asCard(0);
      case "mig" -> device.asPartition(0, share(device));
      default -> device;
    };
  }

  private static int share(Device instance) {
    Matcher slices =
        COMPUTE_SLICES.matcher(DeviceAttributes.attribute(instance, "profile").orElse(""));
    int own = slices.find() ? Math.max(1, Integer.parseInt(slices.group(1))) : 1;
    int ofCard = OF_FOUR_SLICES.matcher(product(instance).orElse("")).find() ? 4 : 7;
    return Math.min(Gpu.WHOLE, Gpu.WHOLE * own / ofCard);
  }

  /** Adds devices to a node, with the cards that they are of. Cards past the limit are left out. */
  static void add(List<Device> devices, Node bare, Node.Builder node) {
    Map<String, Integer> indices = indices(devices, bare);
    Map<Integer, Gpu> cards = new HashMap<>();
    for (Device device : devices) {
      Integer index = indices.get(cardOf(device));
      if (device.gpu().isEmpty()) {
        node.device(device);
      } else if (index != null && device.kind() == Device.Kind.CARD) {
        node.device(device.asCard(index));
        cards.put(
            index,
            Gpu.of(index, model(device, bare))
                .withMemory(memory(DeviceAttributes.capacity(device, "memory"))));
      } else if (index != null) {
        node.device(device.asPartition(index, device.gpuShare()));
        cards.putIfAbsent(index, Gpu.of(index, model(device, bare)));
      }
    }
    // A device plugin has the last word on the cards that it reports too.
    bare.gpus().forEach(card -> cards.replace(card.index(), card.withMig(false)));
    cards.values().forEach(node::gpu);
  }

  private static Map<String, Integer> indices(List<Device> devices, Node bare) {
    Map<String, Integer> indices = new HashMap<>();
    SortedSet<String> unnumbered =
        new TreeSet<>(
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
    List<Integer> ofPlugin = bare.gpus().stream().map(Gpu::index).toList();
    for (Device device : Iterables.filter(devices, it -> it.gpu().isPresent())) {
      Matcher name = NUMBERED.matcher(shortName(device));
      int minor = name.matches() ? Integer.parseInt(name.group(1)) : Gpu.MAX_PER_NODE;
      // Beside a device plugin they are the same cards, which that counts from 0 without gaps.
      if (minor < Gpu.MAX_PER_NODE
          && (ofPlugin.isEmpty() || ofPlugin.contains(minor))
          && !indices.containsValue(minor)) {
        indices.put(cardOf(device), minor);
      } else {
        unnumbered.add(cardOf(device));
      }
    }
    unnumbered.removeAll(indices.keySet());
    Set<Integer> taken = Set.copyOf(indices.values());
    Iterator<Integer> free =
        IntStream.range(0, Gpu.MAX_PER_NODE).filter(index -> !taken.contains(index)).iterator();
    unnumbered.stream()
        .takeWhile(unused -> free.hasNext())
        .forEach(card -> indices.put(card, free.next()));
    return indices;
  }

  /** Equal for the devices of one card. */
  private static String cardOf(Device device) {
    return NUMBERED.matcher(shortName(device)).matches()
        ? device.name().replaceFirst("-mig-[^/]*$", "")
        : DeviceAttributes.attribute(device, "parentUUID")
            .or(() -> DeviceAttributes.attribute(device, "uuid"))
            .orElse(device.name());
  }

  private static String shortName(Device device) {
    return device.name().substring(device.name().lastIndexOf('/') + 1);
  }

  /**
   * With hyphens, as GPU Feature Discovery writes it, so that a policy names it alike either way.
   */
  private static String model(Device device, Node node) {
    return Stream.concat(
            Stream.ofNullable(node.labels().get(Keys.GPU_MODEL)),
            product(device).map(name -> name.strip().replace(' ', '-')).stream())
        .filter(model -> !model.isBlank())
        .findFirst()
        .orElse("nvidia");
  }

  private static Optional<String> product(Device device) {
    return DeviceAttributes.attribute(device, "productName");
  }

  private static long memory(Optional<String> quantity) {
    try {
      return quantity.map(Resource.MEMORY::parse).orElse(0L);
    } catch (IllegalArgumentException e) {
      return 0;
    }
  }
}

package dev.berth.core.internal.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.berth.core.internal.mig.MigGeometry;
import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The devices and counters of an {@link Inventory}, by position. Do not change its arrays. */
public final class DeviceTable {
  /** By device, its card or -1. */
  public final int[] card;

  /** By device, what it costs of its card, and as what. */
  public final int[] share;

  public final Device.Kind[] kind;

  /** By device, the counters that it draws on, and how much of each. */
  public final int[][] counters;

  public final long[][] amounts;

  /** By counter. */
  public final long[] limits;

  /** By device, all those that it is tied to through counters or a card, itself included. */
  public final int[][] group;

  private final List<Device> devices;
  private final Map<String, Integer> positions = new HashMap<>();

  DeviceTable(List<Gpu> gpus, List<Device> listed, Map<String, Long> listedCounters) {
    Map<String, Long> all = new LinkedHashMap<>(listedCounters);
    devices = withCards(gpus, listed, all);
    Map<String, Integer> counterAt = new HashMap<>();
    all.keySet().forEach(name -> counterAt.put(name, counterAt.size()));
    limits = Longs.toArray(all.values());
    card = new int[size()];
    share = devices.stream().mapToInt(Device::gpuShare).toArray();
    kind = devices.stream().map(Device::kind).toArray(Device.Kind[]::new);
    counters = new int[size()][];
    amounts = new long[size()][];
    for (int i = 0; i < size(); i++) {
      Device device = devices.get(i);
      positions.putIfAbsent(device.name(), i);
      card[i] = device.gpu().orElse(-1);
      counters[i] =
          device.consumes().keySet().stream()
              .mapToInt(it -> requireNonNull(counterAt.get(it)))
              .toArray();
      amounts[i] = Longs.toArray(device.consumes().values());
    }
    group = groups();
  }

  private static List<Device> withCards(
      List<Gpu> gpus, List<Device> listed, Map<String, Long> counters) {
    List<Device> all = new ArrayList<>(listed);
    Set<String> names = listed.stream().map(Device::name).collect(Collectors.toSet());
    for (Gpu gpu : gpus) {
      if (listed.stream().noneMatch(device -> device.gpu().orElse(-1) == gpu.index())) {
        String name = "gpu-" + gpu.index();
        while (names.contains(name)) {
          name += "_";
        }
        Device whole = Device.of(name).withAttribute("model", gpu.model()).asCard(gpu.index());
        all.add(gpu.memory() == 0 ? whole : whole.withCapacity("memory", gpu.memory()));
        if (gpu.mig()) {
          addInstances(name, gpu, all, counters);
        }
      }
    }
    return all;
  }

  private static void addInstances(
      String card, Gpu gpu, List<Device> all, Map<String, Long> counters) {
    MigGeometry geometry = MigGeometry.of(gpu.model(), gpu.memory());
    for (MigGeometry.Profile profile : geometry.profiles()) {
      for (int start : profile.starts()) {
        Device instance =
            Device.of(card + "-mig-" + profile.name() + "-" + start)
                .withAttribute("model", gpu.model())
                .withAttribute(MigGeometry.PROFILE, profile.name())
                .withAttribute(MigGeometry.START, String.valueOf(start))
                .asPartition(gpu.index(), geometry.share(profile));
        for (int slice = start; slice < start + profile.size(); slice++) {
          instance = instance.consuming(card + "/memory-slice-" + slice, 1);
        }
        instance = profile.takesMediaEngines() ? instance.consuming(card + "/media", 1) : instance;
        instance.consumes().keySet().forEach(counter -> counters.put(counter, 1L));
        all.add(instance);
      }
    }
  }

  private int[][] groups() {
    // A union of devices, counters and cards, in that order.
    int[] parent = IntStream.range(0, size() + limits.length + Gpu.MAX_PER_NODE).toArray();
    for (int i = 0; i < size(); i++) {
      for (int counter : counters[i]) {
        parent[root(parent, size() + counter)] = root(parent, i);
      }
      if (card[i] >= 0) {
        parent[root(parent, size() + limits.length + card[i])] = root(parent, i);
      }
    }
    int[][] byDevice = new int[size()][];
    for (List<Integer> members :
        IntStream.range(0, size())
            .boxed()
            .collect(Collectors.groupingBy(i -> root(parent, i)))
            .values()) {
      int[] shared = Ints.toArray(members);
      members.forEach(i -> byDevice[i] = shared);
    }
    return byDevice;
  }

  private static int root(int[] parent, int of) {
    int at = of;
    while (parent[at] != at) {
      parent[at] = parent[parent[at]];
      at = parent[at];
    }
    return at;
  }

  public int size() {
    return devices.size();
  }

  public Device device(int position) {
    return devices.get(position);
  }

  /** Returns -1 for a name that no device has. */
  public int positionOf(String name) {
    return positions.getOrDefault(name, -1);
  }
}

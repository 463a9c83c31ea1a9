package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Device;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the newest generation of a pool's slices offers. An invalid pool offers nothing. */
final class Pool {
  /** Those that draw on a counter do so under its name in {@link #counters}. */
  final List<Slice.Entry> devices = new ArrayList<>();

  final Map<String, Long> counters = new TreeMap<>();
  final Set<String> nodes = new HashSet<>();

  /** Whether it is valid and has all its slices. */
  final boolean complete;

  Pool(Collection<Slice> all, List<TaintRule> rules) {
    long generation = all.stream().mapToLong(Slice::generation).max().orElse(0);
    List<Slice> slices = all.stream().filter(slice -> slice.generation() == generation).toList();
    Set<String> names = new HashSet<>();
    boolean valid = true;
    for (Slice slice : slices) {
      nodes.add(slice.node());
      for (Slice.Entry entry : slice.devices()) {
        valid &= names.add(entry.device().name());
        nodes.add(entry.node());
        add(entry, slice, slices, rules);
      }
    }
    nodes.remove("");
    complete = valid && slices.stream().allMatch(slice -> slice.slicesInPool() == slices.size());
    if (!valid) {
      devices.clear();
    }
    if (nodes.size() > 1) {
      markCountersAcrossNodes();
    }
  }

  /** A device is left out until its counters are known. */
  private void add(Slice.Entry entry, Slice own, List<Slice> slices, List<TaintRule> rules) {
    Device device = entry.device();
    for (TaintRule rule : rules) {
      device = rule.applyTo(device);
    }
    for (Map.Entry<String, Long> drawn : new TreeMap<>(entry.consumes()).entrySet()) {
      Slice source = sourceOf(drawn.getKey(), own, slices);
      if (source == null) {
        return;
      }
      String counter = source.name() + "/" + drawn.getKey();
      counters.put(counter, source.counters().getOrDefault(drawn.getKey(), 0L));
      device = device.consuming(counter, drawn.getValue());
    }
    devices.add(new Slice.Entry(device, entry.node(), entry.consumes(), entry.unsupported()));
  }

  /** Kubernetes 1.34 has counters in the device's own slice, and later versions in another. */
  private static @Nullable Slice sourceOf(String counter, Slice own, List<Slice> slices) {
    return own.counters().containsKey(counter)
        ? own
        : slices.stream()
            .filter(slice -> slice.devices().isEmpty() && slice.counters().containsKey(counter))
            .findFirst()
            .orElse(null);
  }

  private void markCountersAcrossNodes() {
    Map<String, Set<String>> users = new HashMap<>();
    for (Slice.Entry entry : devices) {
      entry
          .device()
          .consumes()
          .keySet()
          .forEach(
              counter ->
                  users.computeIfAbsent(counter, unused -> new HashSet<>()).add(entry.node()));
    }
    devices.replaceAll(
        entry ->
            entry.device().consumes().keySet().stream()
                    .allMatch(counter -> users.getOrDefault(counter, Set.of()).size() == 1)
                ? entry
                : new Slice.Entry(
                    entry.device(),
                    entry.node(),
                    entry.consumes(),
                    "devices whose counters several nodes share"));
  }
}

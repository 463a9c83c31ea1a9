package dev.berth.kubernetes.internal.dra;

import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.collect.TreeMultimap;
import dev.berth.core.model.Device;
import dev.berth.core.model.Node;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster's ResourceSlices, by pool and by node. */
final class Pools {
  private final Map<String, Slice> slices = new HashMap<>();
  private final SetMultimap<String, String> slicesByPool = TreeMultimap.create();
  private final Map<String, Pool> pools = new HashMap<>();
  private final SetMultimap<String, String> poolsByNode = TreeMultimap.create();
  private final Map<List<DeviceExpression>, Census> censuses = new HashMap<>();
  private final Map<String, TaintRule> rules = new TreeMap<>();
  private final Consumer<ObjectKey> outdatedRead;
  private final Consumer<String> outdatedNode;
  private long serial;

  Pools(Consumer<ObjectKey> outdatedRead, Consumer<String> outdatedNode) {
    this.outdatedRead = outdatedRead;
    this.outdatedNode = outdatedNode;
  }

  /** Null removes it. */
  void put(String name, @Nullable Slice slice) {
    Slice before = slice == null ? slices.remove(name) : slices.put(name, slice);
    if (Objects.equals(before, slice)) {
      return;
    }
    if (before != null) {
      slicesByPool.remove(before.pool(), name);
    }
    if (slice != null) {
      slicesByPool.put(slice.pool(), name);
    }
    Stream.of(before, slice)
        .filter(Objects::nonNull)
        .map(Slice::pool)
        .distinct()
        .forEach(this::gather);
  }

  /** Takes a rule that has its class's expressions. Null removes it. */
  void putRule(String name, @Nullable TaintRule rule) {
    TaintRule before = rule == null ? rules.remove(name) : rules.put(name, rule);
    if (!Objects.equals(before, rule)) {
      slicesByPool.keySet().stream()
          .filter(
              pool ->
                  (before != null && before.concerns(pool))
                      || (rule != null && rule.concerns(pool)))
          .forEach(this::gather);
    }
  }

  private void gather(String name) {
    Pool pool =
        new Pool(
            slicesByPool.get(name).stream().map(slices::get).toList(),
            rules.values().stream().filter(rule -> rule.concerns(name)).toList());
    Pool before = slicesByPool.containsKey(name) ? pools.put(name, pool) : pools.remove(name);
    Set<String> earlier = before == null ? Set.of() : before.nodes;
    earlier.forEach(node -> poolsByNode.remove(node, name));
    pool.nodes.forEach(node -> poolsByNode.put(node, name));
    Sets.union(earlier, pool.nodes).forEach(outdatedNode);
    for (Census census : censuses.values()) {
      if (census.count(name, pool)) {
        outdatedRead.accept(census.key);
      }
    }
  }

  /** Returns the node with its devices. Those past the library's limit are left out. */
  Node addTo(Node bare) {
    if (!poolsByNode.containsKey(bare.name())) {
      return bare;
    }
    Node.Builder node = bare.toBuilder();

    poolsOf(bare.name()).forEach(pool -> pool.counters.forEach(node::counter));
    NvidiaCards.add(devicesOf(bare.name()).limit(Node.MAX_DEVICES).toList(), bare, node);
    return node.build();
  }

  private Stream<Pool> poolsOf(String node) {
    return poolsByNode.get(node).stream().map(pools::get);
  }

  Stream<Device> devicesOf(String node) {
    boolean complete = poolsOf(node).allMatch(pool -> pool.complete);
    return poolsOf(node)
        .flatMap(pool -> pool.devices.stream())
        .filter(entry -> entry.node().equals(node) && entry.unsupported().isEmpty())
        .map(Slice.Entry::device)
        .map(device -> complete ? device : DeviceAttributes.besideIncompletePool(device));
  }

  /** Returns the node that a device is local to. */
  Optional<String> nodeOf(String device) {
    return find(device).map(Slice.Entry::node).filter(node -> !node.isEmpty());
  }

  Optional<Slice.Entry> find(String device) {
    return Stream.ofNullable(pools.get(device.substring(0, device.lastIndexOf('/'))))
        .flatMap(pool -> pool.devices.stream())
        .filter(entry -> entry.device().name().equals(device))
        .findFirst();
  }

  Census census(List<DeviceExpression> expressions) {
    return censuses.computeIfAbsent(
        expressions,
        unused -> {
          Census census = new Census(expressions, serial++);
          pools.forEach(census::count);
          return census;
        });
  }

  /** A selector's failure on a node concerns the pods that its labels let on. */
  void nodeRelabelled(String node) {
    censuses.values().stream()
        .filter(census -> census.failure(node::equals).isPresent())
        .forEach(census -> outdatedRead.accept(census.key));
  }

  void retainCensuses(Predicate<ObjectKey> isRead) {
    censuses.values().removeIf(census -> !isRead.test(census.key));
  }
}

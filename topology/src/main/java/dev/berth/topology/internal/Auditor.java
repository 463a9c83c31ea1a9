package dev.berth.topology.internal;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.topology.Audit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares what cells promise with what nodes have left after daemon and foreign pods. */
final class Auditor {
  record Report(List<Audit.Finding> findings, List<Audit.SafeSku> safeSkus) implements Audit {}

  private record Finding(
      String node,
      Resource resource,
      long deficit,
      int strandedGpus,
      List<String> tenants,
      String message)
      implements Audit.Finding {}

  private record SafeSku(String cardType, Resource resource, long perGpu, String limitingNode)
      implements Audit.SafeSku {}

  private final Map<String, List<Audit.Finding>> findings = new TreeMap<>();

  /** For each node whose findings may have changed, those that were last reported. */
  private final Map<String, List<Audit.Finding>> reported = new TreeMap<>();

  /** Judges a node again, and marks its slices as damaged or sound. */
  void check(String name, @Nullable NodeState node, List<NodeSlice> slices) {
    NodeState usable = node == null || !node.known() ? null : usable(node);
    long working = usable == null ? 0 : usable.idleGpuBits();
    List<Audit.Finding> found = new ArrayList<>();
    Set<Resource> promised = new TreeSet<>();
    slices.forEach(slice -> promised.addAll(slice.chain.config.sku().names()));
    for (Resource resource : promised) {
      if (usable != null) {
        checkSku(usable, slices, resource, found);
      }
    }
    boolean shortOfSku = !found.isEmpty();
    long lost = 0;
    for (NodeSlice slice : slices) {
      slice.shortOfSku = shortOfSku;
      slice.lostCards = slice.cards & ~working;
      lost |= slice.lostCards;
      slice.faulty = shortOfSku || slice.lostCards != 0 || usable == null || !usable.open();
      slice.chain.setDamaged(slice, slice.faulty || slice.draining);
    }
    if (lost != 0) {
      found.add(lostCards(name, usable != null, GpuSet.ofBits(lost), slices));
    }
    record(name, found);
  }

  private static NodeState usable(NodeState node) {
    return node.keeping(Allocation::permanent);
  }

  private static void checkSku(
      NodeState node, List<NodeSlice> slices, Resource resource, List<Audit.Finding> found) {
    List<Long> perCard = new ArrayList<>();
    for (NodeSlice slice : slices) {
      int cards = Long.bitCount(slice.cards & node.idleGpuBits());
      perCard.addAll(Collections.nCopies(cards, slice.chain.config.sku().get(resource)));
    }
    Collections.sort(perCard);
    long needed = 0;
    int stranded = 0;
    for (long amount : perCard) {
      needed = Math.min(Resources.MAX, needed + amount);
      stranded += needed > node.free(resource) ? 1 : 0;
    }
    if (stranded > 0) {
      long deficit = needed - node.free(resource);
      String message =
          "node %s has %s %s left after daemon and foreign pods, but its %d cards need %s: %s short, which strands %d"
              .formatted(
                  node.name(),
                  resource.format(node.free(resource)),
                  resource,
                  perCard.size(),
                  resource.format(needed),
                  resource.format(deficit),
                  stranded);
      found.add(new Finding(node.name(), resource, deficit, stranded, tenants(slices), message));
    }
  }

  private static Audit.Finding lostCards(
      String node, boolean known, GpuSet lost, List<NodeSlice> slices) {
    String message =
        known
            ? "cards "
                + lost
                + " of node "
                + node
                + " are missing, unhealthy or held by daemon or foreign pods"
            : "node " + node + " is in the cells but not in the cluster";
    return new Finding(
        node, Resource.GPU, (long) lost.size() * Gpu.WHOLE, lost.size(), tenants(slices), message);
  }

  private static List<String> tenants(List<NodeSlice> slices) {
    Set<String> tenants = new TreeSet<>();
    for (NodeSlice slice : slices) {
      long unpinned = slice.cards;
      for (Binding binding : slice.bindings) {
        if (binding.pin != null) {
          tenants.add(binding.tenant);
          unpinned &= ~binding.cell.cardsOn(slice);
        }
      }
      if (unpinned != 0) {
        slice.chain.config.quotas().forEach(quota -> tenants.add(quota.tenant()));
      }
    }
    return List.copyOf(tenants);
  }

  private void record(String node, List<Audit.Finding> found) {
    List<Audit.Finding> before =
        found.isEmpty() ? findings.remove(node) : findings.put(node, found);
    if (!found.isEmpty() || before != null) {
      reported.putIfAbsent(node, before == null ? List.of() : before);
    }
  }

  /** Takes over an earlier configuration's findings, so that only differences are reported. */
  void continueFrom(Auditor earlier) {
    reported.putAll(earlier.findings);
    reported.putAll(earlier.reported);
  }

  List<Audit.Finding> findings() {
    return findings.values().stream().flatMap(List::stream).toList();
  }

  void reportChanges(Consumer<Audit.Finding> raised, Consumer<Audit.Finding> cleared) {
    reported.forEach(
        (node, before) -> {
          List<Audit.Finding> now = findings.getOrDefault(node, List.of());
          before.stream()
              .filter(
                  old -> now.stream().noneMatch(other -> other.resource().equals(old.resource())))
              .forEach(cleared);
          now.stream().filter(finding -> !before.contains(finding)).forEach(raised);
        });
    reported.clear();
  }

  static List<Audit.SafeSku> safeSkus(
      List<NodeState> nodes, Function<String, List<NodeSlice>> slicesOf) {
    Map<String, Map<Resource, Audit.SafeSku>> least = new TreeMap<>();
    Comparator<Audit.SafeSku> smallest =
        Comparator.comparingLong(Audit.SafeSku::perGpu).thenComparing(Audit.SafeSku::limitingNode);
    for (NodeState state : nodes) {
      NodeState node = usable(state);
      Set<String> types = new HashSet<>();
      long cards = 0;
      for (NodeSlice slice : slicesOf.apply(node.name())) {
        types.add(slice.chain.config.cardType());
        cards |= slice.cards;
      }
      if (types.isEmpty()) {
        node.node()
            .gpus()
            .forEach(gpu -> types.add(gpu.model().isEmpty() ? "unnamed" : gpu.model()));
        cards = NodeRanker.ALL_GPUS;
      }
      int count = Long.bitCount(cards & node.idleGpuBits());
      for (Resource resource : List.of(Resource.CPU, Resource.MEMORY)) {
        if (count > 0 && node.node().allocatable().has(resource)) {
          for (String type : types) {
            Audit.SafeSku sku =
                new SafeSku(type, resource, node.free(resource) / count, node.name());
            least
                .computeIfAbsent(type, unused -> new TreeMap<>())
                .merge(resource, sku, (a, b) -> Comparators.min(a, b, smallest));
          }
        }
      }
    }
    return least.values().stream().flatMap(byResource -> byResource.values().stream()).toList();
  }
}

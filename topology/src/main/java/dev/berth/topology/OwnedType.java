package dev.berth.topology;

import com.google.common.base.Splitter;
import com.google.common.math.LongMath;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A top type that tenants own, read back from the name that {@link LabelCells} gives it.
 *
 * @param parts for each level, widest first, how many parts one of its domains has
 * @param quotas by tenant and by the name of a type in the chain
 */
record OwnedType(
    String name,
    List<Integer> parts,
    int cards,
    String model,
    Map<String, Map<String, Long>> quotas) {
  static List<OwnedType> of(Collection<TenantSpec> tenants, List<String> levels) {
    Map<String, Optional<OwnedType>> types = new TreeMap<>();
    for (TenantSpec tenant : tenants) {
      for (Map.Entry<String, Integer> quota : tenant.quotas()) {
        List<String> path = Splitter.on('.').splitToList(quota.getKey());
        types
            .computeIfAbsent(path.get(0), name -> parse(name, levels))
            .ifPresent(
                type ->
                    type.quotas
                        .computeIfAbsent(tenant.name(), unused -> new HashMap<>())
                        .merge(path.get(path.size() - 1), (long) quota.getValue(), Long::sum));
      }
    }
    return types.values().stream().flatMap(Optional::stream).toList();
  }

  private static Optional<OwnedType> parse(String name, List<String> levels) {
    String groups =
        levels.stream()
            .map(label -> Pattern.quote(LabelCells.prefix(label)) + "([1-9]\\d{0,3})x")
            .collect(Collectors.joining());
    Matcher match = Pattern.compile(groups + "([1-9]\\d?)x(.+)").matcher(name);
    if (!match.matches() || name.endsWith("-group")) {
      return Optional.empty();
    }
    List<Integer> parts =
        IntStream.rangeClosed(1, levels.size())
            .mapToObj(i -> Integer.valueOf(match.group(i)))
            .toList();
    int cards = Integer.parseInt(match.group(levels.size() + 1));
    return cards > Gpu.MAX_PER_NODE
        ? Optional.empty()
        : Optional.of(
            new OwnedType(name, parts, cards, match.group(levels.size() + 2), new HashMap<>()));
  }

  long nodes() {
    return parts.stream().mapToLong(Integer::longValue).reduce(1, LongMath::saturatedMultiply);
  }

  boolean hasCardsOf(Node node) {
    return node.gpus().size() == cards
        && LabelCells.plain(node.gpus().get(0).model()).equals(model);
  }

  /** Whether the tenant's quota of this type could be what the pod holds. */
  boolean covers(HeldCells held) {
    return quotas
        .getOrDefault(held.tenant(), Map.of())
        .keySet()
        .containsAll(held.cellTypes().values());
  }

  /** How many more top cells the quotas need, with the held cells where they are. */
  long shortfall(Chain chain, Collection<HeldCells> held) {
    List<Integer> sizes = chain.sizes();
    int top = sizes.size() - 1;
    BuddyAllocator free =
        new BuddyAllocator(
            chain.nodes().size() * cards / sizes.get(top),
            IntStream.rangeClosed(1, top)
                .map(level -> sizes.get(level) / sizes.get(level - 1))
                .toArray());
    Map<List<String>, Long> owed = new HashMap<>();
    quotas.forEach(
        (tenant, types) -> types.forEach((type, count) -> owed.put(List.of(tenant, type), count)));
    Map<String, Integer> positions = new HashMap<>();
    chain.nodes().forEach(node -> positions.put(node, positions.size()));
    for (HeldCells pod : held) {
      Integer node = positions.get(pod.node());
      if (node == null) {
        continue;
      }
      pod.cellTypes()
          .forEach(
              (card, type) -> {
                int level = chain.types().indexOf(type);
                int offset = chain.cards().get(node).indexOf(card);
                if (level >= 0
                    && offset >= 0
                    && owed.getOrDefault(List.of(pod.tenant(), type), 0L) > 0) {
                  int index = (node * cards + offset) / sizes.get(level);
                  if (free.freeLevel(level, index) >= 0) {
                    free.take(level, index);
                    owed.merge(List.of(pod.tenant(), type), -1L, Long::sum);
                  }
                }
              });
    }
    long spareCards = 0;
    long least = 0;
    for (int level = top; level >= 0; level--) {
      String type = chain.types().get(level);
      long wanted =
          quotas.keySet().stream()
              .mapToLong(tenant -> owed.getOrDefault(List.of(tenant, type), 0L))
              .sum();
      spareCards += (free.freeCells(level) - wanted) * sizes.get(level);
      least = Math.min(least, spareCards);
    }
    return LongMath.divide(-least, sizes.get(top), RoundingMode.CEILING);
  }
}

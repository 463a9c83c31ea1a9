package dev.berth.topology;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import dev.berth.core.model.Node;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/*
 * Makes nodes that have lost hardware look as the quotas expect, for LabelCells to group.
 *
 * A type's name says what one of its cells has, and a guaranteed pod shows that its node was in such
 * a cell. So that node gets its cards back and its domain is filled up. Then more domains are filled
 * up or made up until every quota fits. The cells of what is missing count as failed.
 */
final class MissingHardware {
  private static final int MAX_NODES = 20_000;

  /** Filling a domain regroups the nodes that it leaves over, so the cells are made again. */
  private static final int MAX_ROUNDS = 8;

  private final List<String> levels;
  private final List<OwnedType> owned;
  private final Function<Node, CardLayout> layouts;
  private final ListMultimap<String, HeldCells> held;
  private final Map<String, Node> nodes = new TreeMap<>();
  private int madeUp;
  private int domains;

  MissingHardware(
      List<String> levels,
      List<OwnedType> owned,
      Function<Node, CardLayout> layouts,
      Collection<HeldCells> held) {
    this.levels = levels;
    this.owned = owned;
    this.layouts = layouts;
    this.held =
        Multimaps.index(
            held.stream()
                .filter(pod -> !pod.cellTypes().isEmpty())
                .sorted(Comparator.comparing(HeldCells::node))
                .toList(),
            HeldCells::node);
  }

  Collection<Node> complete(Collection<Node> reported) {
    reported.stream()
        .filter(node -> !node.gpus().isEmpty() || held.containsKey(node.name()))
        .forEach(node -> nodes.put(node.name(), node));
    held.keySet().forEach(this::restoreCards);
    List<Node> unlabelled =
        nodes.values().stream()
            .filter(node -> !node.labels().keySet().containsAll(levels))
            .toList();
    unlabelled.forEach(node -> nodes.remove(node.name()));
    unlabelled.forEach(node -> typeHeldOn(node).ifPresent(type -> restoreLabels(node, type)));
    for (int round = 0; round < MAX_ROUNDS; round++) {
      List<Chain> chains;
      try {
        chains = CellConfig.builder().nodes(nodes.values(), levels, layouts).build().chains();
      } catch (CellConfigException e) {
        // The caller's own build reports it.
        break;
      }
      if (!fillHeldDomains(chains) && !addMissingDomains(chains)) {
        break;
      }
    }
    return nodes.values();
  }

  private Stream<OwnedType> typesHeldOn(String node) {
    return owned.stream().filter(type -> held.get(node).stream().anyMatch(type::covers));
  }

  private Optional<OwnedType> typeHeldOn(Node node) {
    return typesHeldOn(node.name()).filter(type -> type.hasCardsOf(node)).findFirst();
  }

  private void restoreCards(String name) {
    Node node = nodes.getOrDefault(name, Node.builder(name).build());
    int last =
        held.get(name).stream()
            .flatMap(pod -> pod.cellTypes().keySet().stream())
            .max(Comparator.naturalOrder())
            .orElse(0);
    if (typeHeldOn(node).isEmpty()) {
      typesHeldOn(name)
          .filter(type -> type.cards() > last)
          .findFirst()
          .ifPresent(
              type -> nodes.put(name, node.toBuilder().gpus(type.cards(), type.model()).build()));
    }
  }

  /** Puts a node where there is a gap, beside its tenant's other pods if it can. */
  private void restoreLabels(Node node, OwnedType type) {
    String tenant = held.get(node.name()).get(0).tenant();
    Map<String, String> labels = new HashMap<>();
    levels.forEach(level -> labels.put(level, "?"));
    group(
            nodes.values().stream().filter(type::hasCardsOf),
            each -> levels.stream().map(each.labels()::get).toList())
        .stream()
        .filter(domain -> domain.size() < type.parts().get(levels.size() - 1))
        .max(
            Comparator.comparingLong(
                domain ->
                    domain.stream()
                        .flatMap(each -> held.get(each.name()).stream())
                        .filter(pod -> pod.tenant().equals(tenant))
                        .count()))
        .ifPresent(domain -> labels.putAll(domain.get(0).labels()));
    nodes.put(node.name(), node.toBuilder().labels(labels).build());
  }

  /** Returns whether any node with a guaranteed pod was in a chain that its tenant does not own. */
  private boolean fillHeldDomains(List<Chain> chains) {
    int before = domains;
    for (Chain chain : levels.isEmpty() ? List.<Chain>of() : chains) {
      for (String name : chain.nodes()) {
        Node node = requireNonNull(nodes.get(name));
        if (!isFilled(node)
            && typesHeldOn(name).noneMatch(type -> type.name().equals(chain.name()))) {
          typeHeldOn(node)
              .ifPresent(
                  type ->
                      fill(
                          type,
                          nodes.values().stream()
                              .filter(
                                  each -> type.hasCardsOf(each) && topOf(each).equals(topOf(node)))
                              .toList()));
        }
      }
    }
    return domains > before;
  }

  /** Returns whether the quotas needed any. Domains of a size that nobody owns are used first. */
  private boolean addMissingDomains(List<Chain> chains) {
    int before = domains;
    Map<String, Chain> byName = Maps.uniqueIndex(chains, Chain::name);
    List<Node> unowned =
        chains.stream()
            .filter(chain -> owned.stream().noneMatch(type -> type.name().equals(chain.name())))
            .flatMap(chain -> chain.nodes().stream())
            .map(name -> requireNonNull(nodes.get(name)))
            .toList();
    for (OwnedType type : owned) {
      Chain chain = byName.get(type.name());
      long missing = chain == null ? 1 : type.shortfall(chain, held.values());
      if (missing > 0) {
        Iterator<List<Node>> spare =
            largestFirst(
                    group(
                        unowned.stream()
                            .filter(
                                node ->
                                    type.hasCardsOf(node) && node.equals(nodes.get(node.name()))),
                        this::topOf))
                .iterator();
        for (long i = 0; i < missing && type.nodes() <= MAX_NODES - madeUp; i++) {
          fill(type, spare.hasNext() ? spare.next() : List.of());
        }
      }
    }
    return domains > before;
  }

  private String topOf(Node node) {
    return levels.isEmpty() ? node.name() : node.labels().getOrDefault(levels.get(0), "");
  }

  /** No real label begins with a space. */
  private boolean isFilled(Node node) {
    return topOf(node).startsWith(" ");
  }

  /** Makes one top cell of these nodes and stand-ins. Its own labels keep any surplus out of it. */
  private void fill(OwnedType type, List<Node> members) {
    if (type.nodes() <= MAX_NODES - madeUp) {
      fill(type, members, Map.of(), " " + ++domains);
    }
  }

  private void fill(OwnedType type, List<Node> members, Map<String, String> outer, String address) {
    int depth = outer.size();
    if (depth == levels.size()) {
      Node.Builder node =
          members.isEmpty()
              ? Node.builder("missing-%d.berth.invalid".formatted(++madeUp))
                  .gpus(type.cards(), type.model())
              : members.get(0).toBuilder();
      Node built = node.labels(outer).build();
      nodes.put(built.name(), built);
      return;
    }
    Map<String, String> labels = new HashMap<>(outer);
    labels.put(levels.get(depth), address);
    List<List<Node>> parts =
        largestFirst(
            group(
                members.stream(),
                node ->
                    depth + 1 == levels.size()
                        ? node.name()
                        : node.labels().getOrDefault(levels.get(depth + 1), "")));
    for (int i = 0; i < type.parts().get(depth); i++) {
      fill(type, i < parts.size() ? parts.get(i) : List.of(), labels, address + "/" + i);
    }
  }

  private static Collection<List<Node>> group(Stream<Node> nodes, Function<Node, Object> key) {
    return nodes
        .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  /** Those with guaranteed pods come before all others. */
  private List<List<Node>> largestFirst(Collection<List<Node>> groups) {
    return groups.stream()
        .sorted(
            Comparator.<List<Node>, Boolean>comparing(
                    group -> group.stream().noneMatch(node -> held.containsKey(node.name())))
                .thenComparingInt(group -> -group.size()))
        .toList();
  }
}

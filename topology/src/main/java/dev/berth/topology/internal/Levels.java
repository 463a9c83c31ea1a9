package dev.berth.topology.internal;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The levels of locality: single nodes, node labels, cell types and the whole cluster. */
public final class Levels implements LedgerListener {
  private final Ledger ledger;
  private final Map<String, Level> built = new HashMap<>();
  private List<String> labels = List.of();
  private Cells cells;
  private @Nullable List<Level> tightestFirst;
  private long layout = -1;

  public Levels(Ledger ledger, Cells cells) {
    this.ledger = ledger;
    this.cells = cells;
  }

  /** Sets the labels that nest, widest first, and the cells. */
  public void configure(List<String> nestedLabels, Cells nextCells) {
    labels = List.copyOf(nestedLabels);
    cells = nextCells;
    layout = -1;
  }

  public List<String> labels() {
    return labels;
  }

  /** Whether the name is a cell type smaller than a node; see {@link Cells#partsOf}. */
  public boolean isPartOfNode(String name) {
    return cells.chains().stream()
        .anyMatch(chain -> chain.config.types().subList(0, chain.nodeLevel).contains(name));
  }

  /** Returns a level. A name that is no configured level or cell type is read as a node label. */
  public Level named(String name) {
    if (layout != ledger.layout()
        || built.size() > 64 + labels.size() + 16 * cells.chains().size()) {
      built.clear();
      tightestFirst = null;
      layout = ledger.layout();
    }
    return built.computeIfAbsent(name, unused -> new Level(name, ledger, naming(name)));
  }

  /** Every configured level, from single nodes to the cluster. */
  public List<Level> tightestFirst() {
    Level nodes = named(Domain.NODE);
    if (tightestFirst == null) {
      Set<String> names = new LinkedHashSet<>(Lists.reverse(labels));
      for (ChainState chain : cells.chains()) {
        names.addAll(chain.config.types().subList(chain.nodeLevel + 1, chain.top + 1));
      }
      List<Level> levels = new ArrayList<>(List.of(nodes));
      names.stream()
          .map(this::named)
          .sorted(Comparator.comparingDouble(Level::span))
          .forEach(levels::add);
      levels.add(named(Domain.CLUSTER));
      tightestFirst = levels;
    }
    return tightestFirst;
  }

  private Function<NodeState, @Nullable String> naming(String level) {
    if (labels.contains(level)) {
      // Two zones may each have a rack r1.
      List<String> path = labels.subList(0, labels.indexOf(level) + 1);
      return node ->
          node.label(level) == null
              ? null
              : path.stream()
                  .map(node::label)
                  .filter(Objects::nonNull)
                  .collect(Collectors.joining("/"));
    }
    if (level.equals(Domain.CLUSTER)) {
      return node -> Domain.CLUSTER;
    }
    if (level.equals(Domain.NODE)) {
      return NodeState::name;
    }
    boolean isCellType =
        cells.chains().stream().anyMatch(chain -> chain.config.types().contains(level));
    return isCellType ? node -> cellName(node, level) : node -> node.label(level);
  }

  /** Names a cell after its first node. A type below the node level gives the node. */
  private @Nullable String cellName(NodeState node, String type) {
    for (NodeSlice slice : cells.slicesOf(node.name())) {
      int level = slice.chain.config.types().indexOf(type);
      if (level >= 0) {
        List<NodeSlice> slices = slice.cell(level, 0).slices();
        return slices.size() == 1
            ? slice.node
            : slices.get(0).node + ".." + slices.get(slices.size() - 1).node;
      }
    }
    return null;
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (before.known() != after.known()
        || Iterables.any(built.keySet(), level -> moves(level, before.node(), after.node()))) {
      layout = -1;
    }
  }

  /** Whether a change of labels takes a node to another domain of a level. */
  public boolean moves(String level, Node before, Node after) {
    List<String> keys =
        labels.contains(level) ? labels.subList(0, labels.indexOf(level) + 1) : List.of(level);
    return keys.stream()
        .anyMatch(key -> !Objects.equals(before.labels().get(key), after.labels().get(key)));
  }
}

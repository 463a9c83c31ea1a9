package dev.berth.topology;

import com.google.common.collect.Lists;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Makes cell types and cells out of nodes and their labels. */
final class LabelCells {
  private final CellTypes types;
  private final Problems problems;
  private final Function<Node, CardLayout> layouts;

  LabelCells(CellTypes types, Problems problems, Function<Node, CardLayout> layouts) {
    this.types = types;
    this.problems = problems;
    this.layouts = layouts;
  }

  List<PhysicalCell> group(Collection<Node> nodes, List<String> levels) {
    List<Node> withCards =
        nodes.stream()
            .filter(node -> !node.gpus().isEmpty())
            .sorted(Comparator.comparing(Node::name))
            .toList();
    return cellsOf(withCards, levels);
  }

  private List<PhysicalCell> cellsOf(List<Node> nodes, List<String> levels) {
    if (levels.isEmpty()) {
      return nodes.stream().map(this::cellOf).toList();
    }
    String label = levels.get(0);
    Map<String, List<Node>> domains = new TreeMap<>();
    for (Node node : nodes) {
      String value = node.labels().get(label);
      if (value == null) {
        problems.add(
            "node \"" + node.name() + "\"",
            "it has no label " + label + "; add it or leave the node out");
      } else {
        domains.computeIfAbsent(value, unused -> new ArrayList<>()).add(node);
      }
    }
    List<PhysicalCell> cells = new ArrayList<>();
    domains.forEach(
        (value, members) -> {
          Map<String, List<PhysicalCell>> byType = new TreeMap<>();
          for (PhysicalCell part : cellsOf(members, levels.subList(1, levels.size()))) {
            byType
                .computeIfAbsent(part.type().orElseThrow(), unused -> new ArrayList<>())
                .add(part);
          }
          byType.forEach(
              (partType, parts) -> {
                String type = prefix(label) + parts.size() + "x" + partType;
                types.declare(type, partType, parts.size(), false);
                cells.add(PhysicalCell.ofType(type).withAddress(value).withChildren(parts));
              });
        });
    return cells;
  }

  private PhysicalCell cellOf(Node node) {
    CardLayout layout = layouts.apply(node);
    Set<String> models =
        node.gpus().stream().map(Gpu::model).collect(Collectors.toCollection(TreeSet::new));
    GpuSet cards = GpuSet.copyOf(node.gpus().stream().map(Gpu::index).toList());
    if (models.size() > 1 || !cards.equals(GpuSet.copyOf(layout.cards()))) {
      problems.add(
          "node \"" + node.name() + "\"",
          "it has cards %s of %s and its layout has %s; give a layout of those cards, of one model"
              .formatted(cards, models, layout.cards()));
    }
    String model = plain(node.gpus().get(0).model());
    String type = model;
    List<PhysicalCell> cells =
        layout.cards().stream().map(index -> PhysicalCell.at(index.toString())).toList();
    for (int level = 0; level < layout.fanouts().size(); level++) {
      int fanout = layout.fanouts().get(level);
      cells = Lists.partition(cells, fanout).stream().map(PhysicalCell.of()::withChildren).toList();
      boolean isNode = level == layout.fanouts().size() - 1;
      String parent = layout.cards().size() / cells.size() + "x" + model + (isNode ? "" : "-group");
      types.declare(parent, type, fanout, isNode);
      type = parent;
    }
    return ImmutablePhysicalCell.builder()
        .from(cells.get(0))
        .type(type)
        .address(node.name())
        .unevenLayout(Optional.of(layout).filter(any -> !any.unevenLevels().isEmpty()))
        .build();
  }

  /** How the types of a label's domains begin. */
  static String prefix(String label) {
    return plain(label.substring(label.lastIndexOf('/') + 1)) + "-";
  }

  /** A dot would split a quota's path. */
  static String plain(String name) {
    return name.isBlank() ? "gpu" : name.replace('.', '_');
  }
}

package dev.berth.topology;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resources;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Walks the physical cells, checking them and laying each chain out left to right. */
final class Hardware {
  private static final PhysicalCell GENERATED = PhysicalCell.of();

  /** A chain without its owners. */
  static final class Draft {
    final CellTypes.Ladder ladder;
    final Resources sku;
    final List<String> nodes = new ArrayList<>();
    final List<List<Integer>> cards = new ArrayList<>();
    final Map<String, List<List<GpuSet>>> unevenLevels = new LinkedHashMap<>();
    int topCells;

    Draft(CellTypes.Ladder ladder, Resources sku) {
      this.ladder = ladder;
      this.sku = sku;
    }
  }

  /** A cell with a pinned id; {@code within} has the ids of the pinned cells that hold it. */
  record Pinnable(String chain, int level, int index, List<String> within) {}

  final Map<String, Draft> chains = new LinkedHashMap<>();
  final Map<String, Pinnable> pinnable = new LinkedHashMap<>();

  /** Top types with a problem already listed, whose quotas cannot be judged. */
  final Set<String> broken = new HashSet<>();

  private final CellTypes types;
  private final Problems problems;
  private final Map<String, Long> cardsByNode = new HashMap<>();
  private final Map<List<Integer>, List<Integer>> layouts = new HashMap<>();
  private final Deque<String> enclosingPins = new ArrayDeque<>();

  /** The position among its siblings of each cell on the way down, to name a place on demand. */
  private final List<Integer> path = new ArrayList<>();

  private final List<Integer> cardsOfNode = new ArrayList<>();

  Hardware(CellTypes types, Problems problems) {
    this.types = types;
    this.problems = problems;
  }

  void read(List<PhysicalCell> tops) {
    for (int i = 0; i < tops.size(); i++) {
      path.add(i);
      Draft chain = chainOf(tops.get(i));
      if (chain != null) {
        visit(chain, tops.get(i), chain.ladder.top(), chain.topCells++);
      }
      path.clear();
    }
  }

  private @Nullable Draft chainOf(PhysicalCell top) {
    String type = top.type().orElse("");
    Draft known = chains.get(type);
    if (known == null && types.names().contains(type)) {
      CellTypes.Ladder ladder = types.ladder(type, problems);
      if (ladder != null && ladder.nodeLevel() >= 0) {
        known = new Draft(ladder, types.skus.getOrDefault(ladder.types().get(0), Resources.none()));
        chains.put(type, known);
      } else if (ladder != null) {
        problem(
            ".cellType",
            "no type in %s is a node; check their spelling, and set isNodeLevel on one"
                .formatted(Lists.reverse(ladder.types())));
      }
    } else if (type.isEmpty()) {
      problem("", "a top cell needs a cellType; give it one");
    } else if (known == null) {
      problems.unknown(place() + ".cellType", "a declared type", type, types.names());
    }
    if (known == null) {
      broken.add(type);
    } else if ((known.topCells + 1L) * known.ladder.sizes().get(known.ladder.top())
        > BuddyAllocator.MAX_LEAVES) {
      problem("", "the chain is too large; use at most " + BuddyAllocator.MAX_LEAVES + " cards");
      return null;
    }
    return known;
  }

  private void visit(Draft chain, PhysicalCell cell, int level, int index) {
    CellTypes.Ladder ladder = chain.ladder;
    String type = ladder.types().get(level);
    if (!cell.type().orElse(type).equals(type)) {
      problem(
          ".cellType", "it is \"" + cell.type().get() + "\"; a cell here is a \"" + type + "\"");
    }
    if (cell.pinnedId().isPresent()) {
      String id = cell.pinnedId().get();
      String name = ladder.types().get(ladder.top());
      if (pinnable.put(id, new Pinnable(name, level, index, List.copyOf(enclosingPins))) != null) {
        problem(".pinnedCellId", "\"" + id + "\" names another cell too; rename one");
      }
      enclosingPins.push(id);
    }
    if (level == 0) {
      readCard(cell);
    } else {
      visitChildren(chain, cell, level, index);
    }
    if (level == ladder.nodeLevel()) {
      readNode(chain, cell);
    }
    cell.pinnedId().ifPresent(id -> enclosingPins.pop());
  }

  private void visitChildren(Draft chain, PhysicalCell cell, int level, int index) {
    int fanout = chain.ladder.fanout(level);
    List<PhysicalCell> children = cell.children();
    boolean generated = children.isEmpty() && level <= chain.ladder.nodeLevel();
    if (!generated && children.size() != fanout) {
      problem(
          children.isEmpty() ? "" : ".cellChildren",
          "it lists %d cellChildren; a \"%s\" has %d, and every node needs its name"
              .formatted(children.size(), chain.ladder.types().get(level), fanout));
    }
    for (int i = 0; i < (generated ? fanout : Math.min(fanout, children.size())); i++) {
      path.add(i);
      visit(chain, generated ? GENERATED : children.get(i), level - 1, index * fanout + i);
      path.remove(path.size() - 1);
    }
  }

  private void readCard(PhysicalCell cell) {
    if (!cell.children().isEmpty()) {
      problem(".cellChildren", "a card has no children; check the cell types' spelling");
    }
    Integer index =
        cell.address().isEmpty()
            ? (Integer) cardsOfNode.size()
            : Ints.tryParse(cell.address().get());
    if (index == null || index < 0 || index >= Gpu.MAX_PER_NODE) {
      problem(
          ".cellAddress",
          "it is \"%s\"; a card's address is its index, from 0 to %d"
              .formatted(cell.address().orElse(""), Gpu.MAX_PER_NODE - 1));
      index = -1;
    }
    cardsOfNode.add(index);
  }

  private void readNode(Draft chain, PhysicalCell cell) {
    String name = cell.address().orElse("");
    if (name.isBlank()) {
      problem("", "a node needs its name as cellAddress; give it");
    } else {
      long seen = cardsByNode.getOrDefault(name, 0L);
      long twice = 0;
      for (int index : cardsOfNode) {
        long card = index < 0 ? 0 : 1L << index;
        twice |= seen & card;
        seen |= card;
      }
      cardsByNode.put(name, seen);
      if (twice != 0) {
        problem(
            ".cellAddress",
            "cards %s of node \"%s\" are listed twice; list each once"
                .formatted(GpuSet.ofBits(twice), name));
      }
    }
    chain.nodes.add(name);
    cell.unevenLayout().ifPresent(layout -> chain.unevenLevels.put(name, layout.unevenLevels()));
    chain.cards.add(layouts.computeIfAbsent(List.copyOf(cardsOfNode), layout -> layout));
    cardsOfNode.clear();
  }

  private void problem(String key, String message) {
    problems.add(place() + key, message);
  }

  private String place() {
    return path.stream()
        .map(String::valueOf)
        .collect(Collectors.joining("].cellChildren[", "physicalCluster.physicalCells[", "]"));
  }
}

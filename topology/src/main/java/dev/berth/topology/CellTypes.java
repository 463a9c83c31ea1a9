package dev.berth.topology;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The declared types, and the ladder from each down to its card. */
final class CellTypes {
  private static final String PLACE = "physicalCluster.cellTypes.";
  private static final int MAX_LEVELS = 16;

  private record Type(String child, int count, boolean node) {}

  /** Types and their sizes in cards, from the card up. */
  record Ladder(List<String> types, List<Integer> sizes, int nodeLevel) {
    int top() {
      return types.size() - 1;
    }

    int fanout(int level) {
      return sizes.get(level) / sizes.get(level - 1);
    }
  }

  final Map<String, Resources> skus = new LinkedHashMap<>();
  private final Map<String, Type> types = new LinkedHashMap<>();
  private final Problems declarationProblems;

  CellTypes(Problems declarationProblems) {
    this.declarationProblems = declarationProblems;
  }

  boolean isDeclared(String name) {
    return types.containsKey(name);
  }

  void declare(String name, String child, int count, boolean node) {
    Type type = new Type(child, count, node);
    Type earlier = types.putIfAbsent(name, type);
    if (earlier != null && !earlier.equals(type)) {
      declarationProblems.add(PLACE + name, "it is declared twice, differently; rename one");
    }
  }

  Set<String> names() {
    return types.keySet();
  }

  void check(List<PhysicalCell> tops, Problems problems) {
    Set<String> used = new HashSet<>();
    tops.forEach(top -> top.type().ifPresent(used::add));
    types.values().forEach(type -> used.add(type.child()));
    Set<String> cardTypes = new LinkedHashSet<>();
    types.forEach(
        (name, type) -> {
          if (type.count() < 1) {
            problems.add(
                PLACE + name + ".childCellNumber", "it is " + type.count() + "; use 1 or more");
          }
          if (type.child().isBlank()) {
            problems.add(PLACE + name + ".childCellType", "it is empty; name a type or a card");
          } else if (!types.containsKey(type.child())) {
            cardTypes.add(type.child());
            checkSpelling(name, type.child(), used, problems);
          }
          ladder(name, problems);
        });
    for (String sku : Sets.difference(skus.keySet(), cardTypes)) {
      // A catalogue may list cards that this cluster lacks; only a near miss is a mistake.
      if (types.containsKey(sku)
          || cardTypes.stream().anyMatch(card -> !skus.containsKey(card) && alike(card, sku))) {
        problems.unknown("physicalCluster.skuTypes." + sku, "a card type", sku, cardTypes);
      }
    }
  }

  /** Any undeclared child is a card, so a misspelt one would silently drop whole levels. */
  private void checkSpelling(String parent, String card, Set<String> used, Problems problems) {
    for (String other : types.keySet()) {
      boolean suspect = !skus.containsKey(card) && (!used.contains(other) || !skus.isEmpty());
      if (suspect && alike(card, other) && !descent(other).contains(card)) {
        problems.add(
            PLACE + parent + ".childCellType",
            "\"%s\" is not declared; did you mean \"%s\"? If it is a card, list it in skuTypes"
                .formatted(card, other));
      }
    }
  }

  /** Whether two names differ by case, or in one stretch of at most two characters. */
  private static boolean alike(String one, String other) {
    String a = one.toLowerCase(Locale.ROOT);
    String b = other.toLowerCase(Locale.ROOT);
    int shared = Strings.commonPrefix(a, b).length() + Strings.commonSuffix(a, b).length();
    return Math.max(a.length(), b.length()) - shared <= (a.length() < 6 ? 1 : 2);
  }

  /** The type and those below it. In a cycle it stops after too many. */
  private List<String> descent(String name) {
    List<String> names = new ArrayList<>(List.of(name));
    for (Type type = types.get(name);
        type != null && names.size() <= MAX_LEVELS;
        type = types.get(type.child())) {
      names.add(type.child());
    }
    return names;
  }

  /** Returns the ladder, whose node level is -1 if it has none, or null if a type on it is bad. */
  @Nullable Ladder ladder(String name, Problems problems) {
    List<String> names = Lists.reverse(descent(name));
    if (names.size() > MAX_LEVELS) {
      if (Collections.frequency(names, name) > 1) {
        problems.add(PLACE + name + ".childCellType", "the type contains itself; end it in a card");
      } else if (new HashSet<>(names).size() == names.size()) {
        problems.add(PLACE + name, "it has too many levels; use at most " + MAX_LEVELS);
      }
      return null;
    }
    List<Integer> sizes = new ArrayList<>(List.of(1));
    int nodeLevel = -1;
    for (int level = 1; level < names.size(); level++) {
      Type type = requireNonNull(types.get(names.get(level)));
      String place = PLACE + names.get(level);
      long size = (long) sizes.get(level - 1) * type.count();
      int limit = type.node() ? Gpu.MAX_PER_NODE : BuddyAllocator.MAX_LEAVES;
      if (type.node() && nodeLevel >= 0) {
        problems.add(
            place + ".isNodeLevel",
            "\"" + names.get(nodeLevel) + "\" below it is a node too; mark only one");
        return null;
      }
      if (size > limit) {
        problems.add(
            place + ".childCellNumber", "it makes " + size + " cards; use at most " + limit);
      }
      if (size < 1 || size > limit) {
        return null;
      }
      nodeLevel = type.node() ? level : nodeLevel;
      sizes.add((int) size);
    }
    return new Ladder(List.copyOf(names), sizes, nodeLevel);
  }
}

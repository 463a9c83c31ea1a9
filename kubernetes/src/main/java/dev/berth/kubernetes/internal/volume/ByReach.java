package dev.berth.kubernetes.internal.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.Node;
import dev.berth.core.model.Selector;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/** Named things that some nodes reach, indexed so that a node finds its own among thousands. */
final class ByReach<T> {
  private record Entry<T>(T item, List<Selector> reach) {}

  private final Map<String, Entry<T>> entries = new HashMap<>();

  /** Names by label and value. The empty label has those whose terms list no value. */
  private final Map<String, SetMultimap<String, String>> index = new HashMap<>();

  private int wide;

  void put(String name, T item, List<Selector> reach) {
    remove(name);
    entries.put(name, new Entry<>(item, reach));
    wide += isOneNode(reach) ? 0 : 1;
    forEachLabel(reach, (byValue, value) -> byValue.put(value, name));
  }

  void remove(String name) {
    Entry<T> entry = entries.remove(name);
    if (entry != null) {
      wide -= isOneNode(entry.reach) ? 0 : 1;
      forEachLabel(entry.reach, (byValue, value) -> byValue.remove(value, name));
    }
  }

  private void forEachLabel(
      List<Selector> reach, BiConsumer<SetMultimap<String, String>, String> action) {
    for (Selector term : reach) {
      Optional<Selector.Condition> narrowest =
          term.conditions().stream()
              .filter(condition -> condition.operator() == Selector.Operator.IN)
              .max(Comparator.comparing(ByReach::namesOneNode));
      SetMultimap<String, String> byValue =
          index.computeIfAbsent(
              narrowest.map(Selector.Condition::key).orElse(""), unused -> HashMultimap.create());
      narrowest
          .map(Selector.Condition::values)
          .orElse(Set.of(""))
          .forEach(value -> action.accept(byValue, value));
    }
  }

  private static boolean isOneNode(List<Selector> reach) {
    return reach.size() == 1 && reach.get(0).conditions().stream().anyMatch(ByReach::namesOneNode);
  }

  private static boolean namesOneNode(Selector.Condition condition) {
    return condition.operator() == Selector.Operator.IN
        && condition.values().size() == 1
        && (condition.key().equals(Node.HOSTNAME) || condition.key().equals(Selector.NODE_NAME));
  }

  /** In the order of their names. */
  List<T> reachedBy(Node node) {
    Set<String> names = new TreeSet<>();
    index.forEach(
        (label, byValue) ->
            names.addAll(
                byValue.get(
                    label.equals(Selector.NODE_NAME)
                        ? node.name()
                        : node.labels().getOrDefault(label, ""))));
    return names.stream()
        .map(name -> requireNonNull(entries.get(name)))
        .filter(entry -> reaches(entry.reach, node))
        .map(Entry::item)
        .toList();
  }

  static boolean reaches(List<Selector> reach, Node node) {
    return reach.stream().anyMatch(term -> term.matches(node));
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Whether several nodes may reach one of the things. */
  boolean anyWide() {
    return wide > 0;
  }
}

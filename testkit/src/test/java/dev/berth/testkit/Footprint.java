package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.collect.Multimap;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.topology.CellConfig;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The objects that a dispatcher keeps alive, by the field of Berth that holds them. Unlike a figure
 * in bytes it is exact, so one forgotten entry shows.
 */
final class Footprint {
  /** Bounded caches, and the ledger with its indexes. These need not shrink when pods go. */
  private static final Pattern CACHES =
      Pattern.compile(
          "dev\\.berth\\.core\\.internal\\..*|.*\\.(Levels\\.(built|tightestFirst)|Cells\\.(slicesBySlot|nodesBySlot)|FailedPreemptionCache\\.freedNodes|ClusterState\\.(emptied|bare)|CardModels\\.slots|ExclusiveDomains\\.closed(At|To|ToTenant)?|Occupants\\.(tracker|staleJobs|rows|nodesByQueue|queues|queueIds|tenantIds|order|cells)|NodeCostIndex\\.blocks|LaterRoom\\$View\\.(tracker|nodes))");

  /** What the host gave, counted as one object each. */
  private static final List<Class<?>> OPAQUE =
      List.of(Pod.class, Node.class, Gang.class, Queue.class, CellConfig.class, Profile.class);

  private record Reference(String field, Object target) {}

  private final Map<String, Integer> byField = new TreeMap<>();
  private int inCaches;

  private Footprint() {}

  static Footprint of(Dispatcher dispatcher) {
    Footprint footprint = new Footprint();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Reference> open = new ArrayDeque<>(List.of(new Reference("", dispatcher)));
    Deque<Reference> cached = new ArrayDeque<>();
    while (!open.isEmpty()) {
      Reference next = open.remove();
      if (CACHES.matcher(next.field()).matches()) {
        cached.add(next);
      } else {
        footprint.byField.merge(next.field(), 1, Integer::sum);
        follow(next, seen, open);
      }
    }
    for (; !cached.isEmpty(); footprint.inCaches++) {
      follow(cached.remove(), seen, cached);
    }
    return footprint;
  }

  private static void follow(Reference reference, Set<Object> seen, Deque<Reference> into) {
    Object object = reference.target();
    if (!seen.add(object) || OPAQUE.stream().anyMatch(type -> type.isInstance(object))) {
      return;
    }
    elementsOf(object)
        .filter(Objects::nonNull)
        .forEach(element -> into.add(new Reference(reference.field(), element)));
    for (Class<?> type = object.getClass();
        type.getName().startsWith("dev.berth.");
        type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        Object target =
            Modifier.isStatic(field.getModifiers()) || field.getType().isPrimitive()
                ? null
                : read(field, object);
        if (target != null) {
          into.add(new Reference(type.getName() + "." + field.getName(), target));
        }
      }
    }
  }

  private static Stream<?> elementsOf(Object object) {
    if (object instanceof Map<?, ?> map) {
      return Stream.concat(map.keySet().stream(), map.values().stream());
    } else if (object instanceof Multimap<?, ?> multimap) {
      return Stream.of(multimap.asMap());
    } else if (object instanceof Collection<?> collection) {
      return collection.stream();
    } else if (object instanceof Object[] array) {
      return Arrays.stream(array);
    }
    return Stream.empty();
  }

  private static Object read(Field field, Object object) {
    try {
      field.setAccessible(true);
      return field.get(object);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  void assertNoLargerThan(Footprint fresh) {
    assertThat(
            Maps.filterEntries(
                byField, field -> field.getValue() > fresh.byField.getOrDefault(field.getKey(), 0)))
        .as("references kept, by field")
        .isEmpty();
  }

  @Override
  public String toString() {
    return "keeps %,d references, and %,d in the ledger and caches"
        .formatted(byField.values().stream().mapToInt(Integer::intValue).sum(), inCaches);
  }
}

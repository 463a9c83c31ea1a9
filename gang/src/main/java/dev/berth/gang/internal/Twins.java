package dev.berth.gang.internal;

import com.google.common.collect.Maps;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Groups the members of a gang that are interchangeable. */
final class Twins {
  /** Fewer unlike members than this are cheap to search as they are. */
  private static final int FEW = 6;

  private Twins() {}

  /** Returns the groups, in the order of their first members. */
  static Collection<List<Seat>> among(List<Seat> seats) {
    if (seats.size() == 1) {
      return List.of(List.of(seats.get(0)));
    }
    Collection<List<Seat>> groups = groupBy(seats, Seat::shape);
    Set<String> serials = groups.size() < FEW ? Set.of() : serialLabels(seats);
    if (serials.isEmpty()) {
      return groups;
    }
    return groupBy(
        seats,
        seat -> {
          Pod pod =
              seat.pod()
                  .withLabels(Maps.filterKeys(seat.pod().labels(), key -> !serials.contains(key)));
          return new Seat.Shape(seat.member().withPod(pod), seat.avoided());
        });
  }

  private static Collection<List<Seat>> groupBy(
      List<Seat> seats, Function<Seat, Seat.Shape> shape) {
    Map<Seat.Shape, List<Seat>> groups = new LinkedHashMap<>();
    seats.forEach(
        seat -> groups.computeIfAbsent(shape.apply(seat), unused -> new ArrayList<>()).add(seat));
    return groups.values();
  }

  /**
   * Returns the labels that only number the members, as controllers add them: no two have the same
   * value, and no member's rules read it. Each member is still placed under its own labels.
   */
  private static Set<String> serialLabels(List<Seat> seats) {
    Map<String, Set<String>> values = new HashMap<>();
    Set<String> meaningful = new HashSet<>();
    for (Seat seat : seats) {
      Pod pod = seat.pod();
      pod.labels()
          .forEach(
              (key, value) -> {
                if (!values.computeIfAbsent(key, unused -> new HashSet<>()).add(value)) {
                  meaningful.add(key);
                }
              });
      Stream.concat(
              pod.podAffinities().stream().map(PodAffinity::selector),
              pod.spreads().stream().map(Spread::selector))
          .forEach(
              selector ->
                  selector.conditions().forEach(condition -> meaningful.add(condition.key())));
    }
    values
        .entrySet()
        .removeIf(label -> meaningful.contains(label.getKey()) || label.getValue().size() < FEW);
    return values.keySet();
  }
}

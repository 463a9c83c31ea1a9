package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.topology.Domain;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Members with stated ranks start on the node of their segment's others, if that is required. */
public final class SegmentRule {
  private SegmentRule() {}

  public static void check(DispatchTrace trace, Action.Start start) {
    Set<String> started =
        start.placements().stream().map(pod -> pod.pod().name()).collect(Collectors.toSet());
    Map<List<?>, Set<String>> nodes = new HashMap<>();
    Set<List<?>> changed = new HashSet<>();
    for (Member member : trace.gang(start.gang()).members()) {
      Placement placed =
          trace.after().placement(member.pod().name()).filter(Placements::isLive).orElse(null);
      for (Segment segment : member.segments()) {
        if (placed != null
            && member.rank().isPresent()
            && segment.required()
            && segment.level().equals(Domain.NODE)) {
          String group = member.group().isEmpty() ? member.role() : member.group();
          List<?> key =
              List.of(group, member.segments(), segment, member.rank().getAsInt() / segment.size());
          nodes.computeIfAbsent(key, unused -> new HashSet<>()).add(placed.node());
          if (started.contains(member.pod().name())) {
            changed.add(key);
          }
        }
      }
    }
    changed.forEach(
        key ->
            Assertions.require(
                nodes.getOrDefault(key, Set.of()).size() == 1,
                () -> start + " splits a segment over " + nodes.get(key)));
  }

  /**
   * Throws unless the pods of a repair are evictable members of segments, in a gang that lacks one.
   */
  public static void check(DispatchTrace trace, Action.Stop repair) {
    Gang gang = trace.gang(repair.gang());
    List<String> stopped = repair.attempts().stream().map(attempt -> attempt.pod().name()).toList();
    require(
        gang.members().stream()
                .filter(member -> stopped.contains(member.pod().name()))
                .allMatch(member -> member.evictable() && !member.segments().isEmpty())
            && trace.onNodes(gang, 0).size() < gang.members().size(),
        () -> stopped + " are not what is left of a segment of " + gang.name());
  }
}

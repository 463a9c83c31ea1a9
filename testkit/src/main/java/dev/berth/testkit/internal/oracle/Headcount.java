package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A gang's members that run or have succeeded, against its minimums.
 *
 * @param spare how many more they are than its minimum, which is negative below it
 * @param rolesMet whether each role has its own minimum
 */
public record Headcount(int spare, boolean rolesMet) {
  /** Counts after so many of the actions. */
  public static Headcount of(DispatchTrace trace, Gang gang, int steps) {
    Map<String, Integer> byRole = new HashMap<>();
    Stream.of(steps, 0)
        .flatMap(step -> trace.records(gang, step).stream())
        .findFirst()
        .ifPresent(record -> byRole.putAll(record.succeeded()));
    List<Pod> live = trace.live(gang, steps).stream().map(Placement::pod).toList();
    gang.members().stream()
        .filter(member -> live.contains(member.pod()))
        .forEach(member -> byRole.merge(member.role(), 1, Integer::sum));
    int minimum =
        gang.minMember().orElse(trace.minimums().getOrDefault(gang.name(), gang.members().size()));
    return new Headcount(
        byRole.values().stream().reduce(0, Integer::sum) - minimum,
        gang.roleMinimums().entrySet().stream()
            .allMatch(role -> byRole.getOrDefault(role.getKey(), 0) >= role.getValue()));
  }

  public boolean hasMinimum() {
    return spare >= 0 && rolesMet;
  }
}

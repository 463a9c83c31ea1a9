package dev.berth.gang.internal.placement;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.Task;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/** The domains to which a job's placed members keep the rest of their groups and segments. */
final class SegmentDomains {
  private final ClusterState cluster;
  private final Map<Layout.Part, List<Task>> members = new HashMap<>();

  SegmentDomains(ClusterState cluster, Job job) {
    this.cluster = cluster;
    for (Task task : job.tasks()) {
      cutsOf(task)
          .forEach(
              cut ->
                  members
                      .computeIfAbsent(Layout.partOf(task, cut), unused -> new ArrayList<>())
                      .add(task));
    }
  }

  static List<Layout.Cut> cutsOf(Task task) {
    Layout layout = task.layout();
    return layout == null ? List.of() : layout.cuts();
  }

  /** The slot of a member of the part that starts or runs, or -1 if it has none. */
  int anchorOf(Layout.Part part) {
    for (Task task : members.getOrDefault(part, List.of())) {
      Allocation held = cluster.ledger().allocation(task.name());
      if (held != null && held.isLive()) {
        return cluster.ledger().nodeOf(held).slot();
      }
    }
    return -1;
  }

  /** Returns the part of a scope in which a member keeps to its required cuts. */
  Scope narrow(Task task, Scope scope) {
    List<Layout.Cut> cuts = cutsOf(task).stream().filter(Layout.Cut::required).toList();
    if (cuts.isEmpty()) {
      return scope;
    }
    int[] all = scope.slotsIn(cluster.ledger());
    int[] kept = Arrays.stream(all).filter(allowed(task, cuts)).toArray();
    return kept.length == all.length ? scope : CandidateDomain.scopeOf(kept, cluster.ledger());
  }

  /** Returns a test for the slots on which a member would keep to these of its cuts. */
  IntPredicate allowed(Task task, List<Layout.Cut> cuts) {
    IntPredicate allowed = slot -> true;
    for (Layout.Cut cut : cuts) {
      Level level = cluster.levels().named(cut.level());
      int anchor = anchorOf(Layout.partOf(task, cut));
      // An anchor whose node has lost its label keeps the rest nowhere.
      int area = level.areaOf(anchor);
      allowed =
          allowed.and(slot -> level.areaOf(slot) >= 0 && (area < 0 || level.areaOf(slot) == area));
    }
    return allowed;
  }
}

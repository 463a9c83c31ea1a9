package dev.berth.gang.internal.explain;

import com.google.common.collect.Collections2;
import com.google.common.collect.ImmutableList;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Says where each member of a job stands. */
final class MemberStatuses {
  private record Unfinished(Pod pod, State state, int attempts, Optional<Attempt> attempt)
      implements MemberStatus {}

  private MemberStatuses() {}

  static List<MemberStatus> of(Job job) {
    if (job.lifecycle().finished().isEmpty()) {
      return ImmutableList.copyOf(Collections2.transform(job.tasks(), MemberStatuses::of));
    }
    Map<Long, MemberStatus> byIndex = new TreeMap<>();
    job.tasks().forEach(task -> byIndex.put(task.index(), of(task)));
    job.lifecycle().finished().forEach(member -> byIndex.put(member.index(), member));
    return List.copyOf(byIndex.values());
  }

  private static MemberStatus of(Task task) {
    Allocation placed = task.placed();
    MemberStatus.State state =
        placed == null
            ? MemberStatus.State.WAITING
            : MemberStatus.State.valueOf(placed.state().name());
    return new Unfinished(
        task.pod(), state, task.history().count(), Optional.ofNullable(placed).map(task::attempt));
  }
}

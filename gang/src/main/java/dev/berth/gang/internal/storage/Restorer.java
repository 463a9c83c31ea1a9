package dev.berth.gang.internal.storage;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.model.Placement;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.events.JobSubmitter;
import dev.berth.gang.internal.job.FinishedMember;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Gives a new dispatcher the jobs that an earlier one had stored. */
public final class Restorer {
  private final DispatcherState state;
  private final JobStore jobs;
  private final CycleState cycleState;
  private final StateTracker tracker;

  public Restorer(DispatcherState state, CycleState cycleState, StateTracker tracker) {
    this.state = state;
    this.jobs = state.jobs();
    this.cycleState = cycleState;
    this.tracker = tracker;
  }

  public void restore(Iterable<String> entries) {
    checkState(
        !tracker.isActive() && jobs.all().isEmpty() && jobs.lastAttempt() == 0,
        "this dispatcher has been given gangs or pods already; build a new one, and call restore first");
    StoredState stored = new StoredState(entries);
    List<Job> ended = new ArrayList<>();
    for (GangEntry gang : stored.gangs()) {
      Job job = restore(gang, stored.membersOf(gang));
      if (gang.lifecycle().endedAt() != null) {
        job.withdraw();
        ended.add(job);
      } else {
        cycleState.timeouts().restored(job);
      }
    }
    ended.sort(Comparator.comparing(job -> requireNonNull(job.lifecycle().state().endedAt())));
    ended.forEach(jobs::keepEnded);
    stored.usage().forEach(usage -> state.history().restore(usage.account(), usage.entry()));
    jobs.restoreAttempts(stored.lastAttempt());
    stored.texts().forEach(tracker::hostHas);
    tracker.activate();
    cycleState.endings().awaitHost();
    JobSubmitter submitter = new JobSubmitter(state);
    List.copyOf(jobs.all()).forEach(submitter::chooseQueueAgain);
    jobs.clusterChanged();
  }

  private Job restore(GangEntry gang, List<MemberEntry> members) {
    Job job =
        jobs.add(
            gang.terms().withMembers(Lists.transform(members, MemberEntry::member)),
            gang.lifecycle(),
            state.now());
    job.restore(gang.progress());
    for (MemberEntry entry : members) {
      jobs.skipIndex(entry.index());
      if (entry.outcome() != null) {
        job.lifecycle()
            .remember(
                new FinishedMember(
                    entry.member(), entry.index(), entry.outcome(), entry.history().count()));
        continue;
      }
      String pod = entry.member().pod().name();
      checkArgument(
          jobs.task(pod) == null,
          "pod \"%s\" is stored in two gangs; store each batch atomically, deletes included",
          pod);
      Task task = job.members().add(entry.member(), entry.index());
      task.setHistory(entry.history());
      if (entry.placed() != null) {
        place(task, entry.placed());
      }
    }
    return job;
  }

  private void place(Task task, MemberEntry.Placed placed) {
    FactApplier facts = new FactApplier(state.ledger());
    PlacementRecord record = placed.record();
    facts.bind(
        facts
            .reported(
                task.pod(),
                placed.node(),
                record == null ? null : record.gpusByClaim(),
                placed.devices())
            .ownedBy(task.job())
            .in(placed.running() ? Placement.State.RUNNING : Placement.State.STARTING));
    task.markKnownToPlugins();
    if (record != null) {
      task.restore(record);
    }
    if (placed.termination() != null) {
      task.terminate(placed.termination());
    } else if (task.job().guaranteed()) {
      state.charging().chargeAsRecorded(requireNonNull(task.placed()));
    }
  }
}

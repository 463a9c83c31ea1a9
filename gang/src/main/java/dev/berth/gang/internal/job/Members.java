package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.model.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The transitions by which a job gains and loses members, and counts their successes. */
public final class Members {
  private final Job job;
  private final JobStore store;
  private final Ledger ledger;

  Members(Job job, JobStore store) {
    this.job = job;
    this.store = store;
    this.ledger = store.ledger();
  }

  /** Takes a submission: new members are added, and known ones changed. */
  public void addAll(List<Member> members) {
    job.changed();
    for (Member member : ranked(members)) {
      Task task = job.tasksByName().get(member.pod().name());
      if (task == null) {
        add(member, store.nextIndex());
      } else if (!task.member().equals(member)) {
        task.change(member);
        job.set(job.state().withHasLayout(job.hasLayout() || task.layout() != null));
      }
    }
    raiseImpliedMinimum();
  }

  /** A known member keeps its rank, and a new one takes the lowest that is free in its group. */
  private List<Member> ranked(List<Member> members) {
    if (Iterables.all(members, member -> Layout.of(member) == null)) {
      return members;
    }
    Map<Layout, Set<Integer>> taken = new HashMap<>();
    Streams.concat(
            job.tasks().stream().map(Task::member),
            job.lifecycle().finished().stream().map(FinishedMember::member),
            members.stream())
        .filter(member -> !leavesForGood(member))
        .forEach(
            member ->
                member
                    .rank()
                    .ifPresent(
                        rank ->
                            taken
                                .computeIfAbsent(Layout.of(member), unused -> new HashSet<>())
                                .add(rank)));
    Map<Layout, Integer> next = new HashMap<>();
    List<Member> ranked = new ArrayList<>();
    for (Member member : members) {
      Layout layout = Layout.of(member);
      Task known = job.tasksByName().get(member.pod().name());
      if (layout == null || member.rank().isPresent()) {
        ranked.add(member);
      } else if (known != null && layout.equals(known.layout())) {
        ranked.add(member.withRank(known.rank()));
      } else {
        int rank = next.getOrDefault(layout, 0);
        while (taken.getOrDefault(layout, Set.of()).contains(rank)) {
          rank++;
        }
        next.put(layout, rank + 1);
        ranked.add(member.withRank(rank));
      }
    }
    return ranked;
  }

  /** Its replacement may come before it has gone. */
  private boolean leavesForGood(Member member) {
    Task task = job.tasksByName().get(member.pod().name());
    return task != null && task.isTerminating() && !job.isCreated();
  }

  public Task add(Member member, long index) {
    Task task = new Task(job, member, index);
    job.set(job.state().withHasLayout(job.hasLayout() || task.layout() != null));
    membersChange();
    job.tasksByName().put(task.name(), task);
    store.register(task);
    job.waitsAnew();
    return task;
  }

  /** At least so many members have succeeded, by role. */
  public void restoreSuccesses(Map<String, Integer> counts) {
    job.changed();
    Map<String, Integer> succeeded = new TreeMap<>(job.state().succeeded());
    counts.forEach((role, count) -> succeeded.merge(role, count, Math::max));
    job.set(job.state().withSucceeded(succeeded));
  }

  /** Frees a placed member's room, and returns its node. */
  String release(Task task, boolean isLoss) {
    job.changed();
    if (isLoss) {
      noteLoss(task);
      job.relocation().memberLeft(task);
    }
    return job.release(task.name()).node();
  }

  void countSuccess(Task task) {
    job.changed();
    cancelReservationOf(task);
    Map<String, Integer> byRole = new TreeMap<>(job.state().succeeded());
    byRole.merge(task.role(), 1, IntMath::saturatedAdd);
    job.set(job.state().withSucceeded(byRole));
    store.publish(new Change.MemberSucceeded(job));
  }

  /** Forgets a member in any state, whatever the job's terms say of retries. */
  public void forget(Task task) {
    job.changed();
    cancelReservationOf(task);
    if (task.placed() != null) {
      release(task, true);
    }
    drop(task);
  }

  private void cancelReservationOf(Task task) {
    if (ledger.allocation(task.name()) != null && task.placed() == null) {
      job.cancelReservation();
    }
  }

  /** Call before a member leaves unasked. Each loss gives the job its time for repair anew. */
  void noteLoss(Task task) {
    Allocation allocation = requireNonNull(ledger.allocation(task.name()));
    if (allocation.isLive() && job.live() > 1) {
      job.set(job.state().withVacancy(new Vacancy(task, allocation.node(), job.state().vacancy())));
      job.repairAnew();
    }
  }

  /** Members that join a created job once it has started are extras. */
  void raiseImpliedMinimum() {
    if (job.spec().minMember().isEmpty() && !(job.isCreated() && job.startedAt() != null)) {
      int members =
          Ints.saturatedCast((long) job.size() - job.terminating() + job.present() - job.live());
      job.set(job.state().withImpliedMinimum(Math.max(job.state().impliedMinimum(), members)));
    }
  }

  /** After the user has removed a member. */
  public void lowerImpliedMinimum() {
    int members = Ints.saturatedCast((long) job.size() + job.present() - job.live());
    job.set(
        job.state()
            .withImpliedMinimum(Math.min(job.state().impliedMinimum(), Math.max(1, members))));
  }

  void drop(Task task) {
    membersChange();
    job.tasksByName().remove(task.name());
    store.unregister(task);
    removeJobIfEmpty();
  }

  /**
   * A submitted job outlives its members only while later ones will need its successes or its
   * destination.
   */
  void removeJobIfEmpty() {
    if (job.size() == 0
        && !job.isCreated()
        && !job.relocation().awaitsReplacements()
        && (job.state().succeeded().isEmpty() || job.minimumMet())) {
      job.remove();
    }
  }

  private void membersChange() {
    ledger.onRollback(job::forgetRequest);
    job.forgetRequest();
  }
}

package dev.berth.gang.internal.events;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.LifecycleState;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;
import java.util.Map;

/** Checks and takes new gangs, new members, and changes to the terms of known gangs. */
public final class JobSubmitter {
  private final DispatcherState state;
  private final JobStore jobs;

  public JobSubmitter(DispatcherState state) {
    this.state = state;
    this.jobs = state.jobs();
  }

  /** Returns false, and does nothing, if a gang of this name is known. */
  public boolean create(Gang gang) {
    if (jobs.jobOrEnded(gang.name()) != null) {
      return false;
    }
    check(gang);
    add(gang, Origin.CREATED);
    return true;
  }

  public void submitAlone(Pod pod, Origin origin) {
    checkArgument(
        jobs.task(pod.name()) != null || jobs.job(pod.name()) == null,
        "pod \"%s\" has the name of a gang that it is not in; submit it to that gang, or rename it",
        pod.name());
    submit(Gang.of(pod), origin);
  }

  public void submit(Gang gang, Origin origin) {
    check(gang);
    checkArgument(
        gang.maxRequeues().isEmpty() && gang.maxRetries() == 0,
        "gang \"%s\" states maxRequeues or maxRetries, but Berth runs no submitted pod again; create it instead",
        gang.name());
    Job job = jobs.job(gang.name());
    if (job == null) {
      jobs.forgetEnded(gang.name());
      add(gang, origin);
      return;
    }
    checkArgument(
        !job.isCreated(),
        "gang \"%s\" was created, not submitted; change it with addMembers, setPriority or setQueue",
        gang.name());
    boolean keepsQueue =
        gang.queue().isEmpty()
            && (isSettled(job) || (gang.members().isEmpty() && !job.spec().queue().isEmpty()));
    Gang terms = keepsQueue ? inQueue(gang, job.spec().queue()) : withImpliedQueue(gang);
    LifecycleState lifecycle = job.lifecycle().state();
    job.lifecycle()
        .set(
            lifecycle
                .withOrigin(origin)
                .withQueueImplied(keepsQueue ? lifecycle.queueImplied() : gang.queue().isEmpty()));
    if (lifecycle.origin() != origin) {
      jobs.touchAll(job);
    }
    if (!hasSameTerms(job.spec(), terms)) {
      checkNewTerms(job, terms);
      changeTerms(job, terms);
    }
    job.members().addAll(gang.members());
    checkSize(job);
  }

  /** Adds a job without any check, in place of any of its name. */
  public Job add(Gang gang, Origin origin) {
    Job job =
        jobs.add(
            withImpliedQueue(gang), LifecycleState.of(origin, gang.queue().isEmpty()), state.now());
    job.members().addAll(gang.members());
    return job;
  }

  /** Adds the members that a created job has never had. */
  public boolean addMembers(String gang, List<Member> members) {
    Job job = jobs.job(gang);
    if (job == null || job.lifecycle().state().ending() != null) {
      return false;
    }
    checkArgument(
        job.isCreated(),
        "gang \"%s\" was submitted, not created; submit it again with the new members",
        job);
    Gang more = job.spec().withMembers(members);
    checkNames(more);
    boolean wasEmpty = job.size() == 0;
    job.members()
        .addAll(
            members.stream()
                .filter(
                    member ->
                        jobs.task(member.pod().name()) == null
                            && job.lifecycle().finished(member.pod().name()) == null)
                .toList());
    checkSize(job);
    if (wasEmpty && job.lifecycle().finished().isEmpty()) {
      // Its priority and queue may follow from its first members.
      changeTerms(job, more);
      chooseQueueAgain(job);
    }
    // A rejection would take the members that wait along.
    Reason fault = JobValidator.rejection(state, job, Lists.transform(members, Member::pod));
    if (fault != null && JobValidator.rejection(state, job, List.of()) == null) {
      throw new IllegalArgumentException(
          "gang \"%s\" cannot take these members: %s".formatted(job, fault.message()));
    }
    return true;
  }

  public boolean removeMember(String gang, String pod) {
    Task task = jobs.task(pod);
    boolean waits = task != null && task.job().name().equals(gang) && task.placed() == null;
    if (!waits) {
      return false;
    }
    Job job = requireNonNull(task).job();
    jobs.forget(pod);
    if (job.isCreated()) {
      job.members().lowerImpliedMinimum();
    }
    return true;
  }

  public void setPriority(Job job, int priority) {
    if (priority != job.priority()) {
      changeValidTerms(job, job.spec().toBuilder().priority(priority).build());
    }
  }

  public void setQueue(Job job, String queue) {
    checkArgument(!queue.isBlank(), "gang \"%s\": the queue's name is empty; name one", job);
    job.lifecycle().set(job.lifecycle().state().withQueueImplied(false));
    if (queue.equals(job.spec().queue())) {
      return;
    }
    Resources held =
        job.liveAllocations().stream()
            .map(Allocation::cost)
            .reduce(Resources.none(), Resources::plus);
    // A queue above both has the pods before and after, and may be past a lowered maximum already.
    Reason before = state.policy().quota().overLimit(job, held, held);
    changeValidTerms(job, inQueue(job.spec(), queue));
    Reason limit = state.policy().quota().overLimit(job, held, held);
    if (limit != null && (before == null || !before.subject().equals(limit.subject()))) {
      throw new IllegalArgumentException(
          "gang \"%s\" cannot take its pods along: %s; suspend it first"
              .formatted(job, limit.message()));
    }
  }

  public void succeededEarlier(Job job, Map<String, Integer> byRole) {
    checkArgument(
        !job.isCreated(), "gang \"%s\" was created; its successes come back with restore", job);
    checkArgument(
        byRole.values().stream().allMatch(count -> count > 0),
        "gang \"%s\": the successes are %s; use 1 or more for each role",
        job,
        byRole);
    job.members().restoreSuccesses(byRole);
  }

  /** For a job that named no queue, after the queues have changed. One that has run stays. */
  public void chooseQueueAgain(Job job) {
    if (job.lifecycle().state().queueImplied() && !isSettled(job)) {
      String queue = state.policy().quota().queueFor(job.tasks().stream().map(Task::pod).toList());
      if (!queue.equals(job.spec().queue())) {
        changeTerms(job, inQueue(job.spec(), queue));
      }
    }
  }

  /** Whether a job has run in a queue, which only a named one may then replace. */
  private static boolean isSettled(Job job) {
    return !job.spec().queue().isEmpty() && (job.present() > 0 || job.terminating() > 0);
  }

  private Gang withImpliedQueue(Gang gang) {
    return gang.queue().isEmpty()
        ? inQueue(
            gang, state.policy().quota().queueFor(Lists.transform(gang.members(), Member::pod)))
        : gang;
  }

  private static Gang inQueue(Gang gang, String queue) {
    return gang.queue().equals(queue) ? gang : gang.toBuilder().queue(queue).build();
  }

  private void changeValidTerms(Job job, Gang terms) {
    checkOrder(terms);
    Reason fault = JobValidator.rejection(state, terms);
    if (fault != null) {
      throw new IllegalArgumentException(
          "gang \"%s\" keeps its terms: %s".formatted(job, fault.message()));
    }
    changeTerms(job, terms);
  }

  private void changeTerms(Job job, Gang terms) {
    if (job.changeSpec(terms)) {
      state.charging().rechargeLater();
    }
  }

  public void withdraw(String gang) {
    jobs.forgetEnded(gang);
    Job job = jobs.job(gang);
    if (job != null) {
      checkArgument(
          !job.isCreated() || job.live() + job.terminating() == 0,
          "gang \"%s\" has pods on nodes; cancel it, and withdraw it once it has ended",
          gang);
      job.withdraw();
    }
  }

  private void check(Gang gang) {
    checkNames(gang);
    checkOrder(gang);
  }

  private static void checkSize(Job job) {
    checkArgument(
        job.size() + job.lifecycle().finished().size() <= Gang.MAX_MEMBERS,
        "gang \"%s\" would have over %s members; split it",
        job,
        Gang.MAX_MEMBERS);
  }

  /** A gang on which the order throws would make every dispatch fail. */
  private void checkOrder(Gang gang) {
    try {
      var unused = state.settings().order().compare(gang, gang);
    } catch (Exception | LinkageError e) {
      throw new IllegalArgumentException(
          "gang \"%s\": the dispatcher's order failed on it with %s; give the gang what the order reads"
              .formatted(gang.name(), e),
          e);
    }
  }

  private void checkNames(Gang gang) {
    for (Member member : gang.members()) {
      String pod = member.pod().name();
      Task task = jobs.task(pod);
      String owner = task == null ? gang.name() : task.job().name();
      checkArgument(
          owner.equals(gang.name()),
          "gang \"%s\": pod \"%s\" belongs to gang \"%s\"; %s",
          gang.name(),
          pod,
          owner,
          owner.equals(pod)
              ? "submit a gang before binding its pods, or use another name"
              : "report it gone or use another name");
    }
  }

  /** Only waiting pods can be rejected. Placed ones would slip out of their queue or quota. */
  private void checkNewTerms(Job job, Gang terms) {
    Reason fault = job.live() == 0 ? null : JobValidator.rejection(state, terms);
    if (fault != null && JobValidator.rejection(state, job.spec()) == null) {
      throw new IllegalArgumentException(
          "gang \"%s\" has placed pods, and keeps its terms: %s".formatted(job, fault.message()));
    }
  }

  private static boolean hasSameTerms(Gang one, Gang other) {
    return one.priority() == other.priority()
        && one.withMembers(List.of()).equals(other.withMembers(List.of()));
  }
}

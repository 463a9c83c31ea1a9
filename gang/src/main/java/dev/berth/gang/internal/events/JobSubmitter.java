package dev.berth.gang.internal.events;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Instant;
import java.util.List;

/** Checks and takes new gangs, new members, and changes to the terms of known gangs. */
public final class JobSubmitter {
  private final DispatcherState state;
  private final JobStore jobs;

  public JobSubmitter(DispatcherState state) {
    this.state = state;
    this.jobs = state.jobs();
  }

  public void submitAlone(Pod pod) {
    checkArgument(
        jobs.task(pod.name()) != null || jobs.job(pod.name()) == null,
        "pod \"%s\" has the name of a gang that it is not in; submit it to that gang, or rename it",
        pod.name());
    submit(Gang.of(pod));
  }

  public void submit(Gang gang) {
    checkNames(gang);
    checkOrder(gang);
    Job job = jobs.job(gang.name());
    if (job == null) {
      jobs.add(gang, state.now());
      return;
    }
    if (!hasSameTerms(job.spec(), gang)) {
      checkNewTerms(job, gang);
      if (job.changeSpec(gang)) {
        state.charging().rechargeLater();
      }
    }
    job.addMembers(gang.members());
    checkArgument(
        job.size() <= Gang.MAX_MEMBERS,
        "gang \"%s\" would have over %s members; split it",
        gang.name(),
        Gang.MAX_MEMBERS);
  }

  public boolean checkpointed(String gang, Instant time) {
    Job job = jobs.job(gang);
    if (job != null) {
      job.checkpointed(time);
    }
    return job != null;
  }

  public void withdraw(String gang) {
    Job job = jobs.job(gang);
    if (job != null) {
      job.withdraw();
    }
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

package dev.berth.kubernetes.internal.workload;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;

/** JobSet, which is also what a TrainJob becomes. */
final class JobSets implements Operator {
  private static final String PREFIX = "jobset.sigs.k8s.io/";
  private static final String EXCLUSIVE = "alpha." + PREFIX + "exclusive-topology";
  private static final String BY_SELECTOR = "alpha." + PREFIX + "node-selector";

  /** Ends the role of pods that are admitted only once the first of their Job is bound. */
  private static final String FOLLOWERS = ".followers";

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    String name = pod.label(PREFIX + "jobset-name");
    if (name.isEmpty()) {
      return Optional.empty();
    }
    String role = pod.label(PREFIX + "replicatedjob-name");
    int job = pod.index(PREFIX + "job-index").orElse(0);
    OptionalInt index = pod.index(BatchJobs.INDEX);
    String level = pod.annotations().containsKey(BY_SELECTOR) ? "" : pod.annotation(EXCLUSIVE);
    boolean follows = !level.isEmpty() && index.orElse(0) > 0;
    int attempt = pod.index(PREFIX + "restart-attempt").orElse(0);
    return Optional.of(
        new Membership(
            new PodMeta.Reference(
                "jobset.x-k8s.io/v1alpha2", "JobSet", name, pod.label(PREFIX + "jobset-uid")),
            name,
            "jobset-" + pod.label(PREFIX + "jobset-uid") + "-" + attempt,
            0,
            new Membership.Seat(follows ? role + FOLLOWERS : role, job, index),
            new Membership.Domains("", level.isEmpty() ? "" : role + "-" + job, level)));
  }

  @Override
  public List<PodSet> podSets(JsonNode jobSet) {
    JsonNode jobs = jobSet.at("/spec/replicatedJobs");
    Map<String, PodSet.Stage> stages = stages(jobSet);
    Map<String, Integer> succeeded = new HashMap<>();
    for (JsonNode status : jobSet.at("/status/replicatedJobsStatus")) {
      succeeded.put(Values.text(status, "/name"), Values.count(status, "/succeeded", 0));
    }
    List<PodSet> sets = new ArrayList<>();
    int before = 0;
    for (JsonNode job : jobs) {
      String role = Values.text(job, "/name");
      PodSet one = BatchJobs.podSet(job.path("template"));
      int replicas = Values.count(job, "/replicas", 1);
      int done = succeeded.getOrDefault(role, 0);
      PodSet.Stage stage = stages.getOrDefault(role, PodSet.Stage.AT_ONCE);
      PodSet.Ranks ranks = new PodSet.Ranks(one.count(), false, before, 0);
      int followers = exclusiveLevel(jobSet, job).isEmpty() ? 0 : Math.max(0, one.count() - 1);
      int first = one.count() - followers;
      sets.add(
          PodSet.of(role, one.template(), Values.times(replicas, first))
              .withSucceeded(Values.times(done, first))
              .in(stage)
              .ranked(ranks));
      if (followers > 0) {
        sets.add(
            PodSet.of(role + FOLLOWERS, one.template(), Values.times(replicas, followers))
                .withSucceeded(Values.times(done, followers))
                .in(new PodSet.Stage(stage.round(), true, stage.awaited()))
                .ranked(ranks));
      }
      before = Values.plus(before, Values.times(replicas, one.count()));
    }
    return sets;
  }

  /** A replicated job may depend only on those that are listed before it. */
  private static Map<String, PodSet.Stage> stages(JsonNode jobSet) {
    boolean inOrder =
        Values.text(jobSet, "/spec/startupPolicy/startupPolicyOrder").equals("InOrder");
    Map<String, PodSet.Stage> stages = new HashMap<>();
    for (JsonNode job : jobSet.at("/spec/replicatedJobs")) {
      int round = 0;
      int readyIn = inOrder && !stages.isEmpty() ? 0 : -1;
      for (JsonNode dependency : job.path("dependsOn")) {
        String name = Values.text(dependency, "/name");
        PodSet.Stage other = stages.getOrDefault(name, PodSet.Stage.AT_ONCE);
        if (Values.text(dependency, "/status").equals("Complete")) {
          round = Math.max(round, other.round() + 1);
          stages.put(name, new PodSet.Stage(other.round(), other.late(), true));
        } else {
          round = Math.max(round, other.round());
          readyIn = Math.max(readyIn, other.round());
        }
      }
      stages.put(Values.text(job, "/name"), new PodSet.Stage(round, readyIn == round, false));
    }
    return stages;
  }

  private static String exclusiveLevel(JsonNode jobSet, JsonNode job) {
    JsonNode source =
        Values.annotation(job.path("template"), EXCLUSIVE).isEmpty()
            ? jobSet
            : job.path("template");
    return source.at("/metadata/annotations").has(BY_SELECTOR)
        ? ""
        : Values.annotation(source, EXCLUSIVE);
  }

  @Override
  public PodDraft pod(JsonNode jobSet, int replica, PodSet set, int index) {
    boolean follows = set.role().endsWith(FOLLOWERS);
    String role = follows ? set.role().replace(FOLLOWERS, "") : set.role();
    String level =
        jobSet
            .at("/spec/replicatedJobs")
            .valueStream()
            .filter(job -> Values.text(job, "/name").equals(role))
            .map(job -> exclusiveLevel(jobSet, job))
            .findFirst()
            .orElse("");
    int size = set.ranks().unit();
    int perJob = follows ? size - 1 : level.isEmpty() ? size : 1;
    int completion = index % perJob + (follows ? 1 : 0);
    String job = "%s-%s-%d".formatted(Values.name(jobSet), role, index / perJob);
    PodDraft pod =
        BatchJobs.labelled(new PodDraft(jobSet, set, job + "-" + completion), job)
            .controlledBy("batch/v1", "Job", job)
            .label(PREFIX + "jobset-name", Values.name(jobSet))
            .label(PREFIX + "replicatedjob-name", role)
            .label(PREFIX + "job-index", index / perJob)
            .label(BatchJobs.INDEX, completion)
            .hashLabel(PREFIX + "job-key", job, true)
            .annotation(EXCLUSIVE, level)
            .byDefault("restartPolicy", "OnFailure");
    return level.isEmpty() || follows ? pod : pod.apartFromOthers(PREFIX + "job-key", level);
  }
}

package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Kubernetes' Job. */
public final class BatchJobs implements Operator {
  static final String INDEX = "batch.kubernetes.io/job-completion-index";

  private static final Pattern INDEX_RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
  private static final Set<String> ENDS =
      Set.of("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet");

  BatchJobs() {}

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    return Optional.of(pod.controller())
        .filter(owner -> owner.is("batch", "Job"))
        .map(owner -> Membership.ofLonePod(owner, owner.name(), pod.index(INDEX)));
  }

  @Override
  public List<PodSet> podSets(JsonNode job) {
    return List.of(podSet(job));
  }

  /** Returns the pods of a Job, or of a template for one. */
  public static PodSet podSet(JsonNode job) {
    int parallelism = Values.count(job, "/spec/parallelism", 1);
    int completions = Values.count(job, "/spec/completions", parallelism);
    int size = Math.min(parallelism, completions);
    int done = Values.plus(Values.count(job, "/status/succeeded", 0), failedIndexes(job));
    int left = Math.max(0, completions - done);
    return PodSet.of("", job.at("/spec/template"), size).withSucceeded(Math.max(0, size - left));
  }

  /** Counts the indexes, listed like {@code 1,3-5}, that its controller has given up. */
  private static int failedIndexes(JsonNode job) {
    return INDEX_RANGE
        .matcher(Values.text(job, "/status/failedIndexes"))
        .results()
        .mapToInt(
            range ->
                range.group(2) == null
                    ? 1
                    : Math.max(
                        0, Integer.parseInt(range.group(2)) - Integer.parseInt(range.group(1)) + 1))
        .reduce(0, Values::plus);
  }

  /** Whether its controller makes the pods that it lacks. */
  public static boolean isActive(JsonNode job) {
    return !Values.flag(job, "/spec/suspend")
        && job.at("/metadata/deletionTimestamp").isMissingNode()
        && job.at("/status/conditions")
            .valueStream()
            .noneMatch(
                it ->
                    ENDS.contains(Values.text(it, "/type"))
                        && Values.text(it, "/status").equals("True"));
  }

  /**
   * Names the run that a CronJob's Job is. CronJobs on one schedule give their runs the same names.
   */
  public static Optional<String> cronRun(JsonNode job) {
    String name = Values.name(job);
    for (JsonNode owner : job.at("/metadata/ownerReferences")) {
      if (Values.text(owner, "/kind").equals("CronJob")) {
        String prefix = Values.text(owner, "/name") + "-";
        return Optional.of(
            (name + "-").startsWith(prefix)
                ? name.substring(Math.min(name.length(), prefix.length()))
                : name);
      }
    }
    return Optional.of(name)
        .filter(it -> !Values.annotation(job, "cronjob.kubernetes.io/instantiate").isEmpty());
  }

  @Override
  public PodDraft pod(JsonNode job, int replica, PodSet set, int index) {
    String name = Values.name(job);
    PodDraft pod = labelled(new PodDraft(job, set, name + "-" + index), name);
    return Values.text(job, "/spec/completionMode").equals("Indexed")
        ? pod.label(INDEX, index)
        : pod;
  }

  static PodDraft labelled(PodDraft pod, String job) {
    return pod.label("job-name", job).label("batch.kubernetes.io/job-name", job);
  }
}

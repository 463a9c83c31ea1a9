package dev.berth.kubernetes.internal.workload;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Volcano's Job. Its controller states the gang in a PodGroup. */
public final class VolcanoJobs implements Operator {
  private static final String JOB = "volcano.sh/job-name";
  private static final String TASK = "volcano.sh/task-spec";
  private static final String INDEX = "volcano.sh/task-index";
  private static final String PARTITION = "volcano.sh/partition-id";

  VolcanoJobs() {}

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    return Optional.of(pod.controller())
        .filter(owner -> owner.is("batch.volcano.sh", "Job"))
        .map(
            owner ->
                Membership.ofGang(
                    owner, new Membership.Seat(pod.label(TASK), 0, pod.index(INDEX))));
  }

  @Override
  public List<PodSet> podSets(JsonNode job) {
    List<PodSet> sets = new ArrayList<>();
    Map<String, Integer> depths = new HashMap<>();
    Set<String> awaited = new HashSet<>();
    int first = 0;
    for (JsonNode task : job.at("/spec/tasks")) {
      String role = role(task, sets.size());
      PodSet set =
          PodSet.of(role, task.path("template"), Values.count(task, "/replicas", 0))
              .needing(minimum(task))
              .ranked(
                  new PodSet.Ranks(
                      Values.count(task, "/partitionPolicy/partitionSize", 0), false, 0, 0));
      sets.add(set);
      for (JsonNode other : task.at("/dependsOn/name")) {
        awaited.add(other.asString(""));
        depths.merge(role, depths.getOrDefault(other.asString(""), 0) + 1, Math::max);
      }
      first = depths.containsKey(role) ? first : Values.plus(first, set.minimum());
    }
    // A job that starts with its first tasks alone may be a pipeline, whose steps share their room.
    int least = minMember(job);
    boolean together = least > first;
    sets.replaceAll(
        set -> {
          int depth = depths.getOrDefault(set.role(), 0);
          return together
              ? set.in(depth > 0 ? PodSet.Stage.LATE : PodSet.Stage.AT_ONCE)
              : set.needing(least).in(new PodSet.Stage(depth, false, awaited.contains(set.role())));
        });
    return sets;
  }

  private static String role(JsonNode task, int position) {
    return task.path("name").asString("default" + position);
  }

  private static int minimum(JsonNode task) {
    int partitions =
        Values.times(
            Values.count(task, "/partitionPolicy/minPartitions", 0),
            Values.count(task, "/partitionPolicy/partitionSize", 0));
    return Values.count(
        task, "/minAvailable", partitions > 0 ? partitions : Values.count(task, "/replicas", 0));
  }

  private static int minMember(JsonNode job) {
    int stated = Values.count(job, "/spec/minAvailable", 0);
    return stated > 0
        ? stated
        : job.at("/spec/tasks")
            .valueStream()
            .mapToInt(VolcanoJobs::minimum)
            .reduce(0, Values::plus);
  }

  /** Returns the PodGroup that the controller would create for a job. */
  public static JsonNode podGroup(JsonNode job) {
    ObjectNode group = JsonNodeFactory.instance.objectNode();
    group.set("metadata", job.path("metadata"));
    ObjectNode spec = group.putObject("spec").put("minMember", minMember(job));
    for (String field : List.of("queue", "priorityClassName", "networkTopology")) {
      if (job.path("spec").has(field)) {
        spec.set(field, job.path("spec").path(field));
      }
    }
    ObjectNode minimums = spec.putObject("minTaskMember");
    for (JsonNode task : job.at("/spec/tasks")) {
      String role = role(task, minimums.size());
      minimums.put(role, minimum(task));
      JsonNode partitions = task.path("partitionPolicy");
      if (partitions.isObject()) {
        ObjectNode policy =
            spec.withArrayProperty("subGroupPolicy")
                .addObject()
                .put("name", role)
                .put("subGroupSize", Values.count(partitions, "/partitionSize", 0))
                .put("minSubGroups", Values.count(partitions, "/minPartitions", 0));
        policy.putObject("labelSelector").putObject("matchLabels").put(TASK, role);
        policy.putArray("matchLabelKeys").add(PARTITION);
        if (partitions.has("networkTopology")) {
          policy.set("networkTopology", partitions.path("networkTopology"));
        }
      }
    }
    return group;
  }

  @Override
  public PodDraft pod(JsonNode job, int replica, PodSet set, int index) {
    String name = Values.name(job);
    PodDraft pod =
        new PodDraft(job, set, name + "-" + set.role() + "-" + index)
            .label(JOB, name)
            .label(TASK, set.role())
            .label(INDEX, index)
            .annotation("scheduling.k8s.io/group-name", name)
            .byDefault("priorityClassName", Values.text(job, "/spec/priorityClassName"))
            .byDefault("schedulerName", job.at("/spec/schedulerName").asString("volcano"));
    return set.ranks().unit() == 0 ? pod : pod.label(PARTITION, index / set.ranks().unit());
  }
}

package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;

/** LeaderWorkerSet. Each replica is a gang. */
final class LeaderWorkerSets implements Operator {
  private static final String PREFIX = "leaderworkerset.sigs.k8s.io/";
  private static final String SIZE = PREFIX + "size";
  private static final String EXCLUSIVE = PREFIX + "exclusive-topology";
  private static final String SUBGROUP_SIZE = PREFIX + "subgroup-size";
  private static final String SUBGROUP_EXCLUSIVE = PREFIX + "subgroup-exclusive-topology";
  private static final String TEMPLATES = "/spec/leaderWorkerTemplate";
  private static final String LEADER = "leader";

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    String name = pod.label(PREFIX + "name");
    OptionalInt replica = pod.index(PREFIX + "group-index");
    if (name.isEmpty() || replica.isEmpty()) {
      return Optional.empty();
    }
    OptionalInt index = pod.index(PREFIX + "worker-index");
    String subgroup = pod.label(PREFIX + "subgroup-index");
    String level = subgroup.isEmpty() ? "" : pod.annotation(SUBGROUP_EXCLUSIVE);
    return Optional.of(
        new Membership(
            pod.owner("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", name),
            name + "-" + replica.getAsInt(),
            "lws",
            replica.getAsInt(),
            new Membership.Seat(index.orElse(1) == 0 ? LEADER : "worker", 0, index),
            new Membership.Domains(
                pod.annotation(EXCLUSIVE), level.isEmpty() ? "" : "subgroup-" + subgroup, level)));
  }

  @Override
  public List<PodSet> podSets(JsonNode set) {
    return podSets(
        set,
        Values.count(set, TEMPLATES + "/size", 1),
        Values.count(set, TEMPLATES + "/subGroupPolicy/subGroupSize", 0),
        !Values.annotation(set, EXCLUSIVE).isEmpty());
  }

  /** During a rollout, a pod's size is that of its own revision. */
  @Override
  public List<PodSet> podSets(JsonNode set, PodMeta pod) {
    // Without the owner, there is no telling whether a controller's workers wait for the leader.
    boolean mayWait = set.isMissingNode() && !pod.controller().name().isEmpty();
    return podSets(
        set,
        Values.count(SIZE, pod.annotation(SIZE)),
        pod.index(SUBGROUP_SIZE).orElse(0),
        mayWait || !pod.annotation(EXCLUSIVE).isEmpty());
  }

  private static List<PodSet> podSets(JsonNode set, int size, int subgroup, boolean waits) {
    JsonNode worker = set.at(TEMPLATES + "/workerTemplate");
    JsonNode leader = set.at(TEMPLATES + "/leaderTemplate");
    boolean late = waits || Values.text(set, "/spec/startupPolicy").equals("LeaderReady");
    return List.of(
        PodSet.of(LEADER, leader.isMissingNode() ? worker : leader, 1)
            .ranked(new PodSet.Ranks(subgroup, false, 0, 0)),
        PodSet.of("worker", worker, Math.max(0, size - 1))
            .in(late ? PodSet.Stage.LATE : PodSet.Stage.AT_ONCE)
            .ranked(new PodSet.Ranks(subgroup, false, 1, 1)));
  }

  @Override
  public int replicas(JsonNode set) {
    return Values.count(set, "/spec/replicas", 1);
  }

  @Override
  public PodDraft pod(JsonNode owner, int replica, PodSet set, int index) {
    String leader = Values.name(owner) + "-" + replica;
    int worker = index + set.ranks().firstIndex();
    int size = Values.count(owner, TEMPLATES + "/size", 1);
    String level = Values.annotation(owner, EXCLUSIVE);
    PodDraft pod =
        new PodDraft(owner, set, worker == 0 ? leader : leader + "-" + worker)
            .controlledBy("apps/v1", "StatefulSet", worker == 0 ? Values.name(owner) : leader)
            .label(PREFIX + "name", Values.name(owner))
            .label(PREFIX + "group-index", replica)
            .label(PREFIX + "worker-index", worker)
            .hashLabel(PREFIX + "group-key", leader, true)
            .annotation(SIZE, size)
            .annotation(EXCLUSIVE, level);
    if (worker == 0 && !level.isEmpty()) {
      pod.apartFromOthers(PREFIX + "group-key", level);
    }
    int subgroupSize = set.ranks().unit();
    boolean excluded =
        worker == 0
            && Values.text(owner, TEMPLATES + "/subGroupPolicy/subGroupPolicyType")
                .equals("LeaderExcluded");
    if (subgroupSize == 0 || excluded) {
      return pod;
    }
    // If the workers alone fill the subgroups, the leader is an extra in the first.
    int subgroup =
        ((size - 1) % subgroupSize == 0 ? Math.max(0, worker - 1) : worker) / subgroupSize;
    String subLevel = Values.annotation(owner, SUBGROUP_EXCLUSIVE);
    pod.label(PREFIX + "subgroup-index", subgroup)
        .hashLabel(PREFIX + "subgroup-key", leader + "/" + subgroup, false)
        .annotation(SUBGROUP_SIZE, subgroupSize)
        .annotation(SUBGROUP_EXCLUSIVE, subLevel);
    return subLevel.isEmpty() ? pod : pod.apartFromOthers(PREFIX + "subgroup-key", subLevel);
  }
}

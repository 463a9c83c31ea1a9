package dev.berth.kubernetes.internal.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** KubeRay's RayCluster. */
final class RayClusters implements Operator {
  private static final String CLUSTER = "ray.io/cluster";
  private static final String TYPE = "ray.io/node-type";
  private static final String GROUP = "ray.io/group";
  private static final String REPLICA = "ray.io/worker-group-replica-index";
  private static final String HOST = "ray.io/replica-host-index";
  private static final String HEAD_GROUP = "headgroup";

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    if (pod.label(CLUSTER).isEmpty() || !Set.of("head", "worker").contains(pod.label(TYPE))) {
      return Optional.empty();
    }
    String role = pod.label(TYPE).equals("head") ? HEAD_GROUP : pod.label(GROUP);
    Membership.Seat seat =
        pod.index(HOST).isPresent()
            ? new Membership.Seat(role, pod.index(REPLICA).orElse(0), pod.index(HOST))
            : new Membership.Seat(role, 0, pod.index(REPLICA));
    return Optional.of(
        Membership.ofGang(pod.owner("ray.io/v1", "RayCluster", pod.label(CLUSTER)), seat));
  }

  @Override
  public List<PodSet> podSets(JsonNode cluster) {
    boolean autoscaled = Values.flag(cluster, "/spec/enableInTreeAutoscaling");
    List<PodSet> sets = new ArrayList<>();
    sets.add(PodSet.of(HEAD_GROUP, cluster.at("/spec/headGroupSpec/template"), 1));
    for (JsonNode group : cluster.at("/spec/workerGroupSpecs")) {
      int least = Values.count(group, "/minReplicas", 0);
      int wanted = Math.max(least, Values.count(group, "/replicas", 0));
      int replicas =
          Values.flag(group, "/suspend")
              ? 0
              : Math.min(wanted, Values.count(group, "/maxReplicas", Values.MAX));
      int hosts = Math.max(1, Values.count(group, "/numOfHosts", 1));
      sets.add(
          PodSet.of(
                  Values.text(group, "/groupName"),
                  group.path("template"),
                  Values.times(replicas, hosts))
              .needing(Values.times(autoscaled ? least : replicas, hosts))
              .ranked(new PodSet.Ranks(hosts, hosts > 1, 1, 0)));
    }
    return sets;
  }

  @Override
  public PodDraft pod(JsonNode cluster, int replica, PodSet set, int index) {
    boolean head = set.role().equals(HEAD_GROUP);
    String name = Values.name(cluster);
    PodDraft pod =
        new PodDraft(
                cluster, set, head ? name + "-head" : name + "-" + set.role() + "-worker-" + index)
            .label(CLUSTER, name)
            .label(TYPE, head ? "head" : "worker")
            .label(GROUP, set.role());
    int hosts = set.ranks().unit();
    return head ? pod : pod.label(REPLICA, index / hosts).label(HOST, index % hosts);
  }
}

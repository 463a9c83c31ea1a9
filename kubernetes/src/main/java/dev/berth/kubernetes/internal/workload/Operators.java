package dev.berth.kubernetes.internal.workload;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The controllers that Berth knows. */
public final class Operators {
  /**
   * By group and kind. The wrappers come first, since their pods belong to Jobs or StatefulSets.
   */
  private static final Map<String, Operator> BY_KIND = new LinkedHashMap<>();

  static {
    BY_KIND.put("leaderworkerset.x-k8s.io/LeaderWorkerSet", new LeaderWorkerSets());
    BY_KIND.put("jobset.x-k8s.io/JobSet", new JobSets());
    for (String kind :
        List.of("PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob", "MPIJob")) {
      BY_KIND.put("kubeflow.org/" + kind, new KubeflowJobs(kind));
    }
    BY_KIND.put("ray.io/RayCluster", new RayClusters());
    BY_KIND.put("batch.volcano.sh/Job", new VolcanoJobs());
    BY_KIND.put("batch/Job", new BatchJobs());
    BY_KIND.put("apps/StatefulSet", new StatefulSets());
    BY_KIND.put("apps/ReplicaSet", new ReplicaSets());
  }

  private Operators() {}

  public static Optional<Operator> of(String group, String kind) {
    return Optional.ofNullable(BY_KIND.get(group + "/" + kind));
  }

  /** Returns a pod's place in its job, from what the pod itself says. */
  public static Optional<Membership> recognise(PodMeta pod) {
    Optional<Membership> found =
        BY_KIND.values().stream().flatMap(it -> it.recognise(pod).stream()).findFirst();
    return found.filter(Membership::isGang).or(() -> KueuePodGroups.recognise(pod)).or(() -> found);
  }
}

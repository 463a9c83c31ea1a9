package dev.berth.kubernetes.internal.workload;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** One kind of job of Kubeflow's training operator, or the MPI operator's. */
final class KubeflowJobs implements Operator {
  private static final String PREFIX = "training.kubeflow.org/";
  private static final String WORKER = "worker";
  private static final String LAUNCHER = "launcher";

  private final String kind;
  private final boolean mpi;

  KubeflowJobs(String kind) {
    this.kind = kind;
    mpi = kind.equals("MPIJob");
  }

  private String operatorName() {
    return mpi ? "mpi-operator" : Ascii.toLowerCase(kind) + "-controller";
  }

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    String name = pod.label(PREFIX + "job-name");
    if (name.isEmpty()
        || !(pod.controller().is("kubeflow.org", kind)
            || pod.label(PREFIX + "operator-name").equals(operatorName()))) {
      return Optional.empty();
    }
    String type = pod.label(PREFIX + "replica-type");
    String role = Ascii.toLowerCase(type.isEmpty() ? pod.label(PREFIX + "job-role") : type);
    return Optional.of(
        Membership.ofGang(
            pod.owner("kubeflow.org/v1", kind, name),
            new Membership.Seat(role, 0, pod.index(PREFIX + "replica-index"))));
  }

  @Override
  public List<PodSet> podSets(JsonNode job) {
    List<PodSet> sets = new ArrayList<>();
    int others = 0;
    for (Map.Entry<String, JsonNode> entry : replicaSpecs(job).properties()) {
      String role = Ascii.toLowerCase(entry.getKey());
      int count = Values.count(entry.getValue(), "/replicas", mpi && role.equals(WORKER) ? 0 : 1);
      sets.add(PodSet.of(role, entry.getValue().path("template"), count));
      others = role.equals(WORKER) ? others : Values.plus(others, count);
    }
    boolean launcherWaits =
        Values.text(job, "/spec/launcherCreationPolicy").equals("WaitForWorkersReady")
            && sets.stream().anyMatch(set -> set.role().equals(WORKER) && set.count() > 0);
    int elastic = Values.count(job, "/spec/elasticPolicy/minReplicas", Values.MAX);
    int least =
        Values.count(
            job, "/spec/runPolicy/schedulingPolicy/minAvailable", Values.plus(others, elastic));
    // The launcher is made only once every worker is ready, so fewer would wait for ever.
    int workers = launcherWaits ? Values.MAX : Math.max(1, least - others);
    boolean led = sets.stream().anyMatch(set -> Set.of("master", "chief").contains(set.role()));
    Map<String, Integer> succeeded = new HashMap<>();
    job.at("/status/replicaStatuses")
        .forEachEntry(
            (type, status) ->
                succeeded.put(Ascii.toLowerCase(type), Values.count(status, "/succeeded", 0)));
    sets.replaceAll(
        set -> {
          PodSet needed =
              set.role().equals(WORKER)
                  ? set.needing(workers).ranked(workerRanks(job, led))
                  : set.in(launcherWaits ? PodSet.Stage.LATE : PodSet.Stage.AT_ONCE);
          return needed.withSucceeded(succeeded.getOrDefault(set.role(), 0));
        });
    return sets;
  }

  private static PodSet.Ranks workerRanks(JsonNode job, boolean led) {
    boolean launcherWorks = Values.flag(job, "/spec/runLauncherAsWorker");
    return new PodSet.Ranks(0, false, led || launcherWorks ? 1 : 0, launcherWorks ? 1 : 0);
  }

  private JsonNode replicaSpecs(JsonNode job) {
    String framework =
        kind.equals("XGBoostJob") ? "xgb" : Ascii.toLowerCase(kind.replace("Job", ""));
    return job.path("spec").path(framework + "ReplicaSpecs");
  }

  @Override
  public PodDraft pod(JsonNode job, int replica, PodSet set, int index) {
    String name = Values.name(job) + "-" + set.role();
    return new PodDraft(job, set, set.role().equals(LAUNCHER) ? name : name + "-" + index)
        .label(PREFIX + "operator-name", operatorName())
        .label(PREFIX + "job-name", Values.name(job))
        .label(PREFIX + (mpi ? "job-role" : "replica-type"), set.role())
        .label(PREFIX + "replica-index", index + set.ranks().firstIndex())
        .byDefault("restartPolicy", "OnFailure");
  }
}

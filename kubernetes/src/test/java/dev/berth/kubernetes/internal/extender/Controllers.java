package dev.berth.kubernetes.internal.extender;

import com.google.common.base.Splitter;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.List;
import java.util.Map;

/** Makes a rig's pods as controllers would. */
record Controllers(Rig rig) {
  /** The template of a pod like the rig's, with eight cards. */
  static final String TEMPLATE =
      "{spec: {containers: [{name: main, resources: {limits: {cpu: 1, nvidia.com/gpu: 8}}}]}}";

  /** Returns a pod of eight cards. Labels and annotations are as in {@code a=1 b=2}. */
  Pod pod(String name, Kind kind, String owner, String labels, String annotations) {
    return new PodBuilder(bare(name, labels, annotations))
        .editMetadata()
        .addNewOwnerReference()
        .withApiVersion(kind.apiVersion())
        .withKind(kind.kind())
        .withName(owner)
        .withUid("uid-" + owner)
        .withController(true)
        .endOwnerReference()
        .endMetadata()
        .build();
  }

  Pod bare(String name, String labels, String annotations) {
    return new PodBuilder(rig.pod(name, 8))
        .editMetadata()
        .addToLabels(pairs(labels))
        .addToAnnotations(pairs(annotations))
        .endMetadata()
        .build();
  }

  private static Map<String, String> pairs(String text) {
    return Splitter.on(' ').omitEmptyStrings().withKeyValueSeparator('=').split(text);
  }

  /**
   * The labels are from labelAndAnnotateObject in JobSet's pkg/controllers/jobset_controller.go.
   */
  Pod ofJobSet(String role, int job, int index, String annotations) {
    String labels =
        "P/jobset-name=js P/replicatedjob-name=%s P/job-index=%d P/restart-attempt=0"
            .formatted(role, job);
    return pod(
        "%s-%d-%d".formatted(role, job, index),
        Kind.JOB,
        "js-" + role + "-" + job,
        labels.replace("P/", "jobset.sigs.k8s.io/"),
        annotations + " batch.kubernetes.io/job-completion-index=" + index);
  }

  /** The keys are from LeaderWorkerSet's pkg/webhooks/pod_webhook.go. */
  Pod ofLeaderWorkerSet(int replica, int index, int size, String annotations) {
    String leader = "lws-" + replica;
    return pod(
        index == 0 ? leader : leader + "-" + index,
        Kind.STATEFUL_SET,
        index == 0 ? "lws" : leader,
        "P/name=lws P/group-index=%d P/worker-index=%d"
            .formatted(replica, index)
            .replace("P/", "leaderworkerset.sigs.k8s.io/"),
        annotations + " leaderworkerset.sigs.k8s.io/size=" + size);
  }

  /**
   * The labels are from defaultLabels in the MPI operator's pkg/controller/mpi_job_controller.go.
   */
  Pod ofMpiJob(String role, int index, String annotations) {
    boolean worker = role.equals("worker");
    String labels =
        "P/operator-name=mpi-operator P/job-name=mpi P/job-role="
            + role
            + (worker ? " P/replica-index=" + index : "");
    return pod(
        role + "-" + index,
        worker ? Kind.MPI_JOB : Kind.JOB,
        worker ? "mpi" : "mpi-launcher",
        labels.replace("P/", "training.kubeflow.org/"),
        annotations);
  }

  void setPhase(String name, String phase) {
    rig.show(
        new PodBuilder(rig.pods.get(name)).withNewStatus().withPhase(phase).endStatus().build());
  }

  /** The pods that have room. */
  List<String> placed() {
    return rig.pods.keySet().stream()
        .filter(name -> List.of("planned", "bound").contains(rig.state(name)))
        .toList();
  }

  void bindPlanned() {
    placed().stream().filter(name -> rig.state(name).equals("planned")).forEach(rig::schedule);
  }

  String gang(String pod) {
    return rig.loop.state().pod("ml/" + pod + "#uid-" + pod).orElseThrow().gang().name();
  }

  Member member(String pod) {
    return rig.loop.state().pod("ml/" + pod + "#uid-" + pod).orElseThrow().translated().member();
  }
}

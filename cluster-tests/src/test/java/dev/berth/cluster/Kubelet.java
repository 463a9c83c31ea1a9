package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Plays every node's kubelet from a watch: starts bound pods, stops deleted ones, and notes any
 * card that is given to a pod while another still holds it whole.
 */
final class Kubelet implements AutoCloseable {
  private static final int KILLED = 143;

  private final KubernetesClient client;
  private final SharedIndexInformer<Pod> watch;
  private final ExecutorService writer = Executors.newSingleThreadExecutor();
  private final Map<String, Pod> podsByUid = new HashMap<>();
  private final Map<String, Pod> everBoundByUid = new LinkedHashMap<>();
  private final Set<String> faults = new TreeSet<>();
  private Predicate<Pod> slowToStop = pod -> false;

  Kubelet(KubernetesClient client, String namespace) {
    this.client = client;
    this.watch =
        client
            .pods()
            .inNamespace(namespace)
            .inform(
                new ResourceEventHandler<Pod>() {
                  @Override
                  public void onAdd(Pod pod) {
                    see(pod, false);
                  }

                  @Override
                  public void onUpdate(Pod before, Pod pod) {
                    see(pod, false);
                  }

                  @Override
                  public void onDelete(Pod pod, boolean finalStateUnknown) {
                    see(pod, true);
                  }
                });
  }

  /** Keeps deleted pods terminating, as a slow shutdown would. */
  void holdDeletions() {
    holdDeletions(pod -> true);
  }

  synchronized void holdDeletions(Predicate<Pod> which) {
    slowToStop = which;
    podsByUid.values().forEach(this::act);
  }

  void finishDeletions() {
    holdDeletions(pod -> false);
  }

  /** Has a running pod's container exit. */
  void exit(Pod pod, int code) {
    Await.eventually(
        () ->
            // It conflicts with any write since it was read.
            assertThatCode(
                    () ->
                        client
                            .resource(exited(client.resource(pod).require(), code))
                            .updateStatus())
                .doesNotThrowAnyException());
  }

  /** The pods that went through the Eviction API, as last seen. */
  synchronized List<Pod> evictedPods() {
    return everBoundByUid.values().stream().filter(Pods::wasEvicted).toList();
  }

  Set<String> evicted() {
    return evictedPods().stream().map(Pods::name).collect(Collectors.toSet());
  }

  synchronized Set<String> everBound() {
    return everBoundByUid.values().stream().map(Pods::name).collect(Collectors.toSet());
  }

  /** Those of one {@linkplain Pods#app app} that have ever had a node, as last seen. */
  synchronized List<Pod> everBound(String app) {
    return everBoundByUid.values().stream().filter(pod -> Pods.app(pod).equals(app)).toList();
  }

  /** Cards given twice, and anything that kept this class from its work. */
  synchronized Set<String> faults() {
    return Set.copyOf(faults);
  }

  private synchronized void fault(String text) {
    faults.add(text);
  }

  private synchronized void see(Pod pod, boolean deleted) {
    String uid = pod.getMetadata().getUid();
    podsByUid.remove(uid);
    if (!Pods.isBound(pod)) {
      return;
    }
    everBoundByUid.put(uid, pod);
    if (deleted) {
      return;
    }
    if (!Pods.hasEnded(pod)) {
      checkCards(pod);
      podsByUid.put(uid, pod);
    }
    act(pod);
  }

  private void checkCards(Pod pod) {
    for (Pod other : podsByUid.values()) {
      if (!(Pods.shares(pod) && Pods.shares(other))
          && !Collections.disjoint(Pods.cards(pod), Pods.cards(other))) {
        fault("%s got a card that %s holds".formatted(Pods.name(pod), Pods.name(other)));
      }
    }
  }

  /** A deleted pod first fails, as one does on SIGTERM. That is what a Job counts against it. */
  private void act(Pod pod) {
    if (!pod.isMarkedForDeletion()) {
      if ("Pending".equals(pod.getStatus().getPhase())) {
        write(() -> client.resource(inPhase(pod, "Running")).updateStatus());
      }
    } else if (Pods.hasEnded(pod)) {
      write(() -> remove(pod));
    } else if (!slowToStop.test(pod)) {
      write(() -> client.resource(exited(pod, KILLED)).updateStatus());
    }
  }

  /** By UID, because a StatefulSet gives the name to the pod's replacement. */
  private void remove(Pod pod) {
    client.raw(
        "/api/v1/namespaces/%s/pods/%s".formatted(pod.getMetadata().getNamespace(), Pods.name(pod)),
        "DELETE",
        "{\"gracePeriodSeconds\": 0, \"preconditions\": {\"uid\": \"%s\"}}"
            .formatted(pod.getMetadata().getUid()));
  }

  private static Pod exited(Pod pod, int code) {
    return inPhase(pod, code == 0 ? "Succeeded" : "Failed");
  }

  private static Pod inPhase(Pod pod, String phase) {
    PodCondition ready =
        new PodConditionBuilder()
            .withType("Ready")
            .withStatus(phase.equals("Running") ? "True" : "False")
            .withLastTransitionTime(Instant.now().toString())
            .build();
    return new PodBuilder(pod)
        .editStatus()
        .withPhase(phase)
        .removeMatchingFromConditions(condition -> condition.getType().equals("Ready"))
        .addToConditions(ready)
        .endStatus()
        .build();
  }

  private void write(Runnable request) {
    if (writer.isShutdown()) {
      return;
    }
    writer.execute(
        () -> {
          try {
            request.run();
          } catch (KubernetesClientException e) {
            // The pod has gone or changed, and the watch will bring that too.
            if (e.getCode() != 404 && e.getCode() != 409) {
              fault(e.toString());
            }
          }
        });
  }

  @Override
  public void close() {
    watch.close();
    synchronized (this) {
      writer.shutdown();
    }
    Await.until("the kubelet's writes end", writer::isTerminated);
  }
}

package dev.berth.cluster;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Plays every node's kubelet from a watch: starts bound pods, finishes deletions, and notes any
 * card that is given to a pod while another still holds it whole.
 */
final class Kubelet implements AutoCloseable {
  private final KubernetesClient client;
  private final SharedIndexInformer<Pod> watch;
  private final ExecutorService writer = Executors.newSingleThreadExecutor();
  private final Map<String, Pod> podsByUid = new HashMap<>();
  private final Set<String> evicted = new TreeSet<>();
  private final Set<String> everBound = new TreeSet<>();
  private final Set<String> faults = new TreeSet<>();
  private boolean holdingDeletions;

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
  synchronized void holdDeletions() {
    holdingDeletions = true;
  }

  synchronized void finishDeletions() {
    holdingDeletions = false;
    podsByUid.values().forEach(this::act);
  }

  /** The pods that went through the Eviction API. */
  synchronized Set<String> evicted() {
    return Set.copyOf(evicted);
  }

  synchronized Set<String> everBound() {
    return Set.copyOf(everBound);
  }

  /** Cards given twice, and anything that kept this class from its work. */
  synchronized Set<String> faults() {
    return Set.copyOf(faults);
  }

  private synchronized void fault(String text) {
    faults.add(text);
  }

  private synchronized void see(Pod pod, boolean deleted) {
    if (Pods.condition(pod, "DisruptionTarget")
        .filter(condition -> "EvictionByEvictionAPI".equals(condition.getReason()))
        .isPresent()) {
      evicted.add(Pods.name(pod));
    }
    podsByUid.remove(pod.getMetadata().getUid());
    if (deleted || !Pods.isBound(pod) || Pods.hasEnded(pod)) {
      return;
    }
    everBound.add(Pods.name(pod));
    for (Pod other : podsByUid.values()) {
      if (!(Pods.shares(pod) && Pods.shares(other))
          && !Collections.disjoint(Pods.cards(pod), Pods.cards(other))) {
        fault("%s got a card that %s holds".formatted(Pods.name(pod), Pods.name(other)));
      }
    }
    podsByUid.put(pod.getMetadata().getUid(), pod);
    act(pod);
  }

  private void act(Pod pod) {
    if (pod.isMarkedForDeletion()) {
      if (!holdingDeletions) {
        write(() -> client.resource(pod).withGracePeriod(0).delete());
      }
    } else if ("Pending".equals(pod.getStatus().getPhase())) {
      write(() -> start(pod));
    }
  }

  private void start(Pod seen) {
    PodCondition ready = new PodConditionBuilder().withType("Ready").withStatus("True").build();
    Pod running =
        new PodBuilder(seen)
            .editStatus()
            .withPhase("Running")
            .addToConditions(ready)
            .endStatus()
            .build();
    client.resource(running).updateStatus();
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

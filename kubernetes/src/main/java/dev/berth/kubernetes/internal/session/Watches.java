package dev.berth.kubernetes.internal.session;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.Informers;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.ClusterEventHandler;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** One session's informers. Each change becomes a task that reads the object's latest state. */
final class Watches implements AutoCloseable {
  /** A list in pages is read from etcd, never from a cache that may be behind. */
  private static final long PAGE = 1000;

  private final KubernetesClient client;
  private final Api api;
  private final SchedulingLoop loop;
  private final List<SharedIndexInformer<?>> required = new ArrayList<>();
  private final Map<Kind, SharedIndexInformer<?>> podGroups = new ConcurrentHashMap<>();

  /** Posts a task for each object that an informer has. */
  private final List<Runnable> replays = new ArrayList<>();

  Watches(KubernetesClient client, Api api, SchedulingLoop loop) {
    this.client = client;
    this.api = api;
    this.loop = loop;
  }

  /** Returns once a task has been posted for every object that exists. */
  void start() {
    ClusterEventHandler cluster = loop.clusterEvents();
    required.add(watch(client.namespaces(), cluster::namespaceChanged, cluster::namespaceDeleted));
    required.add(watch(client.nodes(), cluster::nodeChanged, cluster::nodeDeleted));
    required.add(
        watch(
            client.resources(PodDisruptionBudget.class).inAnyNamespace(),
            cluster::budgetChanged,
            cluster::budgetDeleted));
    required.add(
        watch(
            client.pods().inAnyNamespace(),
            loop.podEvents()::podChanged,
            loop.podEvents()::podDeleted));
    Informers.startAll(required);
    findPodGroups();
    // The informers' own callbacks may still be on their way.
    replays.forEach(Runnable::run);
  }

  /** Starts watching each kind of PodGroup whose CRD has appeared. */
  void findPodGroups() {
    for (Kind kind : Kind.values()) {
      SharedIndexInformer<?> earlier = podGroups.get(kind);
      if ((earlier == null || !earlier.isRunning()) && exists(kind)) {
        SharedIndexInformer<?> informer = watchPodGroups(kind);
        podGroups.put(kind, informer);
        try {
          Informers.startAll(List.of(informer));
        } catch (IllegalStateException e) {
          Log.warn("cannot watch the PodGroups of " + kind.group() + ": " + e.getMessage());
        }
      }
    }
  }

  private boolean exists(Kind kind) {
    Api.Answer answer = api.call("GET", kind.apiPath(), null);
    return answer.ok() && answer.body().contains('"' + kind.plural() + '"');
  }

  private SharedIndexInformer<?> watchPodGroups(Kind kind) {
    ResourceDefinitionContext definition =
        new ResourceDefinitionContext.Builder()
            .withGroup(kind.group())
            .withVersion(kind.apiVersion().replaceFirst(".*/", ""))
            .withKind(kind.kind())
            .withPlural(kind.plural())
            .withNamespaced(true)
            .build();
    Function<HasMetadata, JsonNode> tree = object -> Json.tree(Json.text(object));
    loop.state().tasks().post(() -> loop.state().context().markListed(kind));
    return watch(
        client.genericKubernetesResources(definition).inAnyNamespace(),
        it -> loop.clusterEvents().objectChanged(kind.keyOf(tree.apply(it)), tree.apply(it)),
        it -> loop.clusterEvents().objectChanged(kind.keyOf(tree.apply(it)), null));
  }

  private <T extends HasMetadata> SharedIndexInformer<T> watch(
      Informable<T> objects, Consumer<T> changed, Consumer<T> deleted) {
    SharedIndexInformer<T> informer = objects.withLimit(PAGE).runnableInformer(0);
    Consumer<T> post =
        seen -> {
          seen.getMetadata().setManagedFields(null); // Often half of an object.
          loop.state()
              .tasks()
              .post(
                  () -> {
                    T latest = informer.getStore().get(seen);
                    if (latest == null
                        || !Objects.equals(
                            latest.getMetadata().getUid(), seen.getMetadata().getUid())) {
                      deleted.accept(seen);
                    }
                    if (latest != null) {
                      changed.accept(latest);
                    }
                  });
        };
    Informers.onAnyChange(informer, post);
    replays.add(() -> informer.getStore().list().forEach(post));
    return informer;
  }

  boolean running() {
    return required.stream().allMatch(SharedIndexInformer::isRunning);
  }

  @Override
  public void close() {
    required.forEach(SharedIndexInformer::close);
    podGroups.values().forEach(SharedIndexInformer::close);
  }
}

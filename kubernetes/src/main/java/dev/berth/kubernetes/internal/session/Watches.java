package dev.berth.kubernetes.internal.session;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.kubernetes.internal.api.ClientApi;
import dev.berth.kubernetes.internal.api.Reflector;
import dev.berth.kubernetes.internal.sync.ClusterEventHandler;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One session's watches. Each change becomes a task of the loop. */
final class Watches implements AutoCloseable {
  private final ClientApi api;
  private final SchedulingLoop loop;
  private final List<Reflector<?>> required = new ArrayList<>();

  /** Those of kinds that a cluster may lack, or an older service account may not see. */
  private final List<Reflector<?>> optional = new ArrayList<>();

  Watches(ClientApi api, SchedulingLoop loop) {
    this.api = api;
    this.loop = loop;
    ClusterEventHandler cluster = loop.clusterEvents();
    PodEventHandler pods = loop.podEvents();
    require(
        "api/v1/namespaces", Namespace.class, cluster::namespaceChanged, cluster::namespaceDeleted);
    require("api/v1/nodes", Node.class, cluster::nodeChanged, cluster::nodeDeleted);
    require(
        "apis/policy/v1/poddisruptionbudgets",
        PodDisruptionBudget.class,
        cluster::budgetChanged,
        cluster::budgetDeleted);
    require("api/v1/pods", Pod.class, pods::podChanged, pods::podDeleted);
    Arrays.stream(Kind.values()).map(this::watch).forEach(optional::add);
  }

  /**
   * Returns once a task has been posted for every object that exists.
   *
   * @throws IllegalStateException if a kind that is required cannot be listed
   */
  void start() throws InterruptedException {
    // Pods come last, so that each is translated once, with all that it refers to.
    optional.forEach(Reflector::start);
    for (Reflector<?> reflector : optional) {
      var unused = reflector.awaitList();
    }
    for (Reflector<?> reflector : required) {
      reflector.start();
      checkState(reflector.awaitList(), reflector.problem());
    }
  }

  private <T> void require(String path, Class<T> type, Consumer<T> changed, Consumer<T> deleted) {
    Reflector.Handler<T> handler =
        new Reflector.Handler<>() {
          @Override
          public T read(JsonNode object) {
            return Json.as(object, type);
          }

          @Override
          public void changed(T object) {
            post(() -> changed.accept(object));
          }

          @Override
          public void deleted(T lastState) {
            post(() -> deleted.accept(lastState));
          }
        };
    required.add(new Reflector<>(api, path, handler));
  }

  private Reflector<JsonNode> watch(Kind kind) {
    Reflector.Handler<JsonNode> handler =
        new Reflector.Handler<>() {
          @Override
          public JsonNode read(JsonNode object) {
            return object;
          }

          @Override
          public void changed(JsonNode object) {
            post(() -> loop.clusterEvents().objectChanged(kind.keyOf(object), object));
          }

          @Override
          public void deleted(JsonNode lastState) {
            post(() -> loop.clusterEvents().objectChanged(kind.keyOf(lastState), null));
          }

          @Override
          public void listed() {
            post(() -> loop.podEvents().kindListed(kind));
          }
        };
    return new Reflector<>(api, kind.listPaths(), handler);
  }

  private void post(Runnable task) {
    loop.state().tasks().post(task);
  }

  boolean running() {
    return all().allMatch(Reflector::isAlive);
  }

  /** Why what we know of nodes and pods may be out of date, or empty text. */
  String problem() {
    return required.stream()
        .map(Reflector::problem)
        .filter(problem -> !problem.isEmpty())
        .findFirst()
        .orElse("");
  }

  private Stream<Reflector<?>> all() {
    return Stream.concat(required.stream(), optional.stream());
  }

  @Override
  public void close() {
    all().forEach(Reflector::close);
  }
}

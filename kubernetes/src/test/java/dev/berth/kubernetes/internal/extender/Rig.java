package dev.berth.kubernetes.internal.extender;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.session.SchedulingLoop;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * A loop with no threads, a clock that moves when told, and an API server that only takes notes.
 */
final class Rig {
  record Call(String method, String path, String body) {}

  final List<Call> calls = new ArrayList<>();
  final Map<String, Pod> pods = new LinkedHashMap<>();
  final Metrics metrics = new Metrics();
  Function<Call, Integer> status = call -> call.method().equals("GET") ? 404 : 200;
  String podAsRead = "{}";
  Function<Call, Optional<Api.Answer>> server = call -> Optional.empty();
  Policy policy = Policy.defaults();
  boolean leading = true;
  SchedulingLoop loop;

  final Map<String, io.fabric8.kubernetes.api.model.Node> nodes = new LinkedHashMap<>();
  private final Set<Kind> listed = EnumSet.noneOf(Kind.class);
  private final Map<ObjectKey, JsonNode> objects = new LinkedHashMap<>();
  private final Settings settings;
  private final Routes routes;
  private Instant now = Instant.parse("2026-01-01T00:00:00Z");

  Rig(boolean stateless) {
    this(stateless ? Settings.Mode.STATELESS : Settings.Mode.EXTENDER, Set.of("berth"));
  }

  Rig(Settings.Mode mode, Set<String> schedulerNames) {
    settings =
        new Settings(
            schedulerNames, mode, Duration.ofSeconds(30), Duration.ofMinutes(5), () -> now);
    routes = new Routes(() -> leading ? loop : null, () -> "", () -> true, settings, metrics);
    restart();
  }

  /** Begins a new loop from the nodes and pods alone. */
  void restart() {
    loop =
        new SchedulingLoop(
            new SessionState(settings, metrics, () -> leading),
            this::answer,
            List.<Executor>of(Runnable::run),
            Runnable::run);
    listed.forEach(loop.podEvents()::kindListed);
    objects.forEach(loop.clusterEvents()::objectChanged);
    nodes.values().forEach(loop.clusterEvents()::nodeChanged);
    pods.values().forEach(loop.podEvents()::podChanged);
    loop.begin(policy);
    settle();
  }

  private Api.Answer answer(String method, String path, String body) {
    Call call = new Call(method, path, body);
    calls.add(call);
    return server
        .apply(call)
        .orElseGet(
            () -> new Api.Answer(status.apply(call), method.equals("GET") ? podAsRead : "{}"));
  }

  void settle() {
    Runnable task = null;
    do {
      loop.step(task);
      task = loop.state().tasks().next();
    } while (task != null);
  }

  void apply(Policy next) {
    loop.clusterEvents().policyChanged(next);
  }

  void advance(int seconds) {
    for (int i = 0; i < seconds; i++) {
      now = now.plusSeconds(1);
      settle();
    }
  }

  /** Adds nodes of 32 cores, and lets kube-scheduler's cache catch up. */
  void addNodes(int gpus, String... names) {
    for (String name : names) {
      nodes.put(
          name,
          new NodeBuilder()
              .withNewMetadata()
              .withName(name)
              .endMetadata()
              .withNewStatus()
              .addToAllocatable("cpu", new Quantity("32"))
              .addToAllocatable("memory", new Quantity("64Gi"))
              .addToAllocatable("pods", new Quantity("110"))
              .addToAllocatable("nvidia.com/gpu", new Quantity("" + gpus))
              .endStatus()
              .build());
      loop.clusterEvents().nodeChanged(nodes.get(name));
    }
    advance(3);
  }

  /** Returns a pod that the watch has not shown. Annotations are pairs, less {@code berth.dev/}. */
  Pod pod(String name, int gpus, String... annotations) {
    Pod pod =
        new PodBuilder()
            .withNewMetadata()
            .withNamespace("ml")
            .withName(name)
            .withUid("uid-" + name)
            .withCreationTimestamp(now.toString())
            .endMetadata()
            .withNewSpec()
            .withSchedulerName("berth")
            .addNewContainer()
            .withName("main")
            .withNewResources()
            .addToRequests("cpu", new Quantity("1"))
            .addToRequests("nvidia.com/gpu", new Quantity("" + gpus))
            .endResources()
            .endContainer()
            .endSpec()
            .build();
    for (int i = 0; i < annotations.length; i += 2) {
      pod.getMetadata().getAnnotations().put("berth.dev/" + annotations[i], annotations[i + 1]);
    }
    return pod;
  }

  Pod member(String name, int gpus, int minimum) {
    return pod(name, gpus, "gang", "train", "min-member", "" + minimum);
  }

  void show(Pod... shown) {
    for (Pod pod : shown) {
      pods.put(pod.getMetadata().getName(), pod);
      loop.podEvents().podChanged(pod);
    }
    settle();
  }

  /** Has the watches of these kinds end their first lists. */
  void list(Kind... kinds) {
    listed.addAll(List.of(kinds));
    listed.forEach(loop.podEvents()::kindListed);
  }

  /** Shows an object of namespace ml, whose UID follows from its name. The rest of it is YAML. */
  void put(Kind kind, String name, String rest) {
    put(kind, name, (ObjectNode) YAMLMapper.shared().readTree(rest));
  }

  void put(Kind kind, String name, ObjectNode object) {
    object
        .withObjectProperty("metadata")
        .put("namespace", "ml")
        .put("name", name)
        .put("uid", "uid-" + name);
    list(kind);
    objects.put(kind.keyOf(object), object);
    loop.clusterEvents().objectChanged(kind.keyOf(object), object);
    settle();
  }

  void remove(Kind kind, String name) {
    objects.remove(kind.key("ml", name));
    loop.clusterEvents().objectChanged(kind.key("ml", name), null);
    settle();
  }

  /** Shows a pod as being deleted, with the annotations that have been patched onto it. */
  void terminate(String name) {
    Pod pod =
        new PodBuilder(pods.get(name))
            .editMetadata()
            .withDeletionTimestamp(now.toString())
            .endMetadata()
            .build();
    callsTo(name).stream()
        .filter(call -> call.method().equals("PATCH"))
        .forEach(call -> annotate(pod, call));
    show(pod);
  }

  private static void annotate(Pod pod, Call write) {
    Json.tree(write.body())
        .at("/metadata/annotations")
        .forEachEntry(
            (key, value) -> pod.getMetadata().getAnnotations().put(key, value.asString()));
  }

  void delete(String name) {
    loop.podEvents().podDeleted(pods.remove(name));
    settle();
  }

  Routes.Response send(String method, String target, String body) {
    return send(method, target, new ByteArrayInputStream(body.getBytes(UTF_8)));
  }

  Routes.Response send(String method, String target, InputStream body) {
    try {
      return routes.handle(method, URI.create(target), body);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String post(String verb, String body) {
    String reply = new String(send("POST", "/extender/" + verb, body).body(), UTF_8);
    settle();
    return reply;
  }

  String get(String target) {
    return new String(send("GET", target, "").body(), UTF_8);
  }

  static String offer(Pod pod, String... nodes) {
    return "{\"Pod\":%s,\"Nodes\":null,\"NodeNames\":%s}"
        .formatted(new KubernetesSerialization().asJson(pod), Json.text(nodes));
  }

  /** Returns the node that passes, or else the message of refusal. */
  String filter(String pod, String... offered) {
    JsonNode reply = Json.tree(post("filter", offer(pods.get(pod), offered)));
    return reply
        .at("/NodeNames/0")
        .asString(reply.at("/FailedAndUnresolvableNodes/" + offered[0]).asString(""));
  }

  /** Returns the error, which is empty on success. */
  String bind(String pod, String node) {
    Map<String, String> request =
        Map.of("PodName", pod, "PodNamespace", "ml", "PodUID", "uid-" + pod, "Node", node);
    return Json.tree(post("bind", Json.text(request))).path("Error").asString();
  }

  /** Does as kube-scheduler and the API server would, and returns the pod's node. */
  String schedule(String pod) {
    String node = filter(pod, nodes.keySet().toArray(String[]::new));
    assertThat(bind(pod, node)).as("binding %s to %s", pod, node).isEmpty();
    List<Call> bindings = callsTo(pod + "/binding");
    Pod bound = new PodBuilder(pods.get(pod)).editSpec().withNodeName(node).endSpec().build();
    annotate(bound, bindings.get(bindings.size() - 1));
    show(bound);
    return node;
  }

  String cards(String pod) {
    return pods.get(pod).getMetadata().getAnnotations().get("berth.dev/gpus");
  }

  String state(String pod) {
    return Json.tree(get("/explain?pod=ml/" + pod)).path("state").asString();
  }

  List<Call> callsTo(String pathEnd) {
    return calls.stream().filter(call -> call.path().endsWith("/" + pathEnd)).toList();
  }

  long patches(String pod, String holding) {
    return callsTo(pod).stream()
        .filter(call -> call.method().equals("PATCH") && call.body().contains(holding))
        .count();
  }

  /** Each as its reason, a colon and its message. */
  List<String> events(String about) {
    return callsTo("events").stream()
        .map(call -> Json.tree(call.body()))
        .filter(event -> event.at("/involvedObject/name").asString().equals(about))
        .map(event -> event.path("reason").asString() + ": " + event.path("message").asString())
        .toList();
  }

  void assertNoFaults() {
    assertThat(get("/metrics")).contains("berth_faults_total 0.0");
  }
}

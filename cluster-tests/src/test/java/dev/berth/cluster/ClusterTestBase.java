package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test an empty cluster, a namespace and a {@link Kubelet}. Afterwards it checks that no
 * card was given twice and that the shipped RBAC refused nothing.
 */
abstract class ClusterTestBase {
  private static final AtomicInteger NAMES = new AtomicInteger();

  private static final List<String> WORKLOADS =
      List.of(
          "/apis/batch/v1/namespaces/%s/jobs",
          "/apis/apps/v1/namespaces/%s/deployments",
          "/apis/apps/v1/namespaces/%s/replicasets",
          "/apis/apps/v1/namespaces/%s/statefulsets");

  final ControlPlane plane = ControlPlane.shared();
  final KubernetesClient client = plane.admin();
  final String namespace = "test-" + NAMES.incrementAndGet();
  private final List<String> namespaces = new ArrayList<>();
  Kubelet kubelet;

  @BeforeEach
  final void createNamespace() {
    createNamespace(namespace, Map.of());
    apply(
        """
        apiVersion: scheduling.k8s.io/v1
        kind: PriorityClass
        metadata: {name: urgent}
        value: 1000
        """);
    kubelet = new Kubelet(client, namespace);
  }

  @AfterEach
  final void checkAndEmptyTheCluster() {
    List<String> refusals =
        Schedulers.running().stream().flatMap(pair -> pair.refusals().stream()).toList();
    Schedulers.endUnlessShared();
    try (Kubelet ending = kubelet) {
      // Finding no fault counts only if the watch has brought everything.
      create(TestPod.pod("the-end").on("nowhere"));
      Await.until("the kubelet has seen it all", () -> ending.everBound().contains("the-end"));
    } finally {
      // No controller can make another pod in a namespace that is being deleted.
      namespaces.forEach(name -> client.namespaces().withName(name).delete());
      WORKLOADS.forEach(
          path ->
              client.raw(
                  path.formatted(namespace), "DELETE", "{\"propagationPolicy\": \"Background\"}"));
      empty();
    }
    assertThat(kubelet.faults()).isEmpty();
    assertThat(refusals).isEmpty();
  }

  /** Deletes every pod and node. */
  final void empty() {
    // A Job's pods stay until its controller has taken their finalizers off.
    Await.eventually(
        () -> {
          // Waiting pods go first, or each departure would make the scheduler try them all again.
          deletePods("?fieldSelector=spec.nodeName%3D");
          deletePods("");
          assertThat(pods()).isEmpty();
        });
    client.raw("/api/v1/nodes", "DELETE", null);
  }

  private void deletePods(String selector) {
    for (String name : namespaces) {
      client.raw(
          "/api/v1/namespaces/" + name + "/pods" + selector,
          "DELETE",
          "{\"gracePeriodSeconds\": 0}");
    }
  }

  /** The leading pair as shipped. Other tests use it too, so never kill or reconfigure it. */
  final Pair shippedPair() {
    Pair pair = Schedulers.shared();
    catchUp();
    return pair;
  }

  /** Starts a leading pair that ends with this test, in place of any other. */
  final Pair startPair(Pair.Options options) {
    return Schedulers.own(() -> List.of(Pair.startAlone(options))).get(0);
  }

  /** Starts a leader and a standby, in that order, which end with this test. */
  final List<Pair> startLeaderAndStandby(Pair.Options options) {
    return Schedulers.own(() -> Pair.startLeaderAndStandby(options));
  }

  /**
   * Returns once the leading scheduler and its Berth have seen every node and pod so far. Watches
   * keep their order, so it is enough that a new pod gets bound to a new node.
   */
  final void catchUp() {
    String name = "marker-" + NAMES.incrementAndGet();
    create(TestNode.node(name).cpu("0").has("pods", "1").taint("marker", name, "NoSchedule"));
    create(
        TestPod.pod(name)
            .spec("nodeSelector: {%s: %s}".formatted(TestNode.HOSTNAME, name))
            .spec("tolerations: [{key: marker, value: %s}]".formatted(name)));
    awaitBound(name);
    remove(name);
    client.nodes().withName(name).delete();
  }

  final void createNamespace(String name, Map<String, String> labels) {
    ObjectMeta metadata = new ObjectMetaBuilder().withName(name).withLabels(labels).build();
    client.resource(new NamespaceBuilder().withMetadata(metadata).build()).create();
    namespaces.add(name);
  }

  final void create(TestNode... nodes) {
    for (TestNode node : nodes) {
      client.resource(node.build()).create();
    }
  }

  final void create(TestPod... pods) {
    for (TestPod pod : pods) {
      client.pods().inNamespace(namespace).resource(pod.build()).create();
    }
  }

  final void create(HasMetadata... objects) {
    for (HasMetadata object : objects) {
      client.resource(object).inNamespace(namespace).create();
    }
  }

  /** Creates nodes of eight cards, named by the prefix and a number from 0. */
  final void createNodes(String prefix, int count) {
    IntStream.range(0, count)
        .forEach(i -> create(TestNode.node(prefix + i).gpus(8).label("pool", prefix)));
  }

  /** Creates or updates the objects, in the test's namespace if they have one. */
  final void apply(String yaml) {
    client
        .load(new ByteArrayInputStream(yaml.getBytes(StandardCharsets.UTF_8)))
        .inNamespace(namespace)
        .serverSideApply();
  }

  /** Deletes pods with no grace period. */
  final void remove(String... names) {
    for (String name : names) {
      client.pods().inNamespace(namespace).withName(name).withGracePeriod(0).delete();
    }
  }

  final Pod read(String name) {
    Pod pod = client.pods().inNamespace(namespace).withName(name).get();
    assertThat(pod).as("pod %s", name).isNotNull();
    return pod;
  }

  private List<Pod> pods() {
    return client.pods().inNamespace(namespace).list().getItems();
  }

  /** The pods of one {@linkplain Pods#app app} that have not ended. */
  final List<Pod> pods(String app) {
    return pods().stream().filter(pod -> Pods.app(pod).equals(app) && !Pods.hasEnded(pod)).toList();
  }

  /** The pods that hold room on a node now, by name. */
  final Map<String, Pod> bound() {
    return pods().stream()
        .filter(pod -> Pods.isBound(pod) && !Pods.hasEnded(pod))
        .collect(Collectors.toMap(Pods::name, pod -> pod));
  }

  /** Waits until exactly so many pods of an app run, and returns them. */
  final List<Pod> awaitRunning(String app, int count) {
    Await.eventually(
        () ->
            assertThat(pods(app).stream().filter(Pods::isRunning).map(Pods::name))
                .as(
                    () ->
                        "running pods of "
                            + app
                            + ", after "
                            + client.v1().events().inNamespace(namespace).list().getItems().stream()
                                .map(Event::getMessage)
                                .distinct()
                                .toList())
                .hasSize(count));
    return pods(app).stream().filter(Pods::isRunning).toList();
  }

  /**
   * Waits until so many pods of an app have no node, and the leading Berth's reasons for each hold
   * all the pieces. That shows that it has judged them, so no test need wait to see them stay.
   */
  final void awaitWaiting(String app, int count, String... pieces) {
    Berth berth = Schedulers.running().get(0).berth();
    Await.eventually(
        () ->
            assertThat(
                    pods(app).stream()
                        .filter(pod -> !Pods.isBound(pod))
                        .map(pod -> berth.explain(pod).path("reasons").toString()))
                .as("why the pods of %s wait", app)
                .hasSize(count)
                .allSatisfy(reasons -> assertThat(reasons).contains(pieces)));
  }

  final void awaitComplete(String job) {
    Await.eventually(() -> assertThat(conditionsOf(job)).as("Job %s", job).contains("Complete"));
  }

  final List<String> conditionsOf(String job) {
    return client
        .batch()
        .v1()
        .jobs()
        .inNamespace(namespace)
        .withName(job)
        .require()
        .getStatus()
        .getConditions()
        .stream()
        .map(JobCondition::getType)
        .toList();
  }

  /** Creates or changes a disruption budget, and waits until its controller allows so many. */
  final void applyBudget(String name, String spec, int allowed) {
    apply(
        """
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: %s}
        spec: %s
        """
            .formatted(name, spec));
    Await.eventually(
        () -> {
          PodDisruptionBudget budget =
              client
                  .policy()
                  .v1()
                  .podDisruptionBudget()
                  .inNamespace(namespace)
                  .withName(name)
                  .require();
          assertThat(budget.getStatus().getObservedGeneration())
              .isEqualTo(budget.getMetadata().getGeneration());
          assertThat(budget.getStatus().getDisruptionsAllowed()).isEqualTo(allowed);
        });
    // Budgets have a watch of their own, which a pod created at once could overtake.
    catchUp();
  }

  final List<Pod> awaitBound(String... names) {
    for (String name : names) {
      Await.eventually(
          () ->
              assertThat(Pods.node(read(name)))
                  .as(() -> "node of " + name + ", whose events are " + events("Pod", name))
                  .isNotNull());
    }
    return Stream.of(names).map(this::read).toList();
  }

  /** Waits until kube-scheduler has marked the pod Unschedulable, and returns its message. */
  final String awaitUnschedulable(String name) {
    Await.eventually(
        () ->
            assertThat(Pods.condition(read(name), "PodScheduled").map(PodCondition::getReason))
                .as("why %s is not scheduled", name)
                .contains("Unschedulable"));
    return Pods.condition(read(name), "PodScheduled").orElseThrow().getMessage();
  }

  /** The messages of the events about an object of the test's, from any source. */
  final List<String> events(String kind, String name) {
    return eventsAbout(kind, name).map(Event::getMessage).toList();
  }

  /** Waits for an event of Berth's own that holds all the pieces. */
  final void awaitEvent(String kind, String name, String... pieces) {
    Await.eventually(
        () ->
            assertThat(
                    eventsAbout(kind, name)
                        .filter(event -> !event.getReason().equals("FailedScheduling"))
                        .map(Event::getMessage))
                .as("events of %s %s", kind, name)
                .anySatisfy(message -> assertThat(message).contains(pieces)));
  }

  private Stream<Event> eventsAbout(String kind, String name) {
    return client
        .v1()
        .events()
        .inNamespace(kind.equals("Node") ? "default" : namespace)
        .withFields(Map.of("involvedObject.kind", kind, "involvedObject.name", name))
        .list()
        .getItems()
        .stream();
  }
}

package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test an empty cluster, a namespace and a {@link Kubelet}. Afterwards it checks that no
 * card was given twice and that the shipped RBAC refused nothing.
 */
abstract class ClusterTestBase {
  private static final AtomicInteger NAMES = new AtomicInteger();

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
      empty();
    }
    assertThat(kubelet.faults()).isEmpty();
    assertThat(refusals).isEmpty();
  }

  /** Deletes every pod and node. */
  final void empty() {
    // Waiting pods go first, or each departure would make the scheduler try them all again.
    for (String selector : List.of("?fieldSelector=spec.nodeName%3D", "")) {
      for (String name : namespaces) {
        String pods = "/api/v1/namespaces/" + name + "/pods" + selector;
        client.raw(pods, "DELETE", "{\"gracePeriodSeconds\": 0}");
      }
    }
    client.raw("/api/v1/nodes", "DELETE", null);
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

  /** The pods that are on a node now, by name. */
  final Map<String, Pod> bound() {
    return client.pods().inNamespace(namespace).list().getItems().stream()
        .filter(Pods::isBound)
        .collect(Collectors.toMap(Pods::name, pod -> pod));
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

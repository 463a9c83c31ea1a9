package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * On seeded random clusters, Berth's standard filters accept the nodes that the real
 * kube-scheduler's do. {@code -Dberth.clusters=200} makes a longer run.
 */
final class FilterParityTest extends ClusterTestBase {
  private static final int CLUSTERS = Integer.getInteger("berth.clusters", 6);
  private static final int RESIDENTS = 24;
  private static final int PROBES = 60;

  private final List<String> namespaces =
      List.of(namespace + "-red", namespace + "-blue", namespace + "-plain");
  private final List<String> differences = new ArrayList<>();
  private int telling;

  @Test
  void standardFilters_acceptTheSameNodesAsKubeScheduler() throws IOException {
    createNamespace(namespaces.get(0), Map.of("team", "red"));
    createNamespace(namespaces.get(1), Map.of("team", "blue"));
    createNamespace(namespaces.get(2), Map.of());

    try (RecordingExtender extender = new RecordingExtender()) {
      for (int seed = 0; seed < CLUSTERS; seed++) {
        RandomCluster cluster = new RandomCluster(seed, namespaces);
        populate(cluster, seed);
        awaitSeen(extender, seed);
        for (int i = 0; i < PROBES; i++) {
          client.resource(cluster.probe("probe-" + seed + "-" + i).build()).create();
        }
        compare(extender);
        empty();
      }
    }

    assertThat(differences).isEmpty();
    assertThat(telling)
        .as("probes that some nodes accept and others refuse")
        .isGreaterThan(CLUSTERS * PROBES / 2);
  }

  /**
   * kube-scheduler 1.34.3 takes an incoming pod's namespaceSelector for "all namespaces" if it
   * would match one without labels: https://github.com/kubernetes/kubernetes/issues/141526.
   */
  @Test
  void negativeNamespaceSelector_meansWhatIsDocumented_unlikeInKubeScheduler() throws IOException {
    create(node("a"), node("b"));
    create(
        pod("neighbour").on("a"),
        pod("probe")
            .spec(
                """
                affinity:
                  podAntiAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - topologyKey: kubernetes.io/hostname
                        labelSelector: {}
                        namespaceSelector:
                          matchExpressions:
                            - {key: kubernetes.io/metadata.name, operator: NotIn, values: [%s]}
                """
                    .formatted(namespace)));

    try (RecordingExtender extender = new RecordingExtender()) {
      Scheduler berth = berthWith(awaitAllTried(), context());

      assertThat(accepted(berth, translate(read("probe"), context()))).containsExactly("a", "b");
      assertThat(extender.offered("probe")).containsExactly("b");
    }
  }

  private void populate(RandomCluster cluster, int seed) {
    for (int i = 0; i < RandomCluster.NODES; i++) {
      create(cluster.node(i));
    }
    for (int i = 0; i < RESIDENTS; i++) {
      Pod resident = client.resource(cluster.resident("pod-" + seed + "-" + i).build()).create();
      if (cluster.chance(10)) {
        // No kubelet serves these namespaces, so the pod stays terminating.
        client.resource(resident).withGracePeriod(3600).delete();
      } else if (cluster.chance(5)) {
        resident.getStatus().setPhase("Succeeded");
        client.resource(resident).updateStatus();
      }
    }
  }

  /** The scheduler has seen everything once it offers the newest node for its newest pod's sake. */
  private void awaitSeen(RecordingExtender extender, int seed) {
    String name = "last-" + seed;
    create(node(name).taint("marker", "", "NoSchedule"));
    create(
        pod(name).label("marker", name).on(name),
        pod("beside-" + name)
            .spec(
                """
                tolerations: [{key: marker, operator: Exists}]
                affinity:
                  podAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - {topologyKey: %s, labelSelector: {matchLabels: {marker: %s}}}
                """
                    .formatted(TestNode.HOSTNAME, name)));
    Await.until("the cluster is seen", () -> extender.offered("beside-" + name).contains(name));
  }

  private void compare(RecordingExtender extender) {
    List<Pod> pods = awaitAllTried();
    TranslationContext context = context();
    Scheduler berth = berthWith(pods, context);
    for (Pod probe : Iterables.filter(pods, pod -> !Pods.isBound(pod))) {
      Set<String> theirs = new TreeSet<>(extender.offered(Pods.name(probe)));
      Set<String> ours = accepted(berth, translate(asKubeSchedulerReads(probe), context));
      if (!ours.equals(theirs)) {
        String spec = client.getKubernetesSerialization().asJson(probe.getSpec());
        differences.add(
            "%n%s: Berth %s, kube-scheduler %s; %s"
                .formatted(Pods.name(probe), ours, theirs, spec));
      }
      if (!theirs.isEmpty() && theirs.size() < RandomCluster.NODES) {
        telling++;
      }
    }
  }

  /** Spells out the one known difference, which has a test of its own. */
  private Pod asKubeSchedulerReads(Pod probe) {
    KubernetesSerialization json = client.getKubernetesSerialization();
    String text = json.asJson(probe).replace(RandomCluster.WITHOUT_TEAM, "{}");
    return json.unmarshal(text, Pod.class);
  }

  private static Set<String> accepted(Scheduler berth, TranslatedPod pod) {
    assertThat(pod.refusal()).isEmpty();
    return berth.explain(pod.pod()).nodes().stream()
        .filter(NodeVerdict::fits)
        .map(NodeVerdict::node)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private Scheduler berthWith(List<Pod> pods, TranslationContext context) {
    Scheduler berth = Scheduler.builder().build();
    client.nodes().list().getItems().stream().map(Nodes::translate).forEach(berth::putNode);
    for (Pod pod : pods) {
      TranslatedPod translated = translate(pod, context);
      if (translated.phase().holdsRoom()) {
        berth.bind(translated.pod(), Pods.node(pod));
      }
      if (translated.phase() == TranslatedPod.Phase.TERMINATING) {
        berth.terminating(translated.name());
      }
    }
    return berth;
  }

  private List<Pod> awaitAllTried() {
    List<Pod> pods = new ArrayList<>();
    Await.until(
        "every probe has been tried",
        () -> {
          pods.clear();
          pods.addAll(client.pods().inAnyNamespace().list().getItems());
          return pods.stream().allMatch(pod -> Pods.isBound(pod) || Pods.isUnschedulable(pod));
        });
    return pods;
  }

  private TranslationContext context() {
    TranslationContext context = new TranslationContext(Set.of());
    client.namespaces().list().getItems().stream()
        .map(Namespace::getMetadata)
        .forEach(namespace -> context.putNamespace(namespace.getName(), namespace.getLabels()));
    return context;
  }

  private static TranslatedPod translate(Pod pod, TranslationContext context) {
    return dev.berth.kubernetes.internal.translate.Pods.translate(pod, context);
  }
}

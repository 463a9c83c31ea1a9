package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Seeded nodes and pods whose placement rules draw on few keys and values, so they often meet. */
final class RandomCluster {
  static final int NODES = 10;

  /** A namespaceSelector, spelled as the client prints it. */
  static final String WITHOUT_TEAM =
      "{\"matchExpressions\":[{\"key\":\"team\",\"operator\":\"DoesNotExist\"}]}";

  private static final List<String> TOPOLOGY_KEYS = List.of(TestNode.HOSTNAME, "zone", "rack");

  private final Random random;
  private final List<String> namespaces;

  RandomCluster(long seed, List<String> namespaces) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.namespaces = namespaces;
  }

  TestNode node(int index) {
    TestNode node = TestNode.node("n" + index).cpu(pick("2", "4", "8"));
    maybe(85, () -> node.label("zone", pick("z0", "z1", "z2", "z0", "z1", "z2", "")));
    maybe(75, () -> node.label("rack", pick("r0", "r1", "r2", "r3")));
    maybe(70, () -> node.label("size", pick("1", "5", "10", "05", "big")));
    maybe(15, () -> node.taint("gpu", pick("a", "b", ""), effect()));
    maybe(15, () -> node.taint("spot", pick("a", ""), effect()));
    maybe(10, () -> node.has("pods", "3"));
    maybe(10, node::cordoned);
    return node;
  }

  /** A pod that is already on a node. Its own rules need not hold there. */
  TestPod resident(String name) {
    TestPod pod = labelled(name).on("n" + random.nextInt(NODES)).cpu(pick("0", "100m", "1"));
    maybe(12, () -> pod.spec("affinity: {" + podRules("podAntiAffinity") + "}"));
    maybe(5, () -> pod.spec("affinity: {" + podRules("podAffinity") + "}"));
    maybe(25, () -> hostPort(pod));
    return pod;
  }

  /** A pod to be placed. */
  TestPod probe(String name) {
    TestPod pod = labelled(name);
    List<String> affinity = new ArrayList<>();
    maybe(30, () -> affinity.add(nodeAffinity()));
    maybe(22, () -> affinity.add(podRules("podAffinity")));
    maybe(22, () -> affinity.add(podRules("podAntiAffinity")));
    pod.spec("affinity: {" + String.join(", ", affinity) + "}");
    maybe(12, () -> pod.spec("nodeSelector: {zone: %s}".formatted(pick("z0", "z1", "''"))));
    maybe(55, () -> pod.spec("tolerations: " + some(3, this::toleration)));
    maybe(50, () -> pod.spec("topologySpreadConstraints: " + spread()));
    maybe(20, () -> pod.cpu(pick("1", "1900m", "3")));
    maybe(20, () -> hostPort(pod));
    return pod;
  }

  boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  private TestPod labelled(String name) {
    TestPod pod = TestPod.pod(name);
    pod.build().getMetadata().setNamespace(chance(55) ? namespaces.get(0) : pick(namespaces));
    maybe(90, () -> pod.label("app", pick("a", "a", "b", "c")));
    maybe(50, () -> pod.label("tier", pick("web", "db")));
    maybe(60, () -> pod.label("revision", pick("1", "2")));
    return pod;
  }

  private void hostPort(TestPod pod) {
    ContainerPortBuilder port =
        new ContainerPortBuilder()
            .withContainerPort(80)
            .withHostPort(pick(80, 80, 81))
            .withProtocol(pick("TCP", "TCP", "UDP"))
            .withHostIP(pick("", "0.0.0.0", "127.0.0.1", "127.0.0.2"));
    // A sidecar holds its port, and a plain init container does not.
    Container init = TestPod.container("init");
    maybe(50, () -> init.setRestartPolicy("Always"));
    PodSpec spec = pod.build().getSpec();
    spec.getInitContainers().add(init);
    (chance(70) ? spec.getContainers().get(0) : init).getPorts().add(port.build());
  }

  private String effect() {
    return pick("NoSchedule", "NoExecute", "PreferNoSchedule");
  }

  private String toleration() {
    String key = pick("gpu", "spot");
    return pick(
        "{operator: Exists}",
        "{operator: Exists, effect: %s}".formatted(effect()),
        "{key: %s, operator: Exists}".formatted(key),
        "{key: %s, value: %s}".formatted(key, pick("a", "b", "''")),
        "{key: %s, operator: Equal, value: a, effect: %s}".formatted(key, effect()),
        "{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}");
  }

  private String nodeAffinity() {
    return "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: %s}}"
        .formatted(some(2, this::nodeTerm));
  }

  private String nodeTerm() {
    List<String> parts = new ArrayList<>();
    maybe(85, () -> parts.add("matchExpressions: " + some(2, this::nodeRequirement)));
    maybe(
        20,
        () ->
            parts.add(
                "matchFields: [{key: metadata.name, operator: %s, values: [n%d]}]"
                    .formatted(pick("In", "NotIn"), random.nextInt(NODES))));
    return "{" + String.join(", ", parts) + "}";
  }

  private String nodeRequirement() {
    return pick(
        "{key: zone, operator: %s, values: [z0, %s]}"
            .formatted(pick("In", "NotIn"), pick("z1", "z9", "''")),
        "{key: %s, operator: %s}".formatted(pick("rack", "size"), pick("Exists", "DoesNotExist")),
        "{key: size, operator: %s, values: ['%d']}".formatted(pick("Gt", "Lt"), pick(1, 5, 7)));
  }

  private String podRules(String kind) {
    return "%s: {requiredDuringSchedulingIgnoredDuringExecution: %s}"
        .formatted(kind, some(2, this::podTerm));
  }

  private String podTerm() {
    List<String> parts = new ArrayList<>(List.of("topologyKey: " + pick(TOPOLOGY_KEYS)));
    if (chance(94)) {
      parts.add("labelSelector: " + podSelector());
      maybe(20, () -> parts.add(pick("matchLabelKeys", "mismatchLabelKeys") + ": [revision]"));
    }
    maybe(25, () -> parts.add("namespaces: [" + pick(namespaces) + "]"));
    maybe(
        25,
        () ->
            parts.add(
                "namespaceSelector: "
                    + pick(
                        "{}",
                        "{matchLabels: {team: red}}",
                        "{matchExpressions: [{key: team, operator: Exists}]}",
                        WITHOUT_TEAM)));
    return "{" + String.join(", ", parts) + "}";
  }

  private String podSelector() {
    return pick(
        "{}",
        "{matchLabels: {app: a}}",
        "{matchLabels: {app: %s}}".formatted(pick("a", "b", "c")),
        "{matchLabels: {app: %s, tier: %s}}".formatted(pick("a", "b", "c"), pick("web", "db")),
        "{matchExpressions: [{key: app, operator: %s, values: [a, b]}]}"
            .formatted(pick("In", "NotIn")),
        "{matchExpressions: [{key: tier, operator: %s}]}"
            .formatted(pick("Exists", "DoesNotExist")));
  }

  private String spread() {
    List<String> keys = new ArrayList<>(TOPOLOGY_KEYS);
    Collections.shuffle(keys, random);
    return keys.subList(0, pick(1, 1, 2)).stream().map(this::constraint).toList().toString();
  }

  private String constraint(String key) {
    List<String> parts =
        new ArrayList<>(List.of("topologyKey: " + key, "maxSkew: " + pick(1, 1, 2)));
    if (chance(90)) {
      parts.add("whenUnsatisfiable: DoNotSchedule");
      maybe(30, () -> parts.add("minDomains: " + pick(2, 3, 4, 11)));
    } else {
      parts.add("whenUnsatisfiable: ScheduleAnyway");
    }
    if (chance(94)) {
      parts.add("labelSelector: " + podSelector());
      maybe(25, () -> parts.add("matchLabelKeys: [revision]"));
    }
    maybe(50, () -> parts.add("nodeAffinityPolicy: " + pick("Honor", "Ignore")));
    maybe(50, () -> parts.add("nodeTaintsPolicy: " + pick("Honor", "Ignore")));
    return "{" + String.join(", ", parts) + "}";
  }

  /** A YAML list of one to {@code most} items. */
  private String some(int most, Supplier<String> item) {
    return Stream.generate(item).limit(1 + random.nextInt(most)).toList().toString();
  }

  private void maybe(int percent, Runnable action) {
    if (chance(percent)) {
      action.run();
    }
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String pick(String... choices) {
    return pick(List.of(choices));
  }

  private int pick(int... choices) {
    return choices[random.nextInt(choices.length)];
  }
}

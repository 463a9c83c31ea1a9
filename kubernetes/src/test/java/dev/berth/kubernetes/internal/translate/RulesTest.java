package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Yaml.podOf;
import static dev.berth.kubernetes.internal.translate.Yaml.translate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.NodePreference;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RulesTest {
  private static Pod of(String spec) {
    io.fabric8.kubernetes.api.model.Pod pod = podOf(spec);
    pod.getMetadata().setLabels(Map.of("app", "web", "hash", "h1"));
    TranslatedPod translated = translate(pod);
    assertThat(translated.refusal()).isEmpty();
    return translated.pod();
  }

  @Test
  void tolerations() {
    assertThat(
            of("tolerations: [{operator: Exists}, {operator: Exists, effect: NoExecute}, {key: a, operator: Exists}, {key: b}, {key: c, value: v, effect: NoSchedule}]")
                .tolerations())
        .containsExactly(
            Toleration.everything(),
            Toleration.everything().withEffect(Taint.Effect.NO_EXECUTE),
            Toleration.of("a"),
            Toleration.of("b", ""),
            Toleration.of("c", "v").withEffect(Taint.Effect.NO_SCHEDULE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [] | false
          [{}] | false
          [{matchExpressions: [{key: n, operator: Gt, values: ["4"]}]}] | true
          [{matchExpressions: [{key: n, operator: Lt, values: ["4"]}]}] | false
          [{matchExpressions: [{key: n, operator: Gt, values: [x]}]}, {matchExpressions: [{key: n, operator: Exists}]}] | true
          [{matchExpressions: [{key: z, operator: NotIn, values: [x]}, {key: z, operator: DoesNotExist}]}] | true
          [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}] | true
          [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}] | false
          """)
  void requiredNodeAffinity(String terms, boolean matches) {
    Pod pod =
        of(
            "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
                + terms
                + "}}}");
    Node node = Node.builder("a").label("n", "5").build();
    assertThat(pod.nodeAffinity()).isNotEmpty();
    assertThat(pod.nodeAffinity().stream().anyMatch(term -> term.matches(node))).isEqualTo(matches);
  }

  @Test
  void nodeSelectorAndPreferences() {
    Pod pod =
        of(
            """
            nodeSelector: {pool: gpu}
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 7, preference: {matchExpressions: [{key: zone, operator: In, values: [z1]}]}}
            """);
    assertThat(pod.nodeSelector()).isEqualTo(Map.of("pool", "gpu"));
    assertThat(pod.nodePreferences())
        .containsExactly(NodePreference.of(Selector.of("zone", "z1"), 7));
  }

  @Test
  void podAffinity_withOwnLabelsAndNamespaces() {
    Pod pod =
        of(
            """
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: zone, labelSelector: {}, matchLabelKeys: [hash, absent], namespaces: [x]}
                - {topologyKey: rack}
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 9
                  podAffinityTerm: {topologyKey: host, labelSelector: {}, mismatchLabelKeys: [app], namespaceSelector: {}}
            """);
    Selector others = Selector.any().and("app", Selector.Operator.NOT_IN, List.of("web"));
    assertThat(pod.podAffinities())
        .containsExactly(
            PodAffinity.beside(Selector.of("hash", "h1"), "zone").withNamespaces(List.of("x")),
            PodAffinity.beside(Selector.none(), "rack"),
            PodAffinity.awayFrom(others, "host")
                .withNamespaceSelector(Selector.any())
                .preferred(9));
  }

  @Test
  void spread_withDefaultsAndEveryOption() {
    Pod pod =
        of(
            """
            topologySpreadConstraints:
            - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
            - maxSkew: 2
              topologyKey: rack
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchExpressions: [{key: hash, operator: In, values: [h1]}]}
              matchLabelKeys: [hash]
              minDomains: 3
              nodeAffinityPolicy: Ignore
              nodeTaintsPolicy: Honor
            """);
    assertThat(pod.spreads())
        .containsExactly(
            Spread.of(Selector.none(), "zone", 1),
            Spread.of(Selector.of("hash", "h1"), "rack", 2)
                .withRequired(false)
                .withMinDomains(3)
                .withHonorNodeAffinity(false)
                .withHonorTaints(true));
  }

  @Test
  void hostPorts_ofContainersAndSidecars() {
    String spec =
        """
        containers: [{ports: [{containerPort: 80}, {containerPort: 53, hostPort: 53, protocol: UDP, hostIP: 127.0.0.1}]}]
        initContainers: [{ports: [{hostPort: 1}]}, {restartPolicy: Always, ports: [{hostPort: 2}]}]
        """;
    assertThat(of(spec).hostPorts())
        .containsExactly(HostPort.of(53, "UDP", "127.0.0.1"), HostPort.of(2));
    assertThat(of(spec + "hostNetwork: true").hostPorts()).contains(HostPort.of(80));
  }
}

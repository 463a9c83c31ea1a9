package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FitDevicesTest {
  private static final String GANG = "berth.dev/gang: train, berth.dev/min-member: '2'";
  private static final String ONE_CARD =
      "devices: {requests: [{name: r, exactly: {deviceClassName: card}}]}";
  private static final String TEMPLATE =
      object("ResourceClaimTemplate", "card", "spec: {spec: {" + ONE_CARD + "}}");
  private static final String FROM_TEMPLATE =
      "resourceClaims: [{name: card, resourceClaimTemplateName: card}],";
  private static final String NAMED = "resourceClaims: [{name: card, resourceClaimName: held}],";
  private static final String CLUSTER =
      String.join(
          "\n- ",
          node("a", 0),
          node("b", 0),
          slice("a"),
          slice("b"),
          object(
              "DeviceClass",
              "card",
              "spec: {selectors: [{cel: {expression: \"device.driver == 'gpu.nvidia.com'\"}}]}"));
  private static final String HELD =
      object(
          "ResourceClaim",
          "held, finalizers: [resource.kubernetes.io/delete-protection]",
          "spec: {"
              + ONE_CARD
              + "}, status: {allocation: {devices: {results: [{request: r, driver: gpu.nvidia.com, pool: b, device: gpu-0}]},"
              + " nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}}}");

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  private static String object(String kind, String name, String rest) {
    return "{apiVersion: resource.k8s.io/v1, kind: %s, metadata: {name: %s}, %s}"
        .formatted(kind, name, rest);
  }

  private static String slice(String node) {
    return object(
        "ResourceSlice",
        node,
        "spec: {driver: gpu.nvidia.com, nodeName: %s, pool: {name: %<s}, devices: [{name: gpu-0}]}"
            .formatted(node));
  }

  private static String job(String spec) {
    return workload("Job", "parallelism: 2", GANG, spec, "cpu: 1");
  }

  @Test
  void template_givesEachPodAClaim() {
    String manifest = TEMPLATE + "\n---\n" + job(FROM_TEMPLATE);
    assertThat(files.fit(list(CLUSTER), manifest).out()).contains(" on a", " on b");
    assertThat(files.fit(list(CLUSTER, HELD), manifest).status()).isOne();
  }

  @Test
  void allocatedClaim_decidesTheNode_evenIfTheManifestStatesItAgain() {
    String manifest =
        list(
            object("ResourceClaim", "held", "spec: {" + ONE_CARD + "}"),
            pod("p", "", NAMED, "cpu: 1"));
    assertThat(files.fit(list(CLUSTER, HELD), manifest).out()).contains("default/p on b");
  }

  @Test
  void sharedClaim_putsReplicasOnOneNode() {
    String manifest =
        object("ResourceClaim", "held", "spec: {" + ONE_CARD + "}")
            + "\n---\n"
            + workload("Deployment", "replicas: 3", "", NAMED, "cpu: 1");
    Result result = files.fit(list(CLUSTER), manifest);
    assertThat(result.out().lines().filter(line -> line.contains(" on a"))).hasSize(3);
    assertThat(result.status()).isZero();
  }

  @Test
  void runningPod_isEvictedForItsClaimsCard() {
    String dump = list(pod("old", "", "nodeName: b, " + NAMED, "cpu: 1"), CLUSTER, HELD, TEMPLATE);
    Result result = files.fit(dump, job("priority: 10, " + FROM_TEMPLATE));
    assertThat(result.out()).contains("default/old", " on a", " on b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v1beta2", "v1alpha3"})
  void taintRule_keepsPodsOffItsDevices(String version) {
    String rule =
        object(
                "DeviceTaintRule",
                "ill",
                "spec: {deviceSelector: {pool: a}, taint: {key: ill, effect: NoSchedule}}")
            .replace("/v1", "/" + version);
    String manifest = list(TEMPLATE, pod("p", "", FROM_TEMPLATE, "cpu: 1"));
    assertThat(files.fit(list(rule, CLUSTER), manifest).out()).contains("default/p on b");
    assertThat(
            files
                .fit(
                    list(CLUSTER, HELD),
                    list(TEMPLATE, rule, pod("p", "", FROM_TEMPLATE, "cpu: 1")))
                .status())
        .isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    {deviceSelector: {selectors: [{cel: {expression: "1 +"}}]}, taint: {key: k, effect: NoSchedule}} | does not compile
    {deviceSelector: {node: a}, taint: {key: k, effect: NoSchedule}}                                 | "node"
    {deviceSelector: {}, taint: {key: k}}                                                            | effect
    """)
  void faultyTaintRule_isBadInput(String spec, String fault) {
    Result result =
        files.fit(list(CLUSTER, object("DeviceTaintRule", "ill", "spec: " + spec)), job(""));
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(fault);
  }

  @Test
  void extendedResourceThatAClaimServes_isCountedOnce() {
    String running =
        pod("old", "", "nodeName: b,", "nvidia.com/gpu: 1")
            .replaceFirst(
                "}$",
                ", status: {extendedResourceClaimStatus: {resourceClaimName: held, requestMappings: [{resourceName: nvidia.com/gpu, requestName: r}]}}}");
    String twoCards = slice("b").replace("{name: gpu-0}", "{name: gpu-0}, {name: gpu-1}");
    String dump = list(running, CLUSTER, twoCards, HELD, TEMPLATE);
    assertThat(files.fit(dump, job(FROM_TEMPLATE)).out()).contains(" on a", " on b with gpu");
  }

  @Test
  void podsThatFollowAnAllocation_areChargedForItOnce() {
    for (String max : List.of("0.5", "1")) {
      String policy =
          files.write("policy.yaml", "queues: [{name: default, max: {gpu: %s}}]".formatted(max));
      Result result =
          files.fit(
              list(CLUSTER, HELD),
              workload("Deployment", "replicas: 3", "", NAMED, "cpu: 1"),
              "--policy",
              policy);
      assertThat(result.out().lines().filter(line -> line.contains(" on b")))
          .as(result.out())
          .hasSize(max.equals("1") ? 3 : 0);
    }
  }

  @Test
  void dumpWithoutTemplates_saysWhatItLacks() {
    assertThat(files.fit(list(CLUSTER), job(FROM_TEMPLATE)).out())
        .contains("no list of resourceclaimtemplates");
  }

  @Test
  void olderVersion_isRefusedByName() {
    Result result =
        files.fit(
            list(CLUSTER), TEMPLATE.replace("/v1", "/v1beta1") + "\n---\n" + job(FROM_TEMPLATE));
    assertThat(result.err()).contains("apiVersion", "use resource.k8s.io/v1");
  }

  @Test
  void dumpWithoutTheClaimsOfRunningPods_isBadInput() {
    String running = pod("old", "", "nodeName: b, " + NAMED, "cpu: 1");
    Result result = files.fit(list(running, CLUSTER, TEMPLATE), job(FROM_TEMPLATE));
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("default/old", "add resourceclaims");

    assertThat(files.fit(list(running, node("b", 0)), job("")).status()).isZero();
  }

  @Test
  void podsThatShareAClaim_areEvictedTogether() {
    String dump =
        list(
            pod("old", "", "nodeName: b, " + NAMED, "cpu: 1"),
            pod("older", "", "nodeName: b, " + NAMED, "cpu: 1"),
            CLUSTER,
            HELD,
            TEMPLATE);
    assertThat(files.fit(dump, job("priority: 10, " + FROM_TEMPLATE)).out())
        .contains("evict 2 pods", "default/old on b", "default/older on b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    ResourceClaim         | spec: {devices: {requests: [{name: r, exactly: {cuont: 2}}]}}        | requests[0].exactly.cuont
    ResourceClaimTemplate | spec: {spec: {devices: {constraint: []}}}                            | devices.constraint
    DeviceClass           | spec: {selector: []}                                                 | spec.selector
    ResourceSlice         | spec: {driver: d, nodeName: a, pool: {name: p}, device: [{name: x}]} | spec.device
    """)
  void misspeltField_isBadInput(String kind, String rest, String place) {
    Result result = files.fit(list(CLUSTER), object(kind, "x", rest) + "\n---\n" + job(""));
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(place, "is not a field of Kubernetes");
  }

  @Test
  void containersClaimThatThePodLacks_isBadInput() {
    String manifest =
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {%s containers: [{name: c, resources: {claims: [{name: %s}]}}]}}";
    String dump = list(CLUSTER, TEMPLATE);
    assertThat(files.fit(dump, manifest.formatted(FROM_TEMPLATE, "card")).status()).isZero();
    assertThat(files.fit(dump, manifest.formatted(FROM_TEMPLATE, "crad")).err())
        .contains("resources.claims", "\"crad\"");
  }

  @Test
  void selectorWithAWrongDomain_isToldOfTheDomain() {
    String dump =
        list(CLUSTER).replace("{name: gpu-0}", "{name: gpu-0, attributes: {type: {string: gpu}}}");
    String template =
        TEMPLATE.replace(
                "Name: card",
                "Name: card, selectors: [{cel: {expression: \"device.attributes['%s'].%s == 'gpu'\"}}]")
            + "\n---\n"
            + job(FROM_TEMPLATE);
    assertThat(files.fit(dump, template.formatted("nvidia.com", "type")).out())
        .contains("device.attributes has no domain \"nvidia.com\", only gpu.nvidia.com");
    assertThat(files.fit(dump, template.formatted("gpu.nvidia.com", "tpye")).out())
        .contains("'tpye'");
  }

  @Test
  void wholeCardsAndSlices_areToldApart() {
    String sliced =
        "{apiVersion: v1, kind: Node, metadata: {name: sliced, labels: {nvidia.com/gpu.replicas: '2'}}, status: {allocatable: {cpu: 8, pods: 9, nvidia.com/gpu: 4}}}";
    String dump = list(node("whole", 1), sliced);
    assertThat(
            files
                .fit(dump, workload("Deployment", "replicas: 2", "", "", "nvidia.com/gpu: 1"))
                .out())
        .contains("on whole with gpu 0", "on sliced with a part of gpu");
    assertThat(files.fit(dump, pod("p", "", "", "nvidia.com/gpu: 2")).out())
        .contains("1 node with cards that are divided into parts, where the pod needs whole cards");
  }
}

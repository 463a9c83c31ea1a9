package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.plugin.Filter;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.session.PolicyFile;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Gates, Events, the read-only endpoints, and the policy file. */
class PolicyAndReportsTest {
  private final Rig rig = new Rig(false);

  @TempDir Path directory;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Path write(String policy) throws IOException {
    return Files.writeString(directory.resolve("policy.yaml"), policy);
  }

  private Pod gated(String name, String... gates) {
    Pod pod = rig.pod(name, 8, "queue", "q");
    pod.getSpec().setSchedulingGates(Stream.of(gates).map(PodSchedulingGate::new).toList());
    return pod;
  }

  @Test
  void gate_isLiftedWithinDemandAndKeptOverQuota() throws IOException {
    rig.apply(Policy.read(write("queues: [{name: q, max: {gpu: 16}}]")));
    rig.addNodes(8, "n");
    rig.show(
        gated("0-foreign-gate", PodState.GATE, "example.com/hold"),
        gated("a", PodState.GATE),
        gated("b", PodState.GATE),
        gated("c", PodState.GATE));
    rig.advance(2);
    assertThat(
            Stream.of("0-foreign-gate", "a", "b", "c").map(pod -> rig.patches(pod, PodState.GATE)))
        .containsExactly(0L, 1L, 1L, 0L);
    assertThat(rig.get("/demand")).startsWith("{\"pods\":[\"ml/b\"],\"heldByQuota\":[\"ml/c\"],");
    assertThat(rig.events("c")).isNotEmpty();
    rig.delete("b");
    rig.advance(1);
    assertThat(rig.patches("c", PodState.GATE)).isOne();
  }

  @Test
  void runningPodEditedToAnUnknownQueue_stillCountsInItsOwn() throws IOException {
    rig.apply(Policy.read(write("queues: [{name: q, max: {gpu: 4}}]")));
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 4, "queue", "q"));
    rig.schedule("a");
    Pod edited = new PodBuilder(rig.pods.get("a")).build();
    edited.getMetadata().getAnnotations().replaceAll((key, old) -> old.equals("q") ? "typo" : old);

    rig.show(edited, rig.pod("b", 4, "queue", "q"));

    assertThat(rig.get("/explain?pod=ml/b")).contains("QUEUE_LIMIT");
  }

  @Test
  void waitingPod_getsOneEventWithNumbersThoughFilterIsNeverCalled() {
    rig.addNodes(4, "n");
    Pod pod = rig.pod("a", 6);
    pod.getMetadata()
        .getOwnerReferences()
        .add(
            new OwnerReferenceBuilder()
                .withApiVersion("batch/v1")
                .withKind("Job")
                .withName("job")
                .withUid("j")
                .build());
    rig.show(pod);
    rig.advance(600);
    assertThat(rig.events("a"))
        .singleElement()
        .asString()
        .contains("Waiting", "6", "4")
        .containsOnlyOnce("short of gpu")
        .doesNotContain("#", "nvidia");
    assertThat(rig.events("job")).hasSize(1);
    JsonNode explained = Json.tree(rig.get("/explain?pod=ml/a"));
    assertThat(explained.at("/reasons/0/code").asString()).isEqualTo("NEVER_FITS");
    assertThat(explained.at("/nodes/n/reasons/0/free").toString()).isEqualTo("4000");
    assertThat(rig.get("/metrics")).contains("berth_pods{state=\"waiting\"} 1.0");
  }

  @Test
  void events_leaveAtALimitedRateAndReachEveryPod() {
    rig.addNodes(1, "n");
    rig.show(IntStream.range(0, 120).mapToObj(i -> rig.pod("p" + i, 2)).toArray(Pod[]::new));
    rig.advance(1);
    assertThat(rig.callsTo("events")).hasSize(50);
    rig.advance(2);
    assertThat(rig.callsTo("events")).hasSize(120);
  }

  @Test
  void policyFile_keepsTheOldOnErrorAndRetriesRejectedPodsWithTheNext() throws IOException {
    PolicyFile file =
        new PolicyFile(write("queues: [{name: old}]"), PluginCatalog.stock(), rig.metrics, null);
    file.begin(rig.loop.clusterEvents()::check, rig::apply);
    rig.addNodes(8, "n");
    write("queues: [{name: new, maxx: 1}]");
    file.reload(rig::apply);
    file.reload(rig::apply);
    rig.show(rig.pod("a", 1, "queue", "old"), rig.pod("b", 1, "queue", "new"));
    assertThat(List.of(rig.state("a"), rig.state("b"))).containsExactly("planned", "rejected");

    write("queues: [{name: old}, {name: new}]");
    file.reload(rig::apply);
    assertThat(rig.filter("b", "n")).isEqualTo("n");
    assertThat(rig.get("/metrics"))
        .contains("reloads_total{result=\"refused\"} 1.0", "reloads_total{result=\"applied\"} 1.0");
  }

  @Test
  void reloadedPolicy_mayNameTheCatalogsPlugins() throws IOException {
    PluginCatalog catalog =
        PluginCatalog.stock()
            .withFilter(
                "onlyB", args -> Filter.of("onlyB", (pod, node) -> node.name().equals("b")));
    PolicyFile file = new PolicyFile(write("scores: []"), catalog, rig.metrics, null);
    rig.addNodes(8, "a", "b");
    write("filters: [onlyB]");
    file.reload(rig::apply);
    rig.show(rig.pod("p", 1));
    assertThat(rig.filter("p", "a", "b")).isEqualTo("b");
  }

  @Test
  void queuesAndTenants_canBeLimitedToNamespaces() throws IOException {
    String policy =
        """
        queues: [{name: closed, namespaces: [other]}, {name: open, namespaces: [ml]}]
        tenantNamespaces: {red: [other], blue: [ml]}
        cells:
          physicalCluster:
            skuTypes: {G: {gpu: 1}}
            cellTypes: {NODE: {childCellType: G, childCellNumber: 8, isNodeLevel: true}}
            physicalCells: [{cellType: NODE, cellAddress: n0}, {cellType: NODE, cellAddress: n1}]
          virtualClusters:
            red: {virtualCells: [{cellType: NODE, cellNumber: 1}]}
            blue: {virtualCells: [{cellType: NODE, cellNumber: 1}]}
        """;
    rig.addNodes(8, "n0", "n1");
    rig.apply(Policy.read(write(policy)));
    rig.show(
        rig.pod("a", 1, "queue", "closed"),
        rig.pod("b", 1, "queue", "open"),
        rig.pod("c", 1, "tenant", "red"),
        rig.pod("d", 1, "tenant", "blue"));
    assertThat(Stream.of("a", "b", "c", "d").map(rig::state))
        .containsExactly("rejected", "planned", "rejected", "planned");
    assertThat(rig.get("/explain?pod=ml/c")).contains("is not open to namespace");

    Path misspelt = write(policy.replace("{red: [other]", "{rde: [other]"));
    assertThatThrownBy(() -> rig.apply(Policy.read(misspelt))).hasMessageContaining("rde");
  }

  @Test
  void reports_giveAmountsAsNumbersUnderTheCommandsKeys() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 6), rig.pod("b", 4), rig.pod("c", 1, "min-member", "1000000000"));
    rig.schedule("a");
    assertThat(rig.get("/audit")).contains("\"resource\":\"cpu\",\"perGpu\":4000,");
    assertThat(Json.tree(rig.get("/demand")).at("/requests/gpu").toString()).isEqualTo("4000");
    assertThat(Json.tree(rig.get("/explain?pod=ml/a")).at("/gang/pods").toString())
        .isEqualTo("[{\"name\":\"ml/a\",\"node\":\"n\",\"gpus\":[0,1,2,3,4,5]}]");
    JsonNode waiting = Json.tree(rig.get("/explain?pod=ml/b"));
    assertThat(waiting.at("/reasons/1").toString())
        .contains("\"resource\":\"gpu\",\"asked\":4000,\"free\":2000,\"shortfall\":2000");
    assertThat(waiting.at("/gang/neverFits").toString()).isEqualTo("false");
    JsonNode refusal = Json.tree(rig.get("/explain?pod=ml/c")).at("/reasons/0");
    assertThat(refusal.propertyNames()).isEqualTo(waiting.at("/reasons/0").propertyNames());
    assertThat(refusal.path("code").asString()).isEqualTo("INVALID_REQUEST");
  }

  @Test
  void shortageOfCards_isToldOnce() {
    rig.addNodes(8, "n0", "n1");
    rig.show(rig.member("a", 6, 3), rig.member("b", 6, 3), rig.member("c", 6, 3));
    rig.advance(2);
    assertThat(rig.events("c"))
        .last()
        .asString()
        .contains("is short of gpu on 2 nodes (needs 6, best has 2)")
        .doesNotContain("nvidia");
    assertThat(rig.get("/explain?pod=ml/c")).doesNotContain("nvidia", "#");
  }

  @Test
  void withinALabelThatNoNodeHas_namesTheLabel() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("a", 1, "within", "example.com/rack"));
    rig.advance(2);
    assertThat(List.of(rig.events("a").get(0), rig.get("/explain?pod=ml/a")))
        .allMatch(text -> text.contains("example.com/rack") && !text.contains("are no nodes"));
  }

  @Test
  void shareThatIsBoundWithoutBerth_getsAWarning() {
    rig.addNodes(8, "n");
    rig.show(rig.pod("ours", 0, "gpu-share", "0.5"), rig.pod("past", 0, "gpu-share", "0.5"));
    rig.schedule("ours");
    rig.show(new PodBuilder(rig.pods.get("past")).editSpec().withNodeName("n").endSpec().build());
    rig.advance(2);
    assertThat(rig.events("ours")).isEmpty();
    assertThat(rig.events("past")).singleElement().asString().contains("managedResources");
  }
}

package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuSet;
import dev.berth.formats.config.Policy;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Time slices and MIG instances of NVIDIA's device plugin. */
class DividedCardsTest {
  private static final String GPU = "nvidia.com/gpu";
  private static final Map<String, String> SLICED =
      Map.of(GPU + ".replicas", "10", GPU + ".product", "H100-SHARED", GPU + ".memory", "81559");

  private final Rig rig = new Rig(false);

  @TempDir Path directory;

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void node(String name, Map<String, String> labels, Map<String, Integer> resources) {
    NodeBuilder node =
        new NodeBuilder().withNewMetadata().withName(name).withLabels(labels).endMetadata();
    Map<String, Quantity> amounts = new HashMap<>(Map.of("cpu", new Quantity("999")));
    resources.forEach((resource, count) -> amounts.put(resource, new Quantity("" + count)));
    rig.nodes.put(name, node.withNewStatus().withAllocatable(amounts).endStatus().build());
    rig.loop.clusterEvents().nodeChanged(rig.nodes.get(name));
    rig.advance(3);
  }

  private Pod asking(String name, String resource, String... annotations) {
    Pod pod = rig.pod(name, 0, annotations);
    pod.getSpec()
        .getContainers()
        .get(0)
        .getResources()
        .getRequests()
        .put(resource, new Quantity("1"));
    return pod;
  }

  private long planned(int count, String resource, String... annotations) {
    IntStream.range(0, count).forEach(i -> rig.show(asking("p" + i, resource, annotations)));
    return IntStream.range(0, count).filter(i -> rig.state("p" + i).equals("planned")).count();
  }

  private void limitQueueToOneCard() throws IOException {
    rig.apply(
        Policy.read(
            Files.writeString(directory.resolve("p.yaml"), "queues: [{name: q, max: {gpu: 1}}]")));
  }

  @Test
  void slices_allRun_onTheIndicesOfRealCards_alsoAfterARestart() {
    node("n", SLICED, Map.of(GPU, 80));
    assertThat(planned(81, GPU)).isEqualTo(80);
    IntStream.range(0, 75).forEach(i -> rig.schedule("p" + i));
    rig.restart();
    IntStream.range(75, 80).forEach(i -> rig.schedule("p" + i));
    assertThat(
            IntStream.range(0, 80)
                .mapToObj(i -> rig.cards("p" + i))
                .collect(Collectors.groupingBy(it -> it, Collectors.counting())))
        .containsOnlyKeys("0", "1", "2", "3", "4", "5", "6", "7")
        .allSatisfy((card, pods) -> assertThat(pods).isEqualTo(10));
  }

  @Test
  void severalCards_areNeverSlices_andOneIsRealWhileAnyIs() {
    node("sliced", SLICED, Map.of(GPU, 20));
    node("real", Map.of(), Map.of(GPU, 3));
    rig.show(rig.pod("two", 2), rig.pod("one", 1), rig.pod("another", 1), rig.pod("twoMore", 2));
    assertThat(Stream.of("two", "one", "another").map(rig::schedule))
        .containsExactly("real", "real", "sliced");
    assertThat(rig.state("twoMore")).isEqualTo("waiting");
    rig.restart();
    rig.delete("two");
    rig.show(rig.pod("three", 3));
    assertThat(rig.state("three")).isEqualTo("waiting");
  }

  @Test
  void shareOfACard_stillRunsOnASlicedNode() {
    node("n", SLICED, Map.of(GPU, 10));
    assertThat(planned(3, GPU, "gpu-share", "0.5")).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({
    "nvidia.com/gpu.shared, 40, 10",
    "nvidia.com/mig-7g.80gb, 8, 1",
    "nvidia.com/mig-3g.40gb, 8, 2",
    "nvidia.com/mig-1g.10gb, 14, 7",
    "nvidia.com/mig-1g.6gb, 8, 4"
  })
  void parts_costTheirPartOfACardInQueues(String resource, int advertised, int inOneCard)
      throws IOException {
    node("n", SLICED, Map.of(GPU, 0, resource, advertised));
    limitQueueToOneCard();
    assertThat(planned(advertised, resource, "queue", "q")).isEqualTo(inOneCard);
  }

  @ParameterizedTest
  @ValueSource(strings = {GPU, GPU + ".shared"})
  void slices_keepTheirCost_overARestartWhileTheirCardsAreMissing(String resource) {
    node("n", SLICED, Map.of(resource, 10));
    planned(5, resource);
    IntStream.range(0, 5).forEach(i -> rig.schedule("p" + i));
    node("n", SLICED, Map.of(resource, 0));
    rig.restart();

    assertThat(rig.loop.state().dispatcher().placement("ml/p0#uid-p0").orElseThrow().gpuCost())
        .isEqualTo(100);
  }

  @Test
  void allInstancesOfOneProfile_countOnlyAsTheirCardInTheFairShare() throws IOException {
    node("n", Map.of(), Map.of(GPU, 3, "nvidia.com/mig-7g.80gb", 1));
    limitQueueToOneCard();
    planned(1, "nvidia.com/mig-7g.80gb", "queue", "q");

    assertThat(rig.get("/queues").replace(" ", "")).contains("\"dominantShare\":0.25");
  }

  @ParameterizedTest
  @ValueSource(strings = {GPU, "nvidia.com/mig-1g.10gb"})
  void shortageOfParts_isToldOnce_byTheResourcesName(String resource) {
    node("n", SLICED, Map.of(resource, 2));
    planned(3, resource);

    assertThat(rig.get("/explain?pod=ml/p2"))
        .contains("short of " + resource)
        .doesNotContain("device.plugin");
  }

  @Test
  void instancesUnderThePlainName_areNoWholeCards() throws IOException {
    node("n", Map.of(GPU + ".product", "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"), Map.of(GPU, 14));
    limitQueueToOneCard();
    assertThat(planned(9, GPU, "queue", "q")).isEqualTo(7);
  }

  @Test
  void wholeCardsBesideInstances_stayWhole() {
    node("n", Map.of(), Map.of(GPU, 2, "nvidia.com/mig-1g.10gb", 7));
    assertThat(planned(8, "nvidia.com/mig-1g.10gb")).isEqualTo(7);
    rig.show(rig.pod("two", 2));
    rig.schedule("two");
    assertThat(rig.cards("two")).isEqualTo("0,1");
  }

  @Test
  void recordOfTheFirstRelease_whichHasAReplicaAsItsCard_keepsThatSlice() {
    node("n", SLICED, Map.of(GPU, 40));
    Pod old = rig.pod("old", 1, "placement", "v1;gpus=37", "placement-uid", "uid-old");
    old.getSpec().setNodeName("n");
    rig.show(old);
    assertThat(rig.loop.state().dispatcher().placement("ml/old#uid-old").orElseThrow().gpus())
        .isEqualTo(GpuSet.of(3));
    assertThat(planned(40, GPU)).isEqualTo(39);
  }
}

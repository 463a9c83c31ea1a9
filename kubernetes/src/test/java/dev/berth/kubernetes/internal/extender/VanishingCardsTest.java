package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.berth.core.model.Gpu;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.translate.Names;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

final class VanishingCardsTest {
  private static final String MODEL = "nvidia.com/gpu.product";
  private static final String CARDS = "nvidia.com/gpu";

  private enum Loss {
    ALL_CARDS,
    SOME_CARDS,
    MODEL_LABEL,
    ALL_LABELS,
    NOT_READY,
    NODE
  }

  private enum Cells {
    NODES("", "fromNodes: {}", "8xH100"),
    RACKS("levels: [rack], ", "fromNodes: {}", "rack-2x8xH100.8xH100"),
    STATED(
        "",
        "physicalCluster: {cellTypes: {N: {childCellType: H100, childCellNumber: 8, isNodeLevel: true}}, physicalCells: ["
            + "{cellType: N, cellAddress: a1}, {cellType: N, cellAddress: a2}, {cellType: N, cellAddress: b1}, {cellType: N, cellAddress: b2}]}",
        "N");

    private final String policy;

    Cells(String levels, String hardware, String type) {
      String owns = "{virtualCells: [{cellType: " + type + ", cellNumber: 2}]}";
      policy =
          "{%scells: {%s, virtualClusters: {red: %s, blue: %<s}}}"
              .formatted(levels, hardware, owns);
    }
  }

  private final Rig rig = new Rig(Settings.Mode.EXTENDER, Set.of("berth"));
  @TempDir private Path folder;

  private Policy policy(String text) throws IOException {
    return Policy.read(Files.writeString(folder.resolve("policy.yaml"), text));
  }

  private void start(String policy) throws IOException {
    rig.addNodes(8, "a1", "a2", "b1", "b2");
    rig.nodes.forEach(
        (name, node) ->
            node.getMetadata().setLabels(Map.of(MODEL, "H100", "rack", name.substring(0, 1))));
    rig.policy = policy(policy);
    rig.restart();
  }

  private void report(Node node) {
    rig.nodes.put(node.getMetadata().getName(), node);
    rig.loop.clusterEvents().nodeChanged(node);
    pass(5);
  }

  private void pass(int seconds) {
    rig.advance(seconds);
    rig.loop.clusterEvents().refreshCells(rig.policy);
    rig.advance(1);
  }

  /** Returns the node as it was. */
  private Node lose(String name, Loss loss) {
    Node whole = rig.nodes.get(name);
    NodeBuilder node = new NodeBuilder(whole);
    switch (loss) {
      case ALL_CARDS ->
          report(node.editStatus().addToAllocatable(CARDS, new Quantity("0")).endStatus().build());
      case SOME_CARDS ->
          report(node.editStatus().addToAllocatable(CARDS, new Quantity("3")).endStatus().build());
      case MODEL_LABEL -> report(node.editMetadata().removeFromLabels(MODEL).endMetadata().build());
      case ALL_LABELS ->
          report(node.editMetadata().withLabels(Map.<String, String>of()).endMetadata().build());
      case NOT_READY ->
          report(
              node.editStatus()
                  .addNewCondition()
                  .withType("Ready")
                  .withStatus("Unknown")
                  .endCondition()
                  .endStatus()
                  .build());
      case NODE -> {
        rig.loop.clusterEvents().nodeDeleted(rig.nodes.remove(name));
        pass(5);
      }
    }
    return whole;
  }

  private boolean isGuaranteed(String pod) {
    return rig.loop
        .state()
        .dispatcher()
        .record(Names.ofPod(rig.pods.get(pod)))
        .orElseThrow()
        .guaranteed();
  }

  static Stream<Arguments> losses() {
    return Lists.cartesianProduct(
            List.<Object>of((Object[]) Cells.values()),
            List.<Object>of((Object[]) Loss.values()),
            List.<Object>of("briefly", "for long", "over a restart"))
        .stream()
        .map(row -> Arguments.of(row.toArray()));
  }

  @ParameterizedTest
  @MethodSource("losses")
  void gang_keepsItsGuarantee(Cells cells, Loss loss, String time) throws IOException {
    start(cells.policy);
    rig.show(
        rig.pod("x", 8, "tenant", "red", "gang", "g"),
        rig.pod("y", 8, "tenant", "red", "gang", "g"));
    String node = rig.schedule("x");
    rig.schedule("y");

    Node whole = lose(node, loss);
    if (time.equals("for long")) {
      pass(700);
    } else if (time.equals("over a restart")) {
      rig.restart();
      pass(5);
    }
    rig.show(rig.pod("cpu", 0));
    assertThat(rig.state("cpu")).isEqualTo("planned");
    report(whole);

    Pod rival = rig.pod("rival", 8, "tenant", "blue");
    rival.getSpec().setNodeSelector(Map.of("kubernetes.io/hostname", node));
    rig.show(rival, rig.pod("blue", 8, "tenant", "blue"));
    assertThat(List.of(isGuaranteed("x"), isGuaranteed("y"), isGuaranteed("blue")))
        .containsOnly(true);
    assertThat(rig.callsTo("eviction")).isEmpty();
    rig.assertNoFaults();
  }

  @ParameterizedTest
  @MethodSource("losses")
  void owner_waitsForIdleHardwareAndGetsItBack(Cells cells, Loss loss, String time)
      throws IOException {
    start(cells.policy);
    Node whole = lose("b2", loss);
    if (time.equals("for long")) {
      pass(700);
    } else if (time.equals("over a restart")) {
      rig.restart();
    }
    for (String name : List.of("red1", "red2", "blue1")) {
      rig.show(rig.pod(name, 8, "tenant", name.replaceAll("\\d", "")));
      rig.schedule(name);
    }
    rig.show(rig.pod("blue2", 8, "tenant", "blue"));
    report(whole);
    assertThat(rig.state("blue2")).isEqualTo("planned");
    assertThat(Stream.of("red1", "red2", "blue1", "blue2").map(this::isGuaranteed))
        .containsOnly(true);
    rig.assertNoFaults();
  }

  @Test
  void edit_mayKeepCellsThatLackHardwareButNotAskForMore() throws IOException {
    start(Cells.NODES.policy);
    lose("b2", Loss.NODE);
    rig.restart();
    rig.apply(policy(Cells.NODES.policy.replaceFirst("[{]", "{queues: [{name: added}], ")));
    assertThat(rig.get("/metrics")).contains("added");
    Policy greedy = policy(Cells.NODES.policy.replace("cellNumber: 2", "cellNumber: 3"));
    assertThatThrownBy(() -> rig.apply(greedy)).hasMessageContaining("lower the quotas");
  }

  @Test
  void queue_isChargedForAModelWhoseLabelIsGone() throws IOException {
    start("queues: [{name: default, max: {gpu/H100: 8}}]");
    rig.show(rig.pod("first", 8));
    lose(rig.schedule("first"), Loss.MODEL_LABEL);
    rig.show(rig.pod("second", 8));
    assertThat(rig.state("second")).isEqualTo("waiting");
  }

  @Test
  void newModel_takesEffectAtOnce() throws IOException {
    start("{}");
    report(
        new NodeBuilder(rig.nodes.get("b2"))
            .editMetadata()
            .addToLabels(MODEL, "B200")
            .endMetadata()
            .build());
    assertThat(rig.loop.state().dispatcher().snapshot().node("b2").orElseThrow().node().gpus())
        .extracting(Gpu::model)
        .containsOnly("B200");
  }
}

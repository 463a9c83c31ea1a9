package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.formats.config.PluginCatalog;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.StateMap;
import dev.berth.kubernetes.internal.session.PolicyFile;
import dev.berth.kubernetes.internal.session.UsageStore;
import dev.berth.kubernetes.internal.wire.Json;
import dev.berth.queue.QueueUsage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** What the state's ConfigMap carries over a restart. */
class StoredStateTest {
  private static final Path FROZEN = Path.of("../compatibility/samples/v1/state/config-map.json");

  private final Rig rig = new Rig(false);
  private ObjectNode stored;

  @TempDir Path directory;

  @BeforeEach
  void oneNode() {
    rig.addNodes(8, "n");
  }

  private Api.Answer serve(String method, String path, String body) {
    if (stored == null && !method.equals("POST")) {
      return new Api.Answer(404, "{}");
    }
    if (method.equals("POST")) {
      stored = (ObjectNode) Json.tree(body);
    } else if (method.equals("PATCH")) {
      stored.withObjectProperty("data").setAll((ObjectNode) Json.tree(body).get("data"));
    }
    return new Api.Answer(200, stored.toString());
  }

  private StateMap map() {
    return new StateMap(this::serve, "berth-system", "berth-state");
  }

  private PolicyFile startWith(String policy) throws IOException {
    Path file = Files.writeString(directory.resolve("policy.yaml"), policy);
    return new PolicyFile(file, PluginCatalog.stock(), rig.metrics, map());
  }

  /** Which of two queues gets the only node. The first has the older pod. */
  private String winner() {
    rig.show(rig.pod("a", 8, "queue", "a"), rig.pod("b", 8, "queue", "b"));
    return rig.state("a").equals("planned") ? "a" : "b";
  }

  @Test
  void policyThatIsBadAtARestart_givesWayToTheLastGoodOne_andIsReportedOnce() throws IOException {
    Files.writeString(directory.resolve("cells.yaml"), "fromNodes: {}");
    startWith("{cells: cells.yaml, queues: [{name: old}]}")
        .begin(rig.loop.clusterEvents()::check, rig::apply);
    Files.delete(directory.resolve("cells.yaml"));
    rig.restart();

    PolicyFile file = startWith("queues: [{name: new, maxx: 1}]");
    file.begin(rig.loop.clusterEvents()::check, rig::apply);
    rig.show(rig.pod("a", 1, "queue", "old"), rig.pod("b", 1, "queue", "new"));
    assertThat(List.of(rig.state("a"), rig.state("b"))).containsExactly("planned", "rejected");
    assertThat(file.takeRefusal()).contains("maxx");
    file.reload(rig::apply);
    assertThat(file.takeRefusal()).isEmpty();
  }

  @Test
  void badPolicyWithNoEarlierOne_schedulesNothingUntilItIsMended() throws IOException {
    PolicyFile file = startWith("queues: 7");
    assertThatThrownBy(() -> file.begin(rig.loop.clusterEvents()::check, rig::apply))
        .hasMessageContaining("queues");
    Files.writeString(directory.resolve("policy.yaml"), "queues: [{name: a}]");
    file.reload(null);
    file.begin(rig.loop.clusterEvents()::check, rig::apply);
    assertThat(rig.loop.state().queues().usage()).map(QueueUsage::name).contains("a");
  }

  @ParameterizedTest
  @CsvSource({"true, b", "false, a"})
  void queueThatHadTheClusterBeforeARestart_goesLast(boolean restores, String first)
      throws IOException {
    PolicyFile file = startWith("{usageHalfLife: 1h, queues: [{name: a}, {name: b}]}");
    file.begin(rig.loop.clusterEvents()::check, rig::apply);
    rig.show(rig.pod("hog", 8, "queue", "a"));
    rig.schedule("hog");
    rig.advance(600);
    rig.delete("hog");
    new UsageStore(map()).save(rig.loop.state());

    rig.restart();
    file.begin(rig.loop.clusterEvents()::check, rig::apply);
    if (restores) {
      new UsageStore(map()).restore(rig.loop.state());
    }
    assertThat(winner()).isEqualTo(first);
  }

  @Test
  void frozenSample_opensWhole() throws IOException {
    stored = (ObjectNode) Json.tree(Files.readString(FROZEN));
    startWith("not: valid").begin(rig.loop.clusterEvents()::check, rig::apply);
    new UsageStore(map()).restore(rig.loop.state());
    assertThat(rig.loop.state().dispatcher().usageHistory()).hasSize(2);
    assertThat(winner()).isEqualTo("b");
  }
}

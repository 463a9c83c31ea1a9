package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.formats.InputException;
import dev.berth.formats.config.HivedConfig;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import dev.berth.formats.trace.ClusterFile;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.scoring.Scores;
import dev.berth.topology.Chain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PolicySamplesTest {
  private static Path jar;
  private static PluginCatalog plugins;
  private static Policy policy;

  @BeforeAll
  static void buildPluginsAndRead(@TempDir Path folder) {
    Path sources = Samples.v1("plugins");
    Path classes = folder.resolve("classes");
    jar = folder.resolve("plugins.jar");
    tool(
        "javac",
        "-proc:none",
        "-cp",
        System.getProperty("java.class.path"),
        "-d",
        classes,
        sources.resolve("Avoid.java"),
        sources.resolve("Favourite.java"));
    tool("jar", "cf", jar, "-C", classes, ".", "-C", sources, "META-INF");
    plugins = PluginCatalog.load(List.of(jar));
    policy = Policy.read(Samples.v1("policy/policy.yaml"), plugins);
  }

  @Test
  void scores_rateAsTheSameOnesMadeInJava() {
    Profile expected =
        Profile.empty()
            .plus(Scores.balancedAllocation(Map.of("cpu", 1, "memory", 2, "gpu", 3)).unrounded(), 2)
            .plus(Scores.balanceChange(Map.of("cpu", 1, "gpu", 2)).unrounded(), 3)
            .plus(Scores.leastAllocated(Map.of("memory", 1)), 4)
            .plus(Scores.mostAllocated(Map.of("cpu", 1, "memory", 1)), 1)
            .plus(
                Scores.requestedToCapacityRatio(Map.of("gpu", 1), Map.of(0, 9, 70, 2)).unrounded(),
                1)
            .plus(Scores.bestFit(Resources.parse(Map.of("cpu", "96", "gpu", "4"))).unrounded(), 1)
            .plus(Scores.packing(), 1)
            .plus(Scores.berth(), 1)
            .plus(Scores.fgd(), 1)
            .plus(Scores.idleGpuAvoidance(), 1)
            .plus(Scores.nodeAffinity(), 1)
            .plus(Scores.taintToleration(), 1)
            .plus(Scores.podAffinity(), 1)
            .plus(Scores.topologySpread(), 1)
            .plus(plugins.scores().get("Favourite").apply(Map.of("node", "n2")), 7);

    assertThat(weights(policy.profile())).isEqualTo(weights(expected));
    assertThat(parts(policy.profile()))
        .isEqualTo(parts(expected))
        .last()
        .extracting(ScorePart::score)
        .isEqualTo(100.0);
  }

  @Test
  void defaultScores_leaveRoomForOthers() {
    Profile profile = Policy.read(Samples.v1("policy/from-nodes.yaml"), plugins).profile();

    assertThat(weights(profile))
        .containsAll(weights(Scores.defaultProfile()))
        .endsWith("Favourite 9999");
  }

  @Test
  void levelsQueuesAndNamespaces_areRead() {
    Queue research =
        Queue.builder("research")
            .guaranteed(Resources.parse(Map.of("gpu", "6", "cpu", "48")))
            .max(Resources.parse(Map.of("gpu", "8", "memory", "1Ti")))
            .weight(2.5)
            .namespace("ml")
            .child(Queue.builder("vision").guaranteed(Resources.none().with("gpu", "4")).build())
            .build();

    assertThat(policy.levels()).containsExactly("zone", "rack");
    assertThat(policy.queues()).containsExactly(research, Queue.builder("serving").build());
    assertThat(policy.tenantAdmits("red", "vision")).isTrue();
    assertThat(policy.tenantAdmits("red", "web")).isFalse();
    assertThat(policy.tenantAdmits("blue", "web")).isTrue();
  }

  @Test
  void filtersCellsAndTimes_takeEffect() throws IOException {
    Samples.play(
        Samples.v1("policy/under-policy.yaml"),
        "--policy",
        Samples.v1("policy/policy.yaml"),
        "--plugins",
        jar);
  }

  @Test
  void cells_fromNodes_followTheLinkMatrix() {
    List<Node> nodes =
        List.of(
            Node.builder("a").gpus(4, "A100").label("rack", "one").build(),
            Node.builder("t").gpus(2, "T4").label("rack", "two").build());

    Chain chain =
        Policy.read(Samples.v1("policy/from-nodes.yaml"), plugins).cells(nodes).chains().stream()
            .filter(each -> each.cardType().equals("A100"))
            .findFirst()
            .orElseThrow();

    assertThat(chain.types()).containsExactly("A100", "2xA100-group", "4xA100", "rack-1x4xA100");
    assertThat(chain.cards()).containsExactly(List.of(0, 2, 1, 3));
    assertThat(chain.quotas())
        .extracting("tenant", "level", "count")
        .containsExactly(tuple("red", 1, 1));
  }

  @Test
  void cellConfig_isReadWhole() {
    var cells = HivedConfig.read(Samples.v1("cells/cells.yaml"));
    Chain rack =
        cells.chains().stream()
            .filter(chain -> chain.name().equals("RACK"))
            .findFirst()
            .orElseThrow();

    assertThat(cells.tenants()).containsExactlyInAnyOrder("red", "blue", "green");
    assertThat(cells.chains())
        .extracting(Chain::cardType)
        .containsExactlyInAnyOrder("A100", "T4", "V100");
    assertThat(rack.types()).containsExactly("A100", "SOCKET", "NODE", "RACK");
    assertThat(rack.sizes()).containsExactly(1, 2, 4, 8);
    assertThat(rack.nodeLevel()).isEqualTo(2);
    assertThat(rack.nodes()).containsExactly("n1", "n2");
    assertThat(rack.cards()).containsExactly(List.of(0, 2, 1, 3), List.of(0, 1, 2, 3));
    assertThat(rack.sku().without(Resource.GPU))
        .isEqualTo(Resources.parse(Map.of("cpu", "8", "memory", "64Gi")));
    assertThat(rack.quotas())
        .extracting("tenant", "level", "count")
        .containsExactly(tuple("red", 1, 2));
    assertThat(rack.pins())
        .extracting("id", "tenant", "level", "index")
        .containsExactly(tuple("lab", "blue", 2, 1));
  }

  @Test
  void cellConfig_inJsonAndTheOlderSpelling_isRead() {
    Chain chain = HivedConfig.read(Samples.v1("cells/older-spelling.json")).chains().get(0);

    assertThat(chain.nodes()).containsExactly("k1");
    assertThat(chain.sku()).isEqualTo(Resources.none().with("cpu", "4.5"));
  }

  @Test
  void laterVersion_isRefusedByEveryReader(@TempDir Path folder) throws IOException {
    Path later = Files.writeString(folder.resolve("later.yaml"), "novelty: 1\nversion: 999\n");

    for (Consumer<Path> reader :
        List.<Consumer<Path>>of(Policy::read, ClusterFile::read, HivedConfig::read)) {
      assertThatExceptionOfType(InputException.class)
          .isThrownBy(() -> reader.accept(later))
          .withMessageContaining("999")
          .satisfies(error -> assertThat(error.key()).isEqualTo("version"));
    }
  }

  private static List<String> weights(Profile profile) {
    return profile.scores().stream()
        .map(each -> each.score().name() + " " + each.weight())
        .toList();
  }

  private static List<ScorePart> parts(Profile profile) {
    Dispatcher dispatcher = Dispatcher.builder().profile(profile).build();
    dispatcher.putNode(Node.builder("n2").cpu("37").memory("91Gi").gpus(3, "A100").build());
    Pod pod = Pod.builder("pod").cpu("5").memory("53Gi").gpus(1).build();
    return dispatcher.verdicts(Gang.of(pod)).get(0).scores();
  }

  private static void tool(String name, Object... args) {
    String[] words = Stream.of(args).map(String::valueOf).toArray(String[]::new);
    assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, words))
        .isZero();
  }
}

package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.berth.core.model.GangInfo;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.scoring.Scores;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PluginContractTest {
  private static PluginContract score(Score score) {
    return PluginContract.ofScore(() -> score);
  }

  private static PluginContract declared(
      Reads reads, Function<Pod, Object> key, ToDoubleBiFunction<Pod, NodeView> rating) {
    return score(
        (pod, cluster) ->
            NodeScore.declared(reads, key.apply(pod), node -> rating.applyAsDouble(pod, node)));
  }

  private static double cpuUsed(long used) {
    return Math.min(100, used / 320.0);
  }

  /** Scores the cpu in use, under these bounds. */
  private record Bounded(double max, ToLongFunction<NodeRange> mostUsed) implements NodeScore {
    @Override
    public double score(NodeView node) {
      return cpuUsed(node.used(Resource.CPU));
    }

    @Override
    public double max(NodeRange nodes) {
      return cpuUsed(mostUsed.applyAsLong(nodes));
    }

    @Override
    public Reads reads() {
      return Reads.NODE_STATE;
    }
  }

  /** Changes once in a hundred submissions, and may keep that to itself. */
  private static final class SlowLearner implements Score {
    private final boolean tells;
    private int seen;

    SlowLearner(boolean tells) {
      this.tells = tells;
    }

    @Override
    public boolean onSubmit(Pod pod, ClusterView cluster) {
      return ++seen % 100 == 0 && tells;
    }

    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      return NodeScore.declared(Reads.NODE_SPEC, "", node -> Math.min(100, seen / 100));
    }
  }

  /** Remembers the first pod that it is asked about, so it agrees with itself for ever after. */
  private static Score firstImpression() {
    List<Pod> first = new ArrayList<>();
    return (pod, cluster) -> {
      first.add(pod);
      return node -> first.get(0).gpuClaims().size();
    };
  }

  private static Score drifting() {
    AtomicInteger calls = new AtomicInteger();
    return (pod, cluster) -> {
      int era = Math.min(1, calls.incrementAndGet() / 12);
      return NodeScore.declared(Reads.NODE_SPEC, "", node -> era);
    };
  }

  private static final class AlwaysCardZero implements GpuScore {
    @Override
    public double score(NodeView node, GpuClaim claim, GpuSet gpus) {
      return 1;
    }

    @Override
    public GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
      return node.healthyGpus().lowest(claim.count());
    }
  }

  static Stream<Arguments> brokenPlugins() {
    Random chance = new Random(1);
    String range = "not a number from 0 to 100";
    String missesPod = "its key misses something that it reads from the pod";
    return Stream.of(
        arguments("it throws", 1, score(Score.of("s", (pod, node) -> node.label("zone").length()))),
        arguments("prepare returned null", 0, score((pod, cluster) -> null)),
        arguments(
            "scores NaN",
            1,
            score(
                Score.of(
                    "s",
                    (pod, node) -> 100.0 * node.idleGpus().size() / node.healthyGpus().size()))),
        arguments(
            range,
            1,
            score(
                Score.of(
                    "s",
                    (pod, node) ->
                        100.0 * node.used(Resource.CPU) / node.allocatable(Resource.CPU)))),
        arguments(
            range,
            1,
            score((pod, cluster) -> (GpuScore) (node, claim, gpus) -> 30.0 * gpus.size())),
        arguments(
            "max() is false",
            1,
            score((pod, cluster) -> new Bounded(10, nodes -> nodes.maxUsed(Resource.CPU)))),
        arguments(
            "max() is 101",
            1,
            score((pod, cluster) -> new Bounded(101, nodes -> nodes.maxUsed(Resource.CPU)))),
        arguments(
            "max(NodeRange) is false",
            2,
            score((pod, cluster) -> new Bounded(100, nodes -> nodes.minUsed(Resource.CPU)))),
        arguments(
            "chooses cards that it may not", 1, score((pod, cluster) -> new AlwaysCardZero())),
        arguments("not pure", 1, score(Score.of("s", (pod, node) -> chance.nextDouble()))),
        arguments("not pure", 1, PluginContract.ofScore(PluginContractTest::firstImpression)),
        arguments("not pure", 1, PluginContract.ofScore(PluginContractTest::drifting)),
        arguments(
            "with those in turn: 100\n", 1, PluginContract.ofScore(() -> new SlowLearner(false))),
        arguments(
            "two keys, of int[]",
            0,
            declared(Reads.NODE_SPEC, pod -> new int[] {pod.priority()}, (pod, node) -> 0)),
        arguments(
            "key holds the pod's name", 0, declared(Reads.NODE_SPEC, pod -> pod, (pod, node) -> 0)),
        arguments(
            "when its name differs",
            1,
            declared(Reads.NODE_SPEC, pod -> "", (pod, node) -> pod.name().length())),
        arguments(
            "when its priority differs",
            1,
            declared(Reads.NODE_SPEC, Pod::labels, (pod, node) -> pod.priority() > 0 ? 1 : 0)),
        arguments(
            "when its assumed request differs",
            1,
            declared(
                Reads.NODE_SPEC,
                pod -> "",
                (pod, node) -> cpuUsed(pod.assumedRequest(Resource.CPU)))),
        arguments(
            missesPod,
            1,
            declared(
                    Reads.NODE_SPEC,
                    pod -> pod.labels().containsKey("set"),
                    (pod, node) ->
                        Objects.equals(pod.labels().get("set"), node.label("disk")) ? 1 : 0)
                .withPodLabel("set", "x", "y")
                .withNodeLabel("disk", "x", "y")),
        arguments(
            "declares Reads.NODE_SPEC, but",
            1,
            declared(Reads.NODE_SPEC, pod -> "", (pod, node) -> node.idleGpus().size())),
        arguments(
            "declares Reads.NODE_SPEC, but",
            1,
            PluginContract.ofFilter(
                () ->
                    (pod, cluster) ->
                        NodeFilter.declared(
                            Reads.NODE_SPEC, "", node -> node.placements().size() < 2))),
        arguments(
            "It declares Reads.NODE_STATE, and prepare calls ClusterView.placements",
            2,
            score(
                (pod, cluster) -> {
                  int pods = cluster.placements().size();
                  return NodeScore.declared(Reads.NODE_STATE, "", node -> pods);
                })),
        arguments(
            "calls ClusterView.placements, which Reads.NODE_STATE does not cover",
            1,
            score(
                (pod, cluster) ->
                    NodeScore.declared(
                        Reads.NODE_STATE,
                        cluster.nodes().size(),
                        node -> cluster.placements().size()))),
        arguments(
            "calls NodeView.name of node",
            2,
            score(
                (pod, cluster) -> {
                  List<NodeView> all = cluster.nodes();
                  return NodeScore.declared(
                      Reads.NODE_STATE, "", node -> all.get(0).name().isEmpty() ? 1 : 0);
                })),
        arguments(
            "calls DomainCounts.at, which Reads.NODE_STATE does not cover",
            1,
            PluginContract.ofFilter(
                () ->
                    (pod, cluster) -> {
                      DomainCounts counts =
                          cluster.count(pod, PodAffinity.beside(Selector.any(), "zone"));
                      return NodeFilter.declared(
                          Reads.NODE_STATE, pod.namespace(), node -> counts.at(node) == 0);
                    })),
        arguments(
            "calls ClusterView.nodes",
            1,
            score(
                (pod, cluster) ->
                    NodeScore.declared(
                        Reads.NODE_STATE,
                        "",
                        (GpuScore) (node, claim, gpus) -> cluster.nodes().size()))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("brokenPlugins")
  void brokenPlugin_isCaughtOnTheFewestNodesThatShowIt(
      String message, int nodes, PluginContract contract) {
    AssertionError error = catchThrowableOfType(AssertionError.class, contract::verify);
    assertThat(error).hasMessageContainingAll("breaks the contract", message);

    assertThat(error.getMessage().lines().filter(line -> line.startsWith("- node"))).hasSize(nodes);
  }

  private static Arguments reading(String method, Consumer<NodeView> read) {
    return arguments(method, read);
  }

  static Stream<Arguments> usage() {
    return Stream.of(
        reading("used", node -> node.used(Resource.CPU)),
        reading("assumed", node -> node.assumed(Resource.CPU)),
        reading("free", node -> node.free(Resource.CPU)),
        reading("idleGpus", NodeView::idleGpus),
        reading("freeGpuShare", node -> node.freeGpuShare(0)),
        reading("freeGpuMemory", node -> node.freeGpuMemory(0)),
        reading("placements", NodeView::placements));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("usage")
  void usageReadUnderNodeSpec_isNamed_thoughNoAnswerShowsIt(
      String method, Consumer<NodeView> read) {
    Function<NodeView, Integer> zero =
        node -> {
          read.accept(node);
          return 0;
        };
    GpuScore ofCards = (node, claim, gpus) -> zero.apply(node);

    assertThat(
            List.of(
                PluginContract.ofFilter(
                    () ->
                        Filter.declared(
                            "f", Reads.NODE_SPEC, pod -> "", (key, node) -> zero.apply(node) == 0)),
                declared(Reads.NODE_SPEC, pod -> "", (pod, node) -> zero.apply(node)),
                score((pod, cluster) -> NodeScore.declared(Reads.NODE_SPEC, "", ofCards))))
        .allSatisfy(
            contract ->
                assertThatThrownBy(contract::verify)
                    .hasMessageContaining(
                        "calls NodeView." + method + ", which Reads.NODE_SPEC does not cover"));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 16})
  void faultForOneCardCountAlone_isCaught(int cards) {
    Filter adjacentCards =
        Filter.declared(
            "adjacent",
            Reads.NODE_SPEC,
            pod -> pod.gpuClaims().equals(List.of(GpuClaim.whole(cards))) ? cards : null,
            (count, node) -> (node.idleGpus().bits() & node.idleGpus().bits() >> 1) != 0);

    assertThatThrownBy(PluginContract.ofFilter(() -> adjacentCards).withCases(36)::verify)
        .hasMessageContainingAll("NodeView.idleGpus", "gpu " + cards + ")");
  }

  static Stream<Function<GangInfo, Object>> gangFields() {
    return Stream.of(
        GangInfo::name, GangInfo::priority, GangInfo::queue, GangInfo::tenant, GangInfo::runtime);
  }

  @ParameterizedTest
  @MethodSource("gangFields")
  void gangsField_mustBeInTheKey(Function<GangInfo, Object> field) {
    ToDoubleBiFunction<Pod, NodeView> rating =
        (pod, node) -> Math.floorMod(pod.gang().map(field).hashCode(), 97);

    assertThatThrownBy(declared(Reads.NODE_SPEC, pod -> pod.gang().isPresent(), rating)::verify)
        .hasMessageContainingAll("misses something", "when its gang differs");
    declared(Reads.NODE_SPEC, pod -> pod.gang().map(field), rating).withCases(30).verify();
  }

  @Test
  void keyThatIsThePodUnderAnotherName_missesItsGang() {
    assertThatThrownBy(
            declared(
                    Reads.NODE_SPEC,
                    pod -> pod.withName("any"),
                    (pod, node) -> pod.priority() > 0 ? 1 : 0)
                ::verify)
        .hasMessageContaining("when its gang differs");
  }

  @Test
  void usersOwnPods_keepTheirGangs() {
    Pod urgent = Pod.builder("p").build().withGang(GangInfo.of("g", 0).withQueue("urgent"));
    PluginContract contract =
        declared(
            Reads.NODE_SPEC,
            pod -> "",
            (pod, node) ->
                pod.gang().filter(gang -> gang.queue().equals("urgent")).isPresent() ? 1 : 0);

    assertThatThrownBy(contract.withPods(urgent)::verify)
        .hasMessageContainingAll("when its gang differs", "in queue urgent");
  }

  @Test
  void readsThatTheDeclarationCovers_pass() {
    declared(
            Reads.NODE_SPEC,
            pod -> "",
            (pod, node) ->
                Stream.of(
                        node.node(),
                        node.name(),
                        node.label("zone"),
                        node.gpu(0),
                        node.healthyGpus(),
                        node.allocatable(Resource.CPU))
                    .filter(Objects::nonNull)
                    .count())
        .verify();
    score(
            (pod, cluster) -> {
              List<NodeView> all = cluster.nodes();
              return node -> all.indexOf(node) + (all.get(0).idleGpus().isEmpty() ? 0 : 1);
            })
        .verify();
  }

  static Stream<Arguments> untriedPlugins() {
    PluginContract ofLabel =
        PluginContract.ofFilter(
            () ->
                Filter.of(
                    "f",
                    (pod, node) -> pod.kind() == Pod.Kind.BATCH && node.label("spot") == null));
    return Stream.of(
        arguments("skipped every pod", score((pod, cluster) -> NodeScore.skip())),
        arguments(
            "it always scores 0.0",
            score(Score.of("s", (pod, node) -> pod.labels().containsKey("x") ? 1 : 0))),
        arguments("withNodeLabel(\"spot\", ...)", ofLabel),
        arguments(
            "no pod fitted",
            ofLabel
                .withPods(Pod.builder("p").request("fpga", "1").build())
                .withNodes(Node.builder("n").build())),
        arguments(
            "it rates cards",
            PluginContract.ofScore(Scores::berth).withPods(Pod.builder("p").cpu("1").build())));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("untriedPlugins")
  void pluginThatNoCaseExercises_doesNotPass(String message, PluginContract contract) {
    assertThatThrownBy(contract.withCases(20)::verify)
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("was not really tested", message);
  }

  static IntStream everyStockScore() {
    return IntStream.range(0, Plugins.stockScores().size());
  }

  @ParameterizedTest
  @MethodSource("everyStockScore")
  void stockScore_keepsTheContract(int index) {
    PluginContract.ofScore(() -> Plugins.stockScores().get(index)).verify();
  }

  @Test
  void stockScores_includeEveryFactory() {
    assertThat(Plugins.stockScores())
        .extracting(Score::name)
        .containsAll(
            Stream.of(Scores.class.getMethods())
                .filter(method -> Score.class.isAssignableFrom(method.getReturnType()))
                .map(Method::getName)
                .toList());
  }

  @Test
  void honestPlugins_pass() {
    PluginContract.ofScore(() -> new SlowLearner(true)).verify();
    score((pod, cluster) -> new Bounded(100, nodes -> nodes.maxUsed(Resource.CPU))).verify();
  }

  @Property(seed = "1", tries = 3)
  void contract_runsInAProperty_onTheUsersOwnNodesAndPods(
      @ForAll @IntRange(min = 1, max = 3) int spare, @ForAll long seed) {
    Resource fpga = Resource.of("acme.com/fpga");
    PluginContract.ofFilter(
            () ->
                (pod, cluster) ->
                    NodeFilter.declared(Reads.NODE_STATE, "", node -> node.free(fpga) > spare))
        .withNodes(
            Arbitraries.integers()
                .between(1, 6)
                .map(count -> Node.builder("n").allocatable(fpga, count).build()))
        .withPods(Pod.builder("p").request(fpga, 1).build())
        .withSeed(seed)
        .withCases(30)
        .verify();
  }
}

package dev.berth.formats.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.formats.InputException;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import dev.berth.topology.Chain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigTest {
  @TempDir Path folder;

  @Test
  void hivedConfig_isReadAsPeopleWriteIt() throws IOException {
    Path file =
        write(
            """
        kubeApiServerAddress: http://cluster.invalid:8080
        webServerAddress: ":9096"
        forcePodBindThreshold: 3
        templates:
          pair: &pair {childCellNumber: 2}
        physicalCluster:
          gpuTypes:
            K80: {gpu: 1, cpu: 5, memory: 56Gi}
          cellTypes:
            NODE: {<<: *pair, childCellType: K80, isNodeLevel: true}
            RACK: {<<: *pair, childCellType: NODE}
          physicalCells:
          - cellType: RACK
            pinnedCellId: ""
            cellChildren:
            - {cellAddress: 1.10, cellChildren: null}
            - {cellAddress: 007, cellChildren: [cellAddress: 9, {cellAddress: 8, pinnedCellId: p}]}
        virtualClusters:
          idle:
          red:
            virtualCells: [&node {cellType: RACK.NODE, cellNumber: 1}]
            pinnedCells: [pinnedCellId: p]
        """);
    assertThat(HivedConfig.read(file).tenants()).containsExactly("idle", "red");
    Chain chain = HivedConfig.read(file).chains().get(0);
    assertThat(chain.nodes()).containsExactly("1.10", "007");
    assertThat(chain.cards()).containsExactly(List.of(0, 1), List.of(9, 8));
    assertThat(chain.sku().get(Resource.CPU)).isEqualTo(5000);
    assertThat(chain.quotas())
        .extracting(Chain.Quota::tenant, Chain.Quota::level, Chain.Quota::count)
        .containsExactly(tuple("red", 1, 1));
    assertThat(chain.pins())
        .extracting(Chain.Pin::id, Chain.Pin::tenant, Chain.Pin::level, Chain.Pin::index)
        .containsExactly(tuple("p", "red", 0, 3));
  }

  @Test
  void badHivedConfig_getsOneErrorWithEveryProblem_andNoneThatFollowsFromAnother()
      throws IOException {
    Path file =
        write(
            """
        physicalCluster:
          gpuTypes: {A100: {cpu: lots}}
          cellTypes:
            NODE: {childCellNumber: 2, childCellType: A100, isNodeLevl: true}
            R.K: {childCellType: NODE, childCellNumber: 0}
          physicalCells:
          - oops
          - {cellType: NODE, cellAddress: a, reservationId: p}
          - {cellType: NODE, cellAddress: a}
        virtualClusters:
          a.b:
            virtualCells:
            - {cellType: NODE, cellNumber: two}
            - {cellType: NODE, cellNumber: 9}
            reservedCells: [pinnedCellId: p]
        """);
    InputException error = catchThrowableOfType(InputException.class, () -> HivedConfig.read(file));
    assertThat(error.problems())
        .extracting(problem -> problem.line() + " " + problem.key())
        .containsExactly(
            "2 physicalCluster.gpuTypes.A100.cpu",
            "4 physicalCluster.cellTypes.NODE.isNodeLevl",
            "5 physicalCluster.cellTypes.R.K.childCellNumber",
            "7 physicalCluster.physicalCells[0]",
            "8 physicalCluster.physicalCells[1].reservationId",
            "9 physicalCluster.physicalCells[2].cellAddress",
            "13 virtualClusters.a.b.virtualCells[0].cellNumber",
            "14 virtualClusters.a.b.virtualCells[1].cellNumber",
            "15 virtualClusters.a.b.reservedCells");
    assertThat(error)
        .hasMessageStartingWith(file + " has 9 problems:\n  " + file + ":2: ")
        .hasMessageContainingAll(
            "did you mean \"isNodeLevel\"",
            "rename it to pinnedCellId",
            "rename it to pinnedCells");
  }

  @Test
  void policy_refusesAnotherDispatchersQueues_andChangesNothing() throws IOException {
    Queues old = Queues.of();
    Dispatcher earlier = Dispatcher.builder().queues(old).build();
    Dispatcher restarted = Dispatcher.builder().queues(Queues.of()).build();
    Policy policy = Policy.read(write("queues: [name: q]"));

    assertThatThrownBy(() -> policy.applyTo(restarted, old))
        .hasMessageContaining("not the dispatcher's");

    assertThat(earlier.queues()).contains(old);
    assertThat(old.usage()).hasSize(1);
  }

  @Test
  void policy_configuresADispatcher_andReplacesItsSettingsLive() throws IOException {
    Queues queues = Queues.of();
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    Policy.read(write("queues: [{name: q, max: {gpu: 1}}]")).applyTo(dispatcher, queues);
    dispatcher.putNode(Node.builder("n").gpus(2, "T4").build());
    dispatcher.submit(
        Gang.builder("j").queue("q").members(2, Pod.builder("p").gpus(1).build()).build());
    dispatcher.dispatch(Instant.EPOCH);
    assertThat(dispatcher.placement("p-0")).isEmpty();

    Policy.read(write("policy: {queues: [name: q]}")).applyTo(dispatcher, queues);
    dispatcher.dispatch(Instant.EPOCH);
    assertThat(dispatcher.placement("p-0")).isPresent();

    Policy.defaults().applyTo(dispatcher, queues);
    assertThat(queues.usage()).hasSize(1);
  }

  @Test
  void pluginsAddedFromJava_areNewInEachProfile_andGoByTheirCatalogName() throws IOException {
    PluginCatalog catalog =
        PluginCatalog.stock()
            .withScore(
                "flat",
                args -> {
                  double value = Double.parseDouble(args.getOrDefault("value", "0"));
                  return Score.of("flat", (pod, node) -> value);
                })
            .withFilter("open", args -> (pod, cluster) -> NodeFilter.skip());
    Policy policy =
        Policy.read(write("{filters: [open], scores: [{name: flat, args: {value: 7}}]}"), catalog);
    assertThat(policy.profile().filters()).extracting(Filter::name).containsExactly("open");
    assertThat(policy.profile().scores().get(0).score())
        .isNotSameAs(policy.profile().scores().get(0).score());
    Scheduler scheduler = Scheduler.builder().profile(policy.profile()).build();
    scheduler.putNode(Node.builder("n").build());
    assertThat(scheduler.explain(Pod.builder("p").build()).nodes().get(0).total()).isEqualTo(7);

    assertThatThrownBy(
            () -> Policy.read(write("scores: [{name: flat, args: {value: x}}]"), catalog))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(":1: scores[0]: score \"flat\"", "\"x\"");
    assertThatThrownBy(() -> catalog.withScore("packing", args -> Scores.packing()))
        .hasMessageContaining("so is a stock score");
    catalog
        .scores()
        .forEach((name, factory) -> assertThat(factory.apply(Map.of()).name()).isEqualTo(name));
  }

  @Test
  void scoresEntryDefault_standsForTheDefaultProfile() throws IOException {
    Profile read = Policy.read(write("scores: [default, {name: bestFit, weight: 3}]")).profile();

    assertThat(weights(read)).isEqualTo(weights(Scores.defaultProfile().plus(Scores.bestFit(), 3)));
    assertThatThrownBy(() -> Policy.read(write("scores: [{name: default, weight: 2}]")))
        .hasMessageContaining("scores[0].weight");
    assertThatThrownBy(() -> Policy.read(write("scores: [default, default]")))
        .hasMessageContainingAll("scores[1]", "100000");
    assertThatThrownBy(() -> Policy.read(write("scores: [defualt]")))
        .hasMessageContaining("did you mean \"default\"");
    assertThatThrownBy(() -> PluginCatalog.stock().withScore("default", args -> Scores.packing()))
        .hasMessageContaining("so is the default profile");
  }

  private static List<String> weights(Profile profile) {
    return profile.scores().stream().map(each -> each.score().name() + each.weight()).toList();
  }

  private Path write(String text) throws IOException {
    return Files.writeString(folder.resolve("config.yaml"), text);
  }
}

package dev.berth.queue;

import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Proposals for members, and pods, that want unlike nodes. */
class MixedProposalTest {
  private static final NodeTemplate CPU = template(node("cpu", 0));
  private static final NodeTemplate GPU = template(node("gpu", 8));

  private final Cluster cluster = new Cluster();

  private static Node.Builder node(String name, int cards) {
    return Node.builder(name).cpu("64").gpus(cards, "A100");
  }

  private static NodeTemplate template(Node.Builder node) {
    return NodeTemplate.of(node.build(), 1000);
  }

  private static Pod.Builder pod(String name, int cards, int cpus) {
    return Pod.builder(name).gpus(cards).cpu(String.valueOf(cpus));
  }

  private static Member role(Pod.Builder pod) {
    return Member.of(pod.build()).withRole(pod.build().name());
  }

  private static Gang.Builder training(int workers, int loaders) {
    return Gang.builder("g")
        .members(workers, role(pod("worker", 8, 60)))
        .members(loaders, role(pod("loader", 0, 30)));
  }

  private Map<String, Integer> bought(NodeTemplate... templates) {
    NodeProposal proposal = cluster.scaleUp(templates);
    assertThat(proposal.unmet()).isEmpty();
    return proposal.counts();
  }

  @ParameterizedTest
  @CsvSource({"1, 8", "5, 2", "200, 600"})
  void eachRole_getsItsOwnTemplate(int workers, int loaders) {
    cluster.submit(training(workers, loaders));

    assertThat(bought(GPU, CPU)).isEqualTo(Map.of("gpu", workers, "cpu", loaders / 2));
  }

  @Test
  void cpuWork_firstUsesWhatTheWorkersLeave() {
    cluster.submit(
        Gang.builder("g")
            .members(2, role(pod("worker", 8, 30)))
            .members(4, role(pod("loader", 0, 30))));

    assertThat(bought(CPU, GPU)).isEqualTo(Map.of("gpu", 2, "cpu", 1));
  }

  @Test
  void cpuWork_getsCardNodesOnlyOnceTheOthersRunOut() {
    cluster.submit(training(1, 8));

    assertThat(bought(GPU, NodeTemplate.of(CPU.node(), 3))).isEqualTo(Map.of("gpu", 2, "cpu", 3));
  }

  @Test
  void rolesWithCards_getTheSmallestThatSuitsEach() {
    cluster.submit(
        training(1, 2)
            .member(role(Pod.builder("judge").gpuClaim(GpuClaim.whole(1).withModels("T4")))));

    assertThat(
            bought(
                GPU,
                template(Node.builder("t4x4").cpu("8").gpus(4, "T4")),
                template(Node.builder("t4").cpu("8").gpus(1, "T4")),
                CPU))
        .isEqualTo(Map.of("gpu", 1, "t4", 1, "cpu", 1));
  }

  @Test
  void gangWithinAZone_goesWhereBothKindsOfNodeAre() {
    cluster.dispatcher.setLevels(List.of("zone"));
    cluster.submit(training(1, 8).within("zone"));

    assertThat(
            bought(
                template(node("cpu-a", 0).label("zone", "a")),
                template(node("gpu-b", 8).label("zone", "b")),
                template(node("gpu-c", 8).label("zone", "c")),
                template(node("cpu-c", 0).label("zone", "c"))))
        .isEqualTo(Map.of("gpu-c", 1, "cpu-c", 4));
  }

  @Test
  void gangWithinARack_staysOnOneTemplate_ifEachMakesItsOwnRacks() {
    cluster.dispatcher.setLevels(List.of("rack"));
    cluster.submit(training(1, 4).within("rack"));

    assertThat(bought(CPU.inNewDomains("rack", 4), GPU.inNewDomains("rack", 4)))
        .isEqualTo(Map.of("gpu", 3));
  }

  @Test
  void membersThatRepelEachOther_getACpuNodeEach() {
    Pod.Builder server =
        pod("server", 0, 8)
            .label("app", "server")
            .podAffinity(PodAffinity.awayFrom(Selector.of("app", "server"), Node.HOSTNAME));
    cluster.submit(Gang.builder("g").member(role(pod("worker", 8, 60))).members(3, role(server)));

    assertThat(bought(GPU, CPU)).isEqualTo(Map.of("gpu", 1, "cpu", 3));
  }

  @ParameterizedTest
  @CsvSource({"true, 8, 60, 1, 4", "false, 8, 60, 1, 4", "true, 4, 30, 2, 4", "false, 4, 30, 2, 4"})
  void loneCpuPods_costNoCards_whoeverCameFirst(
      boolean cpuFirst, int cards, int cpus, int workers, int cpuNodes) {
    for (boolean cpu : List.of(cpuFirst, !cpuFirst)) {
      for (int i = 0; i < (cpu ? 8 : workers); i++) {
        Pod pod = (cpu ? pod("cpu" + i, 0, 30) : pod("worker" + i, cards, cpus)).build();
        cluster.submit(Gang.of(pod).toBuilder());
      }
    }

    assertThat(bought(GPU, CPU)).isEqualTo(Map.of("gpu", 1, "cpu", cpuNodes));
  }

  @Test
  void cpuPodBetweenTwoWorkers_doesNotCostASecondCardNode() {
    for (Pod.Builder pod : List.of(pod("a", 4, 30), pod("b", 0, 30), pod("c", 4, 30))) {
      cluster.submit(Gang.of(pod.build()).toBuilder());
    }

    assertThat(bought(GPU, CPU)).isEqualTo(Map.of("gpu", 1, "cpu", 1));
  }

  @Test
  void cpuPodsThatWouldCrowdAWorkerOut_getANodeOfTheirOwn() {
    for (Pod.Builder pod :
        List.of(pod("a", 0, 30), pod("b", 0, 30), pod("c", 8, 30), pod("d", 8, 30))) {
      cluster.submit(Gang.of(pod.build()).toBuilder());
    }

    assertThat(bought(GPU, CPU)).isEqualTo(Map.of("gpu", 2, "cpu", 1));
  }

  @Test
  void largeElasticGang_takesTheMixThatItsQueueAllows() {
    Cluster limited = new Cluster(queue("a").max("gpu", "1300").max("cpu", "2000")).nodes(400, 8);
    limited.submit(
        Gang.builder("g")
            .queue("a")
            .members(600, role(pod("wide", 4, 1)))
            .members(600, role(pod("hot", 1, 5)))
            .minMember(550));

    assertThat(limited.status("g").placements()).hasSizeGreaterThanOrEqualTo(550);
    assertThat(limited.cards("a")).isLessThanOrEqualTo(1300);
  }
}

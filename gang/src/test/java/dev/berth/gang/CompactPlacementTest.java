package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.DomainScore;
import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a gang gets without asking for it. */
class CompactPlacementTest {
  private static Node in(String rack, String name, int cards) {
    return Node.builder(name).cpu("64").gpus(cards, "A100").label("rack", rack).build();
  }

  private static Rig racks(Node... nodes) {
    return new Rig(Dispatcher.builder().levels(List.of("rack")), List.of(nodes));
  }

  @Test
  void aGangThatMissesOneRack_takesTheFewest() {
    assertThat(Rig.withRacks(1, 1, 1, 1, 3).run(gang("j", 4, 8).near("rack")).racksOf("j"))
        .containsExactly("e", "a");
  }

  @Test
  void theLargestGapsStayWhole() {
    assertThat(Rig.withRacks(4, 4, 2, 3).run(gang("j", 6, 8)).racksOf("j"))
        .containsExactly("a", "c");
  }

  @Test
  void neighboursInRank_shareARack() {
    Rig rig = racks(in("a", "a0", 8), in("b", "b0", 8), in("a", "a1", 8), in("b", "b1", 8));
    assertThat(rig.run(gang("j", 4, 8)).nodesOf("j")).containsExactly("a0", "a1", "b0", "b1");
  }

  @Test
  void aLauncherThatGoesElsewhere_doesNotScatterTheWorkers() {
    Rig rig = Rig.withRacks(1, 1, 1, 4);
    rig.dispatcher.putNode(
        Node.builder("z0").cpu("32").label("rack", "z").label("pool", "cpu").build());
    Pod launcher = Pod.builder("launcher").cpu("2").nodeSelector("pool", "cpu").build();
    rig.run(Gang.builder("j").member(launcher).members(4, cards("w", 8)).near("rack"));
    assertThat(rig.racksOf("j")).containsExactlyInAnyOrder("z", "d");
  }

  @Test
  void aGangWithoutCards_leavesAGpuNodesCores() {
    Rig rig = racks(in("g", "g0", 8));
    for (int i = 0; i < 4; i++) {
      rig.dispatcher.putNode(Node.builder("c" + i).cpu("64").label("rack", "c").build());
    }
    assertThat(rig.run(Gang.builder("etl").members(4, Rig.cpus("etl", 16))).racksOf("etl"))
        .containsExactly("c");
  }

  private static Rig twoModels(Dispatcher.Builder builder) {
    List<Node> nodes = new ArrayList<>();
    for (int i = 0; i < 7; i++) {
      String model = i < 4 ? "H100" : "A100";
      nodes.add(
          Node.builder(model + "-" + i)
              .gpus(8, model)
              .label("model", model)
              .label("all", "yes")
              .build());
    }
    return new Rig(builder, nodes);
  }

  private static Gang.Builder preferring(String key, String value) {
    Pod pod = Pod.builder("w").gpus(8).preferNodes(Selector.of(key, value), 100).build();
    return Gang.builder("j").members(2, pod).within("model");
  }

  @Test
  void aPreference_outranksTightness_whileItCanBeMet() {
    assertThat(twoModels(Dispatcher.builder()).run(preferring("model", "H100")).racksOf("j"))
        .containsExactly("H");

    Rig busy = twoModels(Dispatcher.builder());
    List.of("H100-0", "H100-1", "H100-2").forEach(node -> busy.occupy(node, "on-" + node, 8, 0));
    assertThat(busy.run(preferring("model", "H100")).racksOf("j")).containsExactly("A");
  }

  @Test
  void aPreferenceThatEveryNodeMeets_changesNothing() {
    assertThat(twoModels(Dispatcher.builder()).run(preferring("all", "yes")).racksOf("j"))
        .containsExactly("A");
  }

  @Test
  void aScoreOfDomains_outranksTightness() {
    DomainScore score = (gang, domain) -> domain.name().equals("H100") ? 1 : 0;
    Rig rig = twoModels(Dispatcher.builder().domainScore("model", score));
    assertThat(rig.run(gang("j", 2, 8).within("model")).racksOf("j")).containsExactly("H");
  }

  @Test
  void aRole_staysOnOneModel() {
    Rig rig =
        Rig.of(
            Node.builder("A0").gpus(8, "A100").build(),
            Node.builder("H0").gpus(8, "H100").build(),
            Node.builder("H1").gpus(8, "H100").build());
    assertThat(rig.run(gang("j", 2, 8)).racksOf("j")).containsExactly("H");
  }

  @Test
  void ofEquallyCheapVictims_thoseInOneRackGo() {
    Rig rig = Rig.withRacks(1, 2, 1);
    List.of("b0", "b1", "a0", "c0").forEach(node -> rig.occupy(node, "on-" + node, 8, 0));
    assertThat(rig.run(gang("j", 2, 8).priority(5)).evicted())
        .containsExactlyInAnyOrder("on-b0", "on-b1");
  }
}

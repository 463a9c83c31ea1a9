package dev.berth.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.berth.core.model.Node;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CellConfigTest {
  private static final String ADDED = "physicalCluster.physicalCells[1]";
  private static final String TYPES = "physicalCluster.cellTypes.";
  private static final String RED = "virtualClusters.red.";

  private static CellConfig.Builder types() {
    return CellConfig.builder()
        .cellType("SOCKET", "T4", 2)
        .nodeType("NODE", "SOCKET", 2)
        .cellType("RACK", "NODE", 2);
  }

  /** One rack of nodes a and b, of which b can be pinned. */
  private static CellConfig.Builder rack() {
    return types().cell(rackOf(PhysicalCell.at("a"), PhysicalCell.at("b").withPinnedId("p")));
  }

  private static PhysicalCell rackOf(PhysicalCell... nodes) {
    return PhysicalCell.ofType("RACK").withChildren(nodes);
  }

  private static PhysicalCell node(String name) {
    return PhysicalCell.ofType("NODE").withAddress(name);
  }

  static Stream<Arguments> badConfigs() {
    PhysicalCell any = PhysicalCell.of();
    return Stream.of(
        arguments(
            rack().quota("blue", "RACK.NODE", 1).quota("red", "RACK.SOCKET", 5),
            RED + "virtualCells[0].cellNumber",
            "own 5 of \"SOCKET\" in chain \"RACK\" (red 5), but 2 are left after pinned and larger cells; lower the quotas by 3"),
        arguments(
            rack().pin("blue", "p").quota("red", "RACK", 1),
            RED + "virtualCells[0].cellNumber",
            "by 1"),
        arguments(rack().cell(PhysicalCell.ofType("ROW")), ADDED + ".cellType", "not a declared"),
        arguments(
            rack().quota("red", "RACK.PAIR", 1), RED + "virtualCells[0].cellType", "in that chain"),
        arguments(
            rack().quota("red", "NODE", 1),
            RED + "virtualCells[0].cellType",
            "use one of RACK.NODE"),
        arguments(rack().pin("red", "q"), RED + "pinnedCells[0].pinnedCellId", "use one of p"),
        arguments(
            rack().pin("blue", "p").pin("red", "p"),
            RED + "pinnedCells[0].pinnedCellId",
            "already pinned to \"blue\""),
        arguments(rack().cellType("ROW", "RACK", 0), TYPES + "ROW.childCellNumber", "1 or more"),
        arguments(
            rack().quota("red", "RACK", -1), RED + "virtualCells[0].cellNumber", "zero or more"),
        arguments(
            rack().cell(node("c").withChildren(any, PhysicalCell.of(any, PhysicalCell.at("x")))),
            ADDED + ".cellChildren[1].cellChildren[1].cellAddress",
            "its index"),
        arguments(rack().cellType("ROW", "ROW", 2), TYPES + "ROW.childCellType", "contains itself"),
        arguments(rack().cell(node("a")), ADDED + ".cellAddress", "listed twice"),
        arguments(
            rack().cell(node("c").withChildren(any, any, any)),
            ADDED + ".cellChildren",
            "lists 3 cellChildren"),
        arguments(rack().cell(PhysicalCell.ofType("NODE")), ADDED, "needs its name"),
        arguments(rack().cell(rackOf()), ADDED, "every node needs its name"),
        arguments(rack().nodeType("BIG", "NODE", 2), TYPES + "BIG.isNodeLevel", "a node too"),
        arguments(
            types().cellType("ROW", "RAKC", 2).cell(PhysicalCell.ofType("ROW")),
            "physicalCluster.physicalCells[0].cellType",
            "check their spelling"),
        arguments(
            CellConfig.builder()
                .cellType("SOCKET", "T4", 2)
                .nodeType("NODE", "SOKCET", 2)
                .cell(node("a")),
            TYPES + "NODE.childCellType",
            "did you mean \"SOCKET\""),
        arguments(
            rack().nodes(List.of(labelled("x", "r")), List.of("zone"), CardLayout::flat),
            "node \"x\"",
            "no label zone"));
  }

  @ParameterizedTest(name = "{1}: {2}")
  @MethodSource("badConfigs")
  void badConfig_namesThePlaceAndTheRemedy(CellConfig.Builder config, String place, String text) {
    List<CellConfigException.Problem> problems = problemsOf(config);
    assertThat(problems).extracting(CellConfigException.Problem::place).containsExactly(place);
    assertThat(problems.get(0).message()).contains(text);
  }

  @Test
  void severalFaults_comeInOneError() {
    assertThat(problemsOf(rack().cell(node("a")).pin("red", "q").quota("red", "RACK", 2)))
        .hasSize(3);
  }

  @Test
  void unusedChain_loads() {
    CellConfig config = rack().cell(node("c")).quota("red", "RACK", 1).build();
    assertThat(config.chains()).extracting(Chain::name).containsExactly("RACK", "NODE");
    assertThat(config.impliedNodes()).extracting(Node::name).containsExactly("a", "b", "c");
  }

  @Test
  void labels_makeAChainForEachSizeOfRack() {
    List<Node> nodes =
        List.of(
            labelled("c", "r2"),
            labelled("b", "r1"),
            labelled("a", "r1"),
            Node.builder("cpu").build());
    CardLayout crossed = CardLayout.of(List.of(0, 2, 1, 3), List.of(2, 2));
    List<Chain> chains =
        CellConfig.builder()
            .nodes(nodes, List.of("example.com/rack"), node -> crossed)
            .quota("red", "rack-2x4xT4.4xT4", 2)
            .build()
            .chains();
    assertThat(chains).extracting(Chain::nodes).containsExactly(List.of("a", "b"), List.of("c"));
    assertThat(chains.get(0).types()).containsExactly("T4", "2xT4-group", "4xT4", "rack-2x4xT4");
    assertThat(chains.get(0).cards()).containsOnly(crossed.cards());
  }

  @Property(tries = 300, seed = "1")
  void config_loadsExactlyWhenEveryQuotaCanBeLaidOut(@ForAll long seed) {
    Random random = new Random(seed);
    CellConfig.Builder config = types();
    int pinnedCards = 0;
    List<PhysicalCell> nodes = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      PhysicalCell node = PhysicalCell.at("n" + i);
      if (random.nextInt(4) == 0) {
        node = node.withChildren(PhysicalCell.of().withPinnedId("p" + i), PhysicalCell.of());
        config.pin("owner", "p" + i);
        pinnedCards |= 0b11 << (4 * i);
      }
      nodes.add(node);
    }
    config.cell(rackOf(nodes.get(0), nodes.get(1))).cell(rackOf(nodes.get(2), nodes.get(3)));
    List<Integer> sizes = new ArrayList<>();
    for (int i = random.nextInt(7); i > 0; i--) {
      int level = random.nextInt(4);
      config.quota("t" + i % 2, "RACK." + List.of("T4", "SOCKET", "NODE", "RACK").get(level), 1);
      sizes.add(1 << level);
    }
    sizes.sort(Comparator.reverseOrder());
    assertThat(problemsOf(config).isEmpty()).isEqualTo(canLayOut(sizes, pinnedCards));
  }

  /** Tries every aligned place among 16 cards for each cell. */
  private static boolean canLayOut(List<Integer> sizes, int taken) {
    if (sizes.isEmpty()) {
      return true;
    }
    int size = sizes.get(0);
    for (int first = 0; first < 16; first += size) {
      int cell = ((1 << size) - 1) << first;
      if ((cell & taken) == 0 && canLayOut(sizes.subList(1, sizes.size()), taken | cell)) {
        return true;
      }
    }
    return false;
  }

  private static List<CellConfigException.Problem> problemsOf(CellConfig.Builder config) {
    try {
      config.build();
      return List.of();
    } catch (CellConfigException refusal) {
      return refusal.problems();
    }
  }

  private static Node labelled(String name, String rack) {
    return Node.builder(name).gpus(4, "T4").label("example.com/rack", rack).build();
  }
}

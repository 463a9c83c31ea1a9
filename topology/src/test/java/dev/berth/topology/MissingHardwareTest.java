package dev.berth.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class MissingHardwareTest {
  private static final List<String> LEVELS = List.of("zone", "rack");
  private static final String ZONE = "zone-2xrack-2x8xA100";

  /** Two to a rack, and four to a zone. */
  private static Node node(int i) {
    return Node.builder("n" + i)
        .gpus(8, "A100")
        .label("zone", "z" + i / 4)
        .label("rack", "r" + i / 2)
        .build();
  }

  private static List<Node> nodes(int count) {
    return IntStream.range(0, count).mapToObj(MissingHardwareTest::node).toList();
  }

  private static Chain chain(CellConfig cells, String name) {
    return cells.chains().stream()
        .filter(chain -> chain.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  private static CellConfig.Builder twoZones() {
    return CellConfig.builder().quota("red", ZONE + ".8xA100", 4).quota("blue", ZONE, 1);
  }

  @Test
  void wholeNodes_giveThePlainCells() {
    List<HeldCells> held = List.of(HeldCells.of("red", "n1", Map.of(0, "8xA100")));
    assertThat(twoZones().nodesWithStandIns(nodes(8), LEVELS, CardLayout::flat, held).build())
        .isEqualTo(twoZones().nodes(nodes(8), LEVELS, CardLayout::flat).build());
  }

  @Property(tries = 300, seed = "7")
  void anyLosses_leaveEveryQuotaAndHeldNodeInItsChain(
      @ForAll @Size(8) List<@IntRange(max = 6) Integer> losses,
      @ForAll @Size(max = 4) Set<@IntRange(max = 3) Integer> busy) {
    List<Node> left = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Node.Builder node = node(i).toBuilder();
      switch (losses.get(i)) {
        case 1 -> left.add(node.gpus(0, "").build());
        case 2 -> left.add(node.gpus(5, "A100").build());
        case 3 -> left.add(node.gpus(8, "unknown").build());
        case 4 -> left.add(Node.builder("n" + i).gpus(8, "A100").build());
        case 5 -> {}
        default -> left.add(node.build());
      }
    }
    List<HeldCells> held =
        busy.stream().map(i -> HeldCells.of("red", "n" + i, Map.of(7, "8xA100"))).toList();

    Chain chain =
        chain(twoZones().nodesWithStandIns(left, LEVELS, CardLayout::flat, held).build(), ZONE);

    assertThat(chain.nodes())
        .containsAll(held.stream().map(HeldCells::node).toList())
        .hasSizeGreaterThanOrEqualTo(8);
    assertThat(chain.quotas()).hasSize(2);
  }

  @Test
  void scatteredCells_getAStandInForTheWholeNodeThatIsOwed() {
    List<HeldCells> held =
        List.of(
            HeldCells.of("red", "n0", Map.of(0, "A100")),
            HeldCells.of("red", "n1", Map.of(0, "A100")));
    CellConfig cells =
        CellConfig.builder()
            .quota("red", "8xA100.A100", 2)
            .quota("blue", "8xA100", 1)
            .nodesWithStandIns(nodes(2), List.of(), CardLayout::flat, held)
            .build();
    assertThat(chain(cells, "8xA100").nodes())
        .containsExactly("missing-1.berth.invalid", "n0", "n1");
  }

  @Test
  void rackThatHasGrown_keepsItsHeldNodesInTheOwnedType() {
    List<Node> grown = List.of(node(0), node(1), node(1).toBuilder("added").build());
    List<HeldCells> held =
        List.of(
            HeldCells.of("red", "n0", Map.of(0, "8xA100")),
            HeldCells.of("red", "n1", Map.of(0, "8xA100")));
    CellConfig cells =
        CellConfig.builder()
            .quota("red", "rack-2x8xA100.8xA100", 2)
            .nodesWithStandIns(grown, List.of("rack"), CardLayout::flat, held)
            .build();
    assertThat(chain(cells, "rack-2x8xA100").nodes()).containsExactly("n0", "n1");
  }

  @Test
  void quotaFarBeyondAnyCluster_isStillRefused() {
    CellConfig.Builder cells =
        CellConfig.builder()
            .quota("red", "8xA100", 1_000_000)
            .nodesWithStandIns(nodes(1), List.of(), CardLayout::flat, List.of());
    assertThatThrownBy(cells::build).hasMessageContaining("lower the quotas");
  }
}

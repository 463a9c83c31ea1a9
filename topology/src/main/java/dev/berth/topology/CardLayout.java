package dev.berth.topology;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import java.util.List;
import org.immutables.value.Value;

/** How the cards of one node are linked: a uniform tree, and any uneven groups. Immutable. */
@Value.Immutable
public abstract class CardLayout {
  CardLayout() {}

  /**
   * Returns a layout.
   *
   * @throws IllegalArgumentException if the fanouts' product is not the number of distinct cards
   */
  public static CardLayout of(List<Integer> cards, List<Integer> fanouts) {
    requireNoNulls(cards, "cards");
    requireNoNulls(fanouts, "fanouts");
    return ImmutableCardLayout.builder().cards(cards).fanouts(fanouts).build();
  }

  /** The cards' indices, with close ones next to each other. */
  public abstract List<Integer> cards();

  /** The children of a cell at each level above the card; the last level is the node. */
  public abstract List<Integer> fanouts();

  /**
   * The cards as grouped by each kind of link whose groups differ in size, nearest link first. The
   * groups nest with the tree's cells. Pods are kept within them, but they are no cells: they have
   * no type, and nobody can own one.
   */
  @Value.Default
  public List<List<GpuSet>> unevenLevels() {
    return List.of();
  }

  @Value.Check
  void check() {
    List<Integer> cards = cards();
    List<Integer> fanouts = fanouts();
    long leaves = 1;
    for (int fanout : fanouts) {
      leaves = LongMath.saturatedMultiply(leaves, Math.max(0, fanout));
    }
    checkArgument(
        !fanouts.isEmpty() && leaves > 0 && leaves == GpuSet.copyOf(cards).size(),
        "fanouts %s do not make %s cards; give at least one, with that product",
        fanouts,
        cards.size());
  }

  /** Returns the layout in which all of a node's cards are equally close. */
  public static CardLayout flat(Node node) {
    requireNonNull(node, "node");
    return of(node.gpus().stream().map(Gpu::index).toList(), List.of(node.gpus().size()));
  }

  /**
   * Reads the output of {@code nvidia-smi topo -m}. Each kind of link that joins the cards into
   * groups of equal size becomes a level, and any other one of the {@link #unevenLevels}.
   *
   * @throws IllegalArgumentException naming the line, if the matrix is missing or malformed
   */
  public static CardLayout fromNvidiaSmi(String text) {
    requireNonNull(text, "text");
    LinkMatrix matrix = LinkMatrix.parse(text);
    return ImmutableCardLayout.builder()
        .cards(matrix.cardsInTreeOrder())
        .fanouts(matrix.fanouts())
        .unevenLevels(matrix.unevenLevels())
        .build();
  }
}

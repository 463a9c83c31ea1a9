package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.gang.model.Segment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;

/** Against every way to put the members on a small tree of blocks, racks and nodes. */
class SegmentPropertiesTest {
  private record Slot(int block, int rack, int node, int room) {}

  /** A segment of size 1 asks for nothing. */
  private record Ask(int members, int inABlock, int inARack) {}

  @Property(seed = "17", tries = 1500)
  void aGangStartsWheneverItCan_inTheFewestDomains(@ForAll long seed) {
    Random random = new Random(seed);
    List<Slot> tree = tree(random);
    int inARack = 1 + random.nextInt(3);
    Ask ask = new Ask(2 + random.nextInt(7), inARack * (1 + random.nextInt(2)), inARack);
    boolean outer = ask.inABlock() > inARack;
    List<Segment> segments = new ArrayList<>();
    if (outer) {
      segments.add(Segment.within(ask.inABlock(), "block"));
    }
    if (inARack > 1) {
      segments.add(Segment.within(inARack, "rack"));
    }
    Rig rig =
        new Rig(
            Dispatcher.builder().levels(List.of("block", "rack")),
            tree.stream().map(SegmentPropertiesTest::nodeOf).toList());
    rig.run(SegmentsTest.segmented("j", ask.members(), 4, segments.toArray(Segment[]::new)));

    int best = fewest(tree, ask, new ArrayList<>());
    List<Slot> placed =
        rig.started().isEmpty()
            ? List.of()
            : IntStream.range(0, ask.members())
                .mapToObj(
                    rank ->
                        tree.get(Integer.parseInt(rig.placement("j-" + rank).node().substring(1))))
                .toList();
    String about = "%s on %s: %s".formatted(ask, tree, placed);
    assertThat(placed.isEmpty()).as(about).isEqualTo(best == Integer.MAX_VALUE);
    if (!placed.isEmpty()) {
      assertThat(spread(placed)).as(about).isEqualTo(best);
    }
    for (int rank = 0; rank < placed.size(); rank++) {
      assertThat(mayFollow(ask, placed.subList(0, rank), placed.get(rank))).isTrue();
    }
    Statistics.collect(placed.isEmpty());
    Statistics.coverage(count -> count.check(true).percentage(share -> share > 10 && share < 70));
  }

  /** Racks of one name in two blocks are two racks. */
  private static List<Slot> tree(Random random) {
    List<Slot> tree = new ArrayList<>();
    for (int i = 3 + random.nextInt(5); i > 0; i--) {
      tree.add(new Slot(random.nextInt(3), random.nextInt(2), tree.size(), 1 + random.nextInt(2)));
    }
    return tree;
  }

  private static Node nodeOf(Slot slot) {
    return Rig.node("n" + slot.node(), 4 * slot.room()).toBuilder()
        .label("block", "b" + slot.block())
        .label("rack", "r" + slot.rack())
        .build();
  }

  private static int fewest(List<Slot> tree, Ask ask, List<Slot> placed) {
    if (placed.size() == ask.members()) {
      return spread(placed);
    }
    int best = Integer.MAX_VALUE;
    for (Slot slot : tree) {
      if (mayFollow(ask, placed, slot)) {
        placed.add(slot);
        best = Math.min(best, fewest(tree, ask, placed));
        placed.remove(placed.size() - 1);
      }
    }
    return best;
  }

  private static boolean mayFollow(Ask ask, List<Slot> before, Slot slot) {
    int rank = before.size();
    Slot last = rank == 0 ? slot : before.get(rank - 1);
    return Collections.frequency(before, slot) < slot.room()
        && (rank % ask.inABlock() == 0 || last.block() == slot.block())
        && (rank % ask.inARack() == 0
            || (last.block() == slot.block() && last.rack() == slot.rack()));
  }

  /** A block weighs more than all racks. */
  private static int spread(List<Slot> placed) {
    int blocks = 0;
    int racks = 0;
    for (Slot slot : placed) {
      blocks |= 1 << slot.block();
      racks |= 1 << (2 * slot.block() + slot.rack());
    }
    return 100 * Integer.bitCount(blocks) + Integer.bitCount(racks);
  }
}

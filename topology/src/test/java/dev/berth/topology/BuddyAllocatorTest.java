package dev.berth.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BuddyAllocatorTest {
  private record Cell(int level, int index) {}

  @Test
  void allocate_splitsOnlyWhenItMust_andReleaseMerges() {
    BuddyAllocator cells = new BuddyAllocator(2, 2, 2, 2);
    assertThat(cells.take(0, 13)).isTrue();
    assertThat(cells.allocate(0)).hasValue(12);
    assertThat(cells.allocate(2)).hasValue(2);
    assertThat(cells.allocate(3)).hasValue(0);
    assertThat(cells.allocate(2)).isEmpty();
    cells.release(0, 12);
    cells.release(0, 13);
    cells.release(2, 2);
    assertThat(cells.allocate(3)).hasValue(1);
  }

  @Test
  void misuse_isRefused() {
    BuddyAllocator cells = new BuddyAllocator(1, 2);
    cells.take(1, 0);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cells.release(0, 0))
        .withMessageContaining("is not taken");
    assertThatIllegalArgumentException().isThrownBy(() -> cells.allocate(2));
    assertThatIllegalArgumentException().isThrownBy(() -> cells.take(0, 2));
    assertThatIllegalArgumentException().isThrownBy(() -> new BuddyAllocator(1, 0));
    assertThatIllegalArgumentException().isThrownBy(() -> new BuddyAllocator(1 << 20, 1 << 20));
  }

  @Property(tries = 200, seed = "1")
  void everyCall_agreesWithAScanOfTheLeaves(@ForAll long seed) {
    Random random = new Random(seed);
    int[] fanouts = random.ints(random.nextInt(4), 1, 4).toArray();
    int tops = 1 + random.nextInt(3);
    BuddyAllocator cells = new BuddyAllocator(tops, fanouts);
    Leaves leaves = new Leaves(tops, fanouts);
    List<Cell> held = new ArrayList<>();
    for (int step = 0; step < 40; step++) {
      int level = random.nextInt(fanouts.length + 1);
      int move = random.nextInt(3);
      if (move == 0 && !held.isEmpty()) {
        Cell cell = held.remove(random.nextInt(held.size()));
        cells.release(cell.level(), cell.index());
      } else if (move == 1) {
        int index = random.nextInt(leaves.count(level));
        boolean free = leaves.freeLevel(level, index) >= 0;
        assertThat(cells.take(level, index)).isEqualTo(free);
        if (free) {
          held.add(new Cell(level, index));
        }
      } else {
        Optional<Integer> tightest = leaves.tightest(level);
        assertThat(cells.allocate(level))
            .isEqualTo(tightest.map(OptionalInt::of).orElse(OptionalInt.empty()));
        tightest.ifPresent(index -> held.add(new Cell(level, index)));
      }
      leaves.hold(held);
      assertThat(cells.freeCells(level))
          .isEqualTo(
              IntStream.range(0, leaves.count(level))
                  .filter(index -> leaves.freeLevel(level, index) == level)
                  .count());
    }
  }

  /** The reference, which knows only which leaves are taken. */
  private static final class Leaves {
    private final int tops;
    private final int[] sizes;
    private final BitSet taken = new BitSet();

    Leaves(int tops, int[] fanouts) {
      this.tops = tops;
      sizes = new int[fanouts.length + 1];
      sizes[0] = 1;
      for (int level = 1; level < sizes.length; level++) {
        sizes[level] = sizes[level - 1] * fanouts[level - 1];
      }
    }

    int count(int level) {
      return tops * sizes[sizes.length - 1] / sizes[level];
    }

    void hold(List<Cell> held) {
      taken.clear();
      held.forEach(
          c -> taken.set(c.index() * sizes[c.level()], (c.index() + 1) * sizes[c.level()]));
    }

    int freeLevel(int level, int index) {
      for (int at = sizes.length - 1; at >= level; at--) {
        int first = index * sizes[level] / sizes[at] * sizes[at];
        if (taken.get(first, first + sizes[at]).isEmpty()) {
          return at;
        }
      }
      return -1;
    }

    Optional<Integer> tightest(int level) {
      return IntStream.range(0, count(level))
          .filter(index -> freeLevel(level, index) >= 0)
          .boxed()
          .min(Comparator.<Integer>comparingInt(i -> freeLevel(level, i)).thenComparingInt(i -> i));
    }
  }
}

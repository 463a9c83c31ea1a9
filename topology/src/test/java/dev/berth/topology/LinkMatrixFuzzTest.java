package dev.berth.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.Tuple.Tuple2;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** For a long run, add {@code -Djqwik.tries.default=100000}. */
class LinkMatrixFuzzTest {
  private static final List<String> LINKS = List.of("NV12", "NV2", "PIX", "PXB", "NODE", "SYS");

  private static String matrix(int cards, BiFunction<Integer, Integer, String> link) {
    StringBuilder text = new StringBuilder();
    IntStream.range(0, cards).forEach(card -> text.append(" GPU").append(card));
    for (int row = 0; row < cards; row++) {
      text.append(" \n GPU").append(row);
      for (int column = 0; column < cards; column++) {
        text.append(' ').append(row == column ? "X" : link.apply(row, column));
      }
    }
    return text.toString();
  }

  @Property(seed = "1")
  void uniformTree_isRecovered_howeverItsCardsAreNumbered(
      @ForAll @Size(min = 1, max = 3) List<@IntRange(min = 2, max = 3) Integer> fanouts,
      @ForAll long seed) {
    int cards = fanouts.stream().reduce(1, (a, b) -> a * b);
    List<Integer> leaves = new ArrayList<>(IntStream.range(0, cards).boxed().toList());
    Collections.shuffle(leaves, new Random(seed));
    CardLayout layout =
        CardLayout.fromNvidiaSmi(
            matrix(cards, (a, b) -> LINKS.get(level(fanouts, leaves.get(a), leaves.get(b)))));
    assertThat(layout.fanouts()).isEqualTo(fanouts);
    for (int i = 1; i < cards; i++) {
      assertThat(
              level(
                  fanouts,
                  leaves.get(layout.cards().get(i - 1)),
                  leaves.get(layout.cards().get(i))))
          .isEqualTo(level(fanouts, i - 1, i));
    }
  }

  /** The level at which two leaves meet. */
  private static int level(List<Integer> fanouts, int one, int other) {
    int level = 0;
    for (int size = fanouts.get(0); one / size != other / size; size *= fanouts.get(level)) {
      level++;
    }
    return level;
  }

  @Property(seed = "2")
  void anyLinks_giveALayoutOfEveryCard(
      @ForAll @IntRange(min = 1, max = 16) int cards, @ForAll long seed) {
    Random random = new Random(seed);
    int kinds = 1 + random.nextInt(LINKS.size());
    String text = matrix(cards, (a, b) -> LINKS.get(random.nextInt(kinds)));
    assertThat(CardLayout.fromNvidiaSmi(text).cards())
        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, cards).boxed().toList());
  }

  @Provide
  Arbitrary<List<Tuple2<Integer, String>>> edits() {
    Arbitrary<String> words =
        Arbitraries.oneOf(
            Arbitraries.of(
                "", "\n", "X", "GPU0", "GPU1", "GPU64", "GPU100", "NV", "NV0", "NV9999", "NIC0",
                "SYS SYS"),
            Arbitraries.strings().ofMaxLength(3));
    return Combinators.combine(Arbitraries.integers().between(0, 99), words)
        .as(Tuple::of)
        .list()
        .ofMaxSize(3);
  }

  @Property(seed = "3")
  void damagedText_isReadOrRefusedWithAPlace(
      @ForAll @IntRange(min = 1, max = 4) int cards,
      @ForAll("edits") List<Tuple2<Integer, String>> edits) {
    String[] words = matrix(cards, (a, b) -> "PIX").split(" ", -1);
    edits.forEach(edit -> words[edit.get1() % words.length] = edit.get2());
    try {
      assertThat(CardLayout.fromNvidiaSmi(String.join(" ", words)).cards()).doesNotHaveDuplicates();
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageMatching("(?s)(line \\d+:|there is no GPU matrix|the row of).*; .*");
    }
  }

  @Example
  void headerWithARepeatedOrImpossibleCard_isRefusedAtItsLine() {
    for (String text : List.of("GPU0 GPU0\nGPU0 X X", "GPU64\nGPU64 X")) {
      assertThatThrownBy(() -> CardLayout.fromNvidiaSmi(text)).hasMessageStartingWith("line 1: ");
    }
  }
}

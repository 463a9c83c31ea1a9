package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.lone;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.berth.core.model.Node;
import dev.berth.topology.CardLayout;
import dev.berth.topology.CellConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cards whose links make groups of unlike size. */
class UnevenLinksTest {
  private static final List<String> LINKS = List.of("NV4", "PIX", "NODE", "SYS");

  private static CardLayout layout(int cards, IntBinaryOperator link) {
    StringBuilder text = new StringBuilder();
    IntStream.range(0, cards).forEach(card -> text.append(" GPU").append(card));
    for (int row = 0; row < cards; row++) {
      text.append("\nGPU").append(row);
      for (int column = 0; column < cards; column++) {
        text.append(' ').append(row == column ? "X" : LINKS.get(link.applyAsInt(row, column)));
      }
    }
    return CardLayout.fromNvidiaSmi(text.toString());
  }

  /** A word for each link, nearest first, in which the cards that it joins have one letter. */
  private static CardLayout layout(String groups) {
    List<String> words = Splitter.on(' ').splitToList(groups);
    return layout(
        words.get(0).length(),
        (a, b) -> (int) words.stream().filter(word -> word.charAt(a) != word.charAt(b)).count());
  }

  private static CellConfig.Builder cells(CardLayout layout, String... names) {
    List<Node> nodes = Stream.of(names).map(name -> node(name, layout.cards().size())).toList();
    return CellConfig.builder().nodes(nodes, List.of(), node -> layout);
  }

  @ParameterizedTest
  @CsvSource({
    "aab, 2 01",
    "abb, 12 0",
    "aba, 1 02",
    "aaabb, 34 012",
    "aaabb, 012 34",
    "aabbc, 4 01 23",
    "aabbc, 014 23",
    "aaaabb, 45 0123",
    "aabbcc aaaabb, 45 0123",
    "aabcdde aaaabbb, 6 45 01 23",
    "abbcddd aaaabbb, 0 3 12 456"
  })
  void podsInTurn_keepLinkedCardsTogether(String groups, String expected) {
    Rig rig = Rig.of(cells(layout(groups), "n").build());

    for (String wanted : Splitter.on(' ').split(expected)) {
      rig.run(lone(cards("p" + wanted, wanted.length())));
      assertThat(rig.placement("p" + wanted).gpus().toList())
          .isEqualTo(wanted.chars().mapToObj(digit -> digit - '0').toList());
    }
  }

  @Test
  void nodeWithALinkedGroupFree_beatsAFullerOneWithout() {
    Rig rig = Rig.of(cells(layout("aaabc"), "a", "b").build());
    rig.occupy("a", "pair", 2, 0).occupy("b", "single", 1, 0);

    rig.run(lone(cards("three", 3)));

    assertThat(rig.placement("three").node()).isEqualTo("b");
    assertThat(rig.placement("three").gpus().toList()).containsExactly(0, 1, 2);
  }

  @ParameterizedTest
  @CsvSource({"aab, 1, 2", "abb, 2, 0"})
  void tenantThatOwnsSingleCards_bindsThemByTheirLinks(String groups, int cards, int unlinked) {
    Rig rig = Rig.of(cells(layout(groups), "n").quota("red", "3xA100.A100", 3).build());

    rig.run(lone(cards("p", cards)).tenant("red"));

    assertThat(rig.placement("p").gpus().contains(unlinked)).isEqualTo(cards == 1);
  }

  @Test
  void unevenGroups_addNoCellType() {
    assertThat(cells(layout("aabbcc aaaabb"), "n").build().chains().get(0).types())
        .containsExactly("A100", "2xA100-group", "6xA100");
  }

  @Property(seed = "1", tries = 200)
  void eachPod_getsTheNearestLinkThatIsFree(@ForAll long seed) {
    Random random = new Random(seed);
    int count = 3 + random.nextInt(6);
    List<Integer> paths = random.ints(count, 0, 8).boxed().toList();
    IntBinaryOperator link =
        (a, b) -> Integer.SIZE - Integer.numberOfLeadingZeros(paths.get(a) ^ paths.get(b));
    Rig rig = Rig.of(cells(layout(count, link), "n").build());
    Set<Integer> free = new TreeSet<>(IntStream.range(0, count).boxed().toList());

    while (!free.isEmpty()) {
      int size = 1 + random.nextInt(Math.min(4, free.size()));
      String name = "p" + free.size();
      List<Integer> got = rig.run(lone(cards(name, size))).placement(name).gpus().toList();

      List<Integer> possible = new ArrayList<>();
      Sets.combinations(free, size).forEach(cards -> possible.add(farthest(cards, link)));
      assertThat(farthest(got, link)).isEqualTo(Collections.min(possible));
      got.forEach(free::remove);
    }
  }

  private static int farthest(Collection<Integer> cards, IntBinaryOperator link) {
    return cards.stream()
        .flatMapToInt(a -> cards.stream().mapToInt(b -> link.applyAsInt(a, b)))
        .max()
        .orElseThrow();
  }
}

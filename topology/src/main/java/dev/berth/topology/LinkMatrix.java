package dev.berth.topology;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Ints;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The matrix that {@code nvidia-smi topo -m} prints, and the nested groups of cards it implies. */
final class LinkMatrix {
  private static final int MAX_LENGTH = 1 << 20;
  private static final Pattern COLOUR = Pattern.compile("\\x1B?\\[\\d{1,2}m");
  private static final Pattern CARD = Pattern.compile("GPU(\\d{1,2})");
  private static final Pattern NVLINK = Pattern.compile("NV(\\d{1,3})");

  /** Nearest first. Older drivers say SOC for SYS. */
  private static final List<String> PCI_LINKS = List.of("PIX", "PXB", "PHB", "NODE", "SOC", "SYS");

  private final List<Integer> cards;

  /** For each level from the tightest, the lowest position in each card's group. */
  private final List<int[]> groupings = new ArrayList<>();

  private final List<Integer> fanouts = new ArrayList<>();

  private final List<List<GpuSet>> unevenLevels = new ArrayList<>();

  private LinkMatrix(List<Integer> cards, int[][] distance) {
    this.cards = cards;
    int[] limits =
        Arrays.stream(distance).flatMapToInt(Arrays::stream).distinct().sorted().toArray();
    int[] cells = IntStream.range(0, cards.size()).toArray();
    int[] wholeNode = new int[cards.size()];
    int size = 1;
    int skippedFrom = 0;
    for (int i = 0; i < limits.length; i++) {
      int[] groups = groupsWithin(distance, limits[i], cells, wholeNode);
      Multiset<Integer> members = HashMultiset.create(Ints.asList(groups));
      int first = members.count(0);
      if (first > size && members.entrySet().stream().allMatch(g -> g.getCount() == first)) {
        addUneven(distance, Arrays.copyOfRange(limits, skippedFrom, i), cells, groups);
        groupings.add(groups);
        fanouts.add(first / size);
        size = first;
        cells = groups;
        skippedFrom = i + 1;
      }
    }
    if (fanouts.isEmpty()) {
      fanouts.add(1);
    }
  }

  /** Adds the groups that these links make between two levels of cells. */
  private void addUneven(int[][] distance, int[] limits, int[] below, int[] above) {
    int[] groups = below;
    for (int limit : limits) {
      int[] joined = groupsWithin(distance, limit, groups, above);
      if (!Arrays.equals(joined, groups) && !Arrays.equals(joined, above)) {
        Map<Integer, Long> masks = new TreeMap<>();
        for (int i = 0; i < joined.length; i++) {
          masks.merge(joined[i], 1L << cards.get(i), (a, b) -> a | b);
        }
        unevenLevels.add(masks.values().stream().map(GpuSet::ofBits).toList());
      }
      groups = joined;
    }
  }

  /**
   * Joins each part to the first group in its cell whose members are all within the limit of it.
   * Mere connectedness would merge a mesh of NVLinks into one group.
   */
  private static int[] groupsWithin(int[][] distance, int limit, int[] parts, int[] cells) {
    int[] groups = parts.clone();
    for (int later = 1; later < groups.length; later++) {
      for (int earlier = 0; earlier < later && groups[later] == later; earlier++) {
        if (groups[earlier] == earlier
            && cells[earlier] == cells[later]
            && allWithin(distance, limit, groups, earlier, later)) {
          for (int card = later; card < groups.length; card++) {
            groups[card] = groups[card] == later ? earlier : groups[card];
          }
        }
      }
    }
    return groups;
  }

  private static boolean allWithin(int[][] distance, int limit, int[] groups, int one, int other) {
    for (int a = 0; a < groups.length; a++) {
      for (int b = 0; groups[a] == one && b < groups.length; b++) {
        if (groups[b] == other && Math.max(distance[a][b], distance[b][a]) > limit) {
          return false;
        }
      }
    }
    return true;
  }

  static LinkMatrix parse(String text) {
    checkArgument(text.length() <= MAX_LENGTH, "the text is too long; give at most 1 MiB");
    List<String> lines =
        COLOUR.matcher(text).replaceAll("").toUpperCase(Locale.ROOT).lines().toList();
    List<Integer> cards = new ArrayList<>();
    Map<Integer, int[]> rows = new HashMap<>();
    for (int number = 1; number <= lines.size(); number++) {
      List<String> words =
          Splitter.onPattern("[\\s\\h]+").omitEmptyStrings().splitToList(lines.get(number - 1));
      if (words.isEmpty() || !CARD.matcher(words.get(0)).matches()) {
        continue;
      }
      if (cards.isEmpty()) {
        words.stream()
            .takeWhile(word -> CARD.matcher(word).matches())
            .forEach(word -> cards.add(indexOf(word)));
        checkArgument(
            !words.contains("X")
                && Set.copyOf(cards).size() == cards.size()
                && Collections.max(cards) < Gpu.MAX_PER_NODE,
            "line %s: expected the header, with each card once, from GPU0 to GPU63; give the output whole",
            number);
      } else {
        int card = indexOf(words.get(0));
        checkArgument(
            cards.contains(card) && rows.put(card, row(words, cards, number)) == null,
            "line %s: GPU%s is repeated or not in the header; give the output of one node",
            number,
            card);
      }
    }
    checkArgument(
        !cards.isEmpty(), "there is no GPU matrix; give the output of nvidia-smi topo -m");
    for (int card : cards) {
      checkArgument(
          rows.containsKey(card), "the row of GPU%s is missing; give the output whole", card);
    }
    return new LinkMatrix(cards, cards.stream().map(rows::get).toArray(int[][]::new));
  }

  private static int indexOf(String card) {
    return Integer.parseInt(card.substring("GPU".length()));
  }

  private static int[] row(List<String> words, List<Integer> cards, int line) {
    checkArgument(
        words.size() > cards.size(),
        "line %s: too few links; give one for each of %s cards",
        line,
        cards.size());
    int[] distances = new int[cards.size()];
    for (int i = 0; i < distances.length; i++) {
      String link = words.get(i + 1);
      Matcher nvlink = NVLINK.matcher(link);
      if (cards.get(i) == indexOf(words.get(0))) {
        checkArgument(
            link.equals("X"), "line %s: a card's link to itself is \"%s\"; expected X", line, link);
        distances[i] = Integer.MIN_VALUE;
      } else if (nvlink.matches()) {
        distances[i] = -Integer.parseInt(nvlink.group(1));
      } else {
        checkArgument(
            PCI_LINKS.contains(link),
            "line %s: link \"%s\" is not known; expected NV# or one of %s",
            line,
            link,
            PCI_LINKS);
        distances[i] = PCI_LINKS.indexOf(link);
      }
    }
    return distances;
  }

  List<Integer> fanouts() {
    return fanouts;
  }

  List<List<GpuSet>> unevenLevels() {
    return unevenLevels;
  }

  List<Integer> cardsInTreeOrder() {
    Comparator<Integer> order = Comparator.naturalOrder();
    for (int[] groups : groupings) {
      order = Comparator.<Integer>comparingInt(position -> groups[position]).thenComparing(order);
    }
    return IntStream.range(0, cards.size()).boxed().sorted(order).map(cards::get).toList();
  }
}

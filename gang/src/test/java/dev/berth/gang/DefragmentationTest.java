package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.berth.core.model.Placement;
import dev.berth.gang.FragmentedCluster.Team;
import dev.berth.gang.model.Defragmentation;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

/** Advice on which gangs to move. */
class DefragmentationTest {
  /** Node n0 runs pods of the first sizes, named n0-0, n0-1 and so on. */
  private static Dispatcher running(int[]... nodes) {
    Dispatcher berth = Dispatcher.builder().build();
    for (int n = 0; n < nodes.length; n++) {
      berth.putNode(Rig.node("n" + n, 8));
      for (int i = 0; i < nodes[n].length; i++) {
        berth.bind(cards("n" + n + "-" + i, nodes[n][i]), "n" + n);
      }
    }
    berth.dispatch(Instant.EPOCH);
    return berth;
  }

  private static int[] pods(int... cards) {
    return cards;
  }

  private static List<String> moves(Defragmentation advice) {
    return advice.moves().stream().map(move -> move.gang() + " to " + move.to().node()).toList();
  }

  @Test
  void defragment_threeNodes_startsTheJobWithTwoMovesAndChangesNothing() {
    Dispatcher berth = running(pods(4, 2, 1), pods(4, 2), pods(4, 2, 1));
    berth.submit(gang("big", 1, 4).build());
    berth.dispatch(Instant.EPOCH);
    List<GangStatus> before = berth.gangs(GangQuery.all());

    Defragmentation advice = berth.defragment();

    assertThat(moves(advice)).containsExactly("n0-1 to n1", "n0-2 to n2");
    assertThat(advice.starts()).containsOnlyKeys("big");
    assertThat(advice.gangs()).isEqualTo(2);
    assertThat(advice.cards()).isEqualTo(3);
    assertThat(advice.workLost()).isEqualTo(Duration.ofMinutes(120 + 30 + 2 * 240).toSeconds());
    assertThat(advice.exhaustive()).isTrue();
    assertThat(berth.gangs(GangQuery.all())).isEqualTo(before);
    assertThat(berth.dispatch(Instant.EPOCH)).isEmpty();
    assertThat(berth.defragment()).isEqualTo(advice);
  }

  @Test
  void defragment_noGangFitsAGap_exchangesTwo() {
    Dispatcher berth = running(pods(4, 3), pods(4, 3));
    berth.submit(gang("pair", 1, 2).build());

    Defragmentation advice = berth.defragment();

    assertThat(advice.gangs()).isEqualTo(2);
    assertThat(advice.cards()).isEqualTo(7);
    assertThat(advice.starts()).containsOnlyKeys("pair");
  }

  @Test
  void defragment_tooFewCardsOrNoNeed_proposesNothing() {
    Dispatcher berth = running(pods(4, 2), pods(4, 2));
    berth.submit(gang("tooBig", 1, 5).build());
    assertThat(berth.defragment().moves()).isEmpty();

    berth.submit(gang("fits", 1, 2).build());
    assertThat(berth.defragment().starts()).isEmpty();
  }

  @Test
  void defragment_jobThatHoldsRoom_mayUseIt() {
    Dispatcher berth = running(pods(4, 2), pods(4, 2));
    berth.setReserveAfter(Duration.ZERO);
    berth.submit(gang("big", 1, 4).build());
    berth.dispatch(Instant.EPOCH);
    assertThat(berth.status("big").orElseThrow().state()).isEqualTo(GangStatus.State.RESERVING);

    assertThat(berth.defragment().starts()).containsOnlyKeys("big");
    assertThat(berth.status("big").orElseThrow().state()).isEqualTo(GangStatus.State.RESERVING);
  }

  @Test
  void defragment_manyNodesAndJobs_servesThemInOrderUntilTheCardsRunOut() {
    Dispatcher berth = running(Collections.nCopies(200, pods(4, 2, 1)).toArray(int[][]::new));
    berth.submit(gang("wide", 20, 2).priority(-1).build());
    for (int i = 0; i < 100; i++) {
      berth.submit(gang("w" + i, 1, 2).build());
    }

    Defragmentation advice = berth.defragment();

    assertThat(advice.starts().keySet())
        .containsExactlyElementsOf(IntStream.range(0, 100).mapToObj(i -> "w" + i).toList());
    assertThat(advice.cards()).isEqualTo(100);
  }

  @Test
  void defragment_gangOfManyNodes_opensAsManyAsItNeeds() {
    Dispatcher berth = running(Collections.nCopies(200, pods(4, 2, 1)).toArray(int[][]::new));
    berth.submit(gang("wide", 40, 2).build());

    Defragmentation advice = berth.defragment();

    assertThat(advice.starts().get("wide")).hasSize(40);
    assertThat(advice.cards()).isEqualTo(40);
  }

  @Property(seed = "1", tries = 600, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void defragment_smallClusters_noCheaperMovesExist(
      @ForAll @LongRange(min = 1L << 40, max = 1L << 41) long seed) {
    FragmentedCluster cluster = new FragmentedCluster(seed);
    OptionalLong least = cluster.leastWorkLost();

    Defragmentation advice = cluster.dispatcher().defragment();

    assertThat(advice.exhaustive()).isTrue();
    assertThat(advice.workLost()).isEqualTo(least.orElse(0));
    if (least.orElse(0) > 0) {
      Map<String, Team> teams = Maps.uniqueIndex(cluster.running, Team::name);
      Map<Team, List<Integer>> placed = new HashMap<>();
      for (Defragmentation.Move move : advice.moves()) {
        placed.computeIfAbsent(teams.get(move.gang()), t -> new ArrayList<>()).add(node(move.to()));
      }
      assertThat(cluster.mayMove(placed.keySet())).isTrue();
      placed.put(
          cluster.waiting, Lists.transform(advice.starts().get("w"), DefragmentationTest::node));
      assertThat(cluster.fit(placed)).isTrue();
    }
    Statistics.collect(least.isEmpty() ? "no plan" : Math.min(advice.gangs(), 3) + " gangs");
    Statistics.coverage(
        coverage ->
            Stream.of("no plan", "1 gangs", "2 gangs", "3 gangs")
                .forEach(kind -> coverage.check(kind).count(count -> count >= 15)));
  }

  private static int node(Placement placement) {
    return Integer.parseInt(placement.node().substring(1));
  }
}

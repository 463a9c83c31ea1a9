package dev.berth.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** The search's indexes split, merge and move only in clusters far larger than the properties'. */
class LargeClusterTest {
  private static final int NODES = 240;
  private static final int EVENTS = 2_500;
  private static final List<String> LABELS = List.of("zone", Node.HOSTNAME);

  @Property(tries = 6, seed = "8", shrinking = ShrinkingMode.OFF)
  void churn_findsWhatThePlainScanFinds(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Profile profile =
        switch (random.nextInt(3)) {
          case 0 -> Scores.defaultProfile();
          case 1 -> Profile.empty().plus(Scores.mostAllocated().unrounded(), 1);
          default -> Profile.empty().plus(Scores.leastAllocated(), 1);
        };
    Scheduler scheduler =
        Scheduler.builder().profile(profile).searchMode(SearchMode.SELF_CHECK).build();

    assertThat(churn(scheduler, random)).isGreaterThan(EVENTS / 3);
  }

  @Property(tries = 2, seed = "9", shrinking = ShrinkingMode.OFF)
  void churn_keepsDomainCountsRight(@ForAll long seed) {
    int[] checked = {0};
    Filter recounting =
        (pod, cluster) -> {
          for (Spread spread : pod.spreads()) {
            checkCounts(cluster.count(pod, spread), spread, cluster.nodes());
            checked[0]++;
          }
          return NodeFilter.skip();
        };

    churn(Scheduler.builder().filter(recounting).build(), new SplittableRandom(seed));

    assertThat(checked[0]).isGreaterThan(100);
  }

  private static void checkCounts(DomainCounts counts, Spread spread, List<NodeView> nodes) {
    Map<String, Integer> expected = new HashMap<>();
    for (NodeView node : nodes) {
      long pods =
          node.placements().stream()
              .filter(held -> spread.selector().matches(held.pod().labels()))
              .count();
      expected.merge(node.label(spread.topologyKey()), (int) pods, Integer::sum);
    }
    expected.remove(null);
    IntSummaryStatistics all = expected.values().stream().mapToInt(n -> n).summaryStatistics();
    assertThat(List.of(counts.domains(), counts.total(), counts.min(), counts.max()))
        .containsExactly(expected.size(), (int) all.getSum(), all.getMin(), all.getMax());
    assertThat(nodes)
        .allMatch(n -> counts.at(n) == expected.getOrDefault(n.label(spread.topologyKey()), 0));
  }

  /** Returns how many pods were placed. */
  private static int churn(Scheduler scheduler, SplittableRandom random) {
    IntStream.range(0, NODES).forEach(i -> scheduler.putNode(node(i, random)));
    int placed = 0;
    for (int event = 0; event < EVENTS; event++) {
      if (event == EVENTS * 3 / 4) {
        // Enough gaps for the rest to be moved up.
        IntStream.range(0, NODES * 2 / 3).forEach(i -> scheduler.removeNode("n" + i));
      }
      int node = random.nextInt(NODES);
      // Pods without requests come late, since the first changes the index's layout.
      Pod pod = pod("p" + event, event > EVENTS / 2, random);
      switch (random.nextInt(20)) {
        case 0 -> scheduler.putNode(node(node, random));
        case 1 -> scheduler.removeNode("n" + node);
        case 2 -> scheduler.bind(pod, "n" + node);
        case 3, 4, 5, 6, 7, 8 -> scheduler.release("p" + random.nextInt(event + 1));
        default -> placed += scheduler.schedule(pod) instanceof Placed ? 1 : 0;
      }
    }
    return placed;
  }

  private static Node node(int index, SplittableRandom random) {
    Node.Builder node = Fixtures.node("n" + index).ready(random.nextInt(30) > 0);
    return switch (random.nextInt(12)) {
      case 0 -> node.taint(Taint.of("team", "a", Taint.Effect.NO_SCHEDULE)).build();
      case 1, 2, 3 -> node.gpus(4, "T4").label("zone", "z" + random.nextInt(4)).build();
      default -> node.label("zone", "z" + random.nextInt(4)).build();
    };
  }

  private static Pod pod(String name, boolean mayAskForNothing, SplittableRandom random) {
    String app = "app" + random.nextInt(3);
    Pod.Builder pod = Pod.builder(name).label("app", app);
    if (!mayAskForNothing || random.nextInt(8) > 0) {
      pod.cpu("" + (1 + random.nextInt(16))).memory((1 + random.nextInt(64)) + "Gi");
    }
    String label = LABELS.get(random.nextInt(LABELS.size()));
    return switch (random.nextInt(12)) {
      case 0 -> pod.gpus(1).build();
      case 1 -> pod.gpuShare(250).build();
      case 2 -> pod.toleration(Toleration.of("team")).build();
      case 3, 4 -> pod.spread(Spread.of(Selector.of("app", app), label, 2)).build();
      case 5 ->
          pod.podAffinity(PodAffinity.awayFrom(Selector.of("app", app), Node.HOSTNAME)).build();
      default -> pod.build();
    };
  }
}

package dev.berth.simulator.pack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.SearchMode;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PackExperimentTest {
  private static final PackStrategy BEST_FIT = PackStrategy.named("best-fit");
  private static final List<Node> NODES =
      IntStream.range(0, 25)
          .mapToObj(i -> Node.builder("n" + i).cpu("64").gpus(8, "A100").build())
          .toList();

  private static Pod pod(String name, int thousandths) {
    return Pod.builder(name).cpu("1").request(Resource.GPU, thousandths).build();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 500})
  void run_drawsOrDropsPodsToReach130Percent(int podsInFile) {
    List<Pod> pods = IntStream.range(0, podsInFile).mapToObj(i -> pod("p" + i, 1000)).toList();

    PackResult result = PackExperiment.of(NODES, pods).run(BEST_FIT, 1);

    // Arrivals 199 and 200 both round to 100%.
    assertThat(result.allocatedAt100()).isEqualTo(99.75);
    assertThat(result.allocatedAt130()).isEqualTo(100);
    assertThat(result.placed(PodClass.ONE_GPU)).hasValue(100.0 * 200 / 260);
    assertThat(result.placed(PodClass.EIGHT_GPU)).isEmpty();
  }

  @Test
  void run_countsWhatSharesLeaveUnused() {
    PackResult result = PackExperiment.of(NODES, List.of(pod("p", 600))).run(BEST_FIT, 1);

    assertThat(result.allocatedAt130()).isEqualTo(60);
  }

  @Test
  void run_readsTheLastStateWhenArrivalsStepOverALevel() {
    PackResult result =
        PackExperiment.of(NODES.subList(0, 1), List.of(pod("p", 3000))).run(BEST_FIT, 1);

    assertThat(result.allocatedAt100()).isEqualTo(75);
    assertThat(result.allocatedAt130()).isEqualTo(75);
  }

  @Test
  void run_isTheSameOnThePlainScan() {
    PackExperiment experiment =
        PackExperiment.of(
            NODES, List.of(pod("a", 0), pod("b", 470), pod("c", 810), pod("d", 8000)));

    for (String name : PackStrategy.names()) {
      PackStrategy tuned = PackStrategy.named(name);
      PackStrategy plain = pods -> tuned.profile(pods).withSearchMode(SearchMode.PLAIN_SCAN);
      assertThat(experiment.run(tuned, 7).allocatedAt130())
          .isEqualTo(experiment.run(plain, 7).allocatedAt130());
    }
  }

  @Test
  void of_refusesWhatWouldNeverEnd() {
    assertThatThrownBy(() -> PackExperiment.of(NODES, List.of(pod("p", 0))))
        .hasMessageContaining("no pod asks for a card");
    assertThatThrownBy(() -> PackExperiment.of(List.of(), List.of(pod("p", 1))))
        .hasMessageContaining("no node has a card");
    List<Pod> tiny = IntStream.range(0, 10).mapToObj(i -> pod("p" + i, i == 0 ? 1 : 0)).toList();
    assertThatThrownBy(() -> PackExperiment.of(NODES, tiny))
        .hasMessageContaining("2600000 arrivals");
  }
}

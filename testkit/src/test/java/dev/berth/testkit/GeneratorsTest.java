package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.core.Scheduler;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Example;
import net.jqwik.api.RandomGenerator;

class GeneratorsTest {
  @Example
  void histories_bringTheUsersLabelsToAPlugin_inEveryCombination() {
    RandomGenerator<List<SchedulerEvent>> histories =
        Generators.events(
                1,
                6,
                Generators.nodes(Map.of("cached", List.of("a", "b"))),
                Generators.pods(Map.of("dataset", List.of("x"))))
            .generator(1000);
    Random random = new Random(1);
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 30; i++) {
      Scheduler scheduler =
          Scheduler.builder()
              .score(
                  "spy",
                  1,
                  (pod, node) -> {
                    seen.add(pod.labels().get("dataset") + " " + node.label("cached"));
                    return 0;
                  })
              .build();
      histories.next(random).value().forEach(event -> event.applyTo(scheduler));
    }

    assertThat(seen).containsOnly("x a", "x b", "x null", "null a", "null b", "null null");
  }

  @Example
  void labelWithoutValues_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Generators.pods(Map.of("dataset", List.of())))
        .withMessageContainingAll("dataset", "give at least one");
  }
}

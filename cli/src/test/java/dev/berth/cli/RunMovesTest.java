package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The step {@code defragment}, and jobs that really move. */
class RunMovesTest {
  private static final String FRAGMENTED =
      """
      nodes: [{name: a, gpus: 8}, {name: b, gpus: 8}]
      steps:
        - submit: {name: four, allowedNodes: [a], requests: {gpu: 4}}
        - submit: {name: six, allowedNodes: [b], requests: {gpu: 6}}
        - cordon: b
        - submit: {name: two, movable: %s, requests: {gpu: 2}}
        - uncordon: b
      """;
  private static final String BIG = "  - submit: {name: big, requests: {gpu: 4}}\n";

  @TempDir Path folder;

  private RunResult run(String scenario, String... options) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), options);
  }

  private JsonNode lastStep(String scenario) throws IOException {
    return Iterables.getLast(run(scenario, "--json").steps());
  }

  @Test
  void defragment_listsMovesAndStarts() throws IOException {
    String scenario = FRAGMENTED.formatted(false) + BIG + "  - defragment: {}\n";

    assertThat(lastStep(scenario).get("defragment"))
        .hasToString(
            "{\"moves\":[{\"pod\":\"two-0\",\"from\":\"a\",\"to\":\"b\"}],\"starts\":[\"big\"]}");
    assertThat(run(scenario).out())
        .contains(
            "move two-0 from a to b, for big",
            "would start big",
            "price: 1 job, 2 cards, 6 card-hours of work lost");
  }

  @Test
  void defragment_withNobodyWaiting_isEmpty() throws IOException {
    assertThat(lastStep(FRAGMENTED.formatted(false) + "  - defragment: {}\n").get("defragment"))
        .hasToString("{\"moves\":[],\"starts\":[]}");
  }

  @Test
  void movableJob_isListedAsMovedAndRunsAgain() throws IOException {
    JsonNode step = lastStep(FRAGMENTED.formatted(true) + BIG);

    assertThat(step.get("moved")).hasToString("[\"two-0\"]");
    assertThat(step.get("evicted")).isEmpty();
    assertThat(step.at("/jobs/two/pods/0/node").asString()).isEqualTo("b");
    assertThat(step.at("/jobs/big/state").asString()).isEqualTo("running");
  }

  @Test
  void ask_saysWhatWouldMove() throws IOException {
    assertThat(run(FRAGMENTED.formatted(true) + BIG.replace("submit", "ask")).out())
        .contains("would move two-0", "big-0 would run on a");
  }

  @Test
  void slowMove_endsWhenFinishNamesThePod_evenAfterARestart() throws IOException {
    String scenario =
        "policy: {slowEviction: true}\n"
            + FRAGMENTED.formatted(true)
            + BIG
            + "  - restart: {}\n  - finish: two-0\n";

    assertThat(run(scenario, "--json").states()).last().isEqualTo("two running; big running");
  }

  @Test
  void move_ofAQueueAtItsMaximum_stillEnds() throws IOException {
    String scenario =
        "policy: {queues: [{name: q, max: {gpu: 16}}]}\n"
            + (FRAGMENTED.formatted(true) + BIG).replace("requests:", "queue: q, requests:");

    JsonNode step = lastStep(scenario);

    assertThat(step.get("moved")).hasSize(1);
    assertThat(step.get("jobs").findValuesAsString("state")).containsExactly("running", "running");
  }
}

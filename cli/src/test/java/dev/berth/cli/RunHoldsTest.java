package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Room that is kept: for a gang that has waited long, and for a lost member's replacement. */
class RunHoldsTest {
  private static final String LARGE_BEHIND_SMALL =
      """
      nodes: [{name: n, count: 2, gpus: 8}]
      steps:
        - submit: {name: small, runtime: 20h, requests: {gpu: 8}}
        - submit: {name: large, count: 2, requests: {gpu: 8}}
        - advance: 13h
      """;

  @TempDir Path folder;

  private RunResult run(String scenario, String... options) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), options);
  }

  private List<String> states(String scenario) throws IOException {
    return run(scenario, "--json").states();
  }

  @Test
  void hold_withoutAPolicy_beginsByDefault() throws IOException {
    assertThat(states(LARGE_BEHIND_SMALL)).last().isEqualTo("large reserving HOLDING_ROOM");
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "Never", "NEVER"})
  void reserveAfterNever_holdsNothingUntilAPolicyLeavesItOut(String never) throws IOException {
    String policy = "policy: {reserveAfter: " + never + "}\n";

    assertThat(states(policy + LARGE_BEHIND_SMALL + "  - policy: {}\n"))
        .endsWith("", "large reserving HOLDING_ROOM");
  }

  @Test
  void hold_behindAService_leavesTheIdleCardsToOthers() throws IOException {
    List<String> states =
        states(
            """
            policy: {reserveAfter: 10m}
            nodes: [{name: n, count: 4, gpus: 8}]
            steps:
              - submit: {name: api, kind: service, requests: {gpu: 1}}
              - submit: {name: large, count: 4, requests: {gpu: 8}}
              - advance: 11m
              - submit: {name: brief, runtime: 5m, requests: {gpu: 1}}
            """);

    assertThat(states).last().asString().startsWith("brief running");
  }

  @Test
  void holder_startsOnWhicheverNodesComeFree() throws IOException {
    List<String> states =
        states(
            """
            policy: {reserveAfter: 10m}
            nodes: [{name: n, count: 4, gpus: 8}]
            steps:
              - submit: {name: endless, requests: {gpu: 8}}
              - submit: {name: one, requests: {gpu: 8}}
              - submit: {name: two, requests: {gpu: 8}}
              - submit: {name: three, requests: {gpu: 8}}
              - submit: {name: large, count: 3, requests: {gpu: 8}}
              - advance: 11m
              - finish: one
              - submit: {name: newcomer, requests: {gpu: 8}}
              - finish: three
              - finish: two
            """);

    assertThat(states).last().asString().contains("large running");
    assertThat(states).noneMatch(step -> step.contains("newcomer running"));
  }

  @Test
  void replacement_getsTheNodeThatItsMemberLeft() throws IOException {
    List<String> steps =
        run(
                """
                policy: {queues: [{name: red}, {name: blue}]}
                nodes: [{name: n, count: 4, gpus: 8}]
                steps:
                  - submit: {name: train, queue: red, count: 4, requests: {gpu: 8}}
                  - submit: {name: rival, queue: blue, requests: {gpu: 1}}
                  - failPod: train-3
                  - advance: 24h
                """,
                "--json")
            .summary();

    assertThat(steps.get(2)).startsWith(steps.get(0));
    assertThat(steps).noneMatch(step -> step.contains("rival running"));
  }

  @Test
  void nodeTable_showsHeldRoomApartFromUsage() throws IOException {
    assertThat(run(LARGE_BEHIND_SMALL).out())
        .containsPattern("n-0 +- +- +8/8 +1 +reserved for large-\\d")
        .containsPattern("n-1 +- +- +0/8 +0 +reserved for large-\\d");
  }
}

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
import tools.jackson.databind.JsonNode;

/** Who gives way on a busy cluster: reclaim, the choice of victims, and why there are none. */
class RunSharingTest {
  private static final String UNDER_BUDGET =
      """
      nodes: [{name: n, gpus: 8}]
      steps:
        - submit: {name: api, labels: {app: api}, requests: {gpu: 8}}
        - budget: {name: api-budget, selector: {matchLabels: {app: api}}, allowed: 0}
        - submit: {name: hotfix, priority: 1000, requests: {gpu: 8}}
      """;

  @TempDir Path folder;

  private RunResult run(String scenario, String... options) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), options);
  }

  private JsonNode lastStep(String scenario) throws IOException {
    JsonNode steps = run(scenario, "--json").steps();
    return steps.get(steps.size() - 1);
  }

  private static List<String> evicted(JsonNode step) {
    return step.get("evicted").valueStream().map(JsonNode::asString).toList();
  }

  /** The job of each evicted pod. */
  private static List<String> victims(JsonNode step) {
    return evicted(step).stream().map(pod -> pod.substring(0, pod.lastIndexOf('-'))).toList();
  }

  private static void assertRuns(JsonNode step, String job, int pods) {
    assertThat(step.at("/jobs/" + job + "/state").asString()).isEqualTo("running");
    assertThat(step.at("/jobs/" + job + "/pods").size()).isEqualTo(pods);
  }

  @Test
  void reclaim_overAGuaranteeOfIdleCpu_takesTheCardsBack() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy:
              queues:
                - {name: red, guaranteed: {gpu: 4, cpu: 16}}
                - {name: blue, guaranteed: {gpu: 4, cpu: 16}}
            nodes:
              - {name: cards, gpus: 8, allocatable: {cpu: 64}}
              - {name: cores, allocatable: {cpu: 64}}
            steps:
              - submit: {name: prepare, queue: red, requests: {cpu: 16}}
              - submit: {name: first, queue: blue, requests: {gpu: 4, cpu: 4}}
              - submit: {name: second, queue: blue, requests: {gpu: 4, cpu: 4}}
              - submit: {name: owner, queue: red, requests: {gpu: 4, cpu: 1}}
            """);

    assertRuns(step, "owner", 1);
    assertThat(victims(step)).containsExactly("second");
  }

  @Test
  void reclaim_byAnElasticGang_coversItsExtras() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy: {queues: [{name: paid, guaranteed: {gpu: 4}}, {name: free}]}
            nodes: [{name: n, gpus: 4}]
            steps:
              - submit: {name: guest, queue: free, count: 4, minMember: 1, requests: {gpu: 1}}
              - submit: {name: owner, queue: paid, count: 4, minMember: 1, requests: {gpu: 1}}
            """);

    assertRuns(step, "owner", 4);
    assertThat(victims(step)).hasSize(4).containsOnly("guest");
  }

  @Test
  void reclaim_fromASiblingAndAnOutsider_takesFromBoth() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy:
              queues:
                - name: lab
                  children:
                    - {name: vision, guaranteed: {gpu: 2}}
                    - {name: speech, guaranteed: {gpu: 1}}
                - {name: ads, guaranteed: {gpu: 1}}
            nodes: [{name: n, gpus: 4}]
            steps:
              - submit: {name: sibling, queue: lab.speech, count: 2, minMember: 1, requests: {gpu: 1}}
              - submit: {name: outsider, queue: ads, count: 2, minMember: 1, requests: {gpu: 1}}
              - submit: {name: owner, queue: lab.vision, count: 2, requests: {gpu: 1}}
            """);

    assertRuns(step, "owner", 2);
    assertThat(victims(step)).containsExactlyInAnyOrder("sibling", "outsider");
  }

  @Test
  void reclaim_fromAGangThatStraddlesItsGuarantee_evictsItWhole() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy:
              queues: [{name: tiny, guaranteed: {gpu: 1}}, {name: main, guaranteed: {gpu: 63}}]
            nodes: [{name: n, count: 8, gpus: 8}]
            steps:
              - submit: {name: wide, queue: tiny, count: 8, requests: {gpu: 8}}
              - submit: {name: owner, queue: main, priority: 100, requests: {gpu: 1}}
            """);

    assertRuns(step, "owner", 1);
    assertThat(victims(step)).hasSize(8).containsOnly("wide");
  }

  @Test
  void reclaim_fromTwoQueuesOnOneNode_takesWhatEachBorrowed() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy:
              queues:
                - {name: red, guaranteed: {gpu: 10}}
                - {name: blue, guaranteed: {gpu: 2}}
                - {name: green, guaranteed: {gpu: 4}}
            nodes: [{name: n, count: 2, gpus: 8}]
            steps:
              - submit: {name: blue, queue: blue, count: 4, minMember: 1, requests: {gpu: 1}}
              - submit: {name: red, queue: red, count: 4, minMember: 1, requests: {gpu: 1}}
              - submit: {name: more, queue: red, count: 8, minMember: 1, requests: {gpu: 1}}
              - submit: {name: owner, queue: green, requests: {gpu: 4}}
            """);

    assertRuns(step, "owner", 1);
    assertThat(step.at("/jobs/owner/pods/0/node").asString()).isEqualTo("n-0");
    assertThat(victims(step)).containsExactlyInAnyOrder("red", "red", "blue", "blue");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nodes: [{name: n, gpus: 8}]",
        "nodes: [{name: n, gpus: 16}]\npolicy: {queues: [{name: team, max: {gpu: 8}}]}"
      })
  void extra_yieldsToTheMinimumOfAnEqualPriority(String cluster) throws IOException {
    JsonNode step =
        lastStep(
            cluster
                + """

                steps:
                  - submit: {name: sweep, queue: team, count: 8, minMember: 2, requests: {gpu: 1}}
                  - submit: {name: equal, queue: team, requests: {gpu: 1}}
                """);

    assertRuns(step, "equal", 1);
    assertThat(victims(step)).containsExactly("sweep");
  }

  @Test
  void smallPreemptor_evictsSmallJobsAndSparesALargeGang() throws IOException {
    JsonNode step =
        lastStep(
            """
            nodes: [{name: n, count: 9, gpus: 8}]
            steps:
              - submit: {name: large, count: 8, requests: {gpu: 8}}
              - submit: {name: senior, priority: 50, requests: {gpu: 6}}
              - submit: {name: one, requests: {gpu: 1}}
              - submit: {name: two, requests: {gpu: 1}}
              - submit: {name: hotfix, priority: 10, requests: {gpu: 2}}
            """);

    assertRuns(step, "hotfix", 1);
    assertThat(victims(step)).containsExactlyInAnyOrder("one", "two");
  }

  @Test
  void preemptor_withinARack_comparesEveryRack() throws IOException {
    StringBuilder scenario = new StringBuilder("policy: {levels: [rack]}\nnodes:\n");
    for (String rack : List.of("a", "b", "c", "d")) {
      scenario.append(
          "  - {name: %1$s, count: 4, gpus: 8, labels: {rack: %1$s}}\n".formatted(rack));
    }
    scenario.append("steps:\n");
    for (String node : List.of("a-0", "a-1", "a-2", "b-0", "b-1", "b-2", "c-0", "c-1", "c-2")) {
      scenario.append(
          "  - bind: {name: on-%1$s, node: %1$s, priority: 0, requests: {gpu: 8}}\n"
              .formatted(node));
    }
    // Rack d has the most free cards but no free node, so it looks the least promising.
    scenario.append(
        """
          - submit:
              name: thin
              count: 4
              nodeSelector: {rack: d}
              hostPorts: [80]
              requests: {gpu: 1}
          - submit: {name: train, priority: 10, count: 4, within: rack, requests: {gpu: 8}}
        """);

    JsonNode step = lastStep(scenario.toString());

    assertRuns(step, "train", 4);
    assertThat(victims(step)).hasSize(4).containsOnly("thin");
  }

  @Test
  void preemptor_whoseVictimsNeverLeave_evictsOneFurtherSet() throws IOException {
    JsonNode steps =
        run(
                """
                policy: {slowEviction: true}
                nodes: [{name: n, count: 3, gpus: 8}]
                steps:
                  - submit: {name: one, requests: {gpu: 8}}
                  - submit: {name: two, requests: {gpu: 8}}
                  - submit: {name: three, requests: {gpu: 8}}
                  - submit: {name: hotfix, priority: 10, requests: {gpu: 8}}
                  - advance: 24h
                """,
                "--json")
            .steps();

    assertThat(evicted(steps.get(3))).hasSize(1);
    assertThat(evicted(steps.get(4))).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"advance: 0", "restart: {}"})
  void checkpoint_makesAJobTheCheaperVictim(String between) throws IOException {
    JsonNode step =
        lastStep(
            """
            nodes: [{name: n, count: 2, gpus: 8}]
            steps:
              - submit: {name: old, requests: {gpu: 8}}
              - advance: 5h
              - submit: {name: young, requests: {gpu: 8}}
              - advance: 1h
              - checkpoint: old
              - %s
              - submit: {name: hotfix, priority: 10, requests: {gpu: 8}}
            """
                .formatted(between));

    assertThat(victims(step)).containsExactly("old");
  }

  @Test
  void minRuntime_leftOutOfTheNextPolicy_shieldsNoLonger() throws IOException {
    JsonNode step =
        lastStep(
            """
            policy: {minRuntime: 30m}
            nodes: [{name: n, gpus: 8}]
            steps:
              - submit: {name: fresh, requests: {gpu: 8}}
              - submit: {name: hotfix, priority: 10, requests: {gpu: 8}}
              - policy: {}
            """);

    assertThat(victims(step)).containsExactly("fresh");
  }

  @Test
  void budgetInTheWay_isAReasonWithItsName() throws IOException {
    JsonNode reasons = lastStep(UNDER_BUDGET).at("/jobs/hotfix/reasons");

    assertThat(reasons.at("/0/message").asString()).contains("api-budget");
    assertThat(reasons.at("/1/code").asString()).isEqualTo("DISRUPTION_BUDGET");
    assertThat(reasons.at("/1/subject").asString()).isEqualTo("api-budget");
  }

  @Test
  void budgetInTheWay_isPrintedOnce() throws IOException {
    assertThat(run(UNDER_BUDGET).out().lines().filter(line -> line.contains("hotfix waits")))
        .singleElement()
        .asString()
        .containsOnlyOnce("api-budget");
  }
}

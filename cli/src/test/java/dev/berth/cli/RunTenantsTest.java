package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Red owns a rack of two nodes, and blue two nodes, one of them pinned. */
class RunTenantsTest {
  private static final String POLICY =
      """
      policy:
        reserveAfter: 1m
        queues: [{name: cap, max: {gpu: 8}}, {name: other}]
        cells:
          physicalCluster:
            cellTypes:
              NODE: {childCellType: A100, childCellNumber: 8, isNodeLevel: true}
              RACK: {childCellType: NODE, childCellNumber: 2}
            physicalCells:
              - {cellType: RACK, cellChildren: [{cellAddress: n1}, {cellAddress: n2}]}
              - {cellType: RACK, cellChildren: [{cellAddress: n3}, {cellAddress: n4, pinnedCellId: lab}]}
          virtualClusters:
            red: {virtualCells: [{cellType: RACK, cellNumber: 1}]}
            blue:
              virtualCells: [{cellType: RACK.NODE, cellNumber: 1}]
              pinnedCells: [{pinnedCellId: lab}]
      steps:
      """;

  @TempDir Path folder;

  @Test
  void ownersBind_isGuaranteed_andStrandsNoCards() throws IOException {
    RunResult result =
        run(
            """
        - bind: {name: listed, node: n1, tenant: red, gpus: [0, 1]}
        - bind: {name: free, node: n1, tenant: red, requests: {gpu: 2}}
        - bind: {name: ranked, node: n1, tenant: red, requests: {gpu: 2}, priority: 0}
        - restart: {}
        - audit: {}
        - bind: {name: outside, node: n3, tenant: red, requests: {gpu: 2}}
        """);
    assertThat(result.states())
        .containsExactly(
            "listed running guaranteed",
            "free running guaranteed",
            "ranked running guaranteed",
            "",
            "",
            "outside running");
    assertThat(result.summary()).contains("free running n1 [2,3]", "ranked running n1 [4,5]");
    assertThat(result.steps().at("/4/audit")).hasToString("[]");
    assertThat(result.steps().valueStream().limit(5))
        .noneMatch(step -> step.has("findingsRaised") || step.has("findingsCleared"));
    assertThat(result.steps().at("/5/findingsRaised/0/strandedGpus").asInt()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"x", "r"})
  void jobAtItsQueuesMaximum_holdsNoNode_andLeavesTheRestOfTheQuota(String first)
      throws IOException {
    String filler = "- submit: {name: x, tenant: red, requests: {gpu: 8}}\n";
    String capped = "- submit: {name: r, tenant: red, queue: cap, requests: {gpu: 8}}\n";
    RunResult result =
        run(
            (first.equals("x") ? filler + capped : capped + filler)
                + """
        - finish: x
        - submit: {name: r2, tenant: red, queue: cap, requests: {gpu: 8}}
        - advance: 2m
        - submit: {name: o, tenant: red, queue: other, requests: {gpu: 8}}
        - finish: r
        """);
    assertThat(result.states())
        .endsWith(
            "r2 waiting guaranteed QUEUE_LIMIT",
            "",
            "o running guaranteed",
            "r finished; r2 running guaranteed");
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4})
  void ask_ofAnOwnersElasticGang_isWhatItsSubmissionDoes(int borrowers) throws IOException {
    JsonNode steps =
        run("""
        - submit: {name: b, tenant: blue, priority: -1, count: %d, minMember: 1, requests: {gpu: 8}}
        - ask: &job {name: e, tenant: red, count: 5, minMember: 1, requests: {gpu: 4}}
        - submit: *job
        """
                .formatted(borrowers))
            .steps();
    assertThat(steps.at("/1/jobs/e/pods")).isEqualTo(steps.at("/2/jobs/e/pods")).hasSize(4);
    assertThat(steps.at("/1/evicted")).isEqualTo(steps.at("/2/evicted")).isNotEmpty();
  }

  @Test
  void pinnedCell_ignoresCardModels() throws IOException {
    assertThat(
            run("- submit: {name: p, tenant: blue, pinnedCell: lab, gpuModels: [T4], requests: {gpu: 1}}")
                .summary())
        .containsExactly("p running n4 [0]");
  }

  @Test
  void gangKeptToOneChain_isToldOfAnyChain() throws IOException {
    RunResult result =
        run(
            """
        - ask: {count: 5, requests: {gpu: 8}}
        - addNode: {name: extra, gpus: 8}
        - ask: {count: 5, requests: {gpu: 8}}
        - ask: {count: 5, requests: {gpu: 8}, anyChain: true}
        - bind: {name: busy, node: n1, gpus: [0], priority: 0}
        - ask: {count: 5, requests: {gpu: 8}}
        - ask: {count: 4, requests: {gpu: 8}}
        """);
    String hint = "; it is kept to one chain of cells, and would fit with anyChain";
    assertThat(cause(result, 0)).doesNotContain("anyChain");
    assertThat(cause(result, 2)).endsWith(hint);
    assertThat(result.states().get(3)).isEqualTo("ask running");
    assertThat(cause(result, 5)).endsWith(hint + " once there is room");
    assertThat(cause(result, 6)).endsWith(hint);
  }

  @Test
  void requestAboveTheWholeQuota_isToldWhatTheTenantOwns() throws IOException {
    assertThat(cause(run("- ask: {tenant: blue, count: 2, requests: {gpu: 8}}"), 0))
        .startsWith("can never fit (tenant blue owns 8 cards, needs 16)");
  }

  @Test
  void nearMissOfACellType_isAnError() throws IOException {
    RunResult result = run("- ask: {within: rack}");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("within: unknown level \"rack\"; did you mean \"RACK\"?");
  }

  private static String cause(RunResult result, int step) {
    return result.steps().get(step).at("/jobs/ask/reasons/0/message").asString();
  }

  private RunResult run(String steps) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), POLICY + steps), "--json");
  }
}

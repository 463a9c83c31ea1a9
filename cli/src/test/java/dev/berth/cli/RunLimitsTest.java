package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Files past the documented limits. */
class RunLimitsTest {
  private static final String NODE =
      "N: {childCellType: G, childCellNumber: 64, isNodeLevel: true}";

  @TempDir Path folder;

  private static String each(int count, String separator, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(separator));
  }

  private static String cells(String types, String tops) {
    return "policy: {cells: {physicalCluster: {cellTypes: {%s}, physicalCells: [%s]}}}"
        .formatted(types, tops);
  }

  static Stream<Arguments> files() {
    String billion = "is \"1000000000\"; use a whole number";
    return Stream.of(
        arguments(billion, "nodes: [{name: a, count: 1000000000}]"),
        arguments(billion, "nodes: [{name: a, gpus: 1000000000}]"),
        arguments(billion, "steps: [addNode: {name: a, count: 1000000000}]"),
        arguments(billion, "steps: [submit: {name: a, members: [count: 1000000000]}]"),
        arguments(billion, "steps: [demand: {templates: [{name: a, maxCount: 1000000000}]}]"),
        arguments("is 1000000000 cards", "steps: [ask: {requests: {gpu: 1000000000}}]"),
        arguments("the cluster is too large", "nodes: [{name: a, count: 50000, gpus: 64}]"),
        arguments("the file is too large", "#".repeat((8 << 20) + 1)),
        arguments("nested too deeply", "steps: " + "[".repeat(100)),
        arguments(
            "nested too deeply",
            "- &a0 x\n" + each(100, "\n", i -> "- &a%d [*a%d]".formatted(i + 1, i))),
        arguments("too much text", "- &a " + "x".repeat(1 << 20) + "\n- *a".repeat(32)),
        arguments(
            "10001 queues; use at most 10000",
            "policy: {queues: [" + each(10_001, ",", i -> "name: q" + i) + "]}"),
        arguments(
            "1001 templates; use at most 1000",
            "steps: [demand: {templates: [" + each(1001, ",", i -> "name: t" + i) + "]}]"),
        arguments(
            "it makes 64000000000 cards",
            cells(NODE + ", R: {childCellType: N, childCellNumber: 1000000000}", "cellType: R")),
        arguments(
            "policy.cells: the cluster is too large",
            cells(NODE, each(16_000, ",", i -> "{cellType: N, cellAddress: n" + i + "}"))));
  }

  @Test
  void longLists_areLimitedOnlyByTheFile() throws IOException {
    String text =
        "policy: {levels: [%s], scores: [%s]}\nnodes: [{name: a, allocatable: {%s}}]\nsteps: [submit: {name: j, tolerations: [%s]}]"
            .formatted(
                each(17, ",", i -> "l" + i),
                each(65, ",", i -> "bestFit"),
                each(65, ",", i -> "example.com/r" + i + ": 1"),
                each(257, ",", i -> "&t" + i + " {key: k" + i + "}"));

    RunResult result = RunResult.of(Files.writeString(folder.resolve("s.yaml"), text));

    assertThat(result.err()).isEmpty();
    assertThat(result.out()).contains("j-0 runs on a");
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("files")
  void file_isRefusedInOneLine(String message, String text) throws IOException {
    RunResult result = RunResult.of(Files.writeString(folder.resolve("s.yaml"), text));
    assertThat(result.err()).contains(message).hasLineCount(1);
    assertThat(result.status()).isEqualTo(2);
  }
}

package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RunErrorsTest {
  private static final String START =
      "nodes: [{name: gpu-a, gpus: 2}]\nsteps:\n- submit: {name: train}\n- ";

  @TempDir Path folder;

  static Stream<Arguments> badFiles() {
    return Stream.of(
        arguments("", ": the file is empty"),
        arguments(
            "nodes: []\nstesp: []", ":2: stesp: unknown key \"stesp\"; did you mean \"steps\"?"),
        arguments("nodes: []\nnodes: []", ":2: nodes: duplicate key, first given on line 1"),
        arguments("nodes: []\n---\nsteps: []", ":3: a second document"),
        arguments("novel: 1\nversion: 2", ":2: version: is 2, but this Berth reads version 1"),
        arguments("nodes:\n\t- name: a", ":2: nodes: not valid YAML"),
        arguments("nodes: &a [*a]", ":1: nodes[0]: *a refers to nothing"),
        arguments("nodes: !include x", ":1: nodes: the tag !include is not supported"),
        arguments("nodes: " + "[".repeat(1000), ":1: is nested too deeply"),
        arguments("nodes: {name: a}", ":1: nodes: expected a list"),
        arguments(
            "nodes:\n- {name: a, count: 1000000000}", ":2: nodes[0].count: is \"1000000000\""),
        arguments(
            "nodes:\n- {name: a, count: 010}",
            ":2: nodes[0].count: is \"010\", which could be octal"),
        arguments(
            "nodes:\n- {name: a, count: 50000, gpus: 64}",
            ":2: nodes[0]: the cluster is too large"),
        arguments(
            "nodes:\n- {name: a, count: 2}\n- name: a-1", ":3: nodes[1].name: duplicate node"),
        arguments(
            "policy:\n  scores: [name: leastAlocated]",
            ":2: policy.scores[0].name: unknown score \"leastAlocated\"; did you mean \"leastAllocated\"?"),
        arguments("policy: {queues: [name: a.b]}", ":1: policy.queues[0].name: queue \"a.b\""),
        arguments("policy: {queues: [name: a, name: a]}", ":1: policy.queues[1].name: duplicate"),
        arguments(
            "policy: {levels: [rack, rack]}", ":1: policy.levels[1]: name each node label once"),
        arguments(
            "policy: {reserveAfter: 10}",
            ":1: policy.reserveAfter: is \"10\"; use a time with its unit"),
        arguments(
            "policy: {reserveAfter: off}",
            ":1: policy.reserveAfter: is \"off\"; use a time with its unit, such as 90s, 10m, 1h30m or 2d, up to 100 years, or never"),
        arguments("policy: {minRuntime: never}", ":1: policy.minRuntime: is \"never\"; use a time"),
        arguments(
            "policy: {queues: [{name: a, minRuntime: -5m}]}",
            ":1: policy.queues[0].minRuntime: is \"-5m\"; use a time"),
        arguments(
            "steps: [submit: {name: train}, checkpoint: trian]",
            ":1: steps[1].checkpoint: unknown job \"trian\"; did you mean \"train\"?"),
        arguments(
            "steps: [submit: {name: a}, finish: a, checkpoint: a]",
            ":1: steps[2].checkpoint: job \"a\" has ended"),
        arguments("nodes: []\npolicy: {cells: none.yaml}", ":2: policy.cells: no such file \""),
        arguments(
            "nodes: [{name: a, allocatable: {nvidia.com/gpu: 8}}]",
            ":1: nodes[0].allocatable.nvidia.com/gpu: would not count as cards; write gpu instead, or for a node gpus: 8"),
        arguments(
            START + "ask: {requests: {nvidia.com/gpu: 1}}",
            ":4: steps[1].ask.requests.nvidia.com/gpu: would not count as cards; write gpu instead"),
        arguments(
            START + "ask: {requests: {gpu/H100: 2}}",
            ":4: steps[1].ask.requests.gpu/H100: counts a model only in a queue; ask for gpu, and state gpuModels: [H100]"),
        arguments(
            START + "restart", ":4: steps[1]: a step is a key with a value; write restart: {}"),
        arguments(
            "policy: {levels: [rack]}\nsteps: [submit: {name: a, near: rak}]",
            ":2: steps[0].submit.near: unknown level \"rak\"; did you mean \"rack\"?"),
        arguments(
            "policy: {levels: [rack]}\nsteps: [ask: {within: Rack}]",
            ":2: steps[0].ask.within: unknown level \"Rack\"; did you mean \"rack\"?"),
        arguments(START + "advance: -1m", ":4: steps[1].advance: is \"-1m\""),
        arguments(START + "failPod: train", ":4: steps[1].failPod: unknown pod"),
        arguments(
            START + "sumbit: {}",
            ":4: steps[1].sumbit: unknown key \"sumbit\"; did you mean \"submit\"?"),
        arguments(START + "submit:\n  name: a", ":5: steps[1].name: a step has one key"),
        arguments(START + "submit: {}", ":4: steps[1].submit.name: is missing"),
        arguments(START + "submit: {name: train}", ":4: steps[1].submit: duplicate job \"train\""),
        arguments(
            START + "ask: {role: worker, roleMinimums: {workr: 1}}",
            ":4: steps[1].ask.roleMinimums.workr: unknown role"),
        arguments(START + "ask: {requests: {cpu: -1}}", ":4: steps[1].ask.requests.cpu: cpu is -1"),
        arguments(
            START + "ask: {requests: {gpu: 1.5}}", ":4: steps[1].ask.requests.gpu: is 1.5 cards"),
        arguments(
            START + "ask: {requests: {memroy: 1}}",
            ":4: steps[1].ask.requests.memroy: unknown resource \"memroy\"; did you mean \"memory\"?"),
        arguments(
            START + "finish: trian",
            ":4: steps[1].finish: unknown job or pod \"trian\"; did you mean \"train\"?"),
        arguments(START + "failNode: gpu-b", ":4: steps[1].failNode: unknown node \"gpu-b\""),
        arguments(
            START + "failGpu: {node: gpu-a, index: 2}",
            ":4: steps[1].failGpu: node \"gpu-a\" has no gpu 2"),
        arguments(
            START + "bind: {name: x, node: gpu-a, gpus: [5]}",
            ":4: steps[1].bind: node \"gpu-a\" has no gpu 5"),
        arguments(
            START + "bind: {name: x, node: gpu-a, gpus: [0, 0]}",
            ":4: steps[1].bind.gpus: lists a card twice"),
        arguments(START + "addNode: {name: gpu-a}", ":4: steps[1].addNode: duplicate node"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badFiles")
  void badFile_getsOneLocatedMessage(String text, String message) throws IOException {
    Path file = Files.writeString(folder.resolve("s.yaml"), text);
    assertRefused(file, file + message);
  }

  @Test
  void aliases_cannotExpandWithoutLimit() throws IOException {
    StringBuilder text = new StringBuilder("a0: &a0 [x]\n");
    for (int i = 1; i < 12; i++) {
      text.append("a%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ",").repeat(10)));
    }
    assertRefused(Files.writeString(folder.resolve("s.yaml"), text), "too many values");
  }

  @Test
  void noBreakSpace_isNamedAsTheCause() throws IOException {
    String pasted = "nodes:\n  - name:\u00a0a\n    gpus: 8";
    assertRefused(Files.writeString(folder.resolve("s.yaml"), pasted), "has a no-break space");
  }

  @Test
  void json_isLocatedToo() throws IOException {
    Path file = folder.resolve("s.json");
    assertRefused(file, "s.json: no such file");
    assertRefused(Files.writeString(file, "{\n\"node\": []}"), "s.json:2: node: unknown key");
    assertRefused(
        Files.writeString(file, "{\n\"nodes\": [,]}"), "s.json:2: nodes[0]: not valid JSON");
    assertRefused(Files.writeString(file, "{}\n{}"), "s.json:2: a second document");
  }

  private static void assertRefused(Path file, String message) {
    RunResult result = RunResult.of(file);
    assertThat(result.err()).startsWith("berth: ").contains(message).hasLineCount(1);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
  }
}

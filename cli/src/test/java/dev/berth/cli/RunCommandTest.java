package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.plugin.Score;
import dev.berth.scoring.Scores;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class RunCommandTest {
  private static final Path EXAMPLES = Path.of("..", "examples", "scenarios");

  @TempDir Path folder;

  static List<Path> examples() throws IOException {
    try (Stream<Path> files = Files.list(EXAMPLES)) {
      return files.filter(file -> file.toString().endsWith(".yaml")).sorted().toList();
    }
  }

  static Stream<String> scoreNames() {
    return Stream.of(Scores.class.getDeclaredMethods())
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .filter(method -> Score.class.isAssignableFrom(method.getReturnType()))
        .map(Method::getName)
        .distinct()
        .sorted();
  }

  @ParameterizedTest
  @MethodSource("examples")
  void example_runsAsTextAndJson(Path example) {
    assertThat(RunResult.of(example, "--json", "--explain").steps()).isNotEmpty();
    assertThat(RunResult.of(example, "--explain").out()).contains("Jobs at the end");
  }

  @Test
  void quickstart_showsWhatItsCommentsSay() {
    assertThat(RunResult.of(EXAMPLES.resolve("quickstart.yaml"), "--explain").out())
        .contains(
            "  fits  ",
            "train-0 runs on a100-0 with gpus 0,1,2,3",
            "chat-0 runs on a100-1 with 50% of gpu 0",
            "embed-0 runs on a100-1 with 25% of gpu 0",
            "web-0 runs on small",
            "tune waits: 0/3 nodes fit",
            "short of gpu",
            "tune-0 runs on a100-0");
  }

  @ParameterizedTest
  @MethodSource("scoreNames")
  void policy_knowsEveryStockScore(String name) throws IOException {
    assertThat(
            run("{policy: {scores: [{name: " + name + "}]}, nodes: [{name: n}], steps: [ask: {}]}")
                .summary())
        .containsExactly("ask running n");
  }

  @Test
  void waitingJobs_startByPriorityThenAge() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: 1}]
        steps:
          - submit: &job {name: first, requests: {gpu: 1}}
          - submit: {<<: *job, name: old}
          - submit: {<<: *job, name: young}
          - submit: {<<: *job, name: urgent, priority: 5, preempts: false}
          - finish: first-0
          - finish: urgent
          - finish: young
          - finish: old
        """)
                .summary()
                .subList(4, 8))
        .containsExactly(
            "first finished; urgent running n [0]",
            "urgent finished; old running n [0]",
            "young finished",
            "old finished");
  }

  @Test
  void facts_changeWhatFits() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: {count: 2, model: T4}}]
        steps:
          - bind: {name: there, node: n, gpus: [0]}
          - failGpu: {node: n, index: 1}
          - submit: {name: a, requests: {gpu: 1}}
          - cordon: n
          - healGpu: {node: n, index: 1}
          - uncordon: n
          - restart: {}
          - failNode: n
          - addNode: {name: m, count: 1, gpus: 1}
          - submit: {name: b, requests: {gpu: 0.5}}
          - removeNode: m-0
        """)
                .summary())
        .containsExactly(
            "there running n [0]",
            "",
            "a waiting NEVER_FITS GPU_UNHEALTHY",
            "a waiting NEVER_FITS NODE_CORDONED",
            "",
            "a running n [1]",
            "",
            "",
            "",
            "b running m-0 [0]",
            "b evicted");
  }

  @Test
  void bind_withoutPriority_holdsItsRoomForGood() throws IOException {
    String scenario =
        "{nodes: [{name: n, allocatable: {cpu: 2}}], steps: [bind: {name: x, node: n, requests: {cpu: 1500m} %s}, ask: {requests: {cpu: 1}}]}";
    JsonNode job = run(scenario.formatted("")).steps().at("/1/jobs/ask");
    assertThat(job.get("neverFits").asBoolean()).isTrue();
    assertThat(job.at("/reasons/1/shortfall").asLong()).isEqualTo(500);
    assertThat(
            run(scenario.formatted(", priority: 0"))
                .steps()
                .at("/1/jobs/ask/neverFits")
                .asBoolean())
        .isFalse();
  }

  @Test
  void ask_givesWholeScores_underThePolicyInForce() throws IOException {
    Path policy =
        Files.writeString(
            folder.resolve("policy.json"),
            "{\n\t\"scores\": [{\"name\": \"balancedAllocation\", \"weight\": 3}]}");
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
        policy: {scores: [{name: leastAllocated}]}
        nodes: [{name: a, allocatable: {cpu: 4, memory: 4Gi}}, {name: full}]
        steps:
          - ask: &pod {requests: {cpu: 2, memory: 1Gi}}
          - policy:
              scores:
                - {name: requestedToCapacityRatio, resources: {cpu: 1}, shape: [{utilization: 0, score: 0}, {utilization: 50, score: 10}]}
                - {name: balancedAllocation, rounded: false}
          - ask: *pod
        """);
    JsonNode steps = RunResult.of(scenario, "--json", "--policy", policy.toString()).steps();
    assertThat(steps.at("/0/scores")).hasToString("{\"a\":{\"balancedAllocation\":87}}");
    assertThat(steps.at("/2/scores/a"))
        .hasToString("{\"requestedToCapacityRatio\":100,\"balancedAllocation\":87.5}");
  }

  @Test
  void scalars_stayAsTyped() throws IOException {
    assertThat(
            run("""
        nodes:
          - {name: 1.1, labels: {v: 1.1, on: false}}
          - {name: 007, allocatable: {cpu: 1e3}, labels: {v: &v 1.10, on: no}}
        steps:
          - submit: {name: 1e3, nodeSelector: {v: *v, "on": "no"}, requests: {cpu: 1000}}
        """)
                .summary())
        .containsExactly("1e3 running 007");
  }

  @Test
  void cards_areClaimedByContainerMemoryAndModel() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: {count: 2, model: T4, memory: 16Gi}}]
        steps:
          - ask: {containers: [{requests: {gpu: 0.6}}, {requests: {gpu: 0.6}}]}
          - ask: {gpuMemory: 1Gi, gpuModels: [A100]}
          - submit: {name: a, members: [{requests: {gpu: 2}, gpuMemory: 10Gi}]}
          - ask: {gpuMemory: 6Gi}
          - ask: {gpuMemory: 7Gi}
        """)
                .summary())
        .containsExactly(
            "ask running n [0,1]",
            "ask waiting NEVER_FITS GPU_MODEL",
            "a running n [0,1]",
            "ask running n [0]",
            "ask waiting CAPACITY GPU_MEMORY");
  }

  @Test
  void rules_haveTheirKubernetesMeaning() throws IOException {
    assertThat(
            run("""
        nodes:
          - {name: a, labels: {zone: x}}
          - {name: b, labels: {zone: y}}
          - {name: t, labels: {zone: z}, taints: [{key: k, effect: NoSchedule}]}
        steps:
          - submit:
              name: follower
              affinity:
                podAffinity:
                  REQUIRED: [{topologyKey: zone, namespaces: [data], labelSelector: {matchLabels: {app: db}}}]
          - submit: {name: db, namespace: data, labels: {app: db, rev: 1}, hostPorts: [80], allowedNodes: [b]}
          - ask: {hostPorts: [{hostPort: 80, protocol: TCP}], allowedNodes: [b]}
          - ask:
              tolerations: [{operator: Exists}]
              affinity:
                nodeAffinity:
                  REQUIRED: {nodeSelectorTerms: [matchFields: [{key: metadata.name, operator: In, values: [t]}]]}
          - ask:
              affinity:
                nodeAffinity:
                  PREFERRED: [{weight: 1, preference: {matchExpressions: [{key: zone, operator: NotIn, values: [x]}]}}]
          - ask: &apart
              namespace: data
              labels: {rev: 1}
              allowedNodes: [b]
              affinity:
                podAntiAffinity:
                  REQUIRED: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [rev]}]
          - ask: {<<: *apart, labels: {rev: 2}}
          - ask:
              namespace: data
              labels: {app: db}
              allowedNodes: [b]
              topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]
        """
                    .replace("REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution")
                    .replace("PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution"))
                .summary())
        .containsExactly(
            "follower waiting CAPACITY POD_AFFINITY TAINT",
            "db running b; follower running b",
            "ask waiting CAPACITY TAINT HOST_PORT NODE_NOT_ALLOWED",
            "ask running t",
            "ask running b",
            "ask waiting CAPACITY TAINT POD_ANTI_AFFINITY NODE_NOT_ALLOWED",
            "ask running b",
            "ask waiting CAPACITY TAINT SPREAD NODE_NOT_ALLOWED");
  }

  private RunResult run(String scenario) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), "--json");
  }
}

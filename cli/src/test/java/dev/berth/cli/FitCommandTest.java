package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.dataformat.yaml.YAMLMapper;

class FitCommandTest {
  private static final String EIGHT = "nvidia.com/gpu: 8";
  private static final String GANG = "berth.dev/gang: train, berth.dev/min-member: '2'";
  private static final String JOB = "/jobs/default~1train";
  private static final String EMPTY = list(node("a", 8), node("b", 8));
  private static final String OLD =
      pod("old", "labels: {app: old},", "nodeName: b,", "nvidia.com/gpu: 1");
  private static final String BUSY = list(node("a", 8), node("b", 8), OLD);

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  @ParameterizedTest
  @CsvSource({
    "Job,parallelism: 2",
    "Job,'parallelism: 5\n  completions: 2'",
    "Deployment,replicas: 2",
    "ReplicaSet,replicas: 2",
    "StatefulSet,'replicas: 2\n  podManagementPolicy: Parallel'"
  })
  void workloadThatFits_saysWhere(String kind, String count) {
    Result result = files.fit(EMPTY, workload(kind, count, GANG, "", EIGHT));
    assertThat(result.out().lines())
        .containsExactly(
            "Cluster: 2 nodes, 0 bound pods",
            "default/train would start with 2 pods",
            "  default/train-0 on a with gpus 0,1,2,3,4,5,6,7",
            "  default/train-1 on b with gpus 0,1,2,3,4,5,6,7");
    assertThat(result.status()).isZero();
  }

  @Test
  void movableGang_isMovedAndNotEvicted() {
    String movable = "annotations: {berth.dev/gang: m, berth.dev/movable: 'true'},";
    String dump =
        list(
            node("a", 8),
            node("b", 8),
            OLD,
            pod("small", movable, "nodeName: a,", "nvidia.com/gpu: 1"));
    String manifest = pod("p", "", "", EIGHT);

    assertThat(files.fit(dump, manifest).out())
        .contains("default/p would start", "default/small from a to b, for default/p")
        .doesNotContain("evict");
    assertThat(files.fit(dump, manifest, "--json").texts("/moved"))
        .containsExactly("default/small");
  }

  @Test
  void indexedJob_hasItsSegmentsByIndexAndOffset() {
    String terms =
        "berth.dev/gang: train, berth.dev/min-member: '3', berth.dev/segments: 2 within node, berth.dev/rank-offset: '1'";
    String manifest =
        workload(
            "Job", "parallelism: 3\n  completionMode: Indexed", terms, "", "nvidia.com/gpu: 4");

    List<String> nodes =
        files.fit(EMPTY, manifest, "--json").json().at(JOB + "/pods").findValuesAsString("node");

    assertThat(nodes.get(1)).isEqualTo(nodes.get(2)).isNotEqualTo(nodes.get(0));
  }

  @Test
  void obstacleToEviction_isPrintedOnce() {
    String budget =
        "{kind: PodDisruptionBudget, metadata: {name: keep-old}, spec: {selector: {matchLabels: {app: old}}}}";
    Result result =
        files.fit(list(node("b", 8), OLD, budget), pod("p", "", "priority: 10,", EIGHT));
    assertThat(result.out()).containsOnlyOnce("keep-old");
  }

  @Test
  void termThatIsOnlyALabel_isRefused() {
    String label = "labels: {berth.dev/gang: g},";
    assertThat(files.fit(EMPTY, pod("p", label, "", EIGHT)).out())
        .contains("berth.dev/gang: is only a label");
    assertThat(
            files
                .fit(EMPTY, pod("p", label + "annotations: {berth.dev/gang: g},", "", EIGHT))
                .status())
        .isZero();
  }

  @Test
  void gangThatDoesNotFit_holdsNothing_andSaysWhy() {
    Result result = files.fit(BUSY, workload("Job", "parallelism: 2", GANG, "", EIGHT), "--json");
    assertThat(result.status()).isOne();
    assertThat(result.json().get("starts").asBoolean()).isFalse();
    assertThat(result.json().at(JOB + "/state").asString()).isEqualTo("waiting");
    assertThat(result.json().at(JOB + "/pods")).isEmpty();
    assertThat(result.json().at(JOB + "/reasons").findValuesAsString("resource"))
        .contains("gpu")
        .doesNotContain("nvidia.com/gpu");
    assertThat(result.json().at(JOB + "/neverFits").toString()).isEqualTo("false");
    assertThat(result.out()).doesNotContain("#", "nvidia");
  }

  @Test
  void elasticGang_startsWithWhatFits() {
    Result result = files.fit(EMPTY, workload("Job", "parallelism: 3", GANG, "", EIGHT));
    assertThat(result.out()).contains("would start with 2 of 3 pods");
    assertThat(result.status()).isZero();
  }

  @Test
  void replicasInNoGang_mustAllFit() {
    Result result = files.fit(BUSY, workload("Deployment", "replicas: 2", "", "", EIGHT));
    assertThat(result.out())
        .contains("would not start in full: 1 of 2 pods would run", "short of gpu");
    assertThat(result.status()).isOne();
  }

  @Test
  void priorityClass_evicts_unlessABudgetOrAnotherSchedulerProtectsTheVictim() {
    String manifest =
        workload("Job", "parallelism: 2", GANG, "priorityClassName: high,", EIGHT)
            + "---\n{kind: PriorityClass, metadata: {name: high}, value: 9}";
    assertThat(files.fit(BUSY, manifest, "--json").texts("/evicted"))
        .containsExactly("default/old");
    assertThat(files.fit(BUSY, manifest).out())
        .contains("would start", "default/old on b (priority 0), for default/train");
    assertThat(files.fit(BUSY, manifest, "--scheduler-name", "berth").status()).isOne();
    assertThat(
            files
                .fit(BUSY, manifest.replace("value: 9", "value: 9, preemptionPolicy: Never"))
                .status())
        .isOne();
    String budget =
        "{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: {app: old}}}, status: {disruptionsAllowed: 0}}";
    assertThat(
            files.fit(BUSY, manifest, "--cluster", files.write("more.yaml", list(budget))).status())
        .isOne();
  }

  @Test
  void priorityClass_isLearntFromTheDumpsPods() {
    String dump =
        list(
            node("a", 8),
            node("b", 8),
            OLD,
            pod("dns", "", "nodeName: a, priorityClassName: high, priority: 9,", ""));
    assertThat(
            files
                .fit(
                    dump,
                    workload("Job", "parallelism: 2", GANG, "priorityClassName: high,", EIGHT),
                    "--json")
                .texts("/evicted"))
        .containsExactly("default/old");
  }

  @Test
  void finishedAndPendingPods_holdNothing_andTerminatingOnesAreAwaited() {
    String dump =
        list(
            node("a", 8),
            pod("done", "", "nodeName: a,", EIGHT)
                .replace("kind: Pod,", "kind: Pod, status: {phase: Succeeded},"),
            pod("pending", "", "", EIGHT),
            pod("train", "deletionTimestamp: '2026-01-01T00:00:00Z',", "nodeName: a,", EIGHT));
    Result result = files.fit(dump, pod("train", "", "", EIGHT));
    assertThat(result.out())
        .contains("1 bound pod; 1 pending pod left out", "once terminating pods have gone")
        .doesNotContain("evict");
    assertThat(result.status()).isZero();
  }

  @Test
  void severalDocuments_formOneGang_withItsPodGroup() {
    String member = "labels: {scheduling.x-k8s.io/pod-group: train},";
    String pods =
        String.join(
            "\n---\n",
            pod("train", member, "", "cpu: 1"),
            pod("worker", member, "", EIGHT),
            "{kind: Service, metadata: {name: svc}}",
            "");
    String group =
        "{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: train}, spec: {minMember: 2}}";
    Result result = files.fit(EMPTY, pods + group, "--json");
    assertThat(result.json().at(JOB + "/pods").findValuesAsString("name"))
        .containsExactly("default/train", "default/worker");
    assertThat(result.texts("/passedOver")).containsExactly("Service svc");
    assertThat(files.fit(EMPTY, pods).out())
        .contains("would not start", "does not exist in namespace default");
    assertThat(files.fit(EMPTY, pods + group.replace("minMember: 2", "minMember: 3")).status())
        .isOne();
  }

  @Test
  void namespaceLabels_countWhereverTheyStandInTheDump() {
    String away =
        "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,"
            + " labelSelector: {}, namespaceSelector: {matchLabels: {team: x}}}]}}, nodeName: b,";
    assertThat(files.fit(BUSY, pod("train", "", away, "")).out()).contains("default/train on b");
    String labelled =
        list(
            node("a", 8),
            node("b", 8),
            OLD,
            "{kind: Namespace, metadata: {name: default, labels: {team: x}}}");
    assertThat(files.fit(labelled, pod("train", "", away, "")).status()).isOne();
  }

  @Test
  void recordedCards_areRespected() {
    String record =
        "uid: u, annotations: {berth.dev/placement: 'v1;gpus=1', berth.dev/placement-uid: u},";
    String dump = list(node("a", 2), pod("old", record, "nodeName: a,", "nvidia.com/gpu: 1"));
    assertThat(
            files.fit(dump, pod("train", "annotations: {berth.dev/gpu-share: 0.5},", "", "")).out())
        .contains("on a with a part of gpu 0");
  }

  @Test
  void policy_appliesItsQueuesToTheRunningPods() {
    String policy = files.write("policy.yaml", "queues: [{name: q, max: {gpu: 8}}]");
    String queued = "annotations: {berth.dev/queue: q},";
    String dump =
        list(node("a", 8), node("b", 8), pod("old", queued, "nodeName: b,", "nvidia.com/gpu: 1"));
    Result result = files.fit(dump, pod("train", queued, "", EIGHT), "--policy", policy, "--json");
    assertThat(result.json().at(JOB + "/reasons/0/code").asString()).isEqualTo("QUEUE_LIMIT");
  }

  @ParameterizedTest
  @CsvSource({
    "berth.dev/min-member: many,use a whole number",
    "berth.dev/tenant: red,is not known",
    "gas-same-gpu: a,is not supported"
  })
  void requestThatCannotBeMet_isRejected(String annotation, String hint) {
    Result result = files.fit(EMPTY, pod("train", "annotations: {" + annotation + "},", "", EIGHT));
    assertThat(result.out()).contains("default/train would be rejected", hint);
    assertThat(result.status()).isOne();
  }

  @Test
  void anchorsMergesAndPlainNumbers_areRead() {
    String manifest =
        """
        kind: Pod
        metadata: {name: train, creationTimestamp: null, annotations: ~, labels: {version: 1.10}}
        spec:
          containers:
          - name: a
            ports: [{containerPort: 80}]
            resources:
              limits: &amounts {cpu: 32.0005, memory: 1e9}
              requests: *amounts
          - name: b
            resources: {limits: {<<: *amounts, nvidia.com/gpu: 1}}
        status: {}
        """;
    assertThat(files.fit(EMPTY, manifest).out()).contains("needs 64.002");
  }

  @Test
  void json_givesTheSameAnswerAsYaml() {
    String json = JsonMapper.shared().writeValueAsString(new YAMLMapper().readTree(BUSY));
    Result yaml = files.fit(BUSY, workload("Job", "parallelism: 2", "", "", "nvidia.com/gpu: 7"));
    assertThat(yaml.out()).contains("on b with gpus 1,2,3,4,5,6,7");
    assertThat(
            DumpFiles.run(
                List.of(
                    "fit",
                    "--cluster",
                    files.write("dump.json", json),
                    files.folder().resolve("job.yaml").toString())))
        .isEqualTo(yaml);
  }

  @Test
  void nodeWhoseCardsAreMissing_keepsItsTenantsPodGuaranteed() {
    String owns = "{virtualCells: [{cellType: 8xnvidia, cellNumber: 1}]}";
    String policy =
        files.write(
            "policy.yaml",
            "cells: {fromNodes: {}, virtualClusters: {red: %s, blue: %<s}}".formatted(owns));
    String red =
        pod(
            "red",
            "uid: u, annotations: {berth.dev/tenant: red, berth.dev/placement-uid: u, berth.dev/placement: 'v1;gpus=0;cells=8xnvidia:0'},",
            "nodeName: a,",
            "nvidia.com/gpu: 1");
    String dump = list(node("a", 0), node("b", 8), red);

    Result blue =
        files.fit(
            dump,
            pod("p", "annotations: {berth.dev/tenant: blue},", "", EIGHT),
            "--policy",
            policy);
    assertThat(blue.out()).contains("default/p on b");
    assertThat(blue.err()).contains("the cells lack hardware");
    // Red's one cell is the node that has no cards.
    assertThat(
            files
                .fit(
                    dump,
                    pod("p", "annotations: {berth.dev/tenant: red},", "", EIGHT),
                    "--policy",
                    policy)
                .status())
        .isOne();
  }
}

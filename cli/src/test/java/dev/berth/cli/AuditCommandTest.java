package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class AuditCommandTest {
  private static final String POLICY =
      """
      cells:
        physicalCluster:
          skuTypes:
            A100: {gpu: 1, cpu: 8, memory: 8Gi}
          cellTypes:
            NODE: {childCellType: A100, childCellNumber: 8, isNodeLevel: true}
          physicalCells:
          - {cellType: NODE, cellAddress: a}
        virtualClusters:
          red:
            virtualCells:
            - {cellType: NODE, cellNumber: 1}
      """;

  private DumpFiles files;
  private String policy;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
    policy = files.write("policy.yaml", POLICY);
  }

  @Test
  void cellConfigurationGivenAsThePolicy_isToldApart() {
    String cells = files.write("cells.yaml", "physicalCluster: {}");
    assertThat(files.audit(list(node("a", 8)), "--policy", cells).err())
        .contains("name that file under cells");
  }

  @Test
  void quotasOnCellsFromNodes_sayWhenNoNodeHasCards() {
    String fromNodes =
        files.write(
            "p.yaml",
            "cells: {fromNodes: {}, virtualClusters: {red: {virtualCells: [{cellType: 8xA100, cellNumber: 1}]}}}");
    assertThat(files.audit(list(node("a", 0)), "--policy", fromNodes).err())
        .contains("no node with cards is known");
  }

  @Test
  void daemonPod_strandsACard() {
    String dump =
        list(
            node("a", 8),
            pod("weave", "ownerReferences: [{kind: DaemonSet}],", "nodeName: a,", "cpu: 1500m"));
    Result result = files.audit(dump, "--policy", policy, "--json");
    assertThat(result.status()).isOne();
    JsonNode findings = result.json().get("audit");
    assertThat(findings).hasSize(1);
    assertThat(findings.at("/0/resource").asString()).isEqualTo("cpu");
    assertThat(findings.at("/0/strandedGpus").asInt()).isOne();
    assertThat(result.json().at("/safeSkus/0/perGpu").asLong()).isEqualTo(7812);
    assertThat(files.audit(dump, "--policy", policy).out())
        .contains("1 problem:", "(affects red)", "A100: cpu 7.812, limited by a");
  }

  @Test
  void ordinaryPod_countsOnlyIfItIsForeign() {
    String dump = list(node("a", 8), pod("dns", "", "nodeName: a,", "cpu: 1"));
    Result ours = files.audit(dump, "--policy", policy);
    assertThat(ours.out()).contains("No problems");
    assertThat(ours.status()).isZero();
    assertThat(files.audit(dump, "--policy", policy, "--scheduler-name", "berth").status()).isOne();
  }

  @Test
  void missingNodesAndCards_areFindings() {
    assertThat(files.audit(list(node("b", 8)), "--policy", policy).out())
        .contains("node a is in the cells but not in the cluster");
    assertThat(files.audit(list(node("a", 7)), "--policy", policy).out())
        .contains("cards [7] of node a");
  }

  @Test
  void withoutCells_givesTheSafeSku() {
    assertThat(files.audit(list(node("a", 8))).out())
        .contains("No cells to check", "nvidia: cpu 8, limited by a");
  }

  @Test
  void ownerOfACell_evictsItsBorrower() {
    String dump =
        list(node("a", 8), pod("old", "", "nodeName: a, priority: 500,", "nvidia.com/gpu: 1"));
    String hived =
        "annotations: {hivedscheduler.microsoft.com/pod-scheduling-spec: '{virtualCluster: red, leafCellNumber: 8}'},";
    assertThat(files.fit(dump, pod("train", hived, "", ""), "--policy", policy).out())
        .contains("would start with 1 pod, guaranteed", "default/old on a");
  }
}

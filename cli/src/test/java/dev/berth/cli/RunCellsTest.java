package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunCellsTest {
  private static final String ONE_NODE =
      """
      policy:
        cells:
          physicalCluster: &hardware
            cellTypes: {NODE: {childCellType: T4, childCellNumber: 2, isNodeLevel: true}}
            physicalCells: [{cellType: NODE, cellAddress: n}]
          virtualClusters:
            red: {virtualCells: [{cellType: NODE.T4, cellNumber: 1}]}
            blue: {virtualCells: [{cellType: NODE.T4, cellNumber: 1}]}
      steps:
      """;

  @TempDir Path folder;

  @Test
  void singlePods_fillEveryQuotaTogether_pinnedCellsIncluded() throws IOException {
    Files.copy(Path.of("..", "examples", "cells", "two-racks.yaml"), folder.resolve("hived.yaml"));
    List<String> owners =
        List.of("tenant: blue", "tenant: red", "tenant: blue, pinnedCell: lab", "tenant: red");
    StringBuilder scenario = new StringBuilder("policy: {cells: hived.yaml}\nsteps:\n");
    for (int i = 0; i < 35; i++) {
      scenario.append(
          "- submit: {name: j%d, %s, requests: {gpu: 1}}\n".formatted(i, owners.get(i % 4)));
    }
    List<String> states = run(scenario.toString()).states();
    assertThat(states.subList(0, 32)).allMatch(line -> line.matches("j\\d+ running guaranteed"));
    assertThat(states.subList(32, 35)).allMatch(line -> line.endsWith("TENANT_QUOTA"));
  }

  @Test
  void bind_isGuaranteedAsFarAsTheQuotaGoes_andNeverEvictedWithoutAPriority() throws IOException {
    List<String> states =
        run(ONE_NODE
                + """
        - bind: {name: a, node: n, tenant: red, gpus: [0]}
        - bind: {name: b, node: n, tenant: red, gpus: [1]}
        - restart: {}
        - submit: {name: own, tenant: red, priority: 9, requests: {gpu: 1}}
        - submit: {name: owner, tenant: blue, requests: {gpu: 1}}
        """)
            .states();
    assertThat(states.subList(0, 3)).containsExactly("a running guaranteed", "b running", "");
    assertThat(states.subList(3, 5)).allMatch(line -> line.matches("\\w+ waiting [^-]*"));
  }

  @Test
  void newCells_takeAGuarantee_butNoPod() throws IOException {
    assertThat(
            run(ONE_NODE
                    + """
        - submit: {name: a, tenant: red, requests: {gpu: 1}}
        - policy: {cells: {physicalCluster: *hardware, virtualClusters: {red: {}}}}
        - restart: {}
        """)
                .states())
        .containsExactly("a running guaranteed", "a running", "");
  }

  @Test
  void cells_canBeMadeFromLabelsAndNvidiaSmi() throws IOException {
    Files.writeString(
        folder.resolve("topo.txt"),
        """
             GPU0 GPU1 GPU2 GPU3
        GPU0  X   SYS  PIX  SYS
        GPU1 SYS   X   SYS  PIX
        GPU2 PIX  SYS   X   SYS
        GPU3 SYS  PIX  SYS   X
        """);
    assertThat(
            run("""
        policy:
          levels: [rack]
          cells:
            fromNodes: {nvidiaSmi: {T4: topo.txt}}
            virtualClusters: {red: {virtualCells: [{cellType: rack-2x4xT4.4xT4, cellNumber: 1}]}}
        nodes: [{name: n, count: 2, gpus: {count: 4, model: T4}, labels: {rack: r}}]
        steps:
          - submit: {name: a, tenant: red, requests: {gpu: 2}}
        """)
                .summary())
        .containsExactly("a running n-0 [0,2]");
  }

  private RunResult run(String scenario) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), "--json");
  }
}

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

class RunDevicesTest {
  private static final String MIG =
      "nodes: [{name: a, gpus: {count: 1, model: A100, memory: 80Gi, mig: true}, devices: [name: nic]}]\n";

  @TempDir Path folder;

  private RunResult run(String text, String... options) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), text), options);
  }

  @Test
  void instance_isShownBesideItsCard() throws IOException {
    String text = MIG + "steps: [submit: {name: small, mig: 3g.40gb}]";

    assertThat(run(text, "--json").steps().at("/0/jobs/small/pods/0"))
        .hasToString(
            "{\"name\":\"small-0\",\"node\":\"a\",\"gpus\":[0],\"mig\":{\"profile\":\"3g.40gb\",\"start\":4}}");
    assertThat(run(text).out()).contains("on a with 3g.40gb at slice 4 of gpu 0");
  }

  @Test
  void furtherDevices_areListed() throws IOException {
    String text =
        MIG
            + "steps: [submit: {name: j, mig: 4g.40gb, claims: [{name: net, requests: [name: link]}]}]";

    assertThat(run(text, "--json").steps().at("/0/jobs/j/pods/0/devices/1"))
        .hasToString("{\"claim\":\"net\",\"request\":\"link\",\"name\":\"nic\"}");
    assertThat(run(text).out()).contains("with 4g.40gb at slice 0 of gpu 0; device nic");
  }

  @Test
  void tenantsBoundInstance_isGuaranteed() throws IOException {
    String text =
        MIG
            + """
            policy:
              cells:
                physicalCluster:
                  cellTypes: {NODE: {childCellType: A100, childCellNumber: 1, isNodeLevel: true}}
                  physicalCells: [{cellType: NODE, cellAddress: a}]
                virtualClusters: {red: {virtualCells: [{cellType: NODE, cellNumber: 1}]}}
            steps: [bind: {name: j, node: a, tenant: red, mig: 3g.40gb}]
            """;

    assertThat(run(text, "--json").states()).containsExactly("j running guaranteed");
  }

  static Stream<Arguments> badFiles() {
    String node = "nodes: [{name: a, gpus: 1, counters: {lanes: 1}, devices: [%s]}]";
    String claim = "steps: [submit: {name: j, claims: [{name: c, %s}]}]";
    return Stream.of(
        arguments(
            "nodes: [{name: a, gpus: {count: 1, model: T4, mig: true}}]",
            "gpus.mig: ",
            "A100, H100 and A30"),
        arguments(
            "nodes: [{name: a, gpus: {count: 1, model: A100, mig: true}}]",
            "gpus.mig: ",
            "[40Gi, 80Gi]"),
        arguments(
            MIG.replace("name: nic", "{name: d, gpu: 0}"), "devices[0].gpu: ", "a card with mig"),
        arguments(node.formatted("name: d, name: d"), "devices[1].name: ", "duplicate device"),
        arguments(node.formatted("{name: d, gpu: 1}"), "devices[0].gpu: ", "count them from 0"),
        arguments(node.formatted("{name: d, slice: 0.5}"), "devices[0].gpu: ", "is missing"),
        arguments(
            node.formatted("{name: d, gpu: 0, slice: 2}"), "devices[0].slice: ", "0.001 to 1"),
        arguments(node.formatted("{name: d, consumes: {lane: 1}}"), "consumes.lane: ", "counters"),
        arguments(node.formatted("{name: d, capacities: {speed: -1}}"), "capacities.speed: ", "-1"),
        arguments("steps: [submit: {name: j, mig: 3g.41gb}]", "submit.mig: ", "3g.40gb"),
        arguments(
            MIG + "steps: [bind: {name: j, node: a, gpus: [0], mig: 3g.40gb}]",
            "bind.gpus: ",
            "leave it out"),
        arguments(claim.formatted("requests: []"), "requests: ", "list a request"),
        arguments(claim.formatted("requests: [name: r, name: r]"), "claims[0]: ", "twice"),
        arguments(
            claim.formatted("requests: [{name: r, of: card}]"), "of: ", "did you mean \"cards\""),
        arguments(claim.formatted("requests: [{name: r, count: 33}]"), "count: ", "1 to 32"),
        arguments(
            claim.formatted("requests: [{name: r, leastShare: 0.5}]"), "leastShare: ", "cardParts"),
        arguments(
            claim.formatted("requests: [{name: r, firstAvailable: []}]"),
            "requests[0]: ",
            "give 1 to 8"),
        arguments(
            claim.formatted("requests: [name: r], constraints: [{}]"),
            "constraints[0]: ",
            "matching or distinct"),
        arguments(
            claim.formatted("requests: [name: r], constraints: [{matching: x, requests: [s]}]"),
            "constraints[0]: ",
            "no request \"s\""));
  }

  @ParameterizedTest
  @MethodSource("badFiles")
  void badFile_namesThePlaceAndTheRemedy(String text, String place, String remedy)
      throws IOException {
    RunResult result = run(text);

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).containsSubsequence("s.yaml:", place, remedy);
  }
}

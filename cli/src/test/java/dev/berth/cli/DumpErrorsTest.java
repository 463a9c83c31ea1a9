package dev.berth.cli;

import static dev.berth.cli.DumpFiles.list;
import static dev.berth.cli.DumpFiles.node;
import static dev.berth.cli.DumpFiles.pod;
import static dev.berth.cli.DumpFiles.workload;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.DumpFiles.Result;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DumpErrorsTest {
  private static final String POD = pod("p", "", "", "cpu: 1");

  private DumpFiles files;

  @BeforeEach
  void setUp(@TempDir Path folder) {
    files = new DumpFiles(folder);
  }

  private static void assertBadInput(Result result, String message) {
    assertThat(result.err()).contains(message).hasLineCount(1);
    assertThat(result.out()).isEmpty();
    assertThat(result.status()).isEqualTo(2);
  }

  static Stream<Arguments> manifests() {
    StringBuilder laughs = new StringBuilder("kind: Pod\na0: &a0 [x, x, x, x, x, x, x, x]\n");
    for (int i = 1; i < 12; i++) {
      laughs.append("a%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ",").repeat(8)));
    }
    return Stream.of(
        Arguments.of("", "job.yaml: is empty"),
        Arguments.of(
            pod("p", "", "", "nvidia.com/gpu: 0.5"),
            "nvidia.com/gpu: is 0.5; use a whole number, or for part of a card"),
        Arguments.of(
            pod("p", "", "", "nvidia.com/gpu: 8}, requests: {nvidia.com/gpu: 1"),
            "nvidia.com/gpu: has request 1 and limit 8"),
        Arguments.of(
            workload("Job", "parallelism: 2", "", "", "")
                .replace("{name: train}", "{name: train, annotations: {berth.dev/gang: g}}"),
            "berth.dev/gang does not reach the pods"),
        Arguments.of("kind: Pod\nspec: [", "job.yaml:2: spec[0]: not valid YAML"),
        Arguments.of("metadata: {name: p}", "job.yaml:1: kind: is missing"),
        Arguments.of("kind: Pod\nkind: Job", "job.yaml:2: kind: duplicate key"),
        Arguments.of("{kind: Pod, spec: {}}", "metadata.name: is missing"),
        Arguments.of(
            "{kind: Job, metadata: {name: j}}", "spec.template.spec.containers: is missing"),
        Arguments.of(
            "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j}}",
            "makes no pod from its Job.batch.volcano.sh j"),
        Arguments.of(
            POD.replace("resources", "resource"), "spec.containers[0].resource: is not a field"),
        Arguments.of(
            workload("Job", "parallelism: 1", "", "", "memory: 4GB"),
            "job.yaml:7: limits.memory: is \"4GB\""),
        Arguments.of(
            workload("Job", "parallelism: 1.5", "", "", ""),
            "spec.parallelism: is \"1.5\"; use a whole number"),
        Arguments.of(workload("Deployment", "replicas: -1", "", "", ""), "spec.replicas: is -1"),
        Arguments.of(
            workload("Deployment", "replicas: 2000000000", "", "", ""), "the limit is 50000"),
        Arguments.of(
            pod("p", "", "tolerations: [{operator: exists}],", ""),
            "job.yaml:1: spec.tolerations: operator is \"exists\""),
        Arguments.of(
            pod("p", "", "priorityClassName: high,", ""),
            "spec.priorityClassName: \"high\" is not known"),
        Arguments.of(
            POD + "\n---\n" + POD, "job.yaml:3: metadata.name: makes pod default/p a second time"),
        Arguments.of(workload("Job", "parallelism: 1000000000", "", "", ""), "the limit is 50000"),
        Arguments.of(
            workload(
                "Job", "parallelism: 50000", "", "tolerations: [" + "{}, ".repeat(100) + "],", ""),
            "the pods have over 5000000 values"),
        Arguments.of(
            ("{kind: Service, spec: [" + "1,".repeat(90_000) + "]}\n---\n").repeat(3),
            "the limit is 250000 values"),
        Arguments.of("a: " + "[".repeat(10_000), "the limit is 100 levels"),
        Arguments.of("kind: Pod\nspec: *nowhere", "job.yaml"),
        Arguments.of(laughs.toString(), "job.yaml"));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("manifests")
  void badManifest_namesThePlace(String manifest, String message) {
    assertBadInput(files.fit(list(node("a", 8)), manifest), message);
  }

  static Stream<Arguments> dumps() {
    return Stream.of(
        Arguments.of("NAME STATUS\na Ready", "dump.yaml:1: is not a Kubernetes object"),
        Arguments.of(list(POD), "dump.yaml: has no Node"),
        Arguments.of(
            list(node("a", 8), node("b", 8).replace("Node", "NODE")),
            "items[1].kind: is \"NODE\"; write Node"),
        Arguments.of(list(node("a", 8), POD.replace("Pod", "' Ｐod. '")), "; write Pod"),
        Arguments.of("kind:\u00a0List", "has a no-break space"),
        Arguments.of(list(node("\"a\\e[32m\"", 8)), "metadata.name: has a space, a control"),
        Arguments.of(list(node("a", 8), "7"), "dump.yaml:4: items[1]: is not a Kubernetes object"),
        Arguments.of(list(node("a", -1)), "dump.yaml:3: allocatable.nvidia.com/gpu: is \"-1\""),
        Arguments.of(
            list(node("a", 8), pod("p", "", "priority: high,", "")),
            "dump.yaml:4: items[1].spec.priority: is \"high\""),
        Arguments.of(
            list(node("a", 8), "{kind: Pod, metadata: {name: p}}"), "items[1].spec: is missing"),
        Arguments.of(
            list(
                "{kind: Secret, data: [&a ["
                    + "1,".repeat(1000)
                    + "]"
                    + ", *a".repeat(1000)
                    + "]}"),
            "the limit is 1000000 values"),
        Arguments.of(
            "items: [&a {kind: Service, spec: ["
                + "1,".repeat(1000)
                + "]}"
                + ", *a".repeat(1100)
                + "]",
            "aliases repeat over 1000000 values"));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("dumps")
  void badDump_namesThePlace(String dump, String message) {
    assertBadInput(files.audit(dump), message);
  }

  @Test
  void missingOrCutOffFile() {
    assertBadInput(
        DumpFiles.run(
            List.of("audit", "--cluster", files.folder().resolve("none.json").toString())),
        "none.json: no such file");
    assertBadInput(
        DumpFiles.run(
            List.of("audit", "--cluster", files.write("cut.json", "{\"items\": [\n{\"kind\": "))),
        "cut.json:2: items[0]: not valid JSON");
    assertBadInput(
        DumpFiles.run(List.of("audit", "--cluster", files.folder().toString())), "cannot be read");
  }

  @Test
  void objectOverEightMebibytes() {
    String dump = files.write("long.json", "{\"kind\": \"" + "x".repeat(9 << 20) + "\"}");
    assertBadInput(DumpFiles.run(List.of("audit", "--cluster", dump)), "the limit is 8 MiB");
  }
}

package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.ReasonCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each page shows the very lines of its example, and exactly what that prints. */
class ExamplesTest {
  record Example(String page, List<Consumer<String[]>> mains, List<String> sources) {
    Example(String page, Consumer<String[]> main, List<String> sources) {
      this(page, List.of(main), sources);
    }

    @Override
    public String toString() {
      return page;
    }
  }

  static Stream<Example> examples() {
    return Stream.of(
        new Example("README.md", Quickstart::main, List.of("Quickstart")),
        new Example("docs/embedding.md", SmallestHost::main, List.of("SmallestHost", "Observing")),
        new Example(
            "docs/gangs.md",
            List.of(ElasticJob::main, PreemptingGang::main),
            List.of("ElasticJob", "PreemptingGang")),
        new Example("docs/cells.md", TenantCells::main, List.of("TenantCells")),
        new Example(
            "docs/devices.md",
            List.of(args -> ClaimingDevices.instance(), args -> ClaimingDevices.cardsAndNics()),
            List.of("ClaimingDevices")),
        new Example("docs/plugins.md", CustomPlugins::main, List.of("CustomPlugins")),
        new Example(
            "docs/testing.md",
            TestingAScore::main,
            List.of("TestingAScore", "CustomPluginsTest", "PropertiesTest")),
        new Example("docs/reasons.md", ReadingReasons::main, List.of("ReadingReasons")));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void output_isWhatThePageShows(Example example) throws IOException {
    assertThat(blocks(example.page(), "text"))
        .isEqualTo(example.mains().stream().map(ExamplesTest::output).toList());
  }

  @ParameterizedTest
  @MethodSource("examples")
  void javaBlocks_areCompiledLines(Example example) throws IOException {
    assertCompiled(example.page(), example.sources());
  }

  /** It needs a cluster, so the cluster tests run it. */
  @Test
  void kubernetesBlock_isCompiledLines() throws IOException {
    assertCompiled("docs/kubernetes.md", List.of("MountedExtender"));
  }

  private static void assertCompiled(String page, List<String> sources) throws IOException {
    List<String> source = new ArrayList<>();
    for (String name : sources) {
      String root = name.endsWith("Test") ? "test" : "main";
      read("examples/src/" + root + "/java/dev/berth/examples/" + name + ".java")
          .lines()
          .forEach(line -> source.add(line.strip()));
    }

    assertThat(blocks(page, "java"))
        .isNotEmpty()
        .allSatisfy(block -> assertThat(source).containsSequence(block));
  }

  @Test
  void readmeExample_hasTenLines() throws IOException {
    assertThat(blocks("README.md", "java").get(0)).hasSize(10);
  }

  @Test
  void reasonsPage_listsEveryCode() throws IOException {
    String page = read("docs/reasons.md");
    for (ReasonCode code : ReasonCode.values()) {
      assertThat(page).contains("| `" + code + "` |");
    }
  }

  private static List<String> output(Consumer<String[]> main) {
    PrintStream original = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      main.accept(new String[0]);
    } finally {
      System.setOut(original);
    }
    return printed.toString(UTF_8).lines().toList();
  }

  private static List<List<String>> blocks(String page, String language) throws IOException {
    return Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
        .matcher(read(page))
        .results()
        .map(block -> block.group(1).lines().map(String::strip).toList())
        .toList();
  }

  private static String read(String fromRoot) throws IOException {
    return Files.readString(Path.of("..", fromRoot));
  }
}

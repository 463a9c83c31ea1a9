package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.cli.InProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScenarioSamplesTest {
  static List<Path> scenarios() throws IOException {
    try (Stream<Path> files = Files.walk(Samples.ROOT)) {
      return files
          .filter(Files::isRegularFile)
          .filter(file -> file.getParent().endsWith("scenarios"))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("scenarios")
  void scenario_hasTheOutcomesThatItStates(Path scenario) throws IOException {
    Samples.play(scenario);
  }

  @Test
  void scenario_inJson_isPlayed() {
    InProcess run = InProcess.berth("run", Samples.v1("scenario.json"), "--json");

    assertThat(run.json().at("/steps/0/jobs/job/pods/0/node").asString()).isEqualTo("b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{novelty: 1, version: 999}",
        "policy: {novelty: 1, version: 999}",
        "steps: [policy: {novelty: 1, version: 999}]"
      })
  void laterVersion_isRefusedForThatAndNotForItsKeys(String text, @TempDir Path folder)
      throws IOException {
    InProcess run = InProcess.berth("run", Files.writeString(folder.resolve("later.yaml"), text));

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).contains("later.yaml:1", "version", "999").doesNotContain("novelty");
  }
}

package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.google.common.base.Splitter;
import dev.berth.cli.InProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import tools.jackson.databind.JsonNode;

/** Finds the samples, and plays scenarios against the outcomes that their comments state. */
final class Samples {
  static final Path ROOT = Path.of("samples");
  private static final String EXPECTATION = "    # => ";

  private Samples() {}

  static Path v1(String name) {
    return ROOT.resolve("v1").resolve(name);
  }

  static void play(Path scenario, Object... options) throws IOException {
    Object[] args =
        Stream.concat(Stream.of("run", scenario, "--json"), Stream.of(options)).toArray();
    JsonNode steps = InProcess.berth(args).json().get("steps");
    List<String> lines = Files.readAllLines(scenario);
    assertThat(lines).anyMatch(line -> line.startsWith(EXPECTATION));
    assertSoftly(
        softly -> {
          int step = -1;
          for (int i = lines.indexOf("steps:"); i < lines.size(); i++) {
            String line = lines.get(i);
            if (line.startsWith("  - ")) {
              step++;
            } else if (line.startsWith(EXPECTATION)) {
              for (String claim : Splitter.on(' ').split(line.substring(EXPECTATION.length()))) {
                check(softly, scenario + ":" + (i + 1), steps.get(step), claim);
              }
            }
          }
          softly.assertThat(steps.size()).isEqualTo(step + 1);
        });
  }

  private static void check(SoftAssertions softly, String place, JsonNode step, String claim) {
    List<String> parts = Splitter.onPattern("[=~]").limit(2).splitToList(claim);
    String path = parts.get(0);
    String title = step.get("step").asString();
    String job = title.substring(title.indexOf(' ') + 1);
    JsonNode found = step.at(path.startsWith("/") ? path : "/jobs/" + job + "/" + path);
    var text = softly.assertThat(found.isString() ? found.asString() : found.toString());
    text.as("%s: %s in %s", place, claim, step);
    if (claim.charAt(path.length()) == '=') {
      text.isEqualTo(parts.get(1));
    } else {
      text.contains(parts.get(1));
    }
  }
}

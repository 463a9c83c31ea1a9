package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The page on gangs shows the very lines of its examples, and exactly what they print. */
class GangExamplesTest {
  @Test
  void output_isWhatThePageShows() throws IOException {
    assertThat(blocks("text"))
        .containsExactly(
            output(ElasticJob::main), output(PreemptingGang::main), output(CompleteHost::main));
  }

  @Test
  void javaBlocks_areCompiledLines() throws IOException {
    List<String> source = new ArrayList<>();
    for (String example : List.of("PrintingHost", "ElasticJob", "PreemptingGang", "CompleteHost")) {
      Files.readAllLines(Path.of("src/main/java/dev/berth/examples", example + ".java"))
          .forEach(line -> source.add(line.strip()));
    }

    assertThat(blocks("java"))
        .hasSize(4)
        .allSatisfy(block -> assertThat(source).containsSequence(block));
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

  private static List<List<String>> blocks(String language) throws IOException {
    return Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(Path.of("../docs/gangs.md")))
        .results()
        .map(block -> block.group(1).lines().map(String::strip).toList())
        .toList();
  }
}

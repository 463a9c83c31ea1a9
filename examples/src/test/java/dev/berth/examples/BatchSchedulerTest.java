package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class BatchSchedulerTest {
  @Test
  void output_isWhatThePageShows() throws IOException {
    PrintStream original = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      BatchScheduler.main(new String[0]);
    } finally {
      System.setOut(original);
    }
    assertThat(Files.readString(Path.of("../docs/queues.md")))
        .containsIgnoringNewLines("```text" + printed.toString(UTF_8) + "```");
  }

  @Test
  void source_isUnderAHundredLines() throws IOException {
    assertThat(Files.readAllLines(Path.of("src/main/java/dev/berth/examples/BatchScheduler.java")))
        .hasSizeLessThan(100);
  }
}

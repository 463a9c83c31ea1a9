package dev.berth.formats.trace;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.berth.formats.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsvLimitsTest {
  private static final String JOBS = "name,arrival,duration,gpus,pods\n";
  private static final String NODES = "sn,cpu_milli,memory_mib,gpu,model\n";

  @TempDir Path folder;

  @Test
  void jobs_pastALimit_areRefusedAtTheirLine() throws IOException {
    assertRefused(JobTrace::read, JOBS + "\n".repeat(32 << 20), ": the file is too large");
    assertRefused(JobTrace::read, JOBS + rows(200_001, ",0,1,1,1"), ":200002: the file passes");
    assertRefused(JobTrace::read, JOBS + rows(5, ",0,1,1,100000"), ":6: pods:");
    assertRefused(JobTrace::read, JOBS + ",".repeat(20_000), ":2: the row has too many cells");
    assertRefused(
        JobTrace::read, JOBS + "\"" + "open\n".repeat(50_000), ":2: the row is not valid CSV");
  }

  @Test
  void nodes_withTooManyCards_areRefusedAtTheirLine() throws IOException {
    assertRefused(OpenbTrace::readNodes, NODES + rows(15_626, ",1,1,64,T4"), ":15627: sn:");
  }

  private static String rows(int count, String rest) {
    return IntStream.range(0, count).mapToObj(i -> i + rest).collect(joining("\n"));
  }

  private void assertRefused(Consumer<Path> reader, String text, String start) throws IOException {
    Path file = Files.writeString(folder.resolve("file.csv"), text);

    assertThatExceptionOfType(InputException.class)
        .isThrownBy(() -> reader.accept(file))
        .withMessageStartingWith(file + start);
  }
}

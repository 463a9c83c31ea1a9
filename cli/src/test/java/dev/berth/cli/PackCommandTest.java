package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PackCommandTest {
  private static final String POD_HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n";

  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int pack(String podRow, String... options) throws IOException {
    Path nodes =
        Files.writeString(
            folder.resolve("nodes.csv"), "sn,cpu_milli,memory_mib,gpu,model\na,64000,4096,8,T4\n");
    Path pods = Files.writeString(folder.resolve("pods.csv"), POD_HEADER + podRow);
    List<String> args = new ArrayList<>(List.of("pack", "--nodes=" + nodes, "--pods=" + pods));
    args.addAll(List.of(options));
    return Main.run(new PrintWriter(out), new PrintWriter(err), args.toArray(String[]::new));
  }

  @Test
  void json_holdsEachStrategy() throws IOException {
    assertThat(pack("p,1000,1,1,600", "--strategy=best-fit,default,spread", "--json")).isZero();

    JsonNode strategies = new JsonMapper().readTree(out.toString()).get("strategies");
    assertThat(strategies.propertyNames()).containsExactly("best-fit", "default", "spread");
    assertThat(strategies.at("/best-fit/allocatedAt130").doubleValue()).isEqualTo(60);
    assertThat(strategies.at("/best-fit/placedSharedGpu").doubleValue()).isEqualTo(47.06);
    assertThat(strategies.at("/best-fit/placed8Gpu").isNull()).isTrue();
  }

  @Test
  void table_isTheDefault() throws IOException {
    assertThat(pack("p,1000,1,1,600")).isZero();
    assertThat(out.toString()).containsPattern("at 130% demand +60.00");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "p,1,1,1,600|--seeds=0|--seeds is 0",
        "p,1,1,1,600|--strategy=bestfit|use one of best-fit",
        "p,1,1,1,600|--strategy=,|use one of best-fit",
        "p,1,1,1,600|--strategy=fair-share|in pack no pod waits; try it with simulate",
        "p,1,lots,1,600|--json|pods.csv:2: memory_mib: is \"lots\"",
        "p,1,1,0,0|--json|no pod asks for a card"
      })
  void badInput_exitsWithTwo(String podRow, String option, String message) throws IOException {
    assertThat(pack(podRow, option)).isEqualTo(2);
    assertThat(err.toString()).contains(message);
    assertThat(out.toString()).isEmpty();
  }
}

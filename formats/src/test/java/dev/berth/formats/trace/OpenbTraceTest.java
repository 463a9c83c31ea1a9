package dev.berth.formats.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OpenbTraceTest {
  private static final String HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

  @TempDir Path folder;

  private Path file(String text) throws IOException {
    return Files.writeString(folder.resolve("t.csv"), text);
  }

  @Test
  void readNodes_convertsUnits() throws IOException {
    Path file = file("sn,cpu_milli,memory_mib,gpu,model\na,64000,1024,2,T4\nb,500,1,0,\n");

    assertThat(OpenbTrace.readNodes(file))
        .containsExactly(
            Node.builder("a").cpu("64").memory("1Gi").gpus(2, "T4").build(),
            Node.builder("b").cpu("500m").memory("1Mi").build());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        HEADER + "p,2000,512,1,460,T4|V100|T4\nq,1000,0,0,0,\n",
        "\uFEFF\"Name\";CPU_MILLI;Memory MiB;num_gpu;gpu_milli;gpu_spec\r\n"
            + "p; 2000 ;512.0;1;460;\"T4 | V100\"\r\n;;;;;\r\nq;1000;0;0;0",
        """
        "Our pods" today

        qos\tgpu_spec\tname\tcpu_milli\tmemory_mib\tnum_gpu\tgpu_milli
        LS\tT4|V100\tp\t2000\t512\t1\t460

        BE\t\tq\t1000\t0\t0\t0
        """
      })
  void readPods_takesFilesAsPeopleSaveThem(String text) throws IOException {
    GpuClaim claim = GpuClaim.share(460).withModels("T4", "V100");

    assertThat(OpenbTrace.readPods(file(text)))
        .containsExactly(
            Pod.builder("p").cpu("2").memory("512Mi").gpuClaim(claim).build(),
            Pod.builder("q").cpu("1").memory("0").build());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "q,-1,1,0,0|cpu_milli|is \"-1\"",
        "q,12.000,1,0,0|cpu_milli|digits alone",
        "q,1,99999999999999999999,0,0|memory_mib|whole number",
        "q,1,1|num_gpu|is empty",
        "q,1,1,65,1000|num_gpu|0 to 64",
        "q,1,1,2,500|gpu_milli|whole",
        "q,1,1,1,0|gpu_milli|1 to 1000",
        "q,1,1,0,500|gpu_milli|write 0",
        "p,1,1,0,0|name|line 2",
        ",1,1,0,0|name|is empty",
        "q,1,000,1,0,0,T4|''|7 cells",
        "q,\"1,1,0,0|''|quotation marks"
      })
  void readPods_namesLineAndColumn(String row, String column, String problem) throws IOException {
    Path file = file(HEADER + "p,1,1,0,0,\n\n" + row + "\n");

    assertThatThrownBy(() -> OpenbTrace.readPods(file))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith(file + ":4: " + column)
        .hasMessageContaining(problem);
  }

  @Test
  void read_refusesFilesWithoutATable() throws IOException {
    Path headerOnly = file(HEADER);

    assertThatThrownBy(() -> OpenbTrace.readPods(headerOnly)).hasMessageContaining("no rows");
    assertThatThrownBy(() -> OpenbTrace.readNodes(headerOnly))
        .hasMessageContaining(":1: sn: the column is missing");
    assertThatThrownBy(() -> OpenbTrace.readNodes(folder)).hasMessageContaining("no such file");
  }
}

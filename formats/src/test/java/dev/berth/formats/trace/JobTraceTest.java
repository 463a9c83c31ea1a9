package dev.berth.formats.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.formats.InputException;
import dev.berth.gang.model.Gang;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobTraceTest {
  private static final Path EXAMPLE = Path.of("../examples/simulate/jobs.csv");
  private static final String OPENB = "name,cpu_milli,memory_mib,num_gpu,gpu_milli";

  @TempDir Path folder;

  private Path file(String text) throws IOException {
    return Files.writeString(folder.resolve("jobs.csv"), text);
  }

  private String written(List<TraceJob> jobs) throws IOException {
    StringWriter out = new StringWriter();
    JobTrace.write(jobs, out);
    return out.toString();
  }

  @Test
  void rowsOfOneName_areTheRolesOfOneGang() {
    List<TraceJob> jobs = JobTrace.read(EXAMPLE);

    assertThat(jobs).hasSize(4);
    assertThat(jobs.get(1).gang().minMember()).hasValue(4);
    TraceJob pretrain = jobs.get(2);
    assertThat(pretrain.arrival()).isEqualTo(Duration.ofHours(1));
    assertThat(pretrain.duration()).isEqualTo(Duration.ofHours(12));
    assertThat(pretrain.checkpoint()).hasValue(Duration.ofMinutes(30));
    assertThat(pretrain.gang().runtime()).hasValue(Duration.ofHours(14));
    assertThat(pretrain.gang().near()).hasValue("rack");
    assertThat(pretrain.gang().members())
        .map(m -> m.pod().name() + " " + m.role() + " " + m.pod().requests().get(Resource.GPU))
        .containsExactly(
            "pretrain-0 launcher 0",
            "pretrain-1 worker 8000",
            "pretrain-2 worker 8000",
            "pretrain-3 worker 8000");
  }

  @Test
  void everyColumn_survivesWriting() throws IOException {
    List<TraceJob> jobs =
        JobTrace.read(
            file(
                """
                name,arrival,duration,role,pods,min_pods,gpus,gpu_models,protected,tenant,within
                a,1.234s,1d,driver,1,,0,,yes,red,zone
                a,,,executor,9,2,0.25,A100|H100,,,
                """));

    assertThat(jobs.get(0).gang().roleMinimums()).isEqualTo(Map.of("driver", 1, "executor", 2));
    assertThat(jobs.get(0).gang().minMember()).hasValue(3);
    assertThat(JobTrace.read(file(written(jobs)))).isEqualTo(jobs);
    assertThat(JobTrace.read(file(written(JobTrace.read(EXAMPLE)))))
        .isEqualTo(JobTrace.read(EXAMPLE));
  }

  @ParameterizedTest
  @ValueSource(strings = {"=1+1", "+a", "-a", "@a", "'=a", "'a", "a,\"b\"", "a\nb"})
  void name_staysTextAndReadsBack(String name) throws IOException {
    Gang gang =
        Gang.builder(name).members(1, Pod.builder(name).build()).priority(0).queue(name).build();
    List<TraceJob> jobs = List.of(TraceJob.of(gang, Duration.ZERO, Duration.ofHours(1)));

    assertThat(written(jobs)).doesNotContainPattern("[\n,]\"?[=+@-]");
    assertThat(JobTrace.read(file(written(jobs)))).isEqualTo(jobs);
  }

  @Test
  void write_refusesWhatTheColumnsCannotHold() {
    Pod pod = Pod.builder("a").nodeSelector("disk", "ssd").build();
    Gang gang = Gang.builder("a").members(1, pod).priority(0).build();

    assertThatThrownBy(() -> written(List.of(TraceJob.of(gang, Duration.ZERO, Duration.ofDays(1)))))
        .hasMessageContaining("cannot hold");
  }

  @Test
  void spreadsheetsFile_givesTheCleanResult() throws IOException {
    List<TraceJob> clean = JobTrace.read(file("name,arrival,duration,gpus\na,90,1h,0.5\n"));

    assertThat(
            JobTrace.read(
                file("My jobs\r\nName;GPUs;Owner;Arrival;Duration\r\n;;\r\na;0,5;x;90,0;1H")))
        .isEqualTo(clean);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pods|a,0,1h,1,0|2: pods: is \"0\"",
        "estimate|a,0,1h,1,0|2: estimate: is \"0\"",
        "pods|a,1.2.2026,1h,1,1|2: arrival: is \"1.2.2026\"",
        "pods|a,1.200,1h,1,1|write 1200 for thousands, or 1.200s",
        "pods|a,0,1h,1.5,1|2: gpus: is \"1.5\"",
        "pods|a,0,1h,,1|2: gpus: is empty",
        "pods|,0,1h,1,1|2: name: is empty",
        "role|a,0,1h,1,x/a,,,1,x|3: arrival: is empty",
        "role|a,0,1h,1,x/a,5,1h,1,y|3: arrival: is \"5\"; leave it empty or repeat line 2",
        "min_pods|a,0,1h,1,2|2: min_pods: is \"2\"",
        "min_pods|a,0,1h,1,0|at least one pod",
        "memory|a,0,1h,1,64|2: memory: is \"64\"; write an amount with its unit",
        "priority|a,0,1h,1,high|2: priority: is \"high\"",
        "priorty|a,0,1h,1,1|1: priorty: unknown column; did you mean \"priority\"?"
      })
  void badRow_isRefusedWithItsPlace(String column, String rows, String message) throws IOException {
    Path file = file("name,arrival,duration,gpus," + column + "\n" + rows.replace('/', '\n'));

    assertThatThrownBy(() -> JobTrace.read(file))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "replicas,pods",
    "Replicas,pods",
    "num_pods,pods",
    "Num Pods,pods",
    "workers,pods",
    "min-member,min_pods",
    "runtime,estimate",
    "mem,memory",
    "team,queue"
  })
  void otherToolsNameForAColumn_isRefusedUnlessMarkedAsIgnored(String theirs, String ours)
      throws IOException {
    String csv = "name,arrival,duration,gpus,%s\na,0,1h,1,4\n";
    Path file = file(csv.formatted(theirs));

    assertThatThrownBy(() -> JobTrace.read(file))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("jobs.csv:1: ")
        .hasMessageContaining("did you mean \"" + ours + "\"?");
    assertThat(JobTrace.read(file(csv.formatted("x_" + theirs))))
        .isEqualTo(JobTrace.read(file("name,arrival,duration,gpus\na,0,1h,1\n")));
  }

  @Test
  void openbPods_lastFromTheirSchedulingOrElseTheirCreation() throws IOException {
    Path pods =
        file(
            OPENB
                + ",qos,creation_time,deletion_time,scheduled_time\n"
                + "a,1,1,1,500,LS,10,100,40\nb,1,1,0,0,BE,20,50,\nc,1,1,0,0,BE,30,30,30\n");

    assertThat(OpenbTrace.readJobs(pods))
        .map(j -> j.gang().queue() + " " + j.arrival().toSeconds() + " " + j.duration().toSeconds())
        .containsExactly("LS 10 60", "BE 20 30", "BE 30 1");
  }

  @Test
  void openbPodsWithoutTimes_areRefusedClearly() throws IOException {
    Path pods = file(OPENB + "\na,1,1,1,500\n");

    assertThatThrownBy(() -> OpenbTrace.readJobs(pods))
        .hasMessageContaining("multigpu files have no times");
  }

  @Test
  void cluster_comesFromCsvScenariosOrCells() throws IOException {
    Path csv = file("sn,cpu_milli,memory_mib,gpu,model,rack\na,1,1,2,T4,r7\n");
    List<Node> cells = ClusterFile.read(Path.of("../examples/cells/two-racks.yaml"));

    assertThat(ClusterFile.read(csv).get(0).labels()).containsEntry("rack", "r7");
    assertThat(ClusterFile.read(Path.of("../examples/simulate/nodes.yaml"))).hasSize(4);
    assertThat(cells)
        .map(node -> node.labels().get("rack"))
        .containsExactly("RACK of n1", "RACK of n1", "RACK of n3", "RACK of n3");
    assertThat(ClusterFile.read(Path.of("../examples/scenarios/tenants.yaml"))).isEqualTo(cells);
    assertThatThrownBy(() -> ClusterFile.read(Path.of("../examples/simulate/guarantees.yaml")))
        .hasMessageContaining("there are no nodes");
  }
}

package dev.berth.formats.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.berth.core.model.Resource;
import dev.berth.formats.InputException;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TraceReaderTest {
  private static final TraceReader PLAIN = TraceReader.create();
  private static final String OWN = "name,arrival,duration,gpus";
  private static final String ITP = "job_id,submission_time,duration,num_gpu";
  private static final String SACCT =
      """
      JobID|JobName|User|Account|Submit|Start|Elapsed|Timelimit|State|Priority|AllocTRES
      7|a "b"|u1|ml|2026-03-01T10:00:00|2026-03-01T10:05:00|1-02:30:00|2-00:00:00|COMPLETED|9|\
      billing=8,cpu=32,gres/gpu:a100=8,gres/gpu=8,gres/gpumem=80G,mem=62.50G,node=2
      7.batch|batch||ml|2026-03-01T10:05:00|2026-03-01T10:05:00|1-02:30:00||COMPLETED||cpu=16,node=1
      8_1|c|u2|bio|2026-03-01T09:00:00|2026-03-01T09:00:00|05:30|UNLIMITED|RUNNING|1|\
      cpu=1,gres/gpu:t4=1,mem=500M,node=1
      8_[2-9]|c|u2|bio|2026-03-01T09:00:00|Unknown|00:00:00|Partition_Limit|PENDING|1|
      9|d|u2|bio|2026-03-01T09:00:00|None|00:00:00|01:00:00|CANCELLED by 5|1|
      10+0|e|u2|bio|2026-03-01T11:00:00|2026-03-01T11:00:00|00:00:00|10:00|FAILED|1|cpu=4,mem=1G,node=2
      """;
  private static final String SWF =
      """
      ; Version: 2.2

        1   0  5  100   12 -1 -1 12  200 -1 1  3  2 -1 1 -1 -1 -1
        1   0  5   40   12 -1 -1 12  200 -1 2  3  2 -1 1 -1 -1 -1
        2  10 -1   -1   -1 -1 -1  4  200 -1 5  3  2 -1 1 -1 -1 -1
        3  20  0 1.500  -1 -1 -1  4   -1 -1 0 -1 -1 -1 1 -1 -1 -1
        4  30  0   60   -1 -1 -1 -1   -1 -1 1 -1 -1 -1 1 -1 -1 -1
      """;

  @TempDir Path folder;

  private Trace read(TraceReader reader, String text) throws IOException {
    return reader.read(Files.writeString(folder.resolve("trace.txt"), text));
  }

  private TraceJob only(TraceReader reader, String text) throws IOException {
    return Iterables.getOnlyElement(read(reader, text).jobs());
  }

  private static TraceReader mapped(String mapping) {
    TraceReader reader = PLAIN;
    for (var pair : Splitter.on(' ').withKeyValueSeparator('=').split(mapping).entrySet()) {
      reader = reader.column(pair.getKey(), pair.getValue());
    }
    return reader;
  }

  private static List<String> amounts(TraceJob job, Resource resource) {
    return job.gang().members().stream()
        .map(member -> resource.format(member.pod().requests().get(resource)))
        .toList();
  }

  private static String brief(TraceJob job) {
    return "%s %s %s %s %s"
        .formatted(
            job.gang().name(),
            job.arrival(),
            job.duration(),
            job.gang().runtime().map(Duration::toString).orElse("-"),
            amounts(job, Resource.GPU));
  }

  @Test
  void itp_isReadAsItIs() throws IOException {
    Trace trace = read(PLAIN, ITP + ",team\nb,60,30,20,red\na,0,10,0,blue\n");

    assertThat(trace.jobs())
        .map(TraceReaderTest::brief)
        .containsExactly("b PT1M PT30S - [8, 8, 4]", "a PT0S PT10S - [0]");
    assertThat(trace.jobs()).map(job -> job.gang().queue()).containsExactly("red", "blue");
    assertThat(trace.notes()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "8, 16, '', 8 8",
    "4, 10, '', 4 4 2",
    "8, 8, 2, 4 4",
    "8, 7, 3, 3 2 2",
    "8, 2, 4, 1 1",
    "4, 16, 2, 4 4 4 4",
    "8, 0.5, 2, 0.5",
    "8, 0, 2, 0 0"
  })
  void total_isSplitIntoPods(int size, String total, String nodes, String pods) throws IOException {
    TraceJob job =
        only(PLAIN.cardsPerPod(size), ITP + ",nodes\na,0,1," + total + "," + nodes + "\n");

    assertThat(String.join(" ", amounts(job, Resource.GPU))).isEqualTo(pods);
  }

  @Test
  void cpuAndMemory_followTheCards() throws IOException {
    TraceJob job = only(PLAIN, ITP + ",cpu,memory\na,0,1,12,24,12Gi\n");

    assertThat(amounts(job, Resource.CPU)).containsExactly("16", "8");
    assertThat(amounts(job, Resource.MEMORY)).containsExactly("8Gi", "4Gi");
  }

  @Test
  void tablesThatStatePods_areNotSplit() throws IOException {
    assertThat(amounts(only(PLAIN, OWN + "\na,0,1,16"), Resource.GPU)).containsExactly("16");
    assertThat(amounts(only(mapped("pods=n"), OWN + ",n\na,0,1,2,3"), Resource.GPU))
        .containsExactly("2", "2", "2");
  }

  @Test
  void sacct_givesTheJobsThatRan() throws IOException {
    Trace trace = read(PLAIN, SACCT);

    assertThat(trace.jobs())
        .map(TraceReaderTest::brief)
        .containsExactly(
            "7 PT1H PT26H30M PT48H [4, 4]",
            "8_1 PT0S PT5M30S - [1]",
            "10+0 PT2H PT1S PT10M [0, 0]");
    TraceJob first = trace.jobs().get(0);
    assertThat(amounts(first, Resource.MEMORY)).containsOnly("32000Mi");
    assertThat(amounts(first, Resource.CPU)).containsOnly("16");
    assertThat(first.gang().queue()).isEqualTo("ml");
    assertThat(first.gang().user()).isEqualTo("u1");
    assertThat(first.gang().priority()).isZero();
    assertThat(trace.notes())
        .hasSize(3)
        .anyMatch(note -> note.contains("never ran") && note.endsWith("2, the first on line 5"))
        .anyMatch(note -> note.contains("still running"))
        .anyMatch(note -> note.contains("no length"));
  }

  @Test
  void sacct_withOtherFields_givesTheSameJob() throws IOException {
    TraceJob job =
        only(
            mapped("queue=Partition"),
            """
            JobIDRaw|Partition|Submit|Start|End|TimelimitRaw|ReqTRES|
            7|gpu|1772359200|1772359260|1772362860|90|cpu=1,gres/gpu=2,mem=1024,node=1|
            """);

    assertThat(job.duration()).isEqualTo(Duration.ofHours(1));
    assertThat(job.gang().runtime()).hasValue(Duration.ofMinutes(90));
    assertThat(job.gang().queue()).isEqualTo("gpu");
    assertThat(amounts(job, Resource.MEMORY)).containsExactly("1Gi");
  }

  @Test
  void swf_countsProcessorsAsCards() throws IOException {
    Trace trace = read(PLAIN, SWF);

    assertThat(trace.jobs())
        .map(TraceReaderTest::brief)
        .containsExactly("1 PT0S PT1M40S PT3M20S [8, 4]", "3 PT20S PT1.5S - [4]");
    assertThat(trace.jobs()).map(job -> job.gang().queue()).containsExactly("group-2", "");
    assertThat(trace.jobs()).map(job -> job.gang().user()).containsExactly("user-3", "");
    assertThat(trace.notes()).hasSize(2);
  }

  @Test
  void everyFormat_canBeWrittenAsOurOwn() throws IOException {
    for (String text : List.of(SACCT, SWF, OWN + ",movable\na,0,1,1,yes\na,5,1,1,no")) {
      List<TraceJob> jobs = read(PLAIN, text).jobs();
      StringWriter out = new StringWriter();
      JobTrace.write(jobs, out);

      assertThat(read(PLAIN, out.toString()).jobs()).isEqualTo(jobs);
    }
  }

  @Test
  void mapping_givesUnitsAndTimesFromStartToEnd() throws IOException {
    Trace trace =
        read(
            mapped(
                "arrival=Submitted start=Began gpus=Plan-GPU:% memory=mb:Mi estimate=limit:m priority="),
            """
            Submitted,Began,End,Plan GPU,mb,limit,priority
            2026-03-01 10:00,2026-03-01 10:30,2026-03-01 12:00,25,5.12E+02,1.500,high
            2026-03-01 11:00,None,None,100,512,0,low
            2026-03-01 12:00,2026-03-01 12:00,2026-03-01 11:00,100,512,0,low
            2026-03-01 13:00,2026-03-01 13:00,2026-03-01 13:01,,NaN,0,low
            """);

    assertThat(trace.jobs())
        .map(TraceReaderTest::brief)
        .containsExactly("job-1 PT0S PT1H30M PT1M30S [0.25]", "job-2 PT3H PT1M - [0]");
    assertThat(amounts(trace.jobs().get(0), Resource.MEMORY)).containsExactly("512Mi");
    assertThat(trace.notes()).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "1-02:30:00|PT26H30M",
        "26:30:00|PT26H30M",
        "1 days 02:30:00|PT26H30M",
        "1 day, 2:30:00.5|PT26H30M0.5S",
        "1e+05|PT27H46M40S",
        "12.300000000000001|PT12.3S",
        "0|PT1S"
      })
  void duration_hasManySpellings(String text, Duration duration) throws IOException {
    assertThat(only(PLAIN, OWN + "\na,0,\"" + text + "\",1").duration()).isEqualTo(duration);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-03-01T10:30:00",
        "2026-03-01 10:30",
        "2026/3/1 10:30:00.000 UTC",
        "2026-03-01T12:30:00+02:00"
      })
  void dates_countFromTheEarliest(String date) throws IOException {
    assertThat(read(PLAIN, OWN + "\na," + date + ",1,1\nb,2026-03-01,1,1").jobs())
        .map(TraceJob::arrival)
        .containsExactly(Duration.ofMinutes(630), Duration.ZERO);
  }

  @ParameterizedTest
  @CsvSource({"64GB,64G", "64 gb,64G", "64GiB,64Gi", "1.5 TiB,1536Gi", "2000KB,2M", "512mb,512M"})
  void memory_hasManySpellings(String text, String amount) throws IOException {
    assertThat(amounts(only(PLAIN, OWN + ",memory\na,0,1,1," + text), Resource.MEMORY))
        .containsExactly(amount);
  }

  @Test
  void repeatedNames_areJobsOfTheirOwn() throws IOException {
    Trace trace =
        read(PLAIN, OWN + ",role\na,0,1,1,x\na,,,2,y\na,5,1,1,x\na,,,4,y\na,9,1,1,\na#2,9,1,1,\n");

    assertThat(trace.jobs())
        .map(job -> job.gang().name() + amounts(job, Resource.GPU))
        .containsExactly("a[1, 2]", "a#3[1, 4]", "a#4[1]", "a#2[1]");
    assertThat(trace.notes()).singleElement().asString().endsWith("2, the first on line 4");
  }

  @Test
  void movable_isAColumn() throws IOException {
    assertThat(read(PLAIN, OWN + ",movable,users\na,0,1,1,true,3\nb,0,1,1,,3").jobs())
        .map(job -> job.gang().movable())
        .containsExactly(true, false);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '!',
      value = {
        "id,when,secs/a,0,1!1: name: the column is missing",
        "JobID|JobName|State/1|a|FAILED!run sacct -a -X -P -o",
        "JobID|Submit|Elapsed|AllocTRES/1|0|00:01:00|8!2: alloctres: is \"8\"; write a list",
        "JobID|Submit|Elapsed|AllocTRES/1|0|00:00:00|!no job ran",
        ITP + "/a,0,1,1.5!2: num_gpu: is \"1.5\"",
        ITP + "/a,1772359200000,1,1!as in arrival=submission_time:ms",
        ITP + "/a,01.03.2026 10:00,1,1!write a date with its year first",
        ITP + "/a,2026-02-30,1,1!2: submission_time: is \"2026-02-30\"",
        ITP + "/a,2026-03-01,1,1/b,5,1,1!3: submission_time: is \"5\"; line 2 has a date",
        ITP + "/a,1900-01-01,1,1/b,2026-01-01,1,1!within 100 years",
        ITP + "/a,46082.41667,1,1/b,46083,1,1!a spreadsheet's day numbers",
        ITP + "/a,1,2,1/b,2,3,1/Total,3,5,2!4: job_id: is \"Total\"; the row sums the others",
        ITP + "/a,1,2,1/end of list!3: submission_time: is empty",
        ITP + "/a,0,02:30,1!hours or minutes",
        ITP + "/a,0,1,800001!write 0 to 800000 whole cards",
        ITP + ",memory/a,0,1,1,512m!as in memory=memory:Gi",
        "1 0 0 9 1 1 1 1 1 1 1 1 1 1 1 1 1 1/2 0 0 9!2: the line has 4 fields",
        "1 0 0 9 1 1 1 1 1 1 1 1 1 1 1 1 1 1/2 0 0 x 1 1 1 1 1 1 1 1 1 1 1 1 1 1!2: run time: is \"x\""
      })
  void badFile_isRefusedWithItsCause(String text, String message) {
    assertThatThrownBy(() -> read(PLAIN, text.replace('/', '\n')))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "arival=when|did you mean \"arrival\"?",
        "arrival=when:weeks|use one of ms, s, m, h, d",
        "arrival=whenn|the column for arrival is missing; did you mean \"when\"?",
        "arrival=when duration=secs|gpus: no column holds it; map one to it",
        "arrival=when Arrival=secs|mapped twice",
        "role=id|mapped without pods"
      })
  void badMapping_isRefusedWithItsCause(String mapping, String message) {
    assertThatThrownBy(() -> read(mapped(mapping), "id,when,secs\na,0,1"))
        .hasMessageContaining(message);
  }
}

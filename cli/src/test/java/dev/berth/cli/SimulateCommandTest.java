package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class SimulateCommandTest {
  private static final String EXAMPLES = "../examples/simulate/";

  @TempDir Path folder;

  private static RunResult berth(String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), args);
    return new RunResult(status, out.toString(), err.toString());
  }

  private static RunResult simulate(String... options) {
    return berth(Stream.concat(Stream.of("simulate"), Stream.of(options)).toArray(String[]::new));
  }

  private static JsonNode json(RunResult result) {
    assertThat(result.status()).as(result.err()).isZero();
    return JsonMapper.shared().readTree(result.out());
  }

  private Path file(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  @Test
  void movable_countsMovesApartFromEvictions() throws IOException {
    String nodes = "--nodes=" + file("n.yaml", "nodes: [{name: n, count: 2, gpus: 8}]");
    String jobs =
        "--jobs="
            + file(
                "j.csv",
                """
                name,arrival,duration,gpus
                a,0,10h,4
                brief,0,1h,4
                b,0,10h,4
                whole,100m,1h,8
                """);

    JsonNode fixed =
        json(simulate(nodes, jobs, "--policy=default", "--json")).at("/policies/default");
    JsonNode moved =
        json(simulate(nodes, jobs, "--policy=default", "--json", "--movable", "--checkpoint=30m"))
            .at("/policies/default");

    assertThat(fixed.get("maxWait").asInt()).isEqualTo(500 * 60);
    assertThat(moved.get("maxWait").asInt()).isZero();
    assertThat(moved.get("moves").asInt()).isOne();
    assertThat(moved.get("evictions").asInt()).isZero();
    assertThat(moved.get("lostGpuHours").asDouble()).isBetween(0.66, 0.67);
    assertThat(simulate("--checkpoint=0s").err()).contains("use a time above zero");
  }

  @Test
  void load_sizesTheClusterForAMappedTable() throws IOException {
    Path jobs =
        file(
            "j.csv",
            """
            id,at,minutes,cards,cpu
            a,2026-03-01 10:00,60,8,400
            a,2026-03-01 11:00,60,4,1
            """);

    RunResult result =
        simulate(
            "--jobs=" + jobs,
            "--columns=name=id,arrival=at,duration=minutes:m,gpus=cards",
            "--load=0.5",
            "--node-gpus=4",
            "--policy=default",
            "--json");

    assertThat(json(result).get("nodes").asInt()).isEqualTo(6);
    assertThat(json(result).get("offeredLoad").asDouble()).isEqualTo(0.5);
    assertThat(json(result).at("/policies/default/finished").asInt()).isEqualTo(2);
    assertThat(result.err()).contains("their names repeat: 1, the first on line 3");
  }

  @Test
  void models_reachTheSimulation() throws IOException {
    String jobs =
        "--jobs=" + file("j.csv", "job_id,submission_time,duration,num_gpu\na,0,36000,16");

    JsonNode slowed =
        json(simulate(jobs, "--startup=1h", "--span-slowdown=node=1.5", "--window=all", "--json"));
    Function<String, JsonNode> failing =
        seed -> json(simulate(jobs, "--checkpoint=5m", "--mtbf=2h", "--repair=1m", seed, "--json"));

    assertThat(slowed.at("/policies/default/meanCompletion").asInt()).isEqualTo(16 * 3600);
    assertThat(slowed.at("/window/to").asInt()).isEqualTo(16 * 3600);
    assertThat(slowed.get("offeredLoad").isNull()).isTrue();
    assertThat(failing.apply("--seed=1"))
        .isEqualTo(failing.apply("--seed=1"))
        .isNotEqualTo(failing.apply("--seed=2"));
  }

  @Test
  void trueRuntimes_letJobsBackfillHeldRoom() throws IOException {
    String jobs =
        "--jobs="
            + file("j.csv", "name,arrival,duration,gpus,pods\na,0,9h,8,1\nb,0,1h,8,2\nc,2h,1h,8,1");
    BiFunction<String, Boolean, Double> longestWait =
        (holds, told) ->
            json(simulate(
                    jobs,
                    "--node-count=2",
                    "--policy=default",
                    "--json",
                    "--reserve-after=" + holds,
                    "--true-runtimes=" + told))
                .at("/policies/default/bySize/5-8/maxWait")
                .asDouble();

    assertThat(longestWait.apply("1h", false)).isPositive();
    assertThat(longestWait.apply("1h", true)).isZero();
    assertThat(longestWait.apply("never", false)).isZero();
  }

  @Test
  void orders_areComparedWithoutAPolicyFile() throws IOException {
    String jobs =
        "--jobs="
            + file(
                "j.csv",
                """
                name,arrival,duration,gpus,user
                first,0,4h,6,a
                long,1h,9h,8,b
                short,2h,1h,8,c
                small,3h,30m,2,d
                """);

    JsonNode orders =
        json(simulate(
                jobs, "--node-count=1", "--order=age,Strict,sjf,srtf", "--true-runtimes", "--json"))
            .get("policies");

    assertThat(orders.propertyNames()).containsExactly("age", "strict", "sjf", "srtf");
    assertThat(orders.values())
        .map(order -> order.at("/byUser/c/meanWait").asInt() / 3600)
        .containsExactly(11, 11, 2, 0);
    assertThat(orders.at("/age/byUser/d/meanWait").asInt()).isZero();
    assertThat(orders.at("/strict/byUser/d/meanWait").asInt()).isEqualTo(11 * 3600);
    assertThat(
            json(simulate(jobs, "--policy=default,fgd", "--order=las", "--json"))
                .get("policies")
                .propertyNames())
        .containsExactly("default/las", "fgd/las");
    assertThat(simulate(jobs, "--order=sjf").err()).contains("add --true-runtimes");
  }

  @Test
  void example_comparesAStockPolicyWithAFile() {
    JsonNode policies =
        json(simulate(
                "--nodes=" + EXAMPLES + "nodes.yaml",
                "--jobs=" + EXAMPLES + "jobs.csv",
                "--policy=Default," + EXAMPLES + "guarantees.yaml",
                "--json"))
            .get("policies");

    assertThat(policies.propertyNames()).containsExactly("default", "guarantees");
    // The urgent release evicts pretrain, unless that is within its queue's guarantee.
    assertThat(policies.at("/default/byQueue/research/maxWait").asInt()).isEqualTo(5400);
    assertThat(policies.at("/guarantees/byQueue/research/maxWait").asInt()).isZero();
    assertThat(policies.at("/guarantees/finished").asInt()).isEqualTo(4);
  }

  @Test
  void generatedJobs_replayAlikeFromTheirFile() {
    Path jobs = folder.resolve("new/jobs.csv");

    RunResult generated = simulate("--racks=2", "--count=60", "--load=2", "--write-jobs=" + jobs);

    assertThat(generated.out()).containsPattern("Jobs finished +60 +60 +60 +60");
    assertThat(simulate("--racks=2", "--jobs=" + jobs).out()).isEqualTo(generated.out());
  }

  @Test
  void policysCells_areTheClusterWithoutAnother() throws IOException {
    Files.copy(Path.of("../examples/cells/two-racks.yaml"), folder.resolve("hived.yaml"));
    Path policy = file("cells.yaml", "cells: hived.yaml");

    JsonNode result =
        json(simulate("--policy=default," + policy, "--teams=red", "--count=30", "--json"));

    assertThat(result.get("gpus").asInt()).isEqualTo(32);
    assertThat(result.at("/policies/default/finished").asInt()).isEqualTo(30);
    assertThat(result.at("/policies/cells/finished").asInt()).isEqualTo(30);
  }

  @Test
  void speedup_bringsOpenbArrivalsCloser() throws IOException {
    Path pods =
        file(
            "pods.csv",
            """
            name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time
            a,1,1,1,1000,0,10
            b,1,1,1,1000,1000,1010
            """);

    JsonNode result = json(simulate("--pods=" + pods, "--speedup=10", "--policy=fgd", "--json"));

    assertThat(result.at("/policies/fgd/makespan").asInt()).isEqualTo(110);
  }

  @ParameterizedTest
  @ValueSource(strings = {"<script>", "=1+1"})
  void names_stayTextInHtmlAndCsv(String name) throws IOException {
    Path nodes =
        file("n.csv", "sn,cpu_milli,memory_mib,gpu,model,rack\n#,1,1,8,#,#\n".replace("#", name));
    Path jobs =
        file(
            "j.csv",
            """
            name,arrival,duration,gpus,queue,tenant
            #,0,1h,8,#,#
            #2,0,1h,8,b,#
            #3,0,1h,9,#,#
            """
                .replace("#", name));
    Path policy = file(name + ".yaml", "scores: []");
    Path page = folder.resolve("page.html");

    RunResult result =
        simulate(
            "--nodes=" + nodes,
            "--jobs=" + jobs,
            "--policy=" + policy,
            "--report=" + page,
            "--csv=" + folder,
            "--write-jobs=" + folder.resolve("again.csv"));

    assertThat(result.status()).as(result.err()).isZero();
    String shown = name.replace("<", "&lt;").replace(">", "&gt;");
    assertThat(Files.readString(page))
        .doesNotContain("<script", "http:", "https:", "src=", "href=", "url(")
        .contains(
            "<title>" + shown + "\n" + shown + "</title>",
            "<figcaption>" + shown + "<",
            "<th class=\"p0\">" + shown + "<",
            "<tr><th>" + shown + " ",
            "such as " + shown + "3");
    String cell = name.startsWith("=") ? "'" + name : name;
    assertThat(Files.readString(folder.resolve("outcomes.csv")))
        .contains("\n" + (cell + ",").repeat(4) + "1,8,finished,0,0,3600,0,0,0,,,0,0,3600,1,\n");
    for (String csv : List.of("summary.csv", "timeline.csv", "outcomes.csv", "again.csv")) {
      assertThat(Files.readString(folder.resolve(csv)))
          .contains(cell)
          .doesNotContainPattern("[\n,]\"?=");
    }
  }

  @Test
  void packReport_comparesAPolicyFileAndKeepsNamesText() throws IOException {
    Path nodes = file("n.csv", "sn,cpu_milli,memory_mib,gpu,model\n<script>,64000,4096,8,<b>\n");
    Path pods = file("p.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1,1,1,600\n");
    Path policy = file("<script>.yaml", "scores: [{name: packing}]");
    Path page = folder.resolve("page.html");

    JsonNode result =
        json(
            berth(
                "pack",
                "--nodes=" + nodes,
                "--pods=" + pods,
                "--policy=" + policy,
                "--report=" + page,
                "--json"));

    assertThat(result.get("strategies").propertyNames()).containsExactly("<script>");
    assertThat(Files.readString(page))
        .doesNotContain("<script", "<b>")
        .contains("<polyline", "60.00%", "<title>&lt;script&gt;\n0.6 gpu</title>");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--policy=bestfit|use one of best-fit",
        "--policy=fgd,fgd|appears twice",
        "--racks=0|racks is 0",
        "--load=NaN|load is NaN",
        "--count=999999999|use 1 to 200000",
        "--speedup=0|--speedup is 0",
        "--map-at=noon|--map-at is \"noon\"",
        "--jobs=missing.csv|there is no such file",
        "--jobs=a --pods=b|keep one",
        "--jobs=a --seed=3|leave them out with a file",
        "--racks=2 --node-count=3|keep one",
        "--node-count=0|the count of nodes is 0",
        "--node-gpus=65|use 1 to 64",
        "--columns=a=b|add --jobs",
        "--jobs=a --columns=arrival|write a field and its column",
        "--jobs=" + EXAMPLES + "jobs.csv --load=1 --racks=1|--load sizes the cluster",
        "--startup=5|--startup is \"5\"",
        "--span-slowdown=rack|write a level and a factor",
        "--span-slowdown=rack=0.2|use 1 to 100",
        "--span-slowdown=rak=2|a label that no node has",
        "--repair=1h|add --mtbf",
        "--mtbf=1s|an hour or more",
        "--window=2d|write two times",
        "--window=2d..1d|let it end later",
        "--window=900d..|no job arrives in the window",
        "--reserve-after=soon|--reserve-after is \"soon\"",
        "--order=fifo|use any of age, strict",
        "--order=age,age|appears twice",
        "--report=.|is a folder",
        "--csv=pom.xml|cannot be written"
      })
  void badInput_exitsWithTwo(String options, String message) {
    RunResult result = simulate(options.split(" ", -1));

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(message);
    assertThat(result.out()).isEmpty();
  }

  @Test
  void fairShare_rejectsOnlyTheJobOfAnImpossibleQueue() throws IOException {
    Path jobs = file("j.csv", "name,arrival,duration,gpus,queue\na,0,1,1,ml.\nb,0,1,1,ml.vision");

    assertThat(simulate("--jobs=" + jobs, "--policy=fair-share").out())
        .containsPattern("Jobs finished +1")
        .contains("1 job that did not finish, such as a:");
  }

  @Test
  void output_neverReplacesAnInput() throws IOException {
    String text = "name,arrival,duration,gpus\na,0,1,1\n";
    Path jobs = file("outcomes.csv", text);

    assertThat(simulate("--jobs=" + jobs, "--csv=" + folder).err()).contains("is also an input");
    assertThat(jobs).hasContent(text);
  }

  @Test
  void progress_speaksOnlyEveryFewSeconds() {
    StringWriter err = new StringWriter();
    AtomicLong clock = new AtomicLong();
    ProgressPrinter progress = new ProgressPrinter(new PrintWriter(err), clock::get);

    for (int second = 0; second <= 8; second++) {
      clock.set(TimeUnit.SECONDS.toNanos(second));
      progress.accept("fgd", second / 8.0);
    }

    assertThat(err.toString().lines()).containsExactly("berth: fgd 37%", "berth: fgd 75%");
  }
}

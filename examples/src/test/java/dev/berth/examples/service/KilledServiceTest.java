package dev.berth.examples.service;

import static dev.berth.examples.service.Sandbox.await;
import static dev.berth.examples.service.Sandbox.holdsWithin;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills the service again and again, and judges it by a journal that its pods append to. The
 * property {@code service.seed} gives other jobs and moments. A failure keeps its directory.
 */
@EnabledOnOs(OS.LINUX)
class KilledServiceTest {
  private static final long SEED = Long.getLong("service.seed", 1);
  private static final int CARDS = 6;
  private static final int KILLS = 16;
  private static final List<Kind> MIX =
      List.of(Kind.PLAIN, Kind.FLAKY, Kind.PLAIN, Kind.BROKEN, Kind.PLAIN, Kind.ENDLESS);
  private static final String AWKWARD = "it's \"$(echo x)\" * `y`; --\n?";

  // A pod lingers when it is stopped, so that cards handed on too early show. It ignores a stop
  // once it has its result, so that the journal and its exit status agree. It gives up if the
  // test's JVM has died.
  private static final String POD =
      """
      kind=$1 ticks=$2 jvm=$3
      note() { echo "$1 $POD_NAME $$ $CUDA_VISIBLE_DEVICES" >>journal; }
      end() { trap '' TERM; note "$1"; exit "$2"; }
      trap 'trap "" TERM; sleep 0.3; end stopped 143' TERM
      note begin
      printf %s "$4" >"text-$POD_NAME"
      while [ $ticks -gt 0 ] || [ $kind = ENDLESS ] || { [ $kind = GATED ] && [ ! -e gate ]; }; do
        kill -0 $jvm || exit 1
        sleep 0.1
        ticks=$((ticks - 1))
      done
      trap '' TERM
      [ $kind = BROKEN ] && end failed 1
      [ $kind = FLAKY ] && ! grep -q "^failed $POD_NAME " journal && end failed 1
      end done 0
      """;

  private enum Kind {
    PLAIN("SUCCEEDED", 0),
    /** Each pod fails once. */
    FLAKY("SUCCEEDED", 1),
    BROKEN("FAILED", 1),
    ENDLESS("CANCELLED", 0),
    /** It runs until the test lets it end. */
    GATED("SUCCEEDED", 0),
    /** Its program is missing at first. */
    LATE("SUCCEEDED", 0);

    final String result;
    final int retries;

    Kind(String result, int retries) {
      this.result = result;
      this.retries = retries;
    }
  }

  private record Job(int id, Kind kind, int pods, int cards) {
    List<String> podNames() {
      return Stream.iterate(0, i -> i + 1).limit(pods).map(i -> id + "-" + i).toList();
    }
  }

  private record Line(String what, String pod, String pid, List<String> cards) {}

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path home;

  private final Random random = new Random(SEED);
  private final List<Job> jobs = new ArrayList<>();
  private Connection client;
  private Process service;

  @BeforeEach
  void connect() throws Exception {
    Files.writeString(home.resolve("pod.sh"), POD);
    Files.createFile(home.resolve("journal"));
    new Database(home.resolve("jobs.db")).close();
    client =
        DriverManager.getConnection(
            "jdbc:sqlite:" + home.resolve("jobs.db") + "?busy_timeout=60000");
  }

  @AfterEach
  void killLeftovers() throws Exception {
    Sandbox.killAllIn(home);
    client.close();
  }

  @Test
  void killedAtRandom_keepsItsPromises() throws Exception {
    stageEachHazard();
    for (int round = 0; round < KILLS; round++) {
      for (int i = 0; i < 2; i++) {
        Kind kind = MIX.get((2 * round + i) % MIX.size());
        submit(kind, random.nextInt(4), 1 + random.nextInt(3), 1 + random.nextInt(2));
      }
      cancelEndlessJobsBefore(jobs.size() - 3);
      restartAtRandom();
    }
    cancelEndlessJobsBefore(Integer.MAX_VALUE);
    awaitReady();
    awaitOfService("every job has ended", () -> !results().containsValue(null));
    assertThat(livePids(journal())).as("pods that outlived their jobs").isEmpty();
    kill();

    List<Line> journal = journal();
    assertNoCardShared(journal);
    assertNoSuccessRepeated(journal);
    assertEachJobEndedAsItShould(journal);
    assertThat(evicted(journal)).as("evicted pods").isNotEmpty();
    assertThat(survivors(journal)).as("pods that succeeded across a restart").isNotEmpty();
    assertThat(home.resolve("text-1-0")).hasContent(AWKWARD);
    assertThat(home.resolve("errors")).content().doesNotContain("dev.berth");
    await("no process is left", () -> Sandbox.processesIn(home).isEmpty());
  }

  /** Chance alone might bring no failed start, eviction or survivor on a slow machine. */
  private void stageEachHazard() throws Exception {
    launch();
    submit(Kind.LATE, 0, 2, 1);
    Path log = home.resolve("logs/1-0.log");
    awaitOfService(
        "a start has failed",
        () -> Files.exists(log) && Files.readString(log).contains("could not start"));
    Path late = Files.writeString(home.resolve("late-sh"), "#!/bin/sh\nexec sh \"$@\"\n");
    assertThat(late.toFile().setExecutable(true)).isTrue();
    awaitOfService("it has started after all", () -> results().get(1) != null);

    submit(Kind.GATED, 0, 2, 2);
    submit(Kind.GATED, 1, 2, 1);
    awaitOfService("the cards are full", () -> livePids(journal()).size() == 4);
    submit(Kind.PLAIN, 3, 2, 2);
    awaitOfService("a pod is evicted", () -> !evicted(journal()).isEmpty());
    kill();
    launch();
    awaitReady();
    Files.createFile(home.resolve("gate"));
    awaitOfService("the survivors have ended", () -> results().get(3) != null);
  }

  /** Some kills come during start-up, some on the heels of a pod's start, and some at any time. */
  private void restartAtRandom() throws Exception {
    int moment = random.nextInt(8);
    int millis = random.nextInt(700);
    if (moment > 0) {
      awaitReady();
    }
    if (moment > 4) {
      long before = attempts();
      holdsWithin(Duration.ofSeconds(1), () -> attempts() > before);
      millis %= 10;
    }
    Thread.sleep(millis);
    kill();
    launch();
  }

  // What the journal must show.

  private static void assertNoCardShared(List<Line> journal) {
    Map<String, Line> users = new HashMap<>();
    for (Line line : journal) {
      for (String card : line.cards()) {
        if (line.what().equals("begin")) {
          assertThat(Integer.parseInt(card)).isBetween(0, CARDS - 1);
          assertThat(users.put(card, line)).as("other user of card %s at %s", card, line).isNull();
        } else {
          users.remove(card);
        }
      }
    }
  }

  /** Stricter than Berth's promise: an exit status survives even if it was not yet stored. */
  private static void assertNoSuccessRepeated(List<Line> journal) {
    Set<String> done = new HashSet<>();
    for (Line line : journal) {
      assertThat(done.contains(line.pod())).as("ran again after its success: %s", line).isFalse();
      if (line.what().equals("done")) {
        done.add(line.pod());
      }
    }
  }

  private void assertEachJobEndedAsItShould(List<Line> journal) throws SQLException {
    Map<Integer, String> results = results();
    for (Job job : jobs) {
      assertThat(results.get(job.id())).as("result of %s", job).isEqualTo(job.kind().result);
      List<String> pods = job.podNames();
      assertThat(journal)
          .filteredOn(line -> pods.contains(line.pod()))
          .allMatch(line -> line.cards().size() == job.cards());
      if (job.kind().result.equals("SUCCEEDED")) {
        assertThat(pods).as("%s", job).allMatch(pod -> count(journal, "done", pod) == 1);
      } else if (job.kind() == Kind.BROKEN) {
        assertThat(pods)
            .as("%s used its retries", job)
            .anyMatch(pod -> count(journal, "failed", pod) > job.kind().retries);
      }
    }
  }

  /** Nothing but an eviction stops a pod of a job that neither fails nor is cancelled. */
  private List<String> evicted(List<Line> journal) {
    return jobs.stream()
        .filter(job -> job.kind().result.equals("SUCCEEDED"))
        .flatMap(job -> job.podNames().stream())
        .filter(pod -> count(journal, "stopped", pod) > 0)
        .toList();
  }

  private static List<String> survivors(List<Line> journal) {
    Set<String> orphans = Set.of();
    Set<String> adopted = new HashSet<>();
    List<String> survivors = new ArrayList<>();
    for (int i = 0; i < journal.size(); i++) {
      Line line = journal.get(i);
      if (line.what().equals("killed")) {
        orphans = livePids(journal.subList(0, i));
      } else if (line.what().equals("ready")) {
        adopted.addAll(orphans);
      } else if (line.what().equals("done") && adopted.contains(line.pid())) {
        survivors.add(line.pod());
      }
    }
    return survivors;
  }

  /** The pids that have begun and not ended. */
  private static Set<String> livePids(List<Line> journal) {
    Set<String> pids = new HashSet<>();
    for (Line line : journal) {
      if (line.what().equals("begin")) {
        pids.add(line.pid());
      } else {
        pids.remove(line.pid());
      }
    }
    return pids;
  }

  private static long count(List<Line> journal, String what, String pod) {
    return journal.stream().filter(l -> l.what().equals(what) && l.pod().equals(pod)).count();
  }

  private List<Line> journal() throws IOException {
    String text = Files.readString(home.resolve("journal"));
    return text.substring(0, text.lastIndexOf('\n') + 1)
        .lines()
        .map(line -> line.split(" ", -1))
        .map(
            words ->
                words.length == 1
                    ? new Line(words[0], "", "", List.of())
                    : new Line(words[0], words[1], words[2], List.of(words[3].split(","))))
        .toList();
  }

  // The service.

  private void launch() throws IOException {
    service =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                // A killed JVM does not remove its temporary files.
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + home,
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                home.toString(),
                "" + CARDS)
            .directory(home.toFile())
            .redirectOutput(home.resolve("output").toFile())
            .redirectError(Redirect.appendTo(home.resolve("errors").toFile()))
            .start();
  }

  private void awaitReady() throws Exception {
    awaitOfService("it is ready", () -> Files.readString(home.resolve("output")).contains("ready"));
    Files.writeString(home.resolve("journal"), "ready\n", APPEND);
  }

  private void awaitOfService(String what, Callable<Boolean> condition) throws Exception {
    await(
        what + "; see " + home,
        () -> {
          if (condition.call()) {
            return true;
          }
          assertAlive();
          return false;
        });
  }

  private void kill() throws Exception {
    assertAlive();
    service.destroyForcibly().waitFor();
    Files.writeString(home.resolve("journal"), "killed\n", APPEND);
    // A broken promise is reported now, and not as the endless wait that it may cause.
    assertNoCardShared(journal());
    assertNoSuccessRepeated(journal());
  }

  private void assertAlive() throws IOException {
    if (!service.isAlive()) {
      throw new AssertionError("the service died: " + Files.readString(home.resolve("errors")));
    }
  }

  private long attempts() throws IOException {
    try (Stream<Path> attempts = Files.list(home.resolve("attempts"))) {
      return attempts.count();
    }
  }

  // The client.

  private void submit(Kind kind, int priority, int pods, int cards) throws SQLException {
    Job job = new Job(jobs.size() + 1, kind, pods, cards);
    jobs.add(job);
    update(
        "INSERT INTO jobs (id, name, priority, pods, cards, retries, command)"
            + " VALUES (?, ?, ?, ?, ?, ?, json_array(?, 'pod.sh', ?, ?, ?, ?))",
        job.id(),
        AWKWARD + job.id(),
        priority,
        pods,
        cards,
        kind.retries,
        kind == Kind.LATE ? "./late-sh" : "sh",
        kind.name(),
        Integer.toString(1 + random.nextInt(8)),
        Long.toString(ProcessHandle.current().pid()),
        AWKWARD);
  }

  private void cancelEndlessJobsBefore(int id) throws SQLException {
    update("UPDATE jobs SET cancelled = 1 WHERE command ->> 2 = 'ENDLESS' AND id < ?", id);
  }

  private void update(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = client.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      statement.executeUpdate();
    }
  }

  private Map<Integer, String> results() throws SQLException {
    try (PreparedStatement statement = client.prepareStatement("SELECT id, result FROM jobs");
        ResultSet rows = statement.executeQuery()) {
      Map<Integer, String> results = new HashMap<>();
      while (rows.next()) {
        results.put(rows.getInt(1), rows.getString(2));
      }
      return results;
    }
  }
}

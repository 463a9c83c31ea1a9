package dev.berth.examples.service;

import static dev.berth.examples.service.Sandbox.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.examples.service.Processes.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The races that random kills seldom hit. A new instance stands for a restarted service. */
@EnabledOnOs(OS.LINUX)
class ProcessesTest {
  @TempDir Path home;

  @AfterEach
  void killLeftovers() throws Exception {
    Sandbox.killAllIn(home);
  }

  @Test
  void start_afterItWasCalledLost_runsNothing() throws Exception {
    assertThat(service().find(1)).isEqualTo(State.LOST);

    assertThat(end(start("touch ran"))).isEqualTo(State.LOST);
    assertThat(home.resolve("ran")).doesNotExist();
  }

  @Test
  void find_endedMeanwhile_givesItsStatus() throws Exception {
    end(start("exit 3"));

    assertThat(service().find(1)).isEqualTo(State.FAILED);
  }

  @Test
  void find_wrapperKilled_runsAsLongAsTheCommand() throws Exception {
    start("echo $PPID >pid; touch begun; until [ -e go ]; do sleep 0.05; done");
    await("it has begun", () -> Files.exists(home.resolve("begun")));
    long pid = Long.parseLong(Files.readString(home.resolve("pid")).strip());
    ProcessHandle wrapper = ProcessHandle.of(pid).orElseThrow();
    wrapper.destroyForcibly();
    await("the wrapper has died", () -> !wrapper.isAlive());

    Processes restarted = service();
    assertThat(restarted.find(1)).isEqualTo(State.RUNNING);
    Files.createFile(home.resolve("go"));
    assertThat(end(restarted)).isEqualTo(State.LOST);
    await("nothing is left", () -> Sandbox.processesIn(home).isEmpty());
  }

  @Test
  void stop_ignored_kills() throws Exception {
    start("trap '' TERM; touch begun; sleep 600");
    await("it has begun", () -> Files.exists(home.resolve("begun")));

    Processes restarted = service();
    restarted.stop(1);

    assertThat(end(restarted)).isEqualTo(State.LOST);
    await("nothing is left", () -> Sandbox.processesIn(home).isEmpty());
  }

  @Test
  void end_withAChildLeft_killsIt() throws Exception {
    assertThat(end(start("sleep 600 &"))).isEqualTo(State.SUCCEEDED);

    await("nothing is left", () -> Sandbox.processesIn(home).isEmpty());
  }

  @Test
  void start_missingProgram_fails() throws Exception {
    Processes processes = service();
    processes.start(1, "pod", List.of(0), List.of(home.resolve("missing").toString()));

    assertThat(processes.poll()).containsEntry(1L, State.START_FAILED);
    assertThat(processes.poll()).isEmpty();
  }

  private Processes service() throws IOException {
    return new Processes(home, Duration.ofSeconds(1));
  }

  private Processes start(String script) throws IOException {
    Processes processes = service();
    List<String> command = List.of("sh", "-c", "cd \"$0\" || exit; " + script, home.toString());
    processes.start(1, "pod", List.of(0), command);
    return processes;
  }

  private static State end(Processes processes) throws Exception {
    await("it has ended", () -> !Set.of(State.STARTING, State.RUNNING).contains(processes.find(1)));
    return processes.find(1);
  }
}

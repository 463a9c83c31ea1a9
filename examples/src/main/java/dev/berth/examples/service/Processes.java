package dev.berth.examples.service;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Runs commands so that they outlive this program, and finds them again. It needs {@code sh},
 * {@code setsid} and {@code flock}. Not thread-safe.
 *
 * <p>No pid is kept, so none can be missing or reused. Each attempt has a directory instead:
 *
 * <ul>
 *   <li>{@code claim} is a link that can be made only once. The wrapper makes it before it runs the
 *       command, and this class before it calls an attempt lost, so a late wrapper runs nothing.
 *   <li>{@code lock} is held by the wrapper and inherited by the command. The kernel frees it when
 *       the last holder has died.
 *   <li>{@code stop} is a pipe. A line in it makes the wrapper signal its own process group.
 *   <li>{@code exit} has the command's status.
 * </ul>
 *
 * <p>A command that leaves its process group cannot be stopped; that takes a cgroup. Directories
 * and logs are never removed.
 */
final class Processes {
  enum State {
    STARTING,
    RUNNING,
    START_FAILED,
    /** Its status was 0. So a command that is stopped before it is done must exit with another. */
    SUCCEEDED,
    FAILED,
    LOST
  }

  // The command is only ever "$@", so the shell does not interpret it.
  private static final String WRAPPER =
      """
      dir=$1 grace=$2
      shift 2
      mkfifo "$dir/stop" || exit
      exec 8<>"$dir/stop" 9>"$dir/lock"
      flock 9 && ln -s wrapper "$dir/claim" || exit
      "$@" 8<&- </dev/null &
      command=$!
      trap '' TERM
      (read -r line <&8; kill -TERM 0; sleep "$grace"; kill -KILL 0) 9>&- &
      wait "$command"
      echo $? >"$dir/exit"
      kill -KILL 0
      """;

  private final Path attempts;
  private final Path logs;
  private final Duration grace;
  private final Set<Long> open = new TreeSet<>();

  /** For each attempt, a child that ends when it does. That spares most polls a new process. */
  private final Map<Long, Process> watchers = new HashMap<>();

  /** The grace is the time from SIGTERM to SIGKILL. */
  Processes(Path home, Duration grace) throws IOException {
    this.attempts = Files.createDirectories(home.resolve("attempts"));
    this.logs = Files.createDirectories(home.resolve("logs"));
    this.grace = grace;
  }

  /** Returns at once. {@link #poll} tells how it went. */
  void start(long id, String pod, List<Integer> cards, List<String> command) throws IOException {
    Path dir = directory(id);
    Path log = logs.resolve(pod + ".log");
    open.add(id);
    try {
      List<String> line = new ArrayList<>(List.of("setsid", "-w", "sh", "-c", WRAPPER, pod));
      line.addAll(List.of(dir.toString(), "" + grace.toSeconds(), locate(command.get(0))));
      line.addAll(command.subList(1, command.size()));
      ProcessBuilder wrapper = new ProcessBuilder(line);
      Map<String, String> environment = wrapper.environment();
      environment.put("POD_NAME", pod);
      environment.put(
          "CUDA_VISIBLE_DEVICES", cards.stream().map(String::valueOf).collect(joining(",")));
      wrapper.redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile()));
      watchers.put(id, wrapper.start());
    } catch (IOException e) {
      claim(dir, "failure");
      Files.writeString(log, "could not start: " + e.getMessage() + "\n", CREATE, APPEND);
    }
  }

  /** Asks an attempt to end, or keeps it from beginning. It is safe to repeat. */
  void stop(long id) throws IOException {
    Path dir = directory(id);
    if (claim(dir, "service").equals("wrapper")) {
      // Opening a pipe for writing alone would block if the wrapper has gone.
      try (FileChannel pipe = FileChannel.open(dir.resolve("stop"), READ, WRITE)) {
        pipe.write(ByteBuffer.wrap(new byte[] {'\n'}));
      }
    }
  }

  /** Returns how each attempt stands that was started or found, up to and including its end. */
  Map<Long, State> poll() throws IOException, InterruptedException {
    Map<Long, State> states = new TreeMap<>();
    for (long id : List.copyOf(open)) {
      states.put(id, find(id));
    }
    return states;
  }

  /** Returns how an attempt stands, whoever started it. If it runs, {@link #poll} follows it. */
  State find(long id) throws IOException, InterruptedException {
    Path dir = directory(id);
    Process watcher = watchers.get(id);
    if (watcher != null && watcher.isAlive()) {
      return claimant(dir).equals("wrapper") ? State.RUNNING : State.STARTING;
    }
    String claimant = claim(dir, "service");
    if (claimant.equals("wrapper") && isLocked(dir)) {
      watchers.put(id, flock("-s", dir));
      open.add(id);
      return State.RUNNING;
    }
    watchers.remove(id);
    open.remove(id);
    Path exit = dir.resolve("exit");
    String status = Files.exists(exit) ? Files.readString(exit).strip() : "";
    if (status.isEmpty()) {
      // A wrapper that was killed has left its listener behind.
      stop(id);
      return claimant.equals("failure") ? State.START_FAILED : State.LOST;
    }
    return status.equals("0") ? State.SUCCEEDED : State.FAILED;
  }

  private Path directory(long id) throws IOException {
    return Files.createDirectories(attempts.resolve(Long.toString(id)));
  }

  /** Returns who has the claim, which is the given name unless another came first. */
  private static String claim(Path dir, String name) throws IOException {
    try {
      Files.createSymbolicLink(dir.resolve("claim"), Path.of(name));
      return name;
    } catch (FileAlreadyExistsException e) {
      return claimant(dir);
    }
  }

  private static String claimant(Path dir) throws IOException {
    Path claim = dir.resolve("claim");
    return Files.isSymbolicLink(claim) ? Files.readSymbolicLink(claim).toString() : "";
  }

  /** A probe that fails counts as locked, so that cards are never freed on a guess. */
  private static boolean isLocked(Path dir) throws IOException, InterruptedException {
    return flock("-sn", dir).waitFor() != 0;
  }

  private static Process flock(String options, Path dir) throws IOException {
    return new ProcessBuilder("flock", options, dir + "/lock", "true").inheritIO().start();
  }

  /** The shell would report a missing program as if it had run and failed. */
  private static String locate(String program) throws IOException {
    String search = program.contains("/") ? "" : System.getenv().getOrDefault("PATH", "");
    for (String folder : search.split(":", -1)) {
      File file = folder.isEmpty() ? new File(program) : new File(folder, program);
      if (file.isFile() && file.canExecute()) {
        return file.getAbsolutePath();
      }
    }
    throw new IOException("no program " + program);
  }
}

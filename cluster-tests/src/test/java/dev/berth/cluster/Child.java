package dev.berth.cluster;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A process that the tests started. It runs in the directory of its log, and ends with the test
 * JVM.
 */
final class Child {
  private static final Set<Process> STARTED = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Child::killAll));
  }

  /** Ends all that still run, even those whose start failed halfway. */
  static void killAll() {
    STARTED.forEach(process -> process.destroyForcibly().onExit().join());
  }

  private final Process process;
  private final Path log;

  Child(Path log, List<String> command) {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(log.resolveSibling("").toFile())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    // When the tests run inside a pod, nothing may fall back to the enclosing cluster.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("KUBERNETES_") || name.equals("KUBECONFIG"));
    try {
      this.process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.log = log;
    STARTED.add(process);
  }

  /** Waits for the end, which must be a success, and returns the output. */
  String output() {
    int status = process.onExit().orTimeout(5, TimeUnit.MINUTES).join().exitValue();
    checkState(status == 0, "exit status %s:\n%s", status, log());
    return log();
  }

  /** Waits for a condition, and gives up at once if the process has ended. */
  void await(String what, BooleanSupplier condition) {
    Await.until(
        what + " (see " + log + ")",
        () -> {
          if (!isAlive()) {
            throw new IllegalStateException("ended before " + what + ":\n" + log());
          }
          return condition.getAsBoolean();
        });
  }

  String log() {
    return Disk.read(log);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Sends SIGTERM and waits for the end. */
  void terminate() {
    process.destroy();
    Await.until(log + " ends", () -> !isAlive());
  }

  /** Sends SIGKILL and waits for the end. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }
}

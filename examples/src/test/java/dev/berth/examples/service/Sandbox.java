package dev.berth.examples.service;

import static org.assertj.core.api.Assertions.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** Waits for real processes, and ends those that a test has started. */
final class Sandbox {
  /** It outlasts a back-off of a minute, which two kills in the same job's starts can cause. */
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private Sandbox() {}

  static void await(String what, Callable<Boolean> condition) throws Exception {
    if (!holdsWithin(PATIENCE, condition)) {
      fail("gave up waiting until " + what);
    }
  }

  static boolean holdsWithin(Duration limit, Callable<Boolean> condition) throws Exception {
    long begin = System.nanoTime();
    while (!condition.call()) {
      long waited = System.nanoTime() - begin;
      if (waited > limit.toNanos()) {
        return false;
      }
      // Quick at first, so that a kill can follow its cue closely.
      Thread.sleep(waited < 500_000_000 ? 1 : 20);
    }
    return true;
  }

  /** Orphans are nobody's descendants, so they are known by the test's own directory. */
  static List<ProcessHandle> processesIn(Path home) throws IOException {
    Path real = home.toRealPath();
    return ProcessHandle.allProcesses()
        .filter(process -> leadsInto(process, "cwd", real) || leadsInto(process, "fd/1", real))
        .toList();
  }

  static void killAllIn(Path home) throws Exception {
    await(
        "the test's processes have died",
        () -> {
          List<ProcessHandle> left = processesIn(home);
          left.forEach(ProcessHandle::destroyForcibly);
          return left.isEmpty();
        });
  }

  private static boolean leadsInto(ProcessHandle process, String link, Path home) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + process.pid(), link)).startsWith(home);
    } catch (IOException goneOrNotOurs) {
      return false;
    }
  }
}

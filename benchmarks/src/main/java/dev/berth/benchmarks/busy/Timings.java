package dev.berth.benchmarks.busy;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The processor time that this thread spends on each event of one case. */
final class Timings {
  private static final ThreadMXBean THREAD = ManagementFactory.getThreadMXBean();

  private final List<Long> nanos = new ArrayList<>();

  static long cpuNanos() {
    return THREAD.getCurrentThreadCpuTime();
  }

  void time(Runnable event) {
    long start = cpuNanos();
    event.run();
    nanos.add(cpuNanos() - start);
  }

  int events() {
    return nanos.size();
  }

  String row(String name) {
    long[] sorted = nanos.stream().mapToLong(Long::longValue).sorted().toArray();
    return String.format(
        Locale.ROOT,
        "%-16s %,8d %,12.3f %,12.3f %,12.3f",
        name,
        sorted.length,
        Arrays.stream(sorted).average().orElseThrow() / 1e6,
        (double) sorted[sorted.length / 2] / 1e6,
        (double) sorted[sorted.length * 99 / 100] / 1e6);
  }
}

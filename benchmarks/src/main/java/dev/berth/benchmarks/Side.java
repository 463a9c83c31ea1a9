package dev.berth.benchmarks;

import java.util.Map;
import java.util.regex.Pattern;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** One side of a ratio: a benchmark method, with values for any of its JMH parameters. */
record Side(Class<? extends Timed> benchmark, String method, Map<String, String> parameters) {
  Side(Class<? extends Timed> benchmark, String method) {
    this(benchmark, method, Map.of());
  }

  /**
   * The mean time of an operation.
   *
   * @param error half the width of the 99.9% confidence interval
   */
  record Time(double nanos, double error) {}

  /** Runs the benchmark, with JMH's progress on standard error. */
  Time measure() {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("^" + Pattern.quote(benchmark.getName() + "." + method) + "$")
            .shouldFailOnError(true);
    parameters.forEach(options::param);
    try {
      Result<?> result =
          new Runner(
                  options.build(),
                  OutputFormatFactory.createFormatInstance(System.err, VerboseMode.NORMAL))
              .runSingle()
              .getPrimaryResult();
      return new Time(result.getScore(), result.getScoreError());
    } catch (RunnerException e) {
      throw new IllegalStateException(benchmark.getSimpleName() + "." + method + " failed", e);
    }
  }
}

package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import dev.berth.formats.internal.text.Durations;
import dev.berth.simulator.replay.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a simulation models, and over which time it measures. */
final class ModelOptions {
  private static final Duration DEFAULT_REPAIR = Duration.ofHours(1);

  @Option(
      names = "--true-runtimes",
      description = "Tell the scheduler how long each job really runs, in place of its estimate.")
  boolean trueRuntimes;

  @Option(
      names = "--startup",
      paramLabel = "TIME",
      description = "Let a job hold its room this long before it makes progress, at every start.")
  private @Nullable String startup;

  @Option(
      names = "--span-slowdown",
      split = ",",
      paramLabel = "LEVEL=X",
      description = "Let a job across several nodes or racks run X times as long, as in rack=1.2.")
  private List<String> spanSlowdowns = new ArrayList<>();

  @Option(
      names = "--mtbf",
      paramLabel = "TIME",
      description = "Let each node fail at random, with this mean time between failures.")
  private @Nullable String mtbf;

  @Option(
      names = "--repair",
      paramLabel = "TIME",
      description = "How long a failed node stays down. Default: 1h.")
  private @Nullable String repair;

  @Option(
      names = "--window",
      paramLabel = "FROM..TO|all",
      description =
          "When to measure completion time, slowdown and goodput, such as 2d..50d. Default: without"
              + " the first and last tenth of the arrivals.")
  private @Nullable String window;

  boolean drawsFailures() {
    return mtbf != null;
  }

  void applyTo(Simulation.Builder simulation, long seed) {
    simulation.trueRuntimes(trueRuntimes);
    if (startup != null) {
      simulation.startup(TimeOption.parse("--startup", startup));
    }
    spanSlowdowns.forEach(text -> addSlowdown(simulation, text));
    checkArgument(mtbf != null || repair == null, "--repair needs failures; add --mtbf");
    if (mtbf != null) {
      simulation.nodeFailures(
          TimeOption.parse("--mtbf", mtbf),
          repair == null ? DEFAULT_REPAIR : TimeOption.parsePositive("--repair", repair),
          seed);
    }
    if (window != null) {
      setWindow(simulation, window);
    }
  }

  private static void addSlowdown(Simulation.Builder simulation, String text) {
    List<String> parts = Splitter.on('=').trimResults().splitToList(text);
    Double factor = parts.size() == 2 ? Doubles.tryParse(parts.get(1)) : null;
    if (factor == null) {
      throw new IllegalArgumentException(
          "--span-slowdown has \"" + text + "\"; write a level and a factor, as in rack=1.2");
    }
    simulation.spanSlowdown(parts.get(0), factor);
  }

  private static void setWindow(Simulation.Builder simulation, String text) {
    List<String> ends =
        Splitter.on("..").trimResults().splitToList(text.equalsIgnoreCase("all") ? ".." : text);
    checkArgument(
        ends.size() == 2, "--window is \"%s\"; write two times, as in 2d..50d, or all", text);
    simulation.window(
        ends.get(0).isEmpty() ? Duration.ZERO : TimeOption.parse("--window's start", ends.get(0)),
        ends.get(1).isEmpty()
            ? Durations.LONGEST
            : TimeOption.parse("--window's end", ends.get(1)));
  }
}

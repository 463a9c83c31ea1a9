package dev.berth.simulator.replay;

import com.google.common.math.LongMath;
import java.io.IOException;
import java.io.Writer;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.OptionalDouble;

/**
 * The policies' results side by side, and the ways to write them. Every writer is left open. In
 * CSV, text that a spreadsheet would take for a formula follows an apostrophe. Later releases may
 * add keys to the JSON and columns to the CSV. Immutable.
 */
public final class SimulationResult {
  private static final int MAX_STEPS = 200;

  private final ReplayInput input;
  private final long step;
  private final long end;
  private final List<PolicyResult> policies;

  SimulationResult(ReplayInput input, List<Recording> recordings) {
    long span = recordings.stream().mapToLong(each -> shown(each, input)).max().orElseThrow();
    this.input = input;
    this.end = recordings.stream().mapToLong(each -> each.meter().end()).max().orElseThrow();
    this.step = LongMath.divide(span, MAX_STEPS, RoundingMode.CEILING);
    int steps = (int) LongMath.divide(span, step, RoundingMode.CEILING);
    this.policies =
        recordings.stream().map(each -> new PolicyResult(each, input, step, steps)).toList();
  }

  /** A few jobs that run on for months must not squeeze all that happens into the first step. */
  private static long shown(Recording recording, ReplayInput input) {
    List<JobResult> jobs = recording.jobs();
    long[] ends =
        jobs.stream()
            .mapToLong(job -> job.finish().orElse(job.job().arrival()).toMillis())
            .sorted()
            .toArray();
    long lastStart =
        jobs.stream()
            .mapToLong(job -> job.start().orElse(job.job().arrival()).toMillis())
            .max()
            .orElseThrow();
    long busy = Math.max(lastStart, ends[ends.length / 2]) - input.start();
    return Math.max(1, Math.min(recording.meter().end() - input.start(), 2 * busy));
  }

  /** In the order in which they were added. */
  public List<PolicyResult> policies() {
    return policies;
  }

  /**
   * Returns one policy's result.
   *
   * @throws IllegalArgumentException if none has the name
   */
  public PolicyResult policy(String name) {
    return policies.stream()
        .filter(policy -> policy.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "policy \"%s\" was not run; use one of %s".formatted(name, names())));
  }

  /** The first arrival, at which every series over time begins. */
  public Duration start() {
    return Duration.ofMillis(input.start());
  }

  /**
   * The time that each value of a series stands for. A series covers the whole run, but at most
   * twice the time by which every job has started and half have finished.
   */
  public Duration step() {
    return Duration.ofMillis(step);
  }

  /** The {@link OfferedLoad} of the jobs on the nodes, unless they all arrive at once. */
  public OptionalDouble offeredLoad() {
    return OfferedLoad.of(input.jobs(), input.nodes());
  }

  /** Where the {@linkplain Simulation.Builder#window window} begins, on the arrivals' clock. */
  public Duration windowStart() {
    return Duration.ofMillis(Math.max(input.start(), input.window().from()));
  }

  /** Where the window ends, which is at the latest where the longest run does. */
  public Duration windowEnd() {
    return Duration.ofMillis(
        Math.max(windowStart().toMillis(), Math.min(end, input.window().to())));
  }

  /** Writes tables for people. Their layout may change. */
  public void writeText(Writer out) throws IOException {
    out.write(new ResultTables(this).text());
  }

  /** Writes everything but the single jobs as one JSON document. */
  public void writeJson(Writer out) throws IOException {
    ResultData.writeJson(this, out);
  }

  /** Writes the figures as CSV, with the columns {@code policy,metric,by,group,value}. */
  public void writeSummaryCsv(Writer out) throws IOException {
    ResultData.writeSummary(this, out);
  }

  /** Writes CSV with a row for each policy and {@link #step}. */
  public void writeTimelineCsv(Writer out) throws IOException {
    ResultData.writeTimeline(this, out);
  }

  /** Writes CSV with a row for each policy and job. */
  public void writeOutcomesCsv(Writer out) throws IOException {
    ResultData.writeOutcomes(this, out);
  }

  /** Writes one page, to be stored as UTF-8, that has no scripts and loads nothing. */
  public void writeHtml(Writer out) throws IOException {
    out.write(new ResultPage(this).html());
  }

  ReplayInput input() {
    return input;
  }

  long jobsInWindow() {
    return input.jobs().stream().filter(input.window()::seesArrival).count();
  }

  List<String> names() {
    return policies.stream().map(PolicyResult::name).toList();
  }
}

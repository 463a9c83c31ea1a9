package dev.berth.simulator.replay;

import dev.berth.core.model.Node;
import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.trace.TraceJob;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What makes a job take longer than its duration.
 *
 * @param startup the time from each start until it makes progress
 * @param spanSlowdowns by level, how many times as long it runs across several such domains
 */
record Overheads(long startup, Map<String, Double> spanSlowdowns) {
  /** The largest factor of the levels that these nodes span. */
  double stretch(List<Node> used) {
    return spanSlowdowns.entrySet().stream()
        .filter(level -> !Domains.together(used, level.getKey()))
        .map(Map.Entry::getValue)
        .reduce(1.0, Math::max);
  }

  /** The longest that a job runs if nobody stops it: on its minimum, and as far apart as can be. */
  Duration longestRun(TraceJob job) {
    Speeds speeds = new Speeds(job.gang());
    double stretch = speeds.maySpan() ? spanSlowdowns.values().stream().reduce(1.0, Math::max) : 1;
    double work = (double) job.duration().toMillis() * (double) speeds.full();
    long millis = Progress.timeFor(work, (double) speeds.least() / stretch);
    return Duration.ofMillis(Math.min(Durations.LONGEST.toMillis() - startup, millis) + startup);
  }
}

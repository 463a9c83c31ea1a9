package dev.berth.simulator.replay;

import dev.berth.gang.Dispatcher;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * Tells the dispatcher of checkpoints, so that it prices victims by what they would really lose.
 */
final class CheckpointReporter {
  private record Checkpoint(long at, JobRun job) {}

  private final Dispatcher dispatcher;
  private final Map<JobRun, Checkpoint> next = new HashMap<>();
  private final TreeSet<Checkpoint> byTime =
      new TreeSet<>(
          Comparator.comparingLong(Checkpoint::at).thenComparingInt(each -> each.job().index()));

  CheckpointReporter(Dispatcher dispatcher) {
    this.dispatcher = dispatcher;
  }

  /** Call whenever a job has started, stopped or changed its speed. */
  void follow(JobRun job, long now) {
    Checkpoint outdated = next.remove(job);
    if (outdated != null) {
      byTime.remove(outdated);
    }
    job.progress()
        .nextCheckpoint(now)
        .map(at -> new Checkpoint(at, job))
        .ifPresent(
            checkpoint -> {
              next.put(job, checkpoint);
              byTime.add(checkpoint);
            });
  }

  /** Reports the latest checkpoint of each job that has made one since the last call. */
  void reportDue(long now) {
    while (!byTime.isEmpty() && byTime.first().at() <= now) {
      JobRun job = byTime.first().job();
      dispatcher.checkpointed(job.name(), Instant.ofEpochMilli(job.progress().lastCheckpoint(now)));
      follow(job, now);
    }
  }
}

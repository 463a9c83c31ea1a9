package dev.berth.kubernetes.internal.status;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.queue.QueueUsage;
import java.util.List;

/** A queue's usage and jobs, with those of the queues below it. */
record QueueLine(QueueUsage usage, int waitingJobs, int runningJobs) {
  static List<QueueLine> of(List<QueueUsage> queues, List<JobLine> jobs) {
    Multiset<String> waiting = HashMultiset.create();
    Multiset<String> running = HashMultiset.create();
    for (JobLine job : jobs) {
      if (job.waits() || job.runs()) {
        String queue = job.queue();
        for (int end = queue.length(); end >= 0; end = queue.lastIndexOf('.', end - 1)) {
          (job.waits() ? waiting : running).add(queue.substring(0, end));
        }
      }
    }
    return queues.stream()
        .map(
            queue -> new QueueLine(queue, waiting.count(queue.name()), running.count(queue.name())))
        .toList();
  }

  boolean isUnusedDefault() {
    return usage.name().isEmpty() && waitingJobs + runningJobs == 0;
  }
}

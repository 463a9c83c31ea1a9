package dev.berth.gang.internal.job;

import com.google.common.collect.Collections2;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * The jobs that have live or reserved members. Every start and end changes them, and only a search
 * for victims reads them, so they are swept and sorted late.
 */
final class AllocatedJobs {
  private static final Comparator<Job> BY_ARRIVAL =
      Comparator.<Job>comparingLong(Job::arrival).thenComparing(Job::name);

  private final List<Job> listed = new ArrayList<>();
  private int count;
  private long lastArrival = -1;
  private boolean sorted = true;

  /** Call when a job's first member is booked. */
  void add(Job job) {
    count++;
    if (!job.counts().listed) {
      job.counts().listed = true;
      listed.add(job);
      sorted &= job.arrival() > lastArrival;
      lastArrival = Math.max(lastArrival, job.arrival());
    }
  }

  /** Call when a job's last member has left the books. */
  void dropOne() {
    if (2 * --count < listed.size()) {
      sweep();
    }
  }

  /** The first submitted first. Valid until the ledger changes. */
  Collection<Job> inOrder() {
    if (!sorted) {
      listed.sort(BY_ARRIVAL);
      sorted = true;
    }
    return Collections2.filter(listed, AllocatedJobs::holds);
  }

  private static boolean holds(Job job) {
    return job.counts().allocated() > 0;
  }

  private void sweep() {
    listed.removeIf(
        job -> {
          job.counts().listed = holds(job);
          return !job.counts().listed;
        });
  }
}

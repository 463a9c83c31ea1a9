package dev.berth.gang.internal;

import com.google.common.collect.Collections2;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * The jobs that have live or reserved members. Every start and end changes them, and only a search
 * for victims reads them, so they are swept and sorted late.
 */
final class Holders {
  private static final Comparator<Job> BY_ARRIVAL =
      Comparator.<Job>comparingLong(job -> job.arrival).thenComparing(Job::name);

  private final List<Job> listed = new ArrayList<>();
  private int allocation;
  private long lastArrival = -1;
  private boolean sorted = true;

  /** Call when a job's first member is booked. */
  void add(Job job) {
    allocation++;
    if (!job.listed) {
      job.listed = true;
      listed.add(job);
      sorted &= job.arrival > lastArrival;
      lastArrival = Math.max(lastArrival, job.arrival);
    }
  }

  /** Call when a job's last member has left the books. */
  void dropOne() {
    if (2 * --allocation < listed.size()) {
      sweep();
    }
  }

  /** The first submitted first. Valid until the ledger changes. */
  Collection<Job> inOrder() {
    if (!sorted) {
      listed.sort(BY_ARRIVAL);
      sorted = true;
    }
    return Collections2.filter(listed, Holders::holds);
  }

  private static boolean holds(Job job) {
    return job.live + job.reserved > 0;
  }

  private void sweep() {
    listed.removeIf(
        job -> {
          job.listed = holds(job);
          return !job.listed;
        });
  }
}

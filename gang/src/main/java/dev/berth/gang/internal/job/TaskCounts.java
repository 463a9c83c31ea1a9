package dev.berth.gang.internal.job;

import java.util.HashMap;
import java.util.Map;

/** A job's members by the state of their allocations. {@link AllocationIndex} keeps them. */
final class TaskCounts {
  int live;
  int starting;
  long liveGpu;
  int reserved;
  int terminating;
  final Map<String, Integer> liveByRole = new HashMap<>(0);

  /** Whether {@link AllocatedJobs} has the job in its list. */
  boolean listed;

  int allocated() {
    return live + reserved;
  }
}

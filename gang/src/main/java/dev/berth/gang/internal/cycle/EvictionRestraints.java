package dev.berth.gang.internal.cycle;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.gang.internal.job.Job;
import java.util.HashSet;
import java.util.Set;

/**
 * What the earlier attempts at one dispatch have shown, in which jobs evicted for room that they
 * then lost or did not use. Such a job first evicts last. If that does not help, it stays on the
 * room that it has made, or, if it loses that, leaves those victims alone.
 */
final class EvictionRestraints {
  final Set<Job> evictLast = new HashSet<>();
  final Set<Job> stayOnTheirRoom = new HashSet<>();

  /** By preemptor. */
  final SetMultimap<Job, Job> spared = HashMultimap.create();

  /** Takes the victims by preemptor, before the attempt is undone. */
  void learn(SetMultimap<Job, Job> evictedInVain) {
    if (!evictLast.addAll(evictedInVain.keySet())) {
      for (Job job : evictedInVain.keySet()) {
        if (!job.minimumMet() || !stayOnTheirRoom.add(job)) {
          spared.putAll(job, evictedInVain.get(job));
        }
      }
    }
  }
}

package dev.berth.gang.internal.pending;

import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.TaskSignature;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Equal for requests that fit or fail alike. It holds the whole gang less what is known not to
 * matter, so a new attribute of {@code Gang} tells jobs apart by itself.
 *
 * @param unique the job, if it is like no other
 */
public record JobSignature(@Nullable Job unique, List<Object> parts) {
  /**
   * Returns the signature of a job that has this request.
   *
   * @param byLabels false to pass over the pods' labels, which is safe while no rule between pods
   *     concerns them
   * @param byRuntime false to pass over the run time, which only backfill reads
   */
  public static JobSignature of(
      DispatcherState state, PlacementRequest request, boolean byLabels, boolean byRuntime) {
    Job job = request.job();
    if (isUnique(state, job)) {
      return new JobSignature(job, List.of());
    }
    List<Object> parts = new ArrayList<>();
    for (PodSet podSet : request.podSets()) {
      TaskSignature member = podSet.first().signature();
      parts.add(byLabels ? member : member.keepingLabels(key -> false));
      parts.add(podSet.size());
    }
    // Jobs of different queues fit alike, and their rights are kept apart by bucket.
    Gang.Builder anonymous =
        job.spec().withMembers(List.of()).toBuilder("-")
            .priority(job.priority())
            .queue("")
            .submittedAt(Instant.EPOCH);
    if (!byRuntime) {
      anonymous.runtime(Duration.ofSeconds(1));
    }
    Collections.addAll(
        parts,
        anonymous.build(),
        request.needed(),
        byLabels,
        state.preemption().judgesJobsAlike() ? "" : job);
    return new JobSignature(null, parts);
  }

  private static boolean isUnique(DispatcherState state, Job job) {
    // A custom filter may read anything of a pod, its name included.
    return job.present() > 0
        || !job.leavingVictims().isEmpty()
        || !state.cluster().engine().profile().filters().isEmpty()
        || (job.spec().runtime().isPresent()
            && state.jobs().holders().stream().anyMatch(holder -> holder.bars(job)));
  }
}

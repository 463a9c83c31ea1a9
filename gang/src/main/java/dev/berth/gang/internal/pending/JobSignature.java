package dev.berth.gang.internal.pending;

import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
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
   */
  public static JobSignature of(DispatcherState state, PlacementRequest request, boolean byLabels) {
    Job job = request.job();
    if (isUnique(state, job)) {
      return new JobSignature(job, List.of());
    }
    List<Object> parts = new ArrayList<>();
    for (PodSet podSet : request.podSets()) {
      Object filters = filtersKey(state.cluster().engine(), podSet.pod());
      if (filters == null) {
        return new JobSignature(job, List.of());
      }
      parts.add(filters);
      parts.add(byLabels ? podSet.first().signature() : podSet.first().unlabelled());
      parts.add(podSet.size());
    }
    if (request.isLaidOut()) {
      // It also matters which members lie together.
      request.tasks().forEach(task -> parts.add(List.of(task.unlabelled(), task.rank())));
    }
    if (!state.cluster().maintenance().all().isEmpty()) {
      parts.add(job.spec().runtime());
    }
    // Queues, users and run times do not otherwise change the fit, and buckets keep track of them.
    Gang.Builder anonymous =
        job.spec().withMembers(List.of()).toBuilder("-")
            .priority(job.priority())
            .queue("")
            .user("")
            .submittedAt(Instant.EPOCH)
            .runtime(Duration.ofSeconds(1));
    Collections.addAll(
        parts,
        anonymous.build(),
        request.needed(),
        byLabels,
        state.preemption().judgesJobsAlike() ? "" : job);
    return new JobSignature(null, parts);
  }

  /** Null if a custom filter may read anything of the pod, its name included. */
  private static @Nullable Object filtersKey(Engine engine, Pod pod) {
    try {
      return engine.profile().filters().isEmpty() ? "" : engine.filtersFor(pod).pluginsKey();
    } catch (PluginException e) {
      // The job's turn reports the failure.
      return null;
    }
  }

  private static boolean isUnique(DispatcherState state, Job job) {
    return job.present() > 0 || !job.leavingVictims().isEmpty() || !state.shortcuts().apply();
  }
}

package dev.berth.kubernetes.internal.effects;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Ints;
import dev.berth.kubernetes.internal.api.JobCalls;
import dev.berth.kubernetes.internal.api.JobCalls.Success;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.TaskQueue;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Counts a victim's success for its Job. The Job no longer sees the pod, and its finalizer cannot
 * be put back once it is being deleted.
 */
final class JobSuccesses implements PodEventHandler.Observer {
  private static final Duration RETRY = Duration.ofSeconds(1);
  private static final int MAX_FAILURES = 10;

  /** How long a Job's controller may go on replacing a pod whose index is complete. */
  private static final Duration LAG = Duration.ofMinutes(1);

  private record Index(JobCalls job, int number) {}

  private final SessionState state;
  private final ApiQueue apiQueue;
  private final Evictions evictions;
  private final Set<PodState> succeededUnasked = Collections.newSetFromMap(new WeakHashMap<>());
  private final Set<PodState> noted = Collections.newSetFromMap(new WeakHashMap<>());
  private final Set<PodState> dismissed = Collections.newSetFromMap(new WeakHashMap<>());
  private final ListMultimap<JobCalls, Success> uncounted = LinkedListMultimap.create();
  private final Set<JobCalls> busy = new HashSet<>();
  private final Set<Index> justCompleted = new HashSet<>();
  private boolean replacementsMayExist;

  JobSuccesses(SessionState state, ApiQueue apiQueue, Evictions evictions) {
    this.state = state;
    this.apiQueue = apiQueue;
    this.evictions = evictions;
  }

  @Override
  public void seen(PodState pod, boolean first, boolean deleted) {
    replacementsMayExist |= first && isReplacement(pod);
    if (pod.translated().phase() != TranslatedPod.Phase.SUCCEEDED
        || !EvictionMarks.isUntracked(pod.source())) {
      return;
    }
    if (!deleted && pod.source().getMetadata().getDeletionTimestamp() == null) {
      // It either gets its finalizer back or is deleted, and is counted in both cases.
      succeededUnasked.add(pod);
      index(pod).ifPresent(this::completed);
    } else if (noted.add(pod)) {
      Success success =
          new Success(pod.calls().uid(), number(pod), !succeededUnasked.contains(pod), first);
      job(pod).ifPresent(job -> uncounted.put(job, success));
    }
  }

  void flush() {
    for (JobCalls job : List.copyOf(uncounted.keySet())) {
      if (busy.add(job)) {
        count(job, uncounted.removeAll(job), 0);
      }
    }
    if (replacementsMayExist) {
      replacementsMayExist = false;
      state.pods().stream().filter(this::isReplacement).forEach(this::dismiss);
    }
  }

  private void count(JobCalls job, List<Success> successes, int failures) {
    Set<Integer> indexes = new HashSet<>();
    apiQueue.send(
        job.name(),
        api -> job.count(api, successes, indexes),
        answer -> {
          if (answer.ok()) {
            indexes.forEach(number -> completed(new Index(job, number)));
          } else if (answer.status() != 404) {
            Log.warn(
                "cannot count evicted pods for Job %s/%s: %s"
                    .formatted(job.namespace(), job.name(), answer.problem()));
            if (failures < MAX_FAILURES) {
              List<Success> again =
                  answer.refused()
                      ? successes
                      : successes.stream()
                          .map(it -> new Success(it.podUid(), it.index(), it.afterSignal(), true))
                          .toList();
              state
                  .tasks()
                  .after(TaskQueue.backoff(RETRY, failures), () -> count(job, again, failures + 1));
              return;
            }
          }
          busy.remove(job);
        });
  }

  private void completed(Index index) {
    if (justCompleted.add(index)) {
      replacementsMayExist = true;
      state.tasks().after(LAG, () -> justCompleted.remove(index));
    }
  }

  private boolean isReplacement(PodState pod) {
    return !justCompleted.isEmpty()
        && (pod.translated().phase() == TranslatedPod.Phase.PENDING || pod.staysBound())
        && index(pod).filter(justCompleted::contains).isPresent();
  }

  /** The controller would drop a pod for being one too many, but not this one in particular. */
  private void dismiss(PodState pod) {
    if (dismissed.add(pod)) {
      evictions.evictAlone(
          new VictimPod(pod, "IndexCompleted", "the pod that it replaces has succeeded after all"));
    }
  }

  private static Optional<Index> index(PodState pod) {
    OptionalInt number = number(pod);
    return number.isEmpty()
        ? Optional.empty()
        : job(pod).map(job -> new Index(job, number.getAsInt()));
  }

  private static OptionalInt number(PodState pod) {
    Map<String, String> annotations =
        requireNonNullElse(pod.source().getMetadata().getAnnotations(), Map.of());
    Integer number = Ints.tryParse(annotations.getOrDefault(Keys.COMPLETION_INDEX, ""));
    return number == null || number < 0 ? OptionalInt.empty() : OptionalInt.of(number);
  }

  private static Optional<JobCalls> job(PodState pod) {
    List<OwnerReference> owners =
        requireNonNullElse(pod.source().getMetadata().getOwnerReferences(), List.of());
    return owners.stream()
        .filter(it -> "batch/v1".equals(it.getApiVersion()) && "Job".equals(it.getKind()))
        .filter(it -> Boolean.TRUE.equals(it.getController()))
        .findFirst()
        .map(it -> new JobCalls(pod.calls().namespace(), it.getName(), it.getUid()));
  }
}

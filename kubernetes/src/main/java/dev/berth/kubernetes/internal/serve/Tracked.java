package dev.berth.kubernetes.internal.serve;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.wire.Embedded;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One pod, and how far it has come with the dispatcher and with kube-scheduler. */
final class Tracked {
  /** What kube-scheduler last heard, where we cannot know. It equals no answer. */
  static final String UNKNOWN = "";

  /** What the dispatcher has been told of a pod. */
  enum Stage {
    /** Nothing yet. */
    NEW,
    /** Nothing: it is another scheduler's, or has somebody else's gate. */
    IGNORED,
    /** Nothing, or it has been dropped: it cannot run as it asks. */
    REJECTED,
    /** Withdrawn for a while, because its plan was never bound. */
    PARKED,
    SUBMITTED,
    /** That the watch shows it on a node. */
    BOUND,
    ENDED
  }

  final String key;
  final PodCalls calls;
  final Said said = new Said();
  Pod source;
  TranslatedPod translated;
  @Nullable Crew crew;
  Stage stage = Stage.NEW;

  /** Whether the dispatcher has yet to learn of {@link #translated}. */
  boolean stale = true;

  /** False while only a filter call has shown it. */
  boolean watched;

  /** What filter says while it has no plan. */
  String phrase = Phrases.NO_ROOM;

  String whySetAside = "";

  /** The answer that kube-scheduler has had or been woken for. Null if it has never asked. */
  @Nullable String heard;

  /** Nodes that kube-scheduler did not offer although they had room. */
  Set<String> shunned = Set.of();

  @Nullable Instant plannedAt;

  /** Whether a binding is on its way, and whether one got no answer and may still take effect. */
  boolean binding;

  boolean inDoubt;

  /** Where we bound it, which the watch shows a little later. */
  String boundTo = "";

  /** Whether it has been evicted or told to stop, so that a clean exit is no success. */
  boolean stopped;

  boolean gateLifted;

  boolean recordFaultLogged;

  // How often each has happened: for backing off, and to tell a timer that it is out of date.
  int plans;
  int misses;
  int parkings;
  int doubts;
  int failedWrites;

  Tracked(Pod source, TranslatedPod translated) {
    ObjectMeta metadata = source.getMetadata();
    this.key = translated.name();
    this.calls =
        new PodCalls(
            translated.pod().namespace(),
            metadata.getName(),
            requireNonNullElse(metadata.getUid(), ""));
    this.source = source;
    this.translated = translated;
  }

  static String key(Embedded pod) {
    return Names.ofPod(pod.namespace(), pod.name(), pod.uid());
  }

  Crew crew() {
    return requireNonNull(crew);
  }

  /** Empty if it is not bound. */
  String node() {
    return translated.node().orElse(boundTo);
  }

  /** Whether it is ours to place, and has no node. */
  boolean waits() {
    return translated.phase() == TranslatedPod.Phase.PENDING
        && stage != Stage.IGNORED
        && stage != Stage.ENDED
        && boundTo.isEmpty();
  }

  boolean staysBound() {
    return !stopped
        && stage != Stage.ENDED
        && (translated.phase() == TranslatedPod.Phase.BOUND
            || (translated.phase() == TranslatedPod.Phase.PENDING && !boundTo.isEmpty()));
  }

  boolean boundByUs() {
    return !boundTo.isEmpty() || translated.record().isPresent();
  }

  boolean succeeded() {
    return translated.phase() == TranslatedPod.Phase.SUCCEEDED && !stopped;
  }

  Instant createdAt() {
    return translated.gang().submittedAt().orElse(Instant.EPOCH);
  }

  /** Whether a kube-scheduler has marked it as not scheduled, or would once its gate is lifted. */
  boolean markedUnscheduled() {
    return source.getStatus() != null
        && source.getStatus().getConditions() != null
        && source.getStatus().getConditions().stream()
            .anyMatch(it -> "PodScheduled".equals(it.getType()) && "False".equals(it.getStatus()));
  }

  boolean gated() {
    return gates().contains(Gates.NAME);
  }

  List<String> gates() {
    return source.getSpec() == null || source.getSpec().getSchedulingGates() == null
        ? List.of()
        : source.getSpec().getSchedulingGates().stream().map(PodSchedulingGate::getName).toList();
  }

  ObjectReference reference() {
    return Events.reference("v1", "Pod", calls.namespace(), calls.name(), calls.uid());
  }
}

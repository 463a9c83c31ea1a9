package dev.berth.kubernetes.internal.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One pod, and how far it has come with the dispatcher and with kube-scheduler. */
public final class PodState {
  /** The scheduling gate that Berth lifts once a pod is within its quota. */
  public static final String GATE = "berth.dev/quota";

  /** Where a pod stands with the dispatcher. */
  public enum Stage {
    /** Not reconciled yet. */
    NEW,
    /** Left out: it is another scheduler's, or has somebody else's gate. */
    IGNORED,
    /** Left out or dropped: it cannot run as it asks. */
    REJECTED,
    SUBMITTED,
    /** The watch shows it on a node. */
    BOUND,
    ENDED
  }

  final String key;
  final PodCalls calls;
  Pod source;
  TranslatedPod translated;
  @Nullable GangState gang;
  Stage stage = Stage.NEW;

  /** Whether the dispatcher has yet to learn of {@link #translated}. */
  boolean stale = true;

  /** The objects that its translation looked for. */
  Set<ObjectKey> reads = Set.of();

  /** False while only a filter call has shown it. */
  boolean watched;

  /** What filter says while it has no plan. */
  String filterMessage = FilterMessages.NO_ROOM;

  String whySetAside = "";

  /** Whether its plan was never bound, so that its gang backs off. */
  boolean parked;

  @Nullable Instant plannedAt;

  @Nullable Instant firstRefusedAt;

  /** Until when it is kept off all nodes, since its bindings are refused. */
  @Nullable Instant restsUntil;

  /** Whether a call to bind it is in flight. */
  boolean binding;

  /** Whether a call to bind it got no answer, and may still take effect. */
  boolean inDoubt;

  /** Where we bound it, which the watch shows a little later. */
  String boundTo = "";

  /** Whether it has been evicted or told to stop, so that a clean exit is no success. */
  boolean stopped;

  boolean recordFaultLogged;

  /** Whether it is so new that the watch may not have shown its owner yet. */
  boolean awaitsOwner;

  /** Whether binding it directly has failed. kube-scheduler backs off between its tries. */
  boolean leftToScheduler;

  // How often each has happened: for backing off, and to tell a timer that it is out of date.

  int timesNotOffered;

  int timesInDoubt;

  int timesRested;

  PodState(Pod source, TranslatedPod translated) {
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

  /** Its name in the dispatcher. */
  public String key() {
    return key;
  }

  public PodCalls calls() {
    return calls;
  }

  public Pod source() {
    return source;
  }

  public TranslatedPod translated() {
    return translated;
  }

  public Stage stage() {
    return stage;
  }

  public boolean watched() {
    return watched;
  }

  public String filterMessage() {
    return filterMessage;
  }

  public String whySetAside() {
    return whySetAside;
  }

  public boolean isParked() {
    return (parked || restsUntil != null) && stage == Stage.SUBMITTED;
  }

  public boolean isBinding() {
    return binding;
  }

  /** Takes filter's message for the pod's gang. Returns whether the pod's own has changed. */
  public boolean waitsWith(String message) {
    boolean changes = stage == Stage.SUBMITTED && !filterMessage.equals(message);
    filterMessage = changes ? message : filterMessage;
    return changes;
  }

  public void leaveToScheduler() {
    leftToScheduler = true;
  }

  /** Whether it must not be bound directly. */
  public boolean needsScheduler() {
    return leftToScheduler || translated.needsScheduler();
  }

  public boolean isStopped() {
    return stopped;
  }

  public void markStopped() {
    stopped = true;
  }

  boolean bindingMayLand() {
    return binding || inDoubt;
  }

  /** Whether it is on a node or may be. */
  public boolean committed() {
    return !node().isEmpty() || bindingMayLand();
  }

  public GangState gang() {
    return requireNonNull(gang);
  }

  /** Empty if it is not bound. */
  public String node() {
    return translated.node().orElse(boundTo);
  }

  /** Whether it is ours to place, and has no node. */
  public boolean waits() {
    return translated.phase() == TranslatedPod.Phase.PENDING
        && stage != Stage.IGNORED
        && stage != Stage.ENDED
        && boundTo.isEmpty();
  }

  public boolean hasEnded() {
    return translated.phase() != TranslatedPod.Phase.PENDING && !translated.phase().holdsRoom();
  }

  public boolean staysBound() {
    return !stopped
        && stage != Stage.ENDED
        && (translated.phase() == TranslatedPod.Phase.BOUND
            || (translated.phase() == TranslatedPod.Phase.PENDING && !boundTo.isEmpty()));
  }

  boolean lacksOnlyOwner() {
    return translated.refusal().filter(it -> it.cause() == Refusal.Cause.OWNER_MAY_LAG).isPresent();
  }

  boolean succeeded() {
    return translated.phase() == TranslatedPod.Phase.SUCCEEDED && !stopped;
  }

  public Instant createdAt() {
    return translated.gang().submittedAt().orElse(Instant.EPOCH);
  }

  /** Whether its scheduler has looked for a node and found none. */
  public boolean isUnschedulable() {
    return hasCondition(it -> "Unschedulable".equals(it.getReason()));
  }

  public boolean showsAsUnscheduled() {
    return hasCondition(
        it -> "PodScheduled".equals(it.getType()) && "False".equals(it.getStatus()));
  }

  private boolean hasCondition(Predicate<PodCondition> test) {
    return source.getStatus() != null
        && source.getStatus().getConditions() != null
        && source.getStatus().getConditions().stream().anyMatch(test);
  }

  String schedulerName() {
    String name = source.getSpec() == null ? null : source.getSpec().getSchedulerName();
    return Strings.isNullOrEmpty(name) ? "default-scheduler" : name;
  }

  public boolean gated() {
    return gates().contains(GATE);
  }

  List<String> gates() {
    return source.getSpec() == null || source.getSpec().getSchedulingGates() == null
        ? List.of()
        : source.getSpec().getSchedulingGates().stream().map(PodSchedulingGate::getName).toList();
  }
}

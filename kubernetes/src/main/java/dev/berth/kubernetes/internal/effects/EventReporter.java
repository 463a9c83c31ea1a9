package dev.berth.kubernetes.internal.effects;

import static java.util.Objects.requireNonNullElse;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.TaskQueue;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.PodGroups;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.topology.Audit;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import tools.jackson.databind.JsonNode;

/** Tells users, in Events, what filter's fixed messages leave out. */
final class EventReporter {
  /** Most pods are bound sooner, and need no Event. */
  private static final Duration FIRST_REPORT = Duration.ofSeconds(1);

  private static final Duration SECOND_REPORT = Duration.ofSeconds(10);

  /** An Event is repeated only shortly before Kubernetes would delete it. */
  private static final Duration REPEAT = Duration.ofMinutes(30);

  private static final Comparator<OwnerReference> CONTROLLER_FIRST =
      Comparator.comparing(owner -> !Boolean.TRUE.equals(owner.getController()));

  private record LastEvent(String message, Instant at) {}

  private final SessionState state;
  private final EventRecorder events;

  // Weak keys, so that an entry goes with its pod or gang.
  private final Map<Object, LastEvent> lastEvents = new WeakHashMap<>();
  private final Map<GangState, Instant> nextReport = new WeakHashMap<>();
  private final Map<GangState, Integer> reportsMade = new WeakHashMap<>();

  EventReporter(SessionState state, EventRecorder events) {
    this.state = state;
    this.events = events;
  }

  void waits(GangStatus status) {
    GangState gang = state.gang(status.gang()).orElse(null);
    if (gang != null) {
      updateFilterMessages(gang, status);
      reportSoon(gang);
    }
  }

  private void updateFilterMessages(GangState gang, GangStatus status) {
    String message = FilterMessages.of(status);
    for (PodState pod : gang.members()) {
      if (pod.waitsWith(message)) {
        reportsMade.remove(gang);
        state.recheck(pod);
      }
    }
  }

  /** Reports on a gang's waiting pods shortly, and then with a back-off while any waits. */
  void reportSoon(GangState gang) {
    if (!nextReport.containsKey(gang) || !reportsMade.containsKey(gang)) {
      reportAfter(gang, FIRST_REPORT);
    }
  }

  private void reportAfter(GangState gang, Duration wait) {
    Instant due = state.now().plus(wait);
    Instant planned = nextReport.get(gang);
    if (planned == null || due.isBefore(planned)) {
      nextReport.put(gang, due);
      state.tasks().after(wait, () -> report(gang, due));
    }
  }

  private void report(GangState gang, Instant due) {
    if (!nextReport.remove(gang, due)) {
      return; // An earlier report took its place.
    }
    List<PodState> waiting = gang.members().stream().filter(this::lacksPlan).toList();
    if (waiting.isEmpty()) {
      reportsMade.remove(gang);
      return;
    }
    Optional<GangStatus> status = state.dispatcher().status(gang.name());
    status.ifPresent(known -> updateFilterMessages(gang, known));
    String forGang = status.map(known -> Wording.of(known.reasons())).orElse("");
    for (PodState pod : waiting) {
      String message =
          pod.stage() == PodState.Stage.SUBMITTED && !pod.isParked()
              ? status.map(known -> Wording.of(known.reasonsFor(pod.key()))).orElse("")
              : pod.whySetAside();
      if (!message.isEmpty() && isNew(pod, message)) {
        boolean rejected =
            pod.stage() == PodState.Stage.REJECTED
                && pod.translated().refusal().filter(Refusal::passes).isEmpty();
        events.warningWhile(
            () -> stillWaits(pod, List.of(pod)),
            pod.calls().reference(),
            rejected ? "Rejected" : "Waiting",
            message);
      }
      forGang = forGang.isEmpty() ? message : forGang;
    }
    if (!forGang.isEmpty() && isNew(gang, forGang)) {
      String message = Names.withoutUid(gang.name()) + ": " + forGang;
      owner(waiting.get(0))
          .ifPresent(
              owner ->
                  events.warningWhile(
                      () -> stillWaits(gang, gang.members()), owner, "Waiting", message));
    }
    reportAfter(
        gang, TaskQueue.backoff(SECOND_REPORT, reportsMade.merge(gang, 1, Integer::sum) - 1));
  }

  private boolean lacksPlan(PodState pod) {
    return pod.waits() && state.plan(pod).isEmpty();
  }

  /** Returns whether a queued Event about this pod or gang holds. If not, it was never sent. */
  private boolean stillWaits(Object about, Collection<PodState> pods) {
    boolean waits = pods.stream().anyMatch(this::lacksPlan);
    if (!waits) {
      lastEvents.remove(about);
    }
    return waits;
  }

  /** Returns whether an Event is due about this pod or gang, and if so takes it as sent. */
  private boolean isNew(Object about, String message) {
    LastEvent last = lastEvents.get(about);
    if (last != null && last.message().equals(message) && state.isWithin(REPEAT, last.at())) {
      return false;
    }
    lastEvents.put(about, new LastEvent(message, state.now()));
    return true;
  }

  /** Returns a pod's PodGroup, or else the object that controls it. */
  private Optional<ObjectReference> owner(PodState pod) {
    List<OwnerReference> owners =
        requireNonNullElse(pod.source().getMetadata().getOwnerReferences(), List.of());
    String namespace = pod.calls().namespace();
    return PodGroups.namedBy(pod.source())
        .flatMap(state.context()::get)
        .map(EventReporter::asOwner)
        .or(() -> owners.stream().min(CONTROLLER_FIRST))
        .map(
            it ->
                new ObjectReference(
                    it.getApiVersion(),
                    null,
                    it.getKind(),
                    it.getName(),
                    namespace,
                    null,
                    it.getUid()));
  }

  private static OwnerReference asOwner(JsonNode object) {
    return new OwnerReference(
        object.path("apiVersion").asString(""),
        null,
        null,
        object.path("kind").asString(""),
        object.at("/metadata/name").asString(""),
        object.at("/metadata/uid").asString(""));
  }

  void bypassed(PodState pod) {
    events.warning(
        pod.calls().reference(),
        "Bypassed",
        "was bound without Berth, so its cards were not checked; use a scheduler whose extender"
            + " has no managedResources");
  }

  void belowMinimum(GangState gang, Action.BelowMinimum below) {
    String message =
        "gang %s is down to %d of the %d members that it needs"
            .formatted(Names.withoutUid(gang.name()), below.memberCount(), below.minimum());
    gang.members().stream()
        .filter(PodState::staysBound)
        .findFirst()
        .ifPresent(
            pod ->
                events.warning(
                    owner(pod).orElse(pod.calls().reference()), "BelowMinimum", message));
  }

  void raised(Audit.Finding finding) {
    events.warning(node(finding), "CapacityShortfall", finding.message());
  }

  void cleared(Audit.Finding finding) {
    String message = "the node has the " + finding.resource() + " that its cells promise again";
    events.normal(node(finding), "CapacityRestored", message);
  }

  /** The kubelet gives a node's name as its UID, and {@code kubectl describe} looks for that. */
  private static ObjectReference node(Audit.Finding finding) {
    return new ObjectReference("v1", null, "Node", finding.node(), null, null, finding.node());
  }
}

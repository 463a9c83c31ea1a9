package dev.berth.kubernetes.internal.effects;

import com.google.common.collect.Lists;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.StopReason;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.sync.AssumedPods;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/** Carries out the dispatcher's actions, and sends the writes that follow from them. */
public final class Effects {
  private final SessionState state;
  private final PodEventHandler podEvents;
  private final AssumedPods assumed;
  private final EventRecorder events;
  private final EventReporter reporter;
  private final PodWriter writer;
  private final PodRequeuer requeuer;
  private final GateLifter gates;

  private final Binder binder;

  /** Each writer is an executor of one thread. */
  public Effects(
      SessionState state,
      PodEventHandler podEvents,
      AssumedPods assumed,
      Api api,
      List<? extends Executor> writers) {
    this.state = state;
    this.podEvents = podEvents;
    this.assumed = assumed;
    ApiQueue apiQueue = new ApiQueue(state, api, writers);
    events = new EventRecorder(state, apiQueue);
    reporter = new EventReporter(state, events);
    writer = new PodWriter(state, apiQueue, events);
    requeuer = new PodRequeuer(state, writer);
    gates = new GateLifter(state, writer);

    binder = new Binder(state, api, assumed, writer);
  }

  public Binder binder() {
    return binder;
  }

  public PodRequeuer requeuer() {
    return requeuer;
  }

  /** Follows up what the dispatcher has been told since the last call. */
  public void afterSync() {
    podEvents.takeBypassed().forEach(reporter::bypassed);
    for (GangState gang : state.takeReconciled()) {

      gang.members().forEach(gates::watch);
      if (gang.members().stream().anyMatch(PodState::waits)) {
        reporter.reportSoon(gang);
      }
    }
  }

  /** Sends the writes that are due. */
  public void flush() {

    state.contain("waking pods", requeuer::requeueChanged);
    state.contain("lifting gates", gates::liftDue);
    state.contain("writing Events", events::sendDue);
  }

  /** Takes the result of a dispatch, and whether any change led to it. */
  public void carryOut(List<Action> actions, boolean afterChange) {
    actions.forEach(action -> state.contain("carrying out a decision", () -> carryOut(action)));
    if (afterChange || !actions.isEmpty()) {
      gates.demandMayHaveChanged();
    }
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      pods(start.placements()).forEach(assumed::assume);
    } else if (action instanceof Action.Evict evict) {
      pods(evict.placements()).forEach(pod -> evict(pod, evict));
    } else if (action instanceof Action.Stop stop) {
      stop(stop);
    } else if (action instanceof Action.UpdateRecord update) {
      state.pod(update.pod()).ifPresent(writer::storeRecord);
    } else if (action instanceof Action.Wait wait) {
      if (wait.status().reasons().stream().noneMatch(it -> it.code() == ReasonCode.BACKING_OFF)) {
        state.gang(wait.gang()).ifPresent(assumed::unpark);
      }
      reporter.waits(wait.status());
    } else if (action instanceof Action.Reject reject) {
      for (String name : reject.pods()) {
        state.pod(name).ifPresent(pod -> podEvents.reject(pod, reject.reason().message()));
      }
    } else if (action instanceof Action.BelowMinimum below) {
      Optional<GangState> gang = state.gang(below.gang());
      gang.ifPresent(assumed::releaseIfUncommitted);
      gang.filter(unused -> !below.stillStarting())
          .ifPresent(it -> reporter.belowMinimum(it, below));
    } else if (action instanceof Action.FindingRaised raised) {
      reporter.raised(raised.finding());
    } else if (action instanceof Action.FindingCleared cleared) {
      reporter.cleared(cleared.finding());
    }
  }

  private List<PodState> pods(List<Placement> placements) {
    return placements.stream().flatMap(held -> state.pod(held.pod().name()).stream()).toList();
  }

  private void evict(PodState pod, Action.Evict order) {
    if (!pod.committed()) {
      podEvents.resubmit(pod); // It had only a plan, so there is nothing to stop.
      return;
    }
    Optional<GangState> preemptor = state.gang(order.forGang());
    if (preemptor
        .filter(gang -> gang.members().stream().noneMatch(PodState::watched))
        .isPresent()) {
      // A filter request can name a pod that does not exist, so wait until the watch shows it.
      state.tasks().after(Duration.ofMillis(50), () -> evictIfStillWanted(pod, order));
      return;
    }
    evict(pod, "Preempted", Wording.preempted(order));
  }

  private void evict(PodState pod, String reason, String message) {
    writer.evict(
        pod,
        reason,
        message,
        leaves -> {
          if (!leaves) {
            state.dispatcher().evictionRefused(pod.key());
          }
        });
  }

  /** The extender suspends and cancels nothing, so a stop comes from a timeout or a repair. */
  private void stop(Action.Stop order) {
    if (order.reason() == StopReason.START_TIMEOUT) {
      assumed.timedOut(order.attempts());
      return;
    }
    boolean repair = order.reason() == StopReason.SEGMENT_REPAIR;
    String message =
        repair
            ? "its segment of gang %s has lost a pod, and starts again as a whole"
                .formatted(order.gang())
            : "gang %s was still only partly bound after %d s"
                .formatted(order.gang(), state.settings().gangTimeout().toSeconds());
    for (PodState pod : pods(Lists.transform(order.attempts(), Attempt::placement))) {
      if (pod.committed()) {
        evict(pod, repair ? "SegmentRepair" : "GangTimeout", message);
      } else {
        assumed.release(pod, Duration.ZERO);
      }
    }
  }

  private void evictIfStillWanted(PodState pod, Action.Evict order) {
    if (!state.tracks(pod)) {
      return;
    }
    if (state.gang(order.forGang()).isPresent()) {
      evict(pod, order);
    } else {
      state.dispatcher().evictionRefused(pod.key());
      state.markChanged();
    }
  }
}

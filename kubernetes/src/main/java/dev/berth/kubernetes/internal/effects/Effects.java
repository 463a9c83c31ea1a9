package dev.berth.kubernetes.internal.effects;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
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
import dev.berth.kubernetes.internal.translate.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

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

  private final ClaimWriter claims;
  private final Binder binder;
  private final DirectBinder direct;
  private final Evictions evictions;
  private final JobSuccesses successes;
  private final Nominator nominator;
  private final PodGroupStatus podGroups;
  private final NodeTainter tainter;

  /** Each writer is an executor of one thread. {@code binders} may have many. */
  public Effects(
      SessionState state,
      PodEventHandler podEvents,
      AssumedPods assumed,
      Api api,
      List<? extends Executor> writers,
      Executor binders) {
    this.state = state;
    this.podEvents = podEvents;
    this.assumed = assumed;
    ApiQueue apiQueue = new ApiQueue(state, api, writers);
    events = new EventRecorder(state, apiQueue);
    reporter = new EventReporter(state, events);
    writer = new PodWriter(state, apiQueue);
    gates = new GateLifter(state, writer);
    claims = new ClaimWriter(state, api, apiQueue);
    binder = new Binder(state, api, assumed, writer, events, claims);
    direct = new DirectBinder(state, binder, binders);
    requeuer = new PodRequeuer(state, writer, direct);
    evictions = new Evictions(state, podEvents, apiQueue, writer, events);
    successes = new JobSuccesses(state, apiQueue, evictions);
    podEvents.addObserver(successes);
    podEvents.addObserver((pod, first, deleted) -> writer.markScheduled(pod));
    nominator = new Nominator(state, writer);
    podGroups = new PodGroupStatus(state, podEvents, apiQueue);
    tainter = new NodeTainter(state, apiQueue, writer);
  }

  public DirectBinder directBinder() {
    return direct;
  }

  public Binder binder() {
    return binder;
  }

  public PodRequeuer requeuer() {
    return requeuer;
  }

  /** Takes over from the last leader, before the first dispatch. */
  public void takeOver() {
    state.pods().stream().map(PodState::gang).distinct().forEach(evictions::resume);
    // It may have refused these pods.
    state.pods().stream().filter(PodState::waits).forEach(requeuer::requeueSoon);
  }

  /** Follows up what the dispatcher has been told since the last call. */
  public void afterSync() {
    evictions.followBudgets();
    podEvents.takeBypassed().forEach(reporter::bypassed);
    podEvents.takeAdopted().forEach(requeuer::requeueSoon);
    for (GangState gang : state.takeReconciled()) {

      gang.members().forEach(gates::watch);
      gang.members().forEach(evictions::release);
      gang.members().forEach(nominator::recover);
      gang.members().forEach(tainter::watch);
      if (gang.members().stream().anyMatch(PodState::waits)) {
        reporter.reportSoon(gang);
      }
    }
  }

  /** Sends the writes that are due. */
  public void flush() {

    state.contain("counting victims' successes", successes::flush);
    state.contain("nominating", nominator::flush);
    state.contain("tainting nodes", () -> tainter.flush(nominator.nominations()));
    direct.flush();
    state.contain("waking pods", requeuer::requeueChanged);
    state.contain("releasing claims", claims::releaseDue);
    state.contain("lifting gates", gates::liftDue);
    state.contain("writing Events", () -> events.sendDue(direct.isBusy()));
    state.contain("writing PodGroups' status", podGroups::writeDue);
  }

  /** Takes the result of a dispatch, and whether any change led to it. */
  public void carryOut(List<Action> actions, boolean afterChange) {
    actions.forEach(action -> state.contain("carrying out a decision", () -> carryOut(action)));
    plans(actions).forEach(plan -> state.contain("evicting", () -> evict(plan)));
    if (afterChange || !actions.isEmpty()) {
      gates.demandMayHaveChanged();
      nominator.plansMayHaveChanged();
    }
  }

  private void carryOut(Action action) {
    state.standIns().follow(action);
    if (action instanceof Action.Start start) {
      List<PodState> pods = pods(start.placements());
      pods.forEach(assumed::assume);
      pods.forEach(pod -> state.plan(pod).ifPresent(plan -> tainter.planned(pod, plan.node())));
      direct.offer(pods);
    } else if (action instanceof Action.Evict evict) {
      // A pod that had only a plan has nothing to stop.
      pods(evict.placements()).stream()
          .filter(pod -> !pod.committed())
          .forEach(podEvents::resubmit);
      pods(evict.placements()).forEach(pod -> state.claims().evicted(pod, evict.forGang()));
      state.gang(evict.forGang()).ifPresent(nominator::waitsForVictims);
    } else if (action instanceof Action.Stop stop) {
      stop(stop);
    } else if (action instanceof Action.UpdateRecord update) {
      state.pod(update.pod()).ifPresent(writer::storeRecord);
    } else if (action instanceof Action.Wait wait) {
      if (wait.status().reasons().stream().noneMatch(it -> it.code() == ReasonCode.BACKING_OFF)) {
        state.gang(wait.gang()).ifPresent(assumed::unpark);
      }
      if (wait.status().reasons().stream()
          .anyMatch(it -> it.code() == ReasonCode.WAITING_FOR_VICTIMS)) {
        state.gang(wait.gang()).ifPresent(nominator::waitsForVictims);
      }
      reporter.waits(wait.status());
    } else if (action instanceof Action.Reject reject) {
      String message = Wording.rejected(reject);
      for (String name : reject.pods()) {
        state.pod(name).ifPresent(pod -> podEvents.reject(pod, message));
      }
    } else if (action instanceof Action.BelowMinimum below) {
      Optional<GangState> gang = state.gang(below.gang());
      gang.ifPresent(assumed::releaseIfUncommitted);
      gang.filter(it -> !below.stillStarting() && !state.standIns().isHandingOver(it))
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

  /** The evictions for one gang are one plan. */
  private static Collection<List<Action.Evict>> plans(List<Action> actions) {
    Map<String, List<Action.Evict>> plans = new LinkedHashMap<>();
    for (Action.Evict evict : Iterables.filter(actions, Action.Evict.class)) {
      plans.computeIfAbsent(evict.forGang(), unused -> new ArrayList<>()).add(evict);
    }
    return plans.values();
  }

  private void evict(List<Action.Evict> plan) {
    Set<String> whole = new HashSet<>();
    Multiset<String> sizes = HashMultiset.create();
    for (Action.Evict order : plan) {
      sizes.add(order.gang(), bound(order).size());
      if (order.wholeGang()) {
        whole.add(order.gang());
      }
    }
    List<VictimPod> victims = new ArrayList<>();
    for (Action.Evict order : plan) {
      boolean withGang = whole.contains(order.gang()) && sizes.count(order.gang()) > 1;
      String message = Wording.preempted(order);
      bound(order).forEach(pod -> victims.add(new VictimPod(pod, "Preempted", message, withGang)));
    }
    evictOnceWatched(victims, plan.get(0).forGang());
  }

  private List<PodState> bound(Action.Evict order) {
    return pods(order.placements()).stream().filter(PodState::committed).toList();
  }

  /** A filter request can name a pod that does not exist, so wait until the watch shows it. */
  private void evictOnceWatched(List<VictimPod> victims, String preemptor) {
    GangState gang = state.gang(preemptor).orElse(null);
    if (gang == null) {
      evictions.callOff(victims);
    } else if (gang.members().stream().anyMatch(PodState::watched)) {
      evictions.evictAll(victims, () -> state.gang(preemptor).isPresent());
    } else {
      state.tasks().after(Duration.ofMillis(50), () -> evictOnceWatched(victims, preemptor));
    }
  }

  /** The extender suspends and cancels nothing, so a stop comes from a timeout or a repair. */
  private void stop(Action.Stop order) {
    List<PodState> pods = pods(Lists.transform(order.attempts(), Attempt::placement));
    if (order.reason() == StopReason.START_TIMEOUT) {
      assumed.timedOut(order.attempts(), pods.stream().anyMatch(direct::isQueued));
      return;
    }
    pods.stream()
        .filter(pod -> !pod.committed())
        .forEach(pod -> assumed.release(pod, Duration.ZERO));
    Stream<PodState> bound = pods.stream().filter(PodState::committed);
    if (order.reason() == StopReason.SEGMENT_REPAIR) {
      String message =
          "its segment of gang %s has lost a pod, and starts again as a whole"
              .formatted(Names.withoutUid(order.gang()));
      evictions.evictAll(
          bound.map(pod -> new VictimPod(pod, "SegmentRepair", message)).toList(), () -> true);
    } else {
      // The gang does no work, so each pod that can go is a gain.
      String message =
          "gang %s was still only partly bound after %d s"
              .formatted(
                  Names.withoutUid(order.gang()), state.settings().gangTimeout().toSeconds());
      bound.forEach(
          pod ->
              evictions.evictAll(List.of(new VictimPod(pod, "GangTimeout", message)), () -> true));
    }
  }
}

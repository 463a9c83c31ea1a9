package dev.berth.kubernetes.internal.effects;

import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.dra.ClaimWrite;
import dev.berth.kubernetes.internal.dra.ClaimWrites;
import dev.berth.kubernetes.internal.sync.AssumedPods;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Bindings;
import dev.berth.kubernetes.internal.translate.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Binds a pod to the node that was planned for it, and to no other. Its claims are written first.
 */
public final class Binder {
  /** How long a second call waits for a binding in flight. kube-scheduler gives up sooner. */
  private static final int LONGEST_WAIT_SECONDS = 30;

  /** All that is written for a pod, and whether an earlier try may still take effect. */
  private record Binding(
      String node,
      PlacementRecord record,
      Map<String, String> annotations,
      List<ClaimWrite> claims,
      boolean mayBeBound) {}

  private final SessionState state;
  private final Api api;
  private final AssumedPods assumed;
  private final PodWriter writer;

  private final EventRecorder events;
  private final ClaimWriter claims;

  /** The error, or empty text, that each binding in flight will give. */
  private final Map<PodState, CompletableFuture<String>> inFlight = new HashMap<>();

  Binder(
      SessionState state,
      Api api,
      AssumedPods assumed,
      PodWriter writer,
      EventRecorder events,
      ClaimWriter claims) {
    this.claims = claims;
    this.events = events;
    this.state = state;
    this.api = api;
    this.assumed = assumed;
    this.writer = writer;
  }

  /**
   * Checks a binding, under the lock. Returns the call that makes it, which must be run without the
   * lock and gives the error, or empty text.
   */
  public Supplier<String> prepare(PodCalls target, String node) {
    PodState pod =
        state.pod(Names.ofPod(target.namespace(), target.name(), target.uid())).orElse(null);
    if (pod == null || !pod.calls().uid().equals(target.uid())) {
      return skip("Berth knows no pod of this name and UID");
    }
    if (pod.node().equals(node)) {
      return skip("");
    }
    if (state.plan(pod).filter(plan -> plan.node().equals(node)).isEmpty()) {
      return skip("Berth has not planned the pod for this node");
    }
    CompletableFuture<String> earlier = inFlight.get(pod);
    if (earlier != null) {
      // An error would have kube-scheduler report a failure for a pod that is about to be bound.
      state.metrics().bindAnswered("repeated");
      return earlier::join;
    }
    if (!state.isLeader()) {
      return skip("Berth is not the leader");
    }
    ClaimWrites writes = state.claims().beginWrites(pod);
    if (!writes.problem().isEmpty()) {
      assumed.bindingFailed(pod, /* refused= */ true, writes.problem());
      return skip(writes.problem());
    }
    PlacementRecord record = state.dispatcher().record(pod.key()).orElseThrow();
    Map<String, String> annotations =
        new LinkedHashMap<>(Bindings.annotations(pod.source(), record, state.now()));
    state
        .gang(pod.translated().gang().name())
        .map(GangState::annotations)
        .ifPresent(annotations::putAll);
    boolean mayBeBound = pod.committed();
    assumed.bindingSent(pod);
    Binding binding = new Binding(node, record, annotations, writes.writes(), mayBeBound);
    CompletableFuture<String> result =
        new CompletableFuture<String>()
            .completeOnTimeout(
                "the binding has had no answer", LONGEST_WAIT_SECONDS, TimeUnit.SECONDS);
    inFlight.put(pod, result);
    return () -> {
      String error = bind(pod, binding);
      result.complete(error);
      return error;
    };
  }

  /** Like {@link #prepare}, for a binding that kube-scheduler will write no Event about. */
  Runnable prepareDirect(PodState pod, String node) {
    Supplier<String> call = prepare(pod.calls(), node);
    return () -> {
      String error = call.get();
      state.tasks().post(() -> report(pod, node, error));
    };
  }

  private void report(PodState pod, String node, String error) {
    if (error.isEmpty()) {
      events.normal(pod.calls().reference(), "Scheduled", "bound to node " + node);
    } else if (state.tracks(pod)) {
      events.warningWhile(pod::waits, pod.calls().reference(), "FailedScheduling", error);
      pod.leaveToScheduler();
      state.recheck(pod);
    }
  }

  private Supplier<String> skip(String error) {
    state.metrics().bindAnswered(error.isEmpty() ? "repeated" : "unplanned");
    return () -> error;
  }

  private String bind(PodState pod, Binding binding) {
    List<ClaimWrite> reserved = new ArrayList<>();
    String error = "the call failed";
    boolean refused = true;
    try {
      String unreserved = claims.reserve(pod.calls(), binding.claims, reserved);
      boolean staysUnbound = !binding.mayBeBound;
      if (unreserved.isEmpty()) {
        refused = false;
        Api.Answer answer = pod.calls().bind(api, binding.node, binding.annotations);
        refused = answer.refused();
        // A conflict may mean that it is bound already.
        staysUnbound &= refused && answer.status() != 409;
        error = answer.ok() || pod.calls().isOn(api, binding.node) ? "" : answer.problem();
      } else {
        error = unreserved;
      }
      if (!error.isEmpty() && staysUnbound) {
        claims.unreserve(pod.calls(), reserved);
      }
    } finally {
      boolean certain = refused;
      String problem = error;
      state.runLocked(
          () -> {
            inFlight.remove(pod);
            if (problem.isEmpty()) {
              confirm(pod, binding.node, binding.record);
            } else {
              assumed.bindingFailed(pod, certain, problem);
            }
          });
    }
    state.metrics().bindAnswered(error.isEmpty() ? "bound" : "failed");
    return error.isEmpty() ? "" : "the binding failed: " + error;
  }

  private void confirm(PodState pod, String node, PlacementRecord written) {
    if (state.tracks(pod)) {
      assumed.bound(pod, node);

      if (!state.dispatcher().record(pod.key()).equals(Optional.of(written))) {
        writer.storeRecord(pod);
      }
    }
  }
}

package dev.berth.kubernetes.internal.extender;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.wire.BadRequest;
import dev.berth.queue.Demand;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What the read-only endpoints show, as maps and lists for JSON. Each view needs the lock. */
final class StatusViews {
  private final SessionState state;

  StatusViews(SessionState state) {
    this.state = state;
  }

  Map<String, Object> explain(String namespaceAndName) {
    PodState pod =
        state.pods().stream()
            .filter(each -> Names.withoutUid(each.key()).equals(namespaceAndName))
            .max(Comparator.comparing(PodState::createdAt))
            .orElseThrow(
                () -> new BadRequest(404, "no such pod is known; ask for pod=NAMESPACE/NAME"));
    String name = pod.key();
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("name", namespaceAndName);
    view.put("state", stateName(pod));
    state
        .dispatcher()
        .placement(name)
        .ifPresent(held -> view.putAll(JsonViews.pod(held, Names::withoutUid)));
    Optional<GangStatus> status = state.dispatcher().status(pod.gang().name());
    if ((pod.stage() == PodState.Stage.SUBMITTED && !pod.isParked())
        || pod.stage() == PodState.Stage.BOUND) {
      List<Reason> reasons = status.map(gang -> gang.reasonsFor(name)).orElse(List.of());
      view.put("reasons", JsonViews.reasons(Wording.readable(reasons)));
    } else {
      view.put("reasons", whySetAside(pod));
    }
    status.ifPresent(gang -> view.put("gang", gang(gang)));
    Gang spec = pod.gang().spec().orElse(null);
    if (spec != null
        && pod.stage() == PodState.Stage.SUBMITTED
        && state.dispatcher().placement(name).isEmpty()) {

      List<NodeVerdict> verdicts =
          state.dispatcher().verdicts(spec.withMembers(List.of(pod.translated().member())));
      view.put("nodes", JsonViews.verdicts(verdicts, Wording::readable));
    }
    return view;
  }

  private String stateName(PodState pod) {
    return switch (pod.stage()) {
      case BOUND -> "bound";
      case ENDED -> "ended";
      case REJECTED -> "rejected";

      case NEW, IGNORED -> "ignored";
      case SUBMITTED -> {
        if (!pod.node().isEmpty()) {
          yield "bound";
        }
        if (pod.isParked()) {
          yield "parked";
        }
        yield state.plan(pod).isPresent() ? "planned" : pod.gated() ? "gated" : "waiting";
      }
    };
  }

  /** A refused pod has the code that {@code berth fit} gives it, and any other its stage. */
  private static List<Map<String, Object>> whySetAside(PodState pod) {
    if (pod.stage() == PodState.Stage.NEW || pod.stage() == PodState.Stage.ENDED) {
      return List.of();
    }
    ReasonCode code =
        pod.translated().refusal().map(Refusal::code).orElse(ReasonCode.INVALID_REQUEST);
    Map<String, Object> reason =
        JsonViews.reason(Reason.of(code, Names.withoutUid(pod.gang().name()), pod.whySetAside()));
    if (pod.stage() != PodState.Stage.REJECTED) {
      reason.put("code", pod.isParked() ? "PARKED" : pod.stage().name());
    }
    return List.of(reason);
  }

  private static Map<String, Object> gang(GangStatus status) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("name", Names.withoutUid(status.gang()));
    view.putAll(
        JsonViews.job(
            status.state(),
            status.guaranteed(),
            JsonViews.holding(status.placements()),
            JsonViews.reserved(status.placements()),
            status.waiting(),
            Wording.readable(status.reasons()),
            Names::withoutUid));
    view.put("minimum", status.minimum());
    view.put("fitted", status.fitted());
    status.blockedBy().ifPresent(pod -> view.put("blockedBy", Names.withoutUid(pod)));
    status.expectedStart().ifPresent(time -> view.put("expectedStartAt", time.toString()));
    return view;
  }

  Map<String, Object> demand() {
    Demand demand = state.queues().demand();
    Map<String, Long> total = new TreeMap<>();
    Resources sum = demand.total();
    sum.names().forEach(resource -> total.put(resource.name(), sum.get(resource)));
    return ImmutableMap.of(
        "pods",
        names(demand.pods()),
        "heldByQuota",
        names(demand.heldByQuota()),
        "requests",
        total);
  }

  private static List<String> names(List<Pod> pods) {
    return pods.stream().map(Pod::name).map(Names::withoutUid).toList();
  }

  Map<String, Object> audit() {
    return JsonViews.audit(state.dispatcher().audit());
  }

  /** Sets the gauges. Takes the lock. */
  void measure() {
    state.runLocked(
        () -> {
          Map<String, Integer> pods = new HashMap<>(Map.of("waiting", 0, "planned", 0, "bound", 0));
          state.pods().forEach(pod -> pods.merge(stateName(pod), 1, Integer::sum));
          pods.remove("ended");
          state.metrics().measured(pods, state.dispatcher().audit(), state.queues().usage());
        });
  }
}

package dev.berth.kubernetes.internal.serve;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.report.Shapes;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.wire.BadRequest;
import dev.berth.queue.Demand;
import dev.berth.queue.QueueUsage;
import dev.berth.topology.Audit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What the read-only endpoints show, as maps and lists for JSON. Each call needs the lock. */
final class Views {
  private final Books books;

  Views(Books books) {
    this.books = books;
  }

  Map<String, Object> explain(String namespaceAndName) {
    Tracked pod =
        books.pods.values().stream()
            .filter(each -> Names.withoutUid(each.key).equals(namespaceAndName))
            .max(Comparator.comparing(Tracked::createdAt))
            .orElseThrow(
                () -> new BadRequest(404, "no such pod is known; ask for pod=NAMESPACE/NAME"));
    String name = pod.key;
    Map<String, Object> view = object("name", namespaceAndName, "state", state(pod));
    books
        .dispatcher
        .placement(name)
        .ifPresent(held -> view.putAll(Shapes.pod(held, Names::withoutUid)));
    Optional<GangStatus> status = books.dispatcher.status(pod.crew().name);
    if (pod.stage == Tracked.Stage.SUBMITTED || pod.stage == Tracked.Stage.BOUND) {
      List<Reason> reasons = status.map(gang -> gang.reasonsFor(name)).orElse(List.of());
      view.put("reasons", Shapes.reasons(Wording.readable(reasons)));
    } else {
      view.put("reasons", whySetAside(pod));
    }
    status.ifPresent(gang -> view.put("gang", gang(gang)));
    Gang terms = pod.crew().terms;
    if (terms != null
        && pod.stage == Tracked.Stage.SUBMITTED
        && books.dispatcher.placement(name).isEmpty()) {
      // No pod's name has a space, so this one is not in use.
      Member alike = Member.of(pod.translated.pod().withName(name + " explained"));
      List<NodeVerdict> verdicts = books.dispatcher.verdicts(terms.withMembers(List.of(alike)));
      view.put("nodes", Shapes.verdicts(verdicts, Wording::readable));
    }
    return view;
  }

  private String state(Tracked pod) {
    return switch (pod.stage) {
      case BOUND -> "bound";
      case ENDED -> "ended";
      case REJECTED -> "rejected";
      case PARKED -> "parked";
      case NEW, IGNORED -> "ignored";
      case SUBMITTED -> {
        if (!pod.node().isEmpty()) {
          yield "bound";
        }
        yield books.plan(pod).isPresent() ? "planned" : pod.gated() ? "gated" : "waiting";
      }
    };
  }

  /** A refusal has the code that {@code berth fit} gives it. The other two are the extender's. */
  private static List<Map<String, Object>> whySetAside(Tracked pod) {
    if (pod.stage == Tracked.Stage.NEW || pod.stage == Tracked.Stage.ENDED) {
      return List.of();
    }
    ReasonCode code =
        pod.translated.refusal().map(Refusal::code).orElse(ReasonCode.INVALID_REQUEST);
    Map<String, Object> reason =
        Shapes.reason(Reason.of(code, Names.withoutUid(pod.crew().name), pod.whySetAside));
    if (pod.stage != Tracked.Stage.REJECTED) {
      reason.put("code", pod.stage.name());
    }
    return List.of(reason);
  }

  private static Map<String, Object> gang(GangStatus status) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("name", Names.withoutUid(status.gang()));
    view.putAll(
        Shapes.job(
            status.state(),
            status.guaranteed(),
            Shapes.holding(status.placements()),
            Shapes.reserved(status.placements()),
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
    Demand demand = books.queues.demand();
    Map<String, Object> view =
        object("pods", names(demand.pods()), "heldByQuota", names(demand.heldByQuota()));
    Map<String, Long> total = new TreeMap<>();
    Resources sum = demand.total();
    sum.names().forEach(resource -> total.put(resource.name(), sum.get(resource)));
    view.put("requests", total);
    return view;
  }

  private static List<String> names(List<Pod> pods) {
    return pods.stream().map(Pod::name).map(Names::withoutUid).toList();
  }

  Map<String, Object> audit() {
    return Shapes.audit(books.dispatcher.audit());
  }

  /** Sets the gauges. */
  Metrics measure() {
    Metrics metrics = books.metrics;
    metrics.active.set(1);
    Map<String, Integer> counts = new HashMap<>(Map.of("waiting", 0, "planned", 0, "bound", 0));
    books.pods.values().forEach(pod -> counts.merge(state(pod), 1, Integer::sum));
    counts.remove("ended");
    counts.forEach((state, count) -> metrics.pods.labelValues(state).set(count));
    for (Audit.Finding finding : books.dispatcher.audit().findings()) {
      metrics
          .strandedGpus
          .labelValues(finding.node(), finding.resource().name())
          .set(finding.strandedGpus());
    }
    for (QueueUsage queue : books.queues.usage()) {
      metrics.queueGpus.labelValues(queue.name(), "used").set(cards(queue.used()));
      metrics.queueGpus.labelValues(queue.name(), "guaranteed").set(cards(queue.guaranteed()));
    }
    return metrics;
  }

  private static double cards(Resources resources) {
    return (double) resources.get(Resource.GPU) / Gpu.WHOLE;
  }

  private static Map<String, Object> object(String key, Object value, String key2, Object value2) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put(key, value);
    view.put(key2, value2);
    return view;
  }
}

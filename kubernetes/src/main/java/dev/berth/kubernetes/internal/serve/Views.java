package dev.berth.kubernetes.internal.serve;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.wire.BadRequest;
import dev.berth.queue.Demand;
import dev.berth.queue.QueueUsage;
import dev.berth.topology.Audit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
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
    Map<String, Object> view = object("pod", namespaceAndName, "state", state(pod));
    books.dispatcher.placement(name).ifPresent(held -> view.putAll(placement(held)));
    Optional<GangStatus> status = books.dispatcher.status(pod.crew().name);
    if (pod.stage == Tracked.Stage.SUBMITTED || pod.stage == Tracked.Stage.BOUND) {
      view.put("reasons", reasons(status.map(gang -> gang.reasonsFor(name)).orElse(List.of())));
    } else {
      view.put("reasons", List.of(object("code", pod.stage.name(), "message", pod.whySetAside)));
    }
    status.ifPresent(gang -> view.put("gang", gang(gang)));
    Gang terms = pod.crew().terms;
    if (terms != null
        && pod.stage == Tracked.Stage.SUBMITTED
        && books.dispatcher.placement(name).isEmpty()) {
      // No pod's name has a space, so this one is not in use.
      Member alike = Member.of(pod.translated.pod().withName(name + " explained"));
      List<NodeVerdict> verdicts = books.dispatcher.verdicts(terms.withMembers(List.of(alike)));
      view.put("nodes", verdicts.stream().map(Views::verdict).toList());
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

  private static Map<String, Object> gang(GangStatus status) {
    Map<String, Object> view =
        object(
            "name",
            Names.withoutUid(status.gang()),
            "state",
            status.state().name().toLowerCase(Locale.ROOT));
    view.put("guaranteed", status.guaranteed());
    view.put("minimum", status.minimum());
    view.put("fitted", status.fitted());
    view.put("pods", status.placements().stream().map(Views::placement).toList());
    view.put("waiting", status.waiting().stream().map(Names::withoutUid).toList());
    view.put("reasons", reasons(status.reasons()));
    status.blockedBy().ifPresent(pod -> view.put("blockedBy", Names.withoutUid(pod)));
    status.expectedStart().ifPresent(time -> view.put("expectedStart", time.toString()));
    return view;
  }

  private static Map<String, Object> placement(Placement held) {
    Map<String, Object> view =
        object("pod", Names.withoutUid(held.pod().name()), "node", held.node());
    view.put("gpus", held.gpus().toList());
    return view;
  }

  private static Map<String, Object> verdict(NodeVerdict verdict) {
    Map<String, Object> view = object("node", verdict.node(), "fits", verdict.fits());
    view.put("reasons", reasons(verdict.reasons()));
    Map<String, Double> scores = new LinkedHashMap<>();
    verdict.scores().forEach(part -> scores.put(part.name(), part.score()));
    view.put("scores", scores);
    return view;
  }

  private static List<Map<String, Object>> reasons(List<Reason> reasons) {
    return Wording.distinct(reasons).stream().map(Views::reason).toList();
  }

  private static Map<String, Object> reason(Reason reason) {
    Map<String, Object> view =
        object("code", reason.code().name(), "message", Wording.plain(reason.message()));
    view.put("subject", Wording.plain(reason.subject()));
    view.put("nodes", reason.nodes());
    reason.shortage().ifPresent(shortage -> view.put("shortage", shortage(shortage)));
    view.put("evictionCouldHelp", reason.evictionCouldHelp());
    view.put("newNodesCouldHelp", reason.newNodesCouldHelp());
    return view;
  }

  private static Map<String, Object> shortage(Shortage shortage) {
    Resource resource = shortage.resource();
    Map<String, Object> view =
        object("resource", resource.name(), "asked", resource.format(shortage.asked()));
    view.put("free", resource.format(shortage.free()));
    return view;
  }

  Map<String, Object> demand() {
    Demand demand = books.queues.demand();
    Map<String, Object> view =
        object("pods", names(demand.pods()), "heldByQuota", names(demand.heldByQuota()));
    Map<String, String> total = new TreeMap<>();
    Resources sum = demand.total();
    sum.names().forEach(resource -> total.put(resource.name(), resource.format(sum.get(resource))));
    view.put("total", total);
    return view;
  }

  private static List<String> names(List<Pod> pods) {
    return pods.stream().map(Pod::name).map(Names::withoutUid).toList();
  }

  Map<String, Object> audit() {
    Audit audit = books.dispatcher.audit();
    return object(
        "audit",
        audit.findings().stream().map(Views::finding).toList(),
        "safeSkus",
        audit.safeSkus().stream().map(Views::safeSku).toList());
  }

  private static Map<String, Object> finding(Audit.Finding finding) {
    Map<String, Object> view =
        object("node", finding.node(), "resource", finding.resource().name());
    view.put("strandedGpus", finding.strandedGpus());
    view.put("tenants", finding.tenants());
    view.put("message", finding.message());
    return view;
  }

  private static Map<String, Object> safeSku(Audit.SafeSku sku) {
    Map<String, Object> view =
        object("cardType", sku.cardType(), "resource", sku.resource().name());
    view.put("perGpu", sku.resource().format(sku.perGpu()));
    view.put("limitingNode", sku.limitingNode());
    return view;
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

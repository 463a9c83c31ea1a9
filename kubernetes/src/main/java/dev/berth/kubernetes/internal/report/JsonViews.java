package dev.berth.kubernetes.internal.report;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.GangStatus;
import dev.berth.topology.Audit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The JSON objects that the commands and the extender's routes share. Their keys are promised, so
 * each is spelt out here. An amount is always a whole number of its resource's unit.
 */
public final class JsonViews {
  private static final int SCORE_DECIMALS = 6;

  private JsonViews() {}

  /** A score or an amount, without a fraction if it is whole. */
  public static BigDecimal number(double value, int decimals) {
    BigDecimal number =
        BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP).stripTrailingZeros();
    return number.setScale(Math.max(0, number.scale()));
  }

  public static BigDecimal score(double value) {
    return number(value, SCORE_DECIMALS);
  }

  /** A node's scores by name. A name that a policy uses again is followed by #2, #3 and so on. */
  public static Map<String, ScorePart> parts(NodeVerdict verdict) {
    Map<String, ScorePart> parts = new LinkedHashMap<>();
    for (ScorePart part : verdict.scores()) {
      String name = part.name();
      for (int repeat = 2; parts.containsKey(name); repeat++) {
        name = part.name() + "#" + repeat;
      }
      parts.put(name, part);
    }
    return parts;
  }

  /**
   * Returns a job, to which the caller may add keys.
   *
   * @param pods those that hold a node, or in a dry run would
   * @param reserved those that are promised one
   * @param names turns the dispatcher's name for a pod into the user's
   */
  public static Map<String, Object> job(
      Enum<?> state,
      boolean guaranteed,
      List<Placement> pods,
      List<Placement> reserved,
      List<String> waiting,
      List<Reason> reasons,
      UnaryOperator<String> names) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("state", Ascii.toLowerCase(state.name()));
    json.put("guaranteed", guaranteed);
    json.put("pods", pods.stream().map(held -> pod(held, names)).toList());
    if (!reserved.isEmpty()) {
      json.put("reserved", reserved.stream().map(held -> pod(held, names)).toList());
    }
    if (!waiting.isEmpty()) {
      json.put("waiting", waiting.stream().map(names).toList());
    }
    json.put("reasons", reasons(reasons));
    if (state.name().equals(GangStatus.State.WAITING.name())) {
      json.put(
          "neverFits", reasons.stream().anyMatch(reason -> reason.code() == ReasonCode.NEVER_FITS));
    }
    return json;
  }

  public static List<Placement> holding(List<Placement> placements) {
    return placements.stream().filter(held -> held.state() != Placement.State.RESERVED).toList();
  }

  public static List<Placement> reserved(List<Placement> placements) {
    return placements.stream().filter(held -> held.state() == Placement.State.RESERVED).toList();
  }

  public static Map<String, Object> pod(Placement held, UnaryOperator<String> names) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", names.apply(held.pod().name()));
    json.put("node", held.node());
    json.put("gpus", held.gpus().toList());
    if (held.gpusByClaim().size() > 1) {
      json.put("gpusByClaim", held.gpusByClaim().stream().map(GpuSet::toList).toList());
    }
    DeviceViews.addTo(json, held);
    if (held.state() == Placement.State.TERMINATING) {
      json.put("terminating", true);
    }
    return json;
  }

  public static List<Map<String, Object>> reasons(List<Reason> reasons) {
    return reasons.stream().map(JsonViews::reason).toList();
  }

  /** Returns a reason, whose keys the caller may change. */
  public static Map<String, Object> reason(Reason reason) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("code", reason.code().name());
    json.put("message", reason.message());
    json.put("subject", reason.subject());
    json.put("nodes", reason.nodeCount());
    reason
        .shortage()
        .ifPresent(
            shortage -> {
              json.put("resource", shortage.resource().name());
              json.put("asked", shortage.asked());
              json.put("free", shortage.free());
              json.put("shortfall", shortage.shortfall());
            });
    json.put("evictionCouldHelp", reason.evictionCouldHelp());
    json.put("newNodesCouldHelp", reason.newNodesCouldHelp());
    return json;
  }

  /** Returns the verdicts by node. */
  public static Map<String, Object> verdicts(
      List<NodeVerdict> verdicts, UnaryOperator<List<Reason>> wording) {
    Map<String, Object> json = new LinkedHashMap<>();
    for (NodeVerdict verdict : verdicts) {
      json.put(
          verdict.node(),
          verdict.fits()
              ? fitting(verdict)
              : ImmutableMap.of(
                  "fits", false, "reasons", reasons(wording.apply(verdict.reasons()))));
    }
    return json;
  }

  private static Map<String, Object> fitting(NodeVerdict verdict) {
    Map<String, Object> scores = new LinkedHashMap<>();
    parts(verdict)
        .forEach(
            (name, part) ->
                scores.put(
                    name, ImmutableMap.of("score", score(part.score()), "weight", part.weight())));
    return ImmutableMap.of(
        "fits",
        true,
        "gpus",
        verdict.gpus().toList(),
        "total",
        score(verdict.total()),
        "scores",
        scores);
  }

  /** Returns {@code audit} and {@code safeSkus}. */
  public static Map<String, Object> audit(Audit audit) {
    return ImmutableMap.of(
        "audit", audit.findings().stream().map(JsonViews::finding).toList(),
        "safeSkus", audit.safeSkus().stream().map(JsonViews::safeSku).toList());
  }

  public static Map<String, Object> finding(Audit.Finding finding) {
    return ImmutableMap.of(
        "node", finding.node(),
        "resource", finding.resource().name(),
        "deficit", finding.deficit(),
        "strandedGpus", finding.strandedGpus(),
        "tenants", finding.tenants(),
        "message", finding.message());
  }

  private static Map<String, Object> safeSku(Audit.SafeSku sku) {
    return ImmutableMap.of(
        "cardType", sku.cardType(),
        "resource", sku.resource().name(),
        "perGpu", sku.perGpu(),
        "limitingNode", sku.limitingNode());
  }
}

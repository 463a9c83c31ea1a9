package dev.berth.cli;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.simulator.internal.scenario.Changes;
import dev.berth.simulator.internal.scenario.JobStatus;
import dev.berth.simulator.internal.scenario.Outcome;
import dev.berth.simulator.internal.scenario.StepResult;
import dev.berth.topology.Audit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The JSON of {@code berth run}. Its keys are promised, so each is spelt out here. */
final class RunJson {
  private RunJson() {}

  static Map<String, Object> of(Outcome outcome, boolean explain) {
    Map<String, Object> json = new LinkedHashMap<>();
    putIfAny(json, "findingsRaised", outcome.findings(), RunJson::finding);
    // A view, so that only one step's maps exist at a time.
    json.put("steps", Lists.transform(outcome.steps(), step -> step(step, explain)));
    return json;
  }

  /** A score or an amount, without a fraction if it is whole. */
  static BigDecimal number(double value, int decimals) {
    return BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP).stripTrailingZeros();
  }

  /** A node's scores by name. A name that a policy uses again is followed by #2, #3 and so on. */
  static Map<String, ScorePart> parts(NodeVerdict verdict) {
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

  private static Map<String, Object> step(StepResult result, boolean explain) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("step", result.step().title());
    json.put("line", result.step().place().line());
    Changes changes = result.changes();
    json.put("jobs", byName(changes.jobs(), JobStatus::name, RunJson::job));
    json.put("evicted", changes.evicted());
    putIfAny(json, "findingsRaised", changes.raised(), RunJson::finding);
    putIfAny(json, "findingsCleared", changes.cleared(), RunJson::finding);
    if (result.answer() instanceof StepResult.Rated rated) {
      putIfAny(json, "demoted", rated.demoted(), name -> name);
      if (result.step().action() instanceof Step.Ask ask && ask.job().members().size() == 1) {
        List<NodeVerdict> fitting = rated.verdicts().stream().filter(NodeVerdict::fits).toList();
        json.put("scores", byName(fitting, NodeVerdict::node, RunJson::scores));
      }
      if (explain) {
        json.put("nodes", byName(rated.verdicts(), NodeVerdict::node, RunJson::verdict));
      }
    } else if (result.answer() instanceof StepResult.Audited audited) {
      json.put("audit", audited.audit().findings().stream().map(RunJson::finding).toList());
      json.put("safeSkus", audited.audit().safeSkus().stream().map(RunJson::safeSku).toList());
    } else if (result.answer() instanceof StepResult.Demanded demanded) {
      json.put("demand", demand(demanded));
    }
    return json;
  }

  private static Map<String, Object> demand(StepResult.Demanded demanded) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("pods", names(demanded.demand().pods()));
    putIfAny(json, "heldByQuota", demanded.demand().heldByQuota(), Pod::name);
    demanded
        .proposal()
        .ifPresent(
            proposal -> {
              json.put("nodes", proposal.counts());
              json.put("starts", names(proposal.starts()));
              json.put("unmet", names(proposal.unmet()));
            });
    return json;
  }

  static List<String> names(List<Pod> pods) {
    return pods.stream().map(Pod::name).toList();
  }

  private static Map<String, Object> job(JobStatus job) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("state", Ascii.toLowerCase(job.state().name()));
    json.put("guaranteed", job.guaranteed());
    json.put("pods", job.pods().stream().map(RunJson::pod).toList());
    putIfAny(json, "reserved", job.reserved(), RunJson::pod);
    putIfAny(json, "waiting", job.waiting(), name -> name);
    json.put("reasons", job.reasons().stream().map(RunJson::reason).toList());
    if (job.state() == JobStatus.State.WAITING) {
      json.put("neverFits", job.neverFits());
    }
    job.expectedStart()
        .ifPresent(start -> json.put("expectedStart", number(start.toMillis() / 1000.0, 3)));
    return json;
  }

  static Map<String, Object> finding(Audit.Finding finding) {
    return ImmutableMap.of(
        "node", finding.node(),
        "resource", finding.resource().name(),
        "deficit", finding.deficit(),
        "strandedGpus", finding.strandedGpus(),
        "tenants", finding.tenants(),
        "message", finding.message());
  }

  static Map<String, Object> safeSku(Audit.SafeSku sku) {
    return ImmutableMap.of(
        "cardType", sku.cardType(),
        "resource", sku.resource().name(),
        "perGpu", sku.perGpu(),
        "limitingNode", sku.limitingNode());
  }

  private static Map<String, Object> pod(Placement held) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", held.pod().name());
    json.put("node", held.node());
    json.put("gpus", held.gpus().toList());
    if (held.gpusByClaim().size() > 1) {
      json.put("gpusByClaim", held.gpusByClaim().stream().map(GpuSet::toList).toList());
    }
    if (held.state() == Placement.State.TERMINATING) {
      json.put("terminating", true);
    }
    return json;
  }

  static Map<String, Object> reason(Reason reason) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("code", reason.code().name());
    json.put("message", reason.message());
    json.put("subject", reason.subject());
    json.put("nodes", reason.nodes());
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

  private static Map<String, Object> scores(NodeVerdict verdict) {
    Map<String, Object> json = new LinkedHashMap<>();
    parts(verdict).forEach((name, part) -> json.put(name, number(part.score(), 6)));
    return json;
  }

  private static Map<String, Object> verdict(NodeVerdict verdict) {
    if (!verdict.fits()) {
      return ImmutableMap.of(
          "fits", false, "reasons", verdict.reasons().stream().map(RunJson::reason).toList());
    }
    Map<String, Object> scores = new LinkedHashMap<>();
    parts(verdict)
        .forEach(
            (name, part) ->
                scores.put(
                    name,
                    ImmutableMap.of("score", number(part.score(), 6), "weight", part.weight())));
    return ImmutableMap.of(
        "fits",
        true,
        "gpus",
        verdict.gpus().toList(),
        "total",
        number(verdict.total(), 6),
        "scores",
        scores);
  }

  private static <T> void putIfAny(
      Map<String, Object> json, String key, List<T> items, Function<T, Object> value) {
    if (!items.isEmpty()) {
      json.put(key, items.stream().map(value).toList());
    }
  }

  private static <T> Map<String, Object> byName(
      List<T> items, Function<T, String> name, Function<T, Object> value) {
    Map<String, Object> json = new LinkedHashMap<>();
    items.forEach(item -> json.put(name.apply(item), value.apply(item)));
    return json;
  }
}

package dev.berth.cli;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.simulator.scenario.JobStatus;
import dev.berth.simulator.scenario.Outcome;
import dev.berth.simulator.scenario.StepResult;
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
    // A view, so that only one step's maps exist at a time.
    return Map.of("steps", Lists.transform(outcome.steps(), step -> step(step, explain)));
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
    json.put("jobs", byName(result.jobs(), JobStatus::name, RunJson::job));
    json.put("evicted", result.evicted());
    if (result.dryRun()) {
      List<NodeVerdict> fitting = result.verdicts().stream().filter(NodeVerdict::fits).toList();
      json.put("scores", byName(fitting, NodeVerdict::node, RunJson::scores));
    }
    if (explain && !result.verdicts().isEmpty()) {
      json.put("nodes", byName(result.verdicts(), NodeVerdict::node, RunJson::verdict));
    }
    return json;
  }

  private static Map<String, Object> job(JobStatus job) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("state", Ascii.toLowerCase(job.state().name()));
    // Only a tenant's cells guarantee room, and these jobs have no tenant.
    json.put("guaranteed", false);
    json.put("pods", job.pods().stream().map(RunJson::pod).toList());
    json.put("reasons", job.reasons().stream().map(RunJson::reason).toList());
    job.refusal().ifPresent(refusal -> json.put("neverFits", refusal.neverFits()));
    return json;
  }

  private static Map<String, Object> pod(Placement held) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", held.pod().name());
    json.put("node", held.node());
    json.put("gpus", held.gpus().toList());
    if (held.gpusByClaim().size() > 1) {
      json.put("gpusByClaim", held.gpusByClaim().stream().map(GpuSet::toList).toList());
    }
    return json;
  }

  private static Map<String, Object> reason(Reason reason) {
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

  private static <T> Map<String, Object> byName(
      List<T> items, Function<T, String> name, Function<T, Object> value) {
    Map<String, Object> json = new LinkedHashMap<>();
    items.forEach(item -> json.put(name.apply(item), value.apply(item)));
    return json;
  }
}

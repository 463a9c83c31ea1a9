package dev.berth.cli;

import com.google.common.collect.Lists;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.model.Pod;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.gang.model.Defragmentation;
import dev.berth.kubernetes.internal.report.JsonViews;
import dev.berth.simulator.internal.scenario.Changes;
import dev.berth.simulator.internal.scenario.JobStatus;
import dev.berth.simulator.internal.scenario.Outcome;
import dev.berth.simulator.internal.scenario.StepResult;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The JSON of {@code berth run}. Its keys are promised, so each is spelt out here or in {@link
 * JsonViews}.
 */
final class RunJson {
  private RunJson() {}

  static Map<String, Object> of(Outcome outcome, boolean explain) {
    Map<String, Object> json = new LinkedHashMap<>();
    putIfAny(json, "findingsRaised", outcome.findings(), JsonViews::finding);
    // A view, so that only one step's maps exist at a time.
    json.put("steps", Lists.transform(outcome.steps(), step -> step(step, explain)));
    return json;
  }

  private static Map<String, Object> step(StepResult result, boolean explain) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("step", result.step().title());
    json.put("line", result.step().place().line());
    Changes changes = result.changes();
    json.put("jobs", byName(changes.jobs(), JobStatus::name, RunJson::job));
    json.put("evicted", changes.evicted());
    putIfAny(json, "warnings", result.warnings(), line -> line);
    putIfAny(json, "moved", changes.moved(), name -> name);
    putIfAny(json, "findingsRaised", changes.raised(), JsonViews::finding);
    putIfAny(json, "findingsCleared", changes.cleared(), JsonViews::finding);
    if (result.answer() instanceof StepResult.Rated rated) {
      putIfAny(json, "demoted", rated.demoted(), name -> name);
      if (result.step().action() instanceof Step.Ask ask && ask.job().members().size() == 1) {
        List<NodeVerdict> fitting = rated.verdicts().stream().filter(NodeVerdict::fits).toList();
        json.put("scores", byName(fitting, NodeVerdict::node, RunJson::scores));
      }
      if (explain) {
        json.put("nodes", JsonViews.verdicts(rated.verdicts(), UnaryOperator.identity()));
      }
    } else if (result.answer() instanceof StepResult.Audited audited) {
      json.putAll(JsonViews.audit(audited.audit()));
    } else if (result.answer() instanceof StepResult.Demanded demanded) {
      json.put("demand", demand(demanded));
    } else if (result.answer() instanceof StepResult.Advised advised) {
      json.put("defragment", defragment(advised.advice()));
    }
    return json;
  }

  private static Map<String, Object> defragment(Defragmentation advice) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("moves", advice.moves().stream().map(RunJson::move).toList());
    json.put("starts", List.copyOf(advice.starts().keySet()));
    return json;
  }

  private static Map<String, Object> move(Defragmentation.Move move) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("pod", move.from().pod().name());
    json.put("from", move.from().node());
    json.put("to", move.to().node());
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
    Map<String, Object> json =
        JsonViews.job(
            job.state(),
            job.guaranteed(),
            job.pods(),
            job.reserved(),
            job.waiting(),
            job.reasons(),
            UnaryOperator.identity());
    job.position().ifPresent(position -> json.put("position", position));
    job.expectedStart()
        .ifPresent(
            start -> json.put("expectedStart", JsonViews.number(start.toMillis() / 1000.0, 3)));
    return json;
  }

  private static Map<String, Object> scores(NodeVerdict verdict) {
    Map<String, Object> json = new LinkedHashMap<>();
    JsonViews.parts(verdict).forEach((name, part) -> json.put(name, JsonViews.score(part.score())));
    return json;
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

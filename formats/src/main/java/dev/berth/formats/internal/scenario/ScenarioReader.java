package dev.berth.formats.internal.scenario;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.formats.internal.tree.Value;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.queue.NodeTemplate;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads one scenario. */
final class ScenarioReader {
  private static final List<String> STEPS =
      List.of(
          "submit",
          "ask",
          "bind",
          "finish",
          "addNode",
          "removeNode",
          "failNode",
          "healNode",
          "cordon",
          "uncordon",
          "failGpu",
          "healGpu",
          "failPod",
          "checkpoint",
          "budget",
          "removeBudget",
          "maintenance",
          "advance",
          "policy",
          "restart",
          "demand",
          "defragment",
          "audit");
  private static final List<String> BARE_STEPS =
      List.of("restart", "demand", "defragment", "audit");

  private final NodeReader nodeReader = new NodeReader();
  private final JobReader jobReader = new JobReader();

  private final PluginFactories plugins;

  ScenarioReader(PluginFactories plugins) {
    this.plugins = plugins;
  }

  Scenario read(Value document) {
    Versions.check(document);
    document.only("version", "policy", "nodes", "steps");
    PolicySpec policy = PolicySpec.of(document.get("policy"), plugins).withinScenarioLimits();
    List<Node> nodes = List.copyOf(nodeReader.byName(document.get("nodes")).values());
    return new Scenario(
        policy, nodes, document.get("steps").items().stream().map(this::step).toList());
  }

  private Step step(Value entry) {
    if (entry.isScalar()) {
      String word = entry.text();
      if (BARE_STEPS.contains(word)) {
        throw entry.error("a step is a key with a value; write " + word + ": {}");
      }
    }
    List<String> keys = List.copyOf(entry.required().keys());
    if (keys.size() > 1 && STEPS.contains(keys.get(0))) {
      throw entry
          .get(keys.get(1))
          .error(
              "a step has one key; indent this under "
                  + keys.get(0)
                  + ", or start a new step with \"- \"");
    }
    entry.only(STEPS);
    if (keys.isEmpty()) {
      throw entry.error("is empty; use one of " + String.join(", ", STEPS));
    }
    String key = keys.get(0);
    Value body = entry.get(key);
    Step.Action action = action(key, body);
    return new Step(Place.of(body), (key + " " + subject(body)).strip(), action);
  }

  private Step.Action action(String key, Value body) {
    return switch (key) {
      case "submit" -> new Step.Submit(jobReader.submitted(body));
      case "ask" -> new Step.Ask(jobReader.asked(body));
      case "bind" -> JobReader.bind(body);
      case "finish" -> new Step.Finish(body.name());
      case "addNode" -> new Step.AddNodes(nodeReader.read(body));
      case "removeNode" -> new Step.RemoveNode(body.name());
      case "failNode" -> new Step.ChangeNode(body.name(), node -> node.withReady(false));
      case "healNode" -> new Step.ChangeNode(body.name(), node -> node.withReady(true));
      case "cordon" -> new Step.ChangeNode(body.name(), node -> node.withCordoned(true));
      case "uncordon" -> new Step.ChangeNode(body.name(), node -> node.withCordoned(false));
      case "failGpu" -> gpuHealth(body, false);
      case "healGpu" -> gpuHealth(body, true);
      case "policy" -> new Step.SetPolicy(PolicySpec.of(body, plugins).withinScenarioLimits());
      case "restart" -> {
        body.only();
        yield new Step.Restart();
      }
      case "audit" -> {
        body.only();
        yield new Step.Audit();
      }
      case "defragment" -> {
        body.only();
        yield new Step.Defragment();
      }
      case "demand" -> demand(body);
      case "failPod" -> new Step.FailPod(body.name());
      case "checkpoint" -> new Step.Checkpoint(body.name());
      case "budget" -> new Step.PutBudget(budget(body));
      case "removeBudget" -> new Step.RemoveBudget(body.name());
      case "maintenance" -> maintenance(body);
      case "advance" -> new Step.Advance(body.duration());
      default -> throw new AssertionError(key);
    };
  }

  private static Step.Action demand(Value body) {
    Map<String, NodeTemplate> templates = new LinkedHashMap<>();
    for (Value entry : body.only("templates").get("templates").items()) {
      NodeTemplate template = NodeReader.template(entry);
      if (templates.putIfAbsent(template.node().name(), template) != null) {
        throw entry.get("name").error("duplicate template; use another name");
      }
    }
    return new Step.Demand(List.copyOf(templates.values()));
  }

  private static Step.Action maintenance(Value body) {
    body.required().only("nodes", "in", "for");
    Value after = body.get("in");
    return new Step.Maintain(
        body.get("nodes").required().texts(),
        after.present() ? after.duration() : Duration.ZERO,
        body.get("for").duration());
  }

  private static DisruptionBudget budget(Value body) {
    body.only("name", "namespace", "selector", "allowed");
    return DisruptionBudget.of(
        body.get("name").name(),
        body.get("namespace").textOr("default"),
        RuleReader.labelSelector(body.get("selector").required()),
        body.get("allowed").integer(0, Integer.MAX_VALUE));
  }

  private static Step.Action gpuHealth(Value body, boolean healthy) {
    body.only("node", "index");
    int index = body.get("index").integer(0, Gpu.MAX_PER_NODE - 1);
    return new Step.ChangeNode(
        body.get("node").name(), node -> node.withGpuHealthy(index, healthy));
  }

  private static String subject(Value body) {
    if (body.isScalar()) {
      return body.text();
    }
    return body.get("index").present()
        ? body.get("index").text() + " of " + body.get("node").text()
        : body.get("name").textOr("");
  }
}

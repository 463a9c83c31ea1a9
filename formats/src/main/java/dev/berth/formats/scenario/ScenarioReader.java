package dev.berth.formats.scenario;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.formats.internal.tree.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads one scenario. */
final class ScenarioReader {
  private static final int MAX_STEPS = 100_000;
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
          "policy",
          "restart");
  private static final List<String> UNSUPPORTED_STEPS = List.of("advance", "demand", "audit");

  private final NodeReader nodeReader = new NodeReader();

  Scenario read(Value document) {
    Versions.check(document);
    document.only("version", "policy", "nodes", "steps");
    Policy policy = Policy.of(document.get("policy"));
    Map<String, Node> nodes = new LinkedHashMap<>();
    for (Value entry : document.get("nodes").items()) {
      for (Node node : nodeReader.read(entry)) {
        if (nodes.putIfAbsent(node.name(), node) != null) {
          throw entry.get("name").error("duplicate node \"" + node.name() + "\"; use another name");
        }
      }
    }
    List<Value> steps = document.get("steps").items();
    if (steps.size() > MAX_STEPS) {
      throw document
          .get("steps")
          .error("has " + steps.size() + " steps; the limit is " + MAX_STEPS);
    }
    return new Scenario(
        policy, List.copyOf(nodes.values()), steps.stream().map(this::step).toList());
  }

  private Step step(Value entry) {
    List<String> keys = List.copyOf(entry.required().keys());
    if (keys.size() > 1 && STEPS.contains(keys.get(0))) {
      throw entry
          .get(keys.get(1))
          .error(
              "a step has one key; indent this under "
                  + keys.get(0)
                  + ", or start a new step with \"- \"");
    }
    entry.only(STEPS, UNSUPPORTED_STEPS);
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
      case "submit" -> new Step.Submit(JobReader.submitted(body));
      case "ask" -> new Step.Ask(JobReader.asked(body));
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
      case "policy" -> new Step.SetPolicy(Policy.of(body));
      case "restart" -> {
        body.only();
        yield new Step.Restart();
      }
      default -> throw new AssertionError(key);
    };
  }

  private static Step.Action gpuHealth(Value body, boolean healthy) {
    body.only("node", "index");
    int index = body.get("index").integer(0, Gpu.MAX_PER_NODE - 1);
    return new Step.ChangeNode(body.get("node").name(), node -> node.withGpuHealth(index, healthy));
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

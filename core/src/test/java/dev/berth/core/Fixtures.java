package dev.berth.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Decision;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.SearchMode;
import java.util.List;

/** Short ways to set a scene. */
final class Fixtures {
  private Fixtures() {}

  static Node.Builder node(String name) {
    return Node.builder(name).cpu("8").memory("16Gi");
  }

  static Pod.Builder pod(String name) {
    return Pod.builder(name);
  }

  /** Every decision of this scheduler is checked against the plain scan. */
  static Scheduler cluster(Node.Builder... nodes) {
    return cluster(Scheduler.builder().searchMode(SearchMode.SELF_CHECK), nodes);
  }

  static Scheduler cluster(Scheduler.Builder builder, Node.Builder... nodes) {
    Scheduler scheduler = builder.build();
    for (Node.Builder node : nodes) {
      scheduler.putNode(node.build());
    }
    return scheduler;
  }

  static Placed placed(Scheduler scheduler, Pod.Builder pod) {
    Decision decision = scheduler.schedule(pod.build());
    assertThat(decision).as(decision.explain()).isInstanceOf(Placed.class);
    return (Placed) decision;
  }

  static Refused refused(Scheduler scheduler, Pod.Builder pod) {
    Decision decision = scheduler.schedule(pod.build());
    assertThat(decision).as(decision.explain()).isInstanceOf(Refused.class);
    return (Refused) decision;
  }

  static List<ReasonCode> codes(Scheduler scheduler, Pod.Builder pod) {
    return refused(scheduler, pod).reasons().stream().map(Reason::code).toList();
  }

  static List<String> fitting(Scheduler scheduler, Pod.Builder pod) {
    return scheduler.explain(pod.build()).nodes().stream()
        .filter(NodeVerdict::fits)
        .map(NodeVerdict::node)
        .toList();
  }

  static NodeView view(Scheduler scheduler, String node) {
    return scheduler.snapshot().node(node).orElseThrow();
  }
}

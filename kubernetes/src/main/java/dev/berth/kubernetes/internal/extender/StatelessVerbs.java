package dev.berth.kubernetes.internal.extender;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.gang.model.Gang;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.session.SchedulingLoop;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.wire.ExtenderArgs;
import dev.berth.kubernetes.internal.wire.Replies;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Filter and prioritize that plan nothing: each pod is judged alone, against the bound pods. */
final class StatelessVerbs {
  private static final int TOP_SCORE = 10;
  private static final String UNKNOWN_NODE = "Berth has not seen the node yet";

  private final SessionState state;
  private final PodEventHandler podEvents;

  StatelessVerbs(SchedulingLoop loop) {
    this.state = loop.state();
    this.podEvents = loop.podEvents();
  }

  byte[] filter(ExtenderArgs args) {
    TranslatedPod pod = read(args);
    if (pod.refusal().isPresent()) {
      return args.refuse(pod.refusal().get().phrase());
    }
    Map<String, NodeVerdict> verdicts = verdicts(pod, args);
    return args.judge(
        node -> {
          NodeVerdict verdict = verdicts.get(node);
          if (verdict == null) {
            return UNKNOWN_NODE;
          }
          return verdict.fits()
              ? null
              : FilterMessages.ofNode(Wording.readable(verdict.reasons()).get(0));
        });
  }

  /** Spreads the totals over all of 0 to 10, since eleven steps would hide most differences. */
  byte[] prioritize(ExtenderArgs args) {
    Map<String, NodeVerdict> verdicts = verdicts(read(args), args);
    verdicts.values().removeIf(verdict -> !verdict.fits());
    DoubleSummaryStatistics totals =
        verdicts.values().stream().mapToDouble(NodeVerdict::total).summaryStatistics();
    double range = totals.getMax() - totals.getMin();
    Map<String, Integer> scores = new LinkedHashMap<>();
    for (String node : args.names()) {
      NodeVerdict verdict = verdicts.get(node);
      double part =
          verdict == null ? 0 : range == 0 ? 1 : (verdict.total() - totals.getMin()) / range;
      scores.put(node, (int) (part * TOP_SCORE));
    }
    return Replies.scores(scores);
  }

  private TranslatedPod read(ExtenderArgs args) {
    Pod source = args.pod().as(Pod.class);
    return state.locked(() -> Pods.translate(source, state.context()));
  }

  private Map<String, NodeVerdict> verdicts(TranslatedPod pod, ExtenderArgs args) {
    List<NodeVerdict> verdicts =
        state.locked(
            () -> {
              podEvents.flush();
              return state.dispatcher().verdicts(Gang.of(pod.pod()), args.names());
            });
    Map<String, NodeVerdict> byNode = new HashMap<>();
    verdicts.forEach(verdict -> byNode.put(verdict.node(), verdict));
    return byNode;
  }
}

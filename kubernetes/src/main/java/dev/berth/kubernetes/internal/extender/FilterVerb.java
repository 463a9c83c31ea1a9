package dev.berth.kubernetes.internal.extender;

import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.session.SchedulingLoop;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.wire.ExtenderArgs;
import dev.berth.kubernetes.internal.wire.Replies;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Answers filter with the planned node or a fixed message. Only direct binding makes it wait for
 * I/O.
 */
final class FilterVerb {
  private static final int MAX_REPLANS = 3;

  private record Verdict(boolean passes, String nodeOrMessage) {}

  private final SessionState state;
  private final SchedulingLoop loop;

  FilterVerb(SchedulingLoop loop) {
    this.state = loop.state();
    this.loop = loop;
  }

  byte[] filter(ExtenderArgs args) {
    Verdict verdict = state.locked(() -> judge(args));
    if (loop.effects().directBinder().bindOthers(key(args))) {
      verdict = state.locked(() -> judge(args));
    }
    return verdict.passes()
        ? args.pass(verdict.nodeOrMessage())
        : args.refuse(verdict.nodeOrMessage());
  }

  /** Only for a configuration that calls it anyway: after filter there is one node left. */
  byte[] prioritize(ExtenderArgs args) {
    Optional<String> node =
        state.locked(() -> state.pod(key(args)).flatMap(state::plan).map(Placement::node));
    return Replies.scores(
        node.filter(args.names()::contains).map(name -> Map.of(name, 10)).orElse(Map.of()));
  }

  private static String key(ExtenderArgs args) {
    return Names.ofPod(args.pod().namespace(), args.pod().name(), args.pod().uid());
  }

  private Verdict judge(ExtenderArgs args) {
    PodState pod = loop.podEvents().podInFilter(key(args), () -> args.pod().as(Pod.class));
    if (pod == null) {
      return new Verdict(false, FilterMessages.NOT_SEEN);
    }
    if (pod.isParked()) {
      loop.assumed().unpark(pod.gang());
    }
    Verdict verdict = planned(pod, args);
    loop.effects().requeuer().answered(pod, verdict.nodeOrMessage());
    return verdict;
  }

  private Verdict planned(PodState pod, ExtenderArgs args) {
    for (int replans = 0; ; replans++) {
      loop.decide();
      String node = state.plan(pod).map(Placement::node).orElse(null);
      if (node == null) {
        return new Verdict(
            false,
            pod.waits() || pod.stage() == PodState.Stage.IGNORED
                ? pod.filterMessage()
                : FilterMessages.ALREADY_BOUND);
      }
      if (args.names().contains(node)) {
        return new Verdict(true, node);
      }
      if (replans == MAX_REPLANS) {
        state.tasks().after(Duration.ofSeconds(1), () -> state.recheck(pod));
        return new Verdict(false, FilterMessages.NOT_OFFERED);
      }
      // kube-scheduler first offers a nominated node alone. The call with all nodes comes next.
      if (args.names().isEmpty()
          || args.names().equals(List.of(args.pod().nominatedNode()))
          || !loop.assumed().notOffered(pod, node, args.names())) {
        return new Verdict(false, FilterMessages.NOT_OFFERED);
      }
    }
  }
}

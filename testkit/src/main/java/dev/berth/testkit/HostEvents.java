package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** The kinds of {@link HostEvent}. They name pods and nodes by position, so any can be dropped. */
final class HostEvents {
  private HostEvents() {}

  static Arbitrary<HostEvent> any(Arbitrary<Gang> gangs, Arbitrary<CellConfig> cells) {
    return Arbitraries.frequencyOf(
        Tuple.of(30, gangs.map(gang -> new HostEvent("submit " + gang, h -> h.submit(gang)))),
        Tuple.of(12, outcomes()),
        Tuple.of(12, podChanges()),
        Tuple.of(7, nodeChanges()),
        Tuple.of(
            3,
            Arbitraries.of(30, 61, 1000)
                .map(s -> new HostEvent(s + " s pass", h -> h.pass(Duration.ofSeconds(s))))),
        Tuple.of(2, positions().map(n -> new HostEvent("restart " + n, h -> h.restart(n)))),
        Tuple.of(1, cells.map(c -> new HostEvent("cells " + c.chains(), h -> h.reconfigure(c)))));
  }

  private static Arbitrary<HostEvent> outcomes() {
    Predicate<HostedPod> starting = pod -> pod.phase == HostedPod.Phase.STARTING;
    return Arbitraries.oneOf(
        onPod("is gone at last", HostedPod::isLeaving, (host, pod) -> host.end(pod, false)),
        Arbitraries.just(
            new HostEvent(
                "all leaving pods are gone",
                host -> select(host, HostedPod::isLeaving).forEach(pod -> host.end(pod, false)))),
        onPod(
            "refuses its eviction",
            pod -> pod.phase == HostedPod.Phase.EVICTED,
            (host, pod) -> {
              pod.phase = HostedPod.Phase.RUNNING;
              host.dispatcher().evictionRefused(pod.name());
            }),
        onPod(
            "has started",
            starting,
            (host, pod) -> {
              pod.phase = HostedPod.Phase.RUNNING;
              host.dispatcher().started(pod.name());
            }),
        onPod("fails to start", starting, (host, pod) -> failStart(host, pod, 0)),
        onPod("fails to start there", starting, (host, pod) -> failStart(host, pod, 60)));
  }

  private static void failStart(Host host, HostedPod pod, int avoidSeconds) {
    pod.phase = HostedPod.Phase.WAITING;
    pod.node = "";
    if (avoidSeconds > 0) {
      host.avoiding.add(pod.gang);
    }
    host.dispatcher().startFailed(pod.name(), Duration.ofSeconds(avoidSeconds));
  }

  private static Arbitrary<HostEvent> podChanges() {
    return Arbitraries.oneOf(
        onPod("has its gang withdrawn", pod -> true, (host, pod) -> host.withdraw(pod.gang)),
        onPod("succeeds", HostedPod::isLive, (host, pod) -> host.end(pod, true)),
        onPod("is lost", pod -> true, (host, pod) -> host.end(pod, false)),
        onPod("gets a twin", pod -> true, Host::addTwinOf),
        onPod(
            "is deleted",
            HostedPod::isLive,
            (host, pod) -> {
              pod.phase = HostedPod.Phase.DELETED;
              host.dispatcher().terminating(pod.name());
            }),
        onPod("is reported again", HostedPod::isLive, (h, pod) -> pod.replayTo(h.dispatcher())));
  }

  private static Arbitrary<HostEvent> nodeChanges() {
    return Arbitraries.oneOf(
        Arbitraries.just(new HostEvent("everything heals", Host::heal)),
        onNode("fails or heals", (host, node) -> host.putNode(node.withReady(!node.ready()))),
        onNode("has its first card fail or heal", (host, node) -> flipCard(host, node, 0)),
        onNode("has its fourth card fail or heal", (host, node) -> flipCard(host, node, 3)),
        onNode("is replaced", Host::replaceNode),
        onNode("gains or loses a small daemon", (host, node) -> flipDaemon(host, node, "1")),
        onNode("gains or loses a large daemon", (host, node) -> flipDaemon(host, node, "5")));
  }

  private static void flipCard(Host host, Node node, int position) {
    if (position < node.gpus().size()) {
      Gpu gpu = node.gpus().get(position);
      host.putNode(node.withGpuHealth(gpu.index(), !gpu.healthy()));
    }
  }

  private static void flipDaemon(Host host, Node node, String cpu) {
    Pod daemon = Pod.builder("daemon-" + node.name()).cpu(cpu).kind(Pod.Kind.DAEMON).build();
    if (host.daemonsByNode.remove(node.name()) == null) {
      host.daemonsByNode.put(node.name(), daemon);
      host.dispatcher().bind(daemon, node.name());
    } else {
      host.dispatcher().gone(daemon.name());
    }
  }

  private static List<HostedPod> select(Host host, Predicate<HostedPod> which) {
    return host.pods.values().stream().filter(which).toList();
  }

  private static Arbitrary<HostEvent> onPod(
      String what, Predicate<HostedPod> which, BiConsumer<Host, HostedPod> action) {
    return onOneOf("pod", what, host -> select(host, which), action);
  }

  private static Arbitrary<HostEvent> onNode(String what, BiConsumer<Host, Node> action) {
    return onOneOf("node", what, host -> List.copyOf(host.nodes.values()), action);
  }

  private static <T> Arbitrary<HostEvent> onOneOf(
      String noun, String what, Function<Host, List<T>> choices, BiConsumer<Host, T> action) {
    return positions()
        .map(
            position ->
                new HostEvent(
                    noun + " #" + position + " " + what,
                    host -> {
                      List<T> all = choices.apply(host);
                      if (!all.isEmpty()) {
                        action.accept(host, all.get(position % all.size()));
                      }
                    }));
  }

  private static Arbitrary<Integer> positions() {
    return Arbitraries.integers().between(0, 23).withDistribution(RandomDistribution.uniform());
  }
}

package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.testkit.internal.host.HostedPod;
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

/**
 * The kinds of {@link HostEvent}. They name pods and nodes by position, so shrinking can drop any.
 */
final class HostEvents {
  private HostEvents() {}

  static Arbitrary<HostEvent> any(Arbitrary<Gang> gangs, Arbitrary<CellConfig> cells) {
    return Arbitraries.frequencyOf(
        Tuple.of(30, gangs.map(gang -> HostEvent.always("submit", gang, h -> h.submit(gang)))),
        Tuple.of(12, outcomes()),
        Tuple.of(12, podChanges()),
        Tuple.of(6, progress()),
        Tuple.of(7, nodeChanges()),
        Tuple.of(3, pauses(30, 61, 1000)),
        Tuple.of(2, positions().map(HostEvents::restart)),
        Tuple.of(1, reconfigurations(cells)));
  }

  static Arbitrary<HostEvent> pauses(Integer... seconds) {
    return Arbitraries.of(seconds)
        .map(Duration::ofSeconds)
        .map(time -> HostEvent.always("time passes", time, h -> h.pass(time)));
  }

  static HostEvent restart(int seed) {
    return HostEvent.always("restart", seed, h -> h.restart(seed));
  }

  static Arbitrary<HostEvent> reconfigurations(Arbitrary<CellConfig> cells) {
    return cells.map(next -> HostEvent.always("new cells", next, h -> h.reconfigure(next)));
  }

  private static Arbitrary<HostEvent> outcomes() {
    return Arbitraries.frequencyOf(
        Tuple.of(2, departures()),
        Tuple.of(1, replacements()),
        Tuple.of(1, refusals()),
        Tuple.of(1, confirmations()),
        Tuple.of(2, failedStarts()));
  }

  static Arbitrary<HostEvent> departures() {
    return Arbitraries.oneOf(
        onPod("is gone at last", HostedPod::isLeaving, (host, pod) -> host.end(pod, false)),
        Arbitraries.just(
            new HostEvent("all leaving pods are gone", "", HostEvents::endLeavingPods)));
  }

  static Arbitrary<HostEvent> replacements() {
    return Arbitraries.oneOf(
        onPod("is replaced while it leaves", pod -> pod.needsReplacement, Host::replaceEarly),
        Arbitraries.just(new HostEvent("moved pods are replaced", "", Host::replaceMoved)));
  }

  /** A gang moves only once all its pods are confirmed, which single events seldom bring about. */
  private static Arbitrary<HostEvent> progress() {
    return Arbitraries.just(
        HostEvent.always("every order is carried out", "", HostEvents::catchUp));
  }

  /** Confirms every start, ends every leaving pod, and replaces those that move. */
  static void catchUp(Host host) {
    select(host, HostedPod::isStarting).forEach(pod -> confirm(host, pod));
    endLeavingPods(host);
    host.replaceMoved();
  }

  private static void confirm(Host host, HostedPod pod) {
    pod.phase = HostedPod.Phase.RUNNING;
    host.dispatcher().started(pod.name());
  }

  static Arbitrary<HostEvent> refusals() {
    return stays("refuses its eviction", Dispatcher::evictionRefused);
  }

  static Arbitrary<HostEvent> calledOffEvictions() {
    return stays("has its eviction called off", Dispatcher::evictionCalledOff);
  }

  private static Arbitrary<HostEvent> stays(String why, BiConsumer<Dispatcher, String> report) {
    return onPod(
        why,
        pod -> pod.phase == HostedPod.Phase.EVICTED,
        (host, pod) -> {
          pod.phase = HostedPod.Phase.RUNNING;
          pod.needsReplacement = false;
          pod.gang.keptAPodAt = host.now();
          host.disturbMoves();
          report.accept(host.dispatcher(), pod.name());
          host.dispatcher().started(pod.name());
        });
  }

  static Arbitrary<HostEvent> confirmations() {
    return onPod("has started", HostedPod::isStarting, HostEvents::confirm);
  }

  static Arbitrary<HostEvent> failedStarts() {
    return Arbitraries.oneOf(
        onPod("fails to start", HostedPod::isStarting, (host, pod) -> failStart(host, pod, 0)),
        onPod(
            "fails to start there",
            HostedPod::isStarting,
            (host, pod) -> failStart(host, pod, 60)));
  }

  private static boolean endLeavingPods(Host host) {
    List<HostedPod> leaving = select(host, HostedPod::isLeaving);
    leaving.forEach(pod -> host.end(pod, false));
    return !leaving.isEmpty();
  }

  private static void failStart(Host host, HostedPod pod, int avoidSeconds) {
    pod.phase = HostedPod.Phase.WAITING;
    pod.gang.lostAMember = true;
    pod.node = "";
    pod.gang.avoiding |= avoidSeconds > 0;
    host.dispatcher().startFailed(pod.name(), Duration.ofSeconds(avoidSeconds));
  }

  static Arbitrary<HostEvent> successes() {
    return onPod("succeeds", HostedPod::isLive, (host, pod) -> host.end(pod, true));
  }

  static Arbitrary<HostEvent> podChanges() {
    return Arbitraries.oneOf(
        onPod(
            "has its gang withdrawn",
            pod -> true,
            (host, pod) -> host.withdraw(pod.gang.terms.name())),
        successes(),
        onPod("is lost", pod -> true, (host, pod) -> host.end(pod, false)),
        onPod("gets a twin", pod -> true, Host::addTwinOf),
        onPod(
            "is deleted",
            HostedPod::isLive,
            (host, pod) -> {
              pod.phase = HostedPod.Phase.DELETED;
              pod.gang.lostAMember = true;
              host.dispatcher().terminating(pod.name());
            }),
        repeatedReports());
  }

  static Arbitrary<HostEvent> repeatedReports() {
    return onPod("is reported again", HostedPod::isLive, (h, pod) -> pod.replayTo(h.dispatcher()));
  }

  static Arbitrary<HostEvent> nodeChanges() {
    return Arbitraries.oneOf(
        Arbitraries.just(HostEvent.always("everything heals", "", Host::heal)),
        onNode("fails or heals", (host, node) -> host.putNode(node.withReady(!node.ready()))),
        onNode("has its first card fail or heal", (host, node) -> flipCard(host, node, 0)),
        onNode("has its fourth card fail or heal", (host, node) -> flipCard(host, node, 3)),
        onNode("is replaced", HostEvents::replace),
        onNode("gains or loses a small daemon", (host, node) -> flipDaemon(host, node, "1")),
        onNode("gains or loses a large daemon", (host, node) -> flipDaemon(host, node, "5")));
  }

  private static void replace(Host host, Node node) {
    host.removeNode(node.name());
    host.putNode(node);
  }

  private static void flipCard(Host host, Node node, int position) {
    if (position < node.gpus().size()) {
      Gpu gpu = node.gpus().get(position);
      host.putNode(node.withGpuHealthy(gpu.index(), !gpu.healthy()));
    }
  }

  private static void flipDaemon(Host host, Node node, String cpu) {
    Pod daemon = Pod.builder("daemon-" + node.name()).cpu(cpu).kind(Pod.Kind.DAEMON).build();
    if (host.daemonsByNode.remove(node.name()) == null) {
      host.daemonsByNode.put(node.name(), daemon);
      host.dispatcher().bind(daemon, node.name());
      host.disturbMovesTo(node.name());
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

  static Arbitrary<HostEvent> onNode(String what, BiConsumer<Host, Node> action) {
    return onOneOf("node", what, host -> List.copyOf(host.nodes.values()), action);
  }

  private static <T> Arbitrary<HostEvent> onOneOf(
      String noun, String what, Function<Host, List<T>> choices, BiConsumer<Host, T> action) {
    return positions()
        .map(
            position ->
                new HostEvent(
                    noun + " " + what,
                    "#" + position,
                    host -> {
                      List<T> all = choices.apply(host);
                      if (!all.isEmpty()) {
                        action.accept(host, all.get(position % all.size()));
                      }
                      return !all.isEmpty();
                    }));
  }

  private static Arbitrary<Integer> positions() {
    return Arbitraries.integers().between(0, 23).withDistribution(RandomDistribution.uniform());
  }
}

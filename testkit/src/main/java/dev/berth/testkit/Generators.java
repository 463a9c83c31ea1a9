package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Builders;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/**
 * jqwik generators. Their values draw on a few labels, taints, ports and sizes, so that rules meet
 * and nodes fill up. They shrink towards few, plain nodes and pods. Later releases may generate
 * more kinds of values, so a seed is reproducible within one release.
 */
public final class Generators {
  private static final long GI = 1L << 30;
  private static final int MAX_STEPS = 120;

  private Generators() {}

  /**
   * Returns nodes named {@code node}, with up to nine cards. Rename them with {@link
   * Node#toBuilder(String)}.
   */
  public static Arbitrary<Node> nodes() {
    return Builders.withBuilder(() -> Node.builder("node"))
        .use(Arbitraries.of("8", "4", "32"))
        .in(Node.Builder::cpu)
        .use(Arbitraries.of("16Gi", "8Gi", "64Gi"))
        .in(Node.Builder::memory)
        .use(
            Combinators.combine(
                    Arbitraries.of(0, 1, 2, 4, 8), models(), Arbitraries.of("16Gi", "40Gi", "0"))
                .as((count, model, memory) -> Tuple.of(count, model, memory)))
        .in((node, cards) -> node.gpus(cards.get1(), cards.get2(), cards.get3()))
        .use(sometimes(5, Arbitraries.of(1, 63)))
        .in(
            (node, index) ->
                index.map(i -> node.gpu(Gpu.of(i, "A100").withMemory(24 * GI))).orElse(node))
        .use(onceIn(10))
        .in((node, failed) -> failed ? node.gpu(Gpu.of(0, "T4").withHealthy(false)) : node)
        .use(Arbitraries.of("", "a", "b", "c", "a", "b"))
        .in((node, zone) -> zone.isEmpty() ? node : node.label("zone", zone))
        .use(sometimes(2, Arbitraries.of("1", "2", "10")))
        .in((node, value) -> value.map(v -> node.label("generation", v)).orElse(node))
        .use(sometimes(5, Arbitraries.of(Taint.Effect.class)))
        .in((node, effect) -> effect.map(e -> node.taint(Taint.of("team", "ml", e))).orElse(node))
        .use(sometimes(3, Arbitraries.of("1", "4")))
        .in((node, amount) -> amount.map(a -> node.allocatable("rdma/hca", a)).orElse(node))
        .use(sometimes(5, Arbitraries.of(2, 5)))
        .in((node, slots) -> slots.map(node::pods).orElse(node))
        .use(onceIn(10))
        .in(Node.Builder::cordoned)
        .use(onceIn(10))
        .in(Node.Builder::unlimited)
        .build(Node.Builder::build);
  }

  /**
   * Returns {@link #nodes()} of which most have each of these labels, with one of its values.
   *
   * @throws IllegalArgumentException if a label has no values
   */
  public static Arbitrary<Node> nodes(Map<String, List<String>> labels) {
    return Combinators.combine(nodes(), labels(labels))
        .as((node, chosen) -> node.toBuilder().labels(chosen).build());
  }

  /**
   * Returns pods named {@code pod}, with any rules and claims. Rename them with {@link
   * Pod#withName}.
   */
  public static Arbitrary<Pod> pods() {
    return Builders.withBuilder(() -> Pod.builder("pod"))
        .use(Arbitraries.of("", "1", "250m", "2", "5"))
        .in((pod, cpu) -> cpu.isEmpty() ? pod : pod.cpu(cpu))
        .use(Arbitraries.of("", "1Gi", "3Gi", "9Gi"))
        .in((pod, memory) -> memory.isEmpty() ? pod : pod.memory(memory))
        .use(
            Arbitraries.frequencyOf(
                Tuple.of(3, gpuClaims().list().ofMaxSize(1)),
                Tuple.of(1, gpuClaims().list().ofMaxSize(3))))
        .in((pod, claims) -> addAll(pod, claims, pod::gpuClaim))
        .use(apps())
        .in((pod, app) -> pod.label("app", app))
        .use(onceIn(10))
        .in(
            (pod, other) ->
                other ? pod.namespace("prod").namespaceLabels(Map.of("env", "live")) : pod)
        .use(onceIn(10))
        .in((pod, asks) -> asks ? pod.request("rdma/hca", "1") : pod)
        .use(onceIn(10))
        .in((pod, selects) -> selects ? pod.nodeSelector("zone", "a") : pod)
        .use(Arbitraries.of(Pod.Kind.class))
        .in(Pod.Builder::kind)
        .use(Arbitraries.of(0, 0, 1, 1000, -1))
        .in(Pod.Builder::priority)
        .use(sometimes(7, nodeSelectors()))
        .in((pod, term) -> term.map(pod::nodeAffinity).orElse(pod))
        .use(sometimes(4, nodeSelectors()))
        .in((pod, term) -> term.map(t -> pod.preferNodes(t, 40)).orElse(pod))
        .use(sometimes(9, nodeSelectors()))
        .in(
            (pod, term) ->
                term.map(t -> pod.volumeAffinity(VolumeAffinity.of(List.of(t)))).orElse(pod))
        .use(sometimes(3, tolerations()))
        .in((pod, toleration) -> toleration.map(pod::toleration).orElse(pod))
        .use(sometimes(7, hostPorts()))
        .in((pod, port) -> port.map(pod::hostPort).orElse(pod))
        .use(sometimes(3, podAffinities().list().ofMaxSize(2)))
        .in((pod, terms) -> addAll(pod, terms.orElse(List.of()), pod::podAffinity))
        .use(sometimes(3, spreads().list().ofMaxSize(2)))
        .in((pod, spreads) -> addAll(pod, spreads.orElse(List.of()), pod::spread))
        .build(Pod.Builder::build);
  }

  /** Like {@link #nodes(Map)}, for {@link #pods()}. */
  public static Arbitrary<Pod> pods(Map<String, List<String>> labels) {
    return Combinators.combine(pods(), labels(labels))
        .as((pod, chosen) -> pod.toBuilder().labels(chosen).build());
  }

  /** Returns claims for whole cards, shares, memory or both, some of them for one model. */
  public static Arbitrary<GpuClaim> gpuClaims() {
    return Combinators.combine(
            Arbitraries.of(1, 1, 1, 2, 4),
            Arbitraries.of(1000, 1000, 500, 300, 600, 0),
            sometimes(4, Arbitraries.of(4 * GI, 10 * GI, 20 * GI)),
            sometimes(5, models()))
        .as(
            (count, share, memory, model) ->
                GpuClaim.of(count, share, memory.orElse(share == 0 ? 6 * GI : 0))
                    .withModels(model.stream().toList()));
  }

  /**
   * Returns histories for a new scheduler. The first event adds from {@code minNodes} to {@code
   * maxNodes} nodes; the rest are submissions, retries, dry runs, releases and facts. A history
   * uses few pod shapes, so that cached answers come into play.
   */
  public static Arbitrary<List<SchedulerEvent>> events(int minNodes, int maxNodes) {
    return events(minNodes, maxNodes, nodes(), pods());
  }

  /**
   * Like {@link #events(int, int)} with these nodes and pods, such as {@linkplain #nodes(Map) those
   * with your labels}. They get other names, and some pods other requests.
   */
  public static Arbitrary<List<SchedulerEvent>> events(
      int minNodes, int maxNodes, Arbitrary<Node> nodes, Arbitrary<Pod> pods) {
    if (minNodes < 1 || maxNodes < minNodes) {
      throw new IllegalArgumentException(
          "nodes are %d to %d; use a range that starts at 1 or more".formatted(minNodes, maxNodes));
    }
    // Steps refer to nodes and pods by number, so that each part can shrink by itself.
    Arbitrary<Integer> numbers =
        Arbitraries.integers().between(0, 9999).withDistribution(RandomDistribution.uniform());
    Arbitrary<SchedulerHistory.Step> steps =
        Combinators.combine(
                Arbitraries.of(SchedulerHistory.Action.class),
                Arbitraries.of(false, true),
                numbers,
                numbers)
            .as(
                (action, submits, what, where) ->
                    new SchedulerHistory.Step(
                        submits ? SchedulerHistory.Action.SCHEDULE : action, what, where));
    return Combinators.combine(
            nodes.list().ofMinSize(1).ofMaxSize(5),
            Arbitraries.integers().between(minNodes, maxNodes),
            pods.list().ofMinSize(1).ofMaxSize(6),
            steps.list().ofMaxSize(MAX_STEPS).withSizeDistribution(RandomDistribution.uniform()))
        .as(
            (kinds, count, shapes, chosen) ->
                new SchedulerHistory(kinds, count, shapes).events(chosen))
        .withoutEdgeCases();
  }

  private static Arbitrary<Map<String, String>> labels(Map<String, List<String>> labels) {
    Builders.BuilderCombinator<Map<String, String>> chosen = Builders.withBuilder(TreeMap::new);
    // Sorted, since Map.of has another order in each run, and a seed must give the same values.
    for (String key : new TreeSet<>(labels.keySet())) {
      List<String> values = List.copyOf(labels.getOrDefault(key, List.of()));
      if (values.isEmpty()) {
        throw new IllegalArgumentException(
            "label \"" + key + "\" has no values; give at least one");
      }
      chosen =
          chosen
              .use(Arbitraries.of(values).optional(0.75))
              .inSetter((all, value) -> value.ifPresent(present -> all.put(key, present)));
    }
    return chosen.build();
  }

  private static <T> Pod.Builder addAll(Pod.Builder pod, List<T> values, Consumer<T> add) {
    values.forEach(add);
    return pod;
  }

  private static Arbitrary<Selector> nodeSelectors() {
    Selector any = Selector.any();
    return Arbitraries.of(
        Selector.of("zone", "a"),
        any.and("zone", Selector.Operator.NOT_IN, List.of("a")),
        any.and("zone", Selector.Operator.EXISTS, List.of()),
        any.and("generation", Selector.Operator.DOES_NOT_EXIST, List.of()),
        any.and("generation", Selector.Operator.GREATER_THAN, List.of("1")),
        any.and("generation", Selector.Operator.LESS_THAN, List.of("10")),
        any.and(Selector.NODE_NAME, Selector.Operator.NOT_IN, List.of("n0")));
  }

  private static Arbitrary<Selector> podSelectors() {
    return Arbitraries.of(
        Selector.of("app", "web"),
        Selector.of("app", "db"),
        Selector.any().and("app", Selector.Operator.IN, List.of("web", "db")),
        Selector.any().and("app", Selector.Operator.NOT_IN, List.of("db")),
        Selector.any());
  }

  private static Arbitrary<Toleration> tolerations() {
    return Arbitraries.of(
        Toleration.everything(),
        Toleration.of("team"),
        Toleration.of("team", "web"),
        Toleration.of("team", "ml").withEffect(Taint.Effect.NO_SCHEDULE));
  }

  private static Arbitrary<HostPort> hostPorts() {
    return Arbitraries.of(
        HostPort.of(80),
        HostPort.of(80, "UDP", ""),
        HostPort.of(80, "TCP", "10.0.0.1"),
        HostPort.of(80, "TCP", "10.0.0.2"));
  }

  private static Arbitrary<PodAffinity> podAffinities() {
    Arbitrary<Boolean> flags = Arbitraries.of(false, true);
    return Combinators.combine(podSelectors(), topologyKeys(), flags, flags, onceIn(10), onceIn(10))
        .as(
            (pods, key, anti, soft, named, selected) -> {
              PodAffinity term =
                  anti ? PodAffinity.awayFrom(pods, key) : PodAffinity.beside(pods, key);
              term = named ? term.withNamespaces(List.of("prod")) : term;
              term = selected ? term.withNamespaceSelector(Selector.of("env", "live")) : term;
              return soft ? term.preferred(50) : term;
            });
  }

  private static Arbitrary<Spread> spreads() {
    Arbitrary<Boolean> flags = Arbitraries.of(false, true);
    return Combinators.combine(
            podSelectors(), topologyKeys(), Arbitraries.of(1, 2), flags, flags, flags, onceIn(10))
        .as(
            (pods, key, skew, soft, taints, everyNode, many) ->
                Spread.of(pods, key, skew)
                    .withRequired(!soft)
                    .withHonorTaints(taints)
                    .withHonorNodeAffinity(!everyNode)
                    .withMinDomains(many ? 3 : 1));
  }

  private static Arbitrary<String> topologyKeys() {
    return Arbitraries.of(Node.HOSTNAME, "zone");
  }

  private static Arbitrary<String> apps() {
    return Arbitraries.of("web", "db");
  }

  private static Arbitrary<String> models() {
    return Arbitraries.of("T4", "A100");
  }

  static Arbitrary<Boolean> onceIn(int times) {
    return Arbitraries.frequency(Tuple.of(times - 1, false), Tuple.of(1, true));
  }

  /** Gives a value one time in {@code times}, and shrinks to none. */
  private static <T> Arbitrary<Optional<T>> sometimes(int times, Arbitrary<T> values) {
    return values.optional(1.0 / times);
  }
}

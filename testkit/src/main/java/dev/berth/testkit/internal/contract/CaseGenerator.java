package dev.berth.testkit.internal.contract;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomGenerator;

/**
 * Makes the random cases of a contract test from these nodes, pods and labels.
 *
 * @param ownNodes whether the user gave the nodes, so that no others may be added
 * @param ownPods the same for the pods
 */
public record CaseGenerator(
    Arbitrary<Node> nodes,
    Arbitrary<Pod> pods,
    Map<String, List<String>> nodeLabels,
    Map<String, List<String>> podLabels,
    boolean ownNodes,
    boolean ownPods) {
  private static final int GENERATOR_SIZE = 1000;
  private static final int MAX_NODES = 5;
  private static final int MAX_RUNNING = 10;
  private static final int MAX_PODS = 4;
  private static final int MAX_DRAWS = 20;
  private static final int LONG_HISTORY = 300;
  private static final int CASES_A_LONG_HISTORY = 50;
  private static final List<Integer> CARD_COUNTS = List.of(1, 2, 3, 4, 5, 6, 7, 8, 16);
  private static final int CASES_A_CARD_COUNT = 4;

  public CaseGenerator withNodes(Arbitrary<Node> other) {
    return new CaseGenerator(other, pods, nodeLabels, podLabels, true, ownPods);
  }

  public CaseGenerator withPods(Arbitrary<Pod> other) {
    return new CaseGenerator(nodes, other, nodeLabels, podLabels, ownNodes, true);
  }

  public CaseGenerator withNodeLabel(String key, List<String> values) {
    return new CaseGenerator(
        nodes, pods, plus(nodeLabels, key, values), podLabels, ownNodes, ownPods);
  }

  public CaseGenerator withPodLabel(String key, List<String> values) {
    return new CaseGenerator(
        nodes, pods, nodeLabels, plus(podLabels, key, values), ownNodes, ownPods);
  }

  Supplier<ContractCase> cases(Random random) {
    RandomGenerator<Node> anyNode = nodes.generator(GENERATOR_SIZE);
    RandomGenerator<Pod> anyPod = pods.generator(GENERATOR_SIZE);
    AtomicInteger untilLongHistory = new AtomicInteger();
    AtomicInteger made = new AtomicInteger();
    return () -> {
      Set<String> names = new HashSet<>();
      List<Node> cluster = new ArrayList<>();
      Node kind = anyNode.next(random).value();
      for (int left = 1 + random.nextInt(MAX_NODES); left > 0; left--) {
        cluster.add(
            kind.toBuilder(unused(kind.name(), names)).labels(some(nodeLabels, random)).build());
        // Repeat a node half the time, since a NodeRange needs equal ones.
        kind = random.nextBoolean() ? kind : anyNode.next(random).value();
      }
      Supplier<Pod> nextPod = () -> dressed(anyPod.next(random).value(), names, random);
      List<Pod> asked = Stream.generate(nextPod).limit(1 + random.nextInt(MAX_PODS)).toList();
      ContractCase testCase =
          new ContractCase(cluster, load(cluster, nextPod, random), asked, asked.size());
      int number = made.incrementAndGet();
      if (!ownPods && number % CASES_A_CARD_COUNT == 0) {
        int cards = CARD_COUNTS.get(number / CASES_A_CARD_COUNT % CARD_COUNTS.size());
        return withWholeCards(testCase, cards, names, random);
      }
      if (random.nextInt(6) == 0) {
        return overfull(testCase, unused("oversized", names), nextPod, random);
      }
      // Some plugins learn only after many submissions, and that shows only where a pod fits.
      if (untilLongHistory.decrementAndGet() > 0
          || !(testCase.scheduler().dryRun(asked.get(0)) instanceof Placed)) {
        return testCase;
      }
      untilLongHistory.set(CASES_A_LONG_HISTORY);
      return new ContractCase(cluster, testCase.running(), asked, LONG_HISTORY);
    };
  }

  private Pod dressed(Pod drawn, Set<String> names, Random random) {
    Pod pod = drawn.toBuilder().labels(some(podLabels, random)).build();
    return Gangs.joined(
        pod.withName(unused(pod.name(), names)), drawn.gang().or(() -> Gangs.sometimes(random)));
  }

  /** Asks about a pod of so many cards, and adds a node for it, since few drawn ones have room. */
  private ContractCase withWholeCards(
      ContractCase testCase, int cards, Set<String> names, Random random) {
    List<Node> cluster = new ArrayList<>(testCase.nodes());
    if (!ownNodes) {
      cluster.add(
          Node.builder(unused("node", names))
              .cpu("32")
              .memory("64Gi")
              .gpus(Math.max(8, cards), "A100", "40Gi")
              .labels(some(nodeLabels, random))
              .build());
    }
    Pod pod = Pod.builder("pod").cpu("1").memory("1Gi").label("app", "web").gpus(cards).build();
    return new ContractCase(cluster, testCase.running(), List.of(dressed(pod, names, random)), 1);
  }

  /**
   * Overfills the first node in one resource, and asks about a pod that fits there all the same.
   */
  private static ContractCase overfull(
      ContractCase testCase, String name, Supplier<Pod> pods, Random random) {
    Node node = testCase.nodes().get(0);
    Resource resource = random.nextBoolean() ? Resource.CPU : Resource.MEMORY;
    long amount = Math.min(Resources.MAX, node.allocatable().get(resource) * 2);
    List<ContractCase.Running> running = new ArrayList<>(testCase.running());
    running.add(
        new ContractCase.Running(Pod.builder(name).request(resource, amount).build(), node.name()));
    Scheduler scheduler = new ContractCase(testCase.nodes(), running, List.of(), 0).scheduler();
    List<Pod> asked =
        Stream.generate(pods)
            .limit(MAX_DRAWS)
            .filter(pod -> scheduler.dryRun(pod, List.of(node.name())) instanceof Placed)
            .limit(1)
            .toList();
    return asked.isEmpty() ? testCase : new ContractCase(testCase.nodes(), running, asked, 1);
  }

  private static List<ContractCase.Running> load(
      List<Node> cluster, Supplier<Pod> pods, Random random) {
    Scheduler scheduler = Scheduler.builder().build();
    cluster.forEach(scheduler::putNode);
    List<ContractCase.Running> running = new ArrayList<>();
    for (int left = random.nextInt(MAX_RUNNING + 1); left > 0; left--) {
      Pod pod = pods.get();
      String node = cluster.get(random.nextInt(cluster.size())).name();
      if (scheduler.dryRun(pod, List.of(node)) instanceof Placed) {
        scheduler.bind(pod, node);
        running.add(new ContractCase.Running(pod, node));
      }
    }
    return running;
  }

  private static String unused(String name, Set<String> taken) {
    String free = name;
    for (int number = 2; !taken.add(free); number++) {
      free = name + "-" + number;
    }
    return free;
  }

  private static Map<String, String> some(Map<String, List<String>> labels, Random random) {
    Map<String, String> chosen = new LinkedHashMap<>();
    labels.forEach(
        (key, values) -> {
          if (random.nextInt(4) > 0) {
            chosen.put(key, values.get(random.nextInt(values.size())));
          }
        });
    return chosen;
  }

  private static Map<String, List<String>> plus(
      Map<String, List<String>> labels, String key, List<String> values) {
    Map<String, List<String>> more = new TreeMap<>(labels);
    more.put(key, values);
    return more;
  }
}

package dev.berth.benchmarks.busy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Draws the nodes, pods and jobs of a busy cluster. Hardly two of them are alike. */
final class BusyWorkload {
  static final int CARDS = 8;
  static final int TEAMS = 200;
  static final int TEAMS_PER_ORG = 10;

  private static final List<String> MODELS = List.of("H100", "A100", "L40S", "H200");
  private static final String MODEL = "nvidia.com/gpu.product";
  private static final int RACK = 16;
  private static final int USERS_PER_TEAM = 5;

  final SplittableRandom random;
  final int nodes;

  /** A block has one model of card. */
  final int blockSize;

  private final boolean withUsers;
  private int named;

  BusyWorkload(BusyOptions options) {
    random = new SplittableRandom(options.seed());
    nodes = options.nodes();
    withUsers = options.sharing();
    blockSize = Math.min(1_250, nodes / MODELS.size());
  }

  String newName() {
    return "job" + named++;
  }

  static String nodeName(int index) {
    return "node" + index;
  }

  static String queueOf(int team) {
    return "org" + team / TEAMS_PER_ORG + ".team" + team;
  }

  String modelOf(int node) {
    return MODELS.get(node / blockSize % MODELS.size());
  }

  String anyModel() {
    return MODELS.get(random.nextInt(MODELS.size()));
  }

  Node node(int index) {
    Node.Builder node =
        Node.builder(nodeName(index))
            .gpus(CARDS, modelOf(index))
            .pods(110)
            .allocatable(Resource.CPU, random.nextInt(955, 959) * 100L)
            .allocatable(Resource.MEMORY, (1_000L << 30) - random.nextInt(64) * 4_096L)
            .label(Node.HOSTNAME, nodeName(index))
            .label(MODEL, modelOf(index))
            .label("block", "block" + index / blockSize)
            .label("rack", "rack" + index / blockSize + "-" + index % blockSize / RACK)
            .taint(Taint.of("nvidia.com/gpu", "present", Taint.Effect.NO_SCHEDULE));
    IntStream.range(0, 26)
        .forEach(i -> node.label("feature/" + i, "value" + random.nextInt(1 + i % 3)));
    if (index % 10 == 9) {
      node.taint(Taint.of("spot", "true", Taint.Effect.NO_SCHEDULE));
    }
    return node.build();
  }

  /** One card for half of the pods, and 2, 4 or 8 for the rest. */
  int cards() {
    return random.nextBoolean() ? 1 : 2 << random.nextInt(3);
  }

  int priority() {
    int percentile = random.nextInt(100);
    return percentile >= 95 ? 100 : percentile >= 70 ? 10 : 0;
  }

  /** One pod for 85% of the jobs, 2 to 8 for 12%, 16 or 32 for 2.5%, and 64 to 256 for the rest. */
  int members() {
    double percentile = random.nextDouble(100);
    int members =
        percentile >= 99.5
            ? 64 << random.nextInt(3)
            : percentile >= 97
                ? 16 << random.nextInt(2)
                : percentile >= 85 ? 2 << random.nextInt(3) : 1;
    return Math.min(members, nodes / 16);
  }

  Pod.Builder podWithoutRules(String name, int cards) {
    return Pod.builder(name)
        .gpus(cards)
        .request(Resource.CPU, cards * 500L * random.nextInt(8, 23))
        .request(Resource.MEMORY, ((long) cards * random.nextInt(32, 112)) << 30)
        .toleration(Toleration.of("nvidia.com/gpu"));
  }

  /**
   * Of ten, six select the model, three tolerate spot nodes and two prefer to be apart from their
   * own job.
   */
  Pod pod(String name, int cards, String model) {
    Pod.Builder pod =
        podWithoutRules(name, cards).label("job", name).label("app", "app" + random.nextInt(300));
    if (random.nextInt(10) < 6) {
      pod.nodeSelector(MODEL, model);
    }
    if (random.nextInt(10) < 3) {
      pod.toleration(Toleration.of("spot"));
    }
    if (random.nextInt(10) < 2) {
      pod.podAffinity(PodAffinity.awayFrom(Selector.of("job", name), Node.HOSTNAME).preferred(50));
    }
    return pod.build();
  }

  /**
   * The members of a gang take whole nodes. With {@code mayNeedARack}, a third of the small gangs
   * require one rack.
   */
  Gang.Builder job(int team, int members, int cards, String model, boolean mayNeedARack) {
    Pod template = pod(newName(), members == 1 ? cards : CARDS, model);
    Gang.Builder job =
        Gang.builder(template.name())
            .queue(queueOf(team))
            .user(withUsers ? "user" + team + "-" + named % USERS_PER_TEAM : "")
            .minMember(members)
            .runtime(Duration.ofMinutes(random.nextInt(30, 750)));
    for (int i = 0; i < members; i++) {
      String name = template.name() + "-" + i;
      job.member(template.withName(name).toBuilder().label("pod-name", name).build());
    }
    if (members == 1) {
      return job;
    }
    return members > 8
        ? job.within("block")
        : mayNeedARack && random.nextInt(3) == 0 ? job.within("rack") : job.near("rack");
  }

  Gang.Builder anyJob(int team) {
    return job(team, members(), cards(), anyModel(), true);
  }

  /** Removes a random element. */
  <T> T takeAny(List<T> list) {
    Collections.swap(list, random.nextInt(list.size()), list.size() - 1);
    return list.remove(list.size() - 1);
  }
}

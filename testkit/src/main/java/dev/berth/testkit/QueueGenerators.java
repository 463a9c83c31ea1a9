package dev.berth.testkit;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomDistribution;

/** Small trees of queues and gangs for them, in amounts that collide often. */
public final class QueueGenerators {
  /** The full names of the leaves that every generated tree has, and the empty name. */
  public static final List<String> LEAVES = List.of("p.a", "p.b", "p.r.x", "p.r.y", "q", "");

  private QueueGenerators() {}

  /** Trees with guarantees of cards alone, and maximums of cards and cpu. */
  public static Arbitrary<List<Queue>> trees() {
    return Arbitraries.randomValue(random -> tree(random, false));
  }

  /** Like {@link #trees}, with guarantees of cpu as well. */
  public static Arbitrary<List<Queue>> treesWithMixedGuarantees() {
    return Arbitraries.randomValue(random -> tree(random, true));
  }

  /** Up to 40 gangs with distinct names, each for one of {@link #LEAVES}. */
  public static Arbitrary<List<Gang>> gangs() {
    return Arbitraries.longs()
        .list()
        .ofMaxSize(40)
        .withSizeDistribution(RandomDistribution.uniform())
        .map(
            seeds ->
                IntStream.range(0, seeds.size())
                    .mapToObj(i -> gang("g" + i, new Random(31 * seeds.get(i) + 1_000_003L * i)))
                    .toList());
  }

  /** One to six nodes in two racks. */
  public static Arbitrary<List<Node>> nodes() {
    return Arbitraries.of(2, 4, 8)
        .list()
        .ofMinSize(1)
        .ofMaxSize(6)
        .map(
            cards ->
                IntStream.range(0, cards.size()).mapToObj(i -> node(i, cards.get(i))).toList());
  }

  private static Node node(int index, int cards) {
    return Node.builder("n" + index)
        .cpu("32")
        .gpus(cards, "A100")
        .label("rack", "r" + index % 2)
        .build();
  }

  private static List<Queue> tree(Random random, boolean mixed) {
    Queue inner = queue("r", random, mixed, queue("x", random, mixed), queue("y", random, mixed));
    return List.of(
        queue("p", random, mixed, queue("a", random, mixed), queue("b", random, mixed), inner),
        queue("q", random, mixed));
  }

  private static Queue queue(String name, Random random, boolean mixed, Queue... children) {
    Queue.Builder queue = Queue.builder(name).weight(1 + random.nextInt(3));
    int cards = random.nextInt(9);
    int cpus = random.nextInt(24);
    if (random.nextInt(children.length == 0 ? 3 : 8) < 2) {
      queue.guaranteed("gpu", "" + cards);
    }
    if (mixed && random.nextBoolean()) {
      queue.guaranteed("cpu", "" + cpus);
    }
    if (random.nextInt(3) == 0) {
      queue.max("gpu", "" + (cards + random.nextInt(12)));
    }
    if (random.nextInt(6) == 0) {
      queue.max("cpu", "" + (cpus + random.nextInt(24)));
    }
    Stream.of(children).forEach(queue::child);
    return queue.build();
  }

  private static Gang gang(String name, Random random) {
    Pod pod =
        Pod.builder(name)
            .cpu("" + (1 + random.nextInt(8)))
            .request("gpu", List.of("0", "0.5", "1", "1", "2", "4").get(random.nextInt(6)))
            .kind(random.nextInt(8) == 0 ? Pod.Kind.SERVICE : Pod.Kind.BATCH)
            .build();
    int members = random.nextBoolean() ? 1 : 1 + random.nextInt(4);
    Gang.Builder gang =
        Gang.builder(name)
            .members(members, pod)
            .queue(LEAVES.get(random.nextInt(LEAVES.size())))
            .priority(random.nextInt(3));
    if (random.nextInt(4) == 0) {
      gang.minMember(1 + random.nextInt(members));
    }
    if (random.nextInt(5) == 0) {
      gang.within("rack");
    }
    if (random.nextBoolean()) {
      gang.runtime(Duration.ofMinutes(1 + random.nextInt(10)));
    }
    return gang.build();
  }
}

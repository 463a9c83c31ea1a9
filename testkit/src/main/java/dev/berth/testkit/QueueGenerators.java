package dev.berth.testkit;

import static dev.berth.testkit.DispatchGenerators.sometimes;
import static dev.berth.testkit.Generators.onceIn;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Builders;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/**
 * jqwik generators of small trees of queues and gangs for them, in amounts that collide often. They
 * shrink towards queues without guarantees or maximums, and few, lone pods. Later releases may
 * generate more kinds of values.
 */
public final class QueueGenerators {
  /** The full names of the leaves that every generated tree has, and the empty name. */
  static final List<String> LEAVES = List.of("p.a", "p.b", "p.r.x", "p.r.y", "q", "");

  /** The empty name is nobody. */
  static final List<String> USERS = List.of("ana", "bo", "cy", "");

  private QueueGenerators() {}

  /** Returns top-level queues with guarantees of cards alone, and maximums of cards and cpu. */
  public static Arbitrary<List<Queue>> trees() {
    return trees(false);
  }

  /** Like {@link #trees()}, with guarantees of cpu as well. */
  public static Arbitrary<List<Queue>> treesWithMixedGuarantees() {
    return trees(true);
  }

  /** Like {@link #trees()}, with limits by card model and for each user as well. */
  public static Arbitrary<List<Queue>> treesWithModelsAndUsers() {
    return withUsers(withModels(trees()));
  }

  /** A guarantee of a model stands beside that of {@code gpu}, or in its place. */
  static Arbitrary<List<Queue>> withModels(Arbitrary<List<Queue>> trees) {
    return changed(
        trees,
        (queue, random) -> {
          Resources guaranteed = queue.guaranteed();
          Resources max = queue.max();
          for (String model : List.of("A100", "V100")) {
            long cards = random.nextLong(guaranteed.get(Resource.GPU) / Gpu.WHOLE + 1);
            if (guaranteed.has(Resource.GPU) && random.nextBoolean()) {
              guaranteed = guaranteed.with(Resource.gpu(model), cards * Gpu.WHOLE);
            }
            if (random.nextInt(5) == 0) {
              max = max.with(Resource.gpu(model), (cards + random.nextInt(12)) * Gpu.WHOLE);
            }
          }
          return Queue.builder(queue.name())
              .weight(queue.weight())
              .guaranteed(random.nextBoolean() ? guaranteed : guaranteed.without(Resource.GPU))
              .max(max);
        });
  }

  static Arbitrary<List<Queue>> withUsers(Arbitrary<List<Queue>> trees) {
    return changed(
        trees,
        (queue, random) -> {
          Queue.Builder limited =
              Queue.builder(queue.name())
                  .weight(queue.weight())
                  .guaranteed(queue.guaranteed())
                  .max(queue.max());
          return switch (random.nextInt(8)) {
            case 0, 1 -> limited.maxPerUser("gpu", String.valueOf(1 + random.nextInt(10)));
            case 2 -> limited.maxPerUser("gpu/A100", String.valueOf(1 + random.nextInt(8)));
            case 3, 4 -> limited.maxGangsPerUser(1 + random.nextInt(3));
            default -> limited;
          };
        });
  }

  /** A change gives a queue's terms without its children. */
  private static Arbitrary<List<Queue>> changed(
      Arbitrary<List<Queue>> trees, BiFunction<Queue, Random, Queue.Builder> change) {
    return Combinators.combine(
            trees, Arbitraries.longs().withDistribution(RandomDistribution.uniform()))
        .as((tree, seed) -> changed(tree, change, new Random(seed)))
        .withoutEdgeCases();
  }

  private static List<Queue> changed(
      List<Queue> level, BiFunction<Queue, Random, Queue.Builder> change, Random random) {
    List<Queue> queues = new ArrayList<>();
    for (Queue queue : level) {
      Queue.Builder copy = change.apply(queue, random);
      queue.minRuntime().ifPresent(copy::minRuntime);
      changed(queue.children(), change, random).forEach(copy::child);
      queues.add(copy.build());
    }
    return queues;
  }

  /** Returns up to 40 gangs with distinct names, each for a leaf of those trees or for no queue. */
  public static Arbitrary<List<Gang>> gangs() {
    return gang()
        .list()
        .ofMaxSize(40)
        .withSizeDistribution(RandomDistribution.uniform())
        .map(
            gangs ->
                IntStream.range(0, gangs.size())
                    .mapToObj(i -> DispatchGenerators.renamed(gangs.get(i), "g" + i))
                    .toList())
        .withoutEdgeCases();
  }

  /** Returns one to six nodes in two racks. */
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

  private static Arbitrary<List<Queue>> trees(boolean mixed) {
    Arbitrary<Queue> inner = queue("r", mixed, List.of(leaf("x", mixed), leaf("y", mixed)));
    Arbitrary<Queue> outer = queue("p", mixed, List.of(leaf("a", mixed), leaf("b", mixed), inner));
    return Combinators.combine(outer, leaf("q", mixed))
        .as((p, q) -> List.of(p, q))
        .withoutEdgeCases();
  }

  private static Arbitrary<Queue> leaf(String name, boolean mixed) {
    return queue(name, mixed, List.of());
  }

  private static Arbitrary<Queue> queue(
      String name, boolean mixed, List<Arbitrary<Queue>> children) {
    Arbitrary<Boolean> cardsGuaranteed =
        children.isEmpty()
            ? Arbitraries.frequency(Tuple.of(1, false), Tuple.of(2, true))
            : onceIn(4);
    Builders.BuilderCombinator<Queue.Builder> queue =
        Builders.withBuilder(() -> Queue.builder(name))
            .use(Arbitraries.of(1, 2, 3))
            .in((builder, weight) -> builder.weight(weight))
            .use(limits("gpu", below(9), cardsGuaranteed, sometimes(3, below(12))))
            .in((builder, limits) -> limits.apply(builder))
            .use(
                limits(
                    "cpu",
                    below(24),
                    mixed ? onceIn(2) : Arbitraries.just(false),
                    sometimes(6, below(24))))
            .in((builder, limits) -> limits.apply(builder));
    for (Arbitrary<Queue> child : children) {
      queue = queue.use(child).in(Queue.Builder::child);
    }
    return queue.build(Queue.Builder::build).withoutEdgeCases();
  }

  /** A maximum lies some headroom above the amount that may be guaranteed. */
  private static Arbitrary<UnaryOperator<Queue.Builder>> limits(
      String resource,
      List<Integer> amounts,
      Arbitrary<Boolean> guaranteed,
      Arbitrary<Optional<Integer>> headroom) {
    return Combinators.combine(Arbitraries.of(amounts), guaranteed, headroom)
        .as(
            (amount, promised, more) ->
                queue -> {
                  more.ifPresent(above -> queue.max(resource, String.valueOf(amount + above)));
                  return promised ? queue.guaranteed(resource, String.valueOf(amount)) : queue;
                });
  }

  private static List<Integer> below(int bound) {
    return IntStream.range(0, bound).boxed().toList();
  }

  private static Arbitrary<Gang> gang() {
    Arbitrary<Pod> pods =
        Combinators.combine(
                Arbitraries.of(below(8)), Arbitraries.of("1", "0", "0.5", "1", "2", "4"), onceIn(8))
            .as(
                (cpus, cards, service) ->
                    Pod.builder("pod")
                        .cpu(String.valueOf(1 + cpus))
                        .request("gpu", cards)
                        .kind(service ? Pod.Kind.SERVICE : Pod.Kind.BATCH)
                        .build());
    Arbitrary<Integer> sizes =
        Arbitraries.frequency(Tuple.of(5, 1), Tuple.of(1, 2), Tuple.of(1, 3), Tuple.of(1, 4));
    return Builders.withBuilder(() -> Gang.builder("gang"))
        .use(Combinators.combine(pods, sizes, sometimes(4, below(12))).as(Tuple::of))
        .in(
            (gang, members) -> {
              members.get3().ifPresent(number -> gang.minMember(1 + number % members.get2()));
              return gang.members(members.get2(), members.get1());
            })
        .use(Arbitraries.of(LEAVES))
        .in(Gang.Builder::queue)
        .use(Arbitraries.of(0, 1, 2))
        .in(Gang.Builder::priority)
        .use(onceIn(5))
        .in((gang, local) -> local ? gang.within("rack") : gang)
        .use(sometimes(2, below(10)))
        .in((gang, time) -> time.map(m -> gang.runtime(Duration.ofMinutes(m + 1L))).orElse(gang))
        .build(Gang.Builder::build)
        .withoutEdgeCases();
  }
}

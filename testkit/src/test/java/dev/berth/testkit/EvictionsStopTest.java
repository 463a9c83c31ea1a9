package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;

/** Queues that are guaranteed different resources, on nodes where either may run short. */
class EvictionsStopTest {
  private static final List<String> LEAVES = List.of("p.a", "p.r.x", "p.r.y", "q");

  @Property(seed = "1", tries = 300, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
  void thoughEveryVictimComesBack(@ForAll long seed) {
    Random random = new Random(seed);
    Queue inner = queue("r", random, queue("x", random), queue("y", random));
    List<Queue> tree = List.of(queue("p", random, queue("a", random), inner), queue("q", random));
    List<Node> nodes =
        IntStream.rangeClosed(0, random.nextInt(3))
            .mapToObj(i -> Node.builder("n" + i).cpu("10").gpus(4, "A100").build())
            .toList();
    QueueRun run = new QueueRun(tree, nodes);
    run.victimsComeBack = true;
    for (int i = 0; i < 6 + 3 * nodes.size(); i++) {
      run.submit(DispatchGenerators.renamed(gang(random), "g" + i));
      run.now = run.now.plusSeconds(random.nextInt(4000));
      run.settle();
    }
    // Holds begin, pause and move meanwhile.
    passDays(run, 1);
    List<String> settled = run.decisions();
    passDays(run, 1);
    assertThat(run.decisions()).isEqualTo(settled);
    Statistics.collect(settled.stream().anyMatch(action -> action.contains("RECLAIM")));
    Statistics.coverage(reclaimed -> reclaimed.check(true).percentage(part -> part > 30));
  }

  private static void passDays(QueueRun run, int days) {
    for (int i = 0; i < 2 * days; i++) {
      run.now = run.now.plus(Duration.ofHours(12));
      run.settle();
    }
  }

  private static Queue queue(String name, Random random, Queue... children) {
    Queue.Builder queue = Queue.builder(name);
    int listed = children.length > 0 && random.nextInt(3) > 0 ? 0 : random.nextInt(4);
    if ((listed & 1) != 0) {
      queue.guaranteed("gpu", String.valueOf(random.nextInt(5)));
    }
    if ((listed & 2) != 0) {
      queue.guaranteed("cpu", String.valueOf(random.nextInt(11)));
    }
    if (random.nextInt(8) == 0) {
      queue.max("gpu", String.valueOf(4 + random.nextInt(3)));
    }
    List.of(children).forEach(queue::child);
    return queue.build();
  }

  private static Gang gang(Random random) {
    int members = 1 + random.nextInt(random.nextBoolean() ? 1 : 3);
    Pod pod =
        Pod.builder("pod")
            .gpus(random.nextInt(3))
            .cpu(String.valueOf(1 + random.nextInt(5)))
            .build();
    return Gang.builder("gang")
        .members(members, pod)
        .minMember(1 + random.nextInt(members))
        .queue(SoakEvents.pick(LEAVES, random))
        .priority(random.nextInt(3) / 2)
        .build();
  }
}

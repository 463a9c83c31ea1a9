package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Small clusters in which each eviction alone looks fair, and together they would never stop. */
class EvictionLoopsTest {
  private static QueueRun run(String cards, String cpus) {
    List<Queue> tree =
        Stream.of("a", "b")
            .map(
                name ->
                    Queue.builder(name).guaranteed("gpu", cards).guaranteed("cpu", cpus).build())
            .toList();
    QueueRun run = new QueueRun(tree, List.of(Node.builder("n").cpu("10").gpus(8, "A100").build()));
    run.victimsComeBack = true;
    return run;
  }

  private static void submit(QueueRun run, String name, int priority, int cards, String cpus) {
    Pod pod = Pod.builder(name + "-0").gpus(cards).cpu(cpus).build();
    run.submit(
        Gang.builder(name).member(pod).queue(name.substring(0, 1)).priority(priority).build());
    run.settle();
  }

  @Test
  void reclaimedRoom_isNotHandedToABorrowerOfTheSameQueue() {
    QueueRun run = run("5", "5");
    submit(run, "a.large", 1, 8, "1");
    submit(run, "b.large", 1, 8, "1");
    submit(run, "b.small", 0, 5, "1");
    submit(run, "a.small", 0, 5, "1");

    assertThat(run.startedAt).containsOnlyKeys("a.large", "b.small");

    submit(run, "b.urgent", 1, 5, "1");

    assertThat(run.startedAt).containsOnlyKeys("a.large", "b.small", "b.urgent");
  }

  @Test
  void gangsThatBothBorrowCards_doNotReclaimEachOthersGuaranteedCpu() {
    QueueRun run = run("1", "6");
    submit(run, "a", 0, 2, "6");
    submit(run, "b", 0, 2, "6");

    assertThat(run.startedAt).containsOnlyKeys("a");
  }
}

package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.testkit.internal.oracle.Placements;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;

/** A dispatcher with default settings, in which one-card jobs without run times always wait. */
final class SmallJobStream {
  static final int CARDS_A_NODE = 4;
  static final int LONGEST_HOURS = 6;
  private static final int BACKLOG = 2;

  private record End(Instant time, String gang) {}

  final Dispatcher dispatcher;
  Instant now = Instant.EPOCH;

  /** What idle cards could have done for the waiting jobs, in the time of one card. */
  Duration idle = Duration.ZERO;

  private final Random random;
  private final Set<String> waiting = new HashSet<>();
  private final PriorityQueue<End> ends =
      new PriorityQueue<>(Comparator.comparing(End::time).thenComparing(End::gang));
  private int submitted;

  /** Half of the streams have the queues "a" and "b". */
  SmallJobStream(int nodes, Random random) {
    this.random = random;
    Dispatcher.Builder builder = Dispatcher.builder();
    if (random.nextBoolean()) {
      builder.queues(Queues.of(List.of(Queue.builder("a").build(), Queue.builder("b").build())));
    }
    dispatcher = builder.build();
    for (int i = 0; i < nodes; i++) {
      dispatcher.putNode(Node.builder("n" + i).gpus(CARDS_A_NODE, "A100").build());
    }
  }

  /** Submits a gang that never ends once it has started. */
  void submit(String name, int members, Pod.Builder pod) {
    Gang.Builder gang = Gang.builder(name).members(members, pod.build());
    if (dispatcher.queues().isPresent()) {
      gang.queue(random.nextBoolean() ? "a" : "b");
    }
    dispatcher.submit(DispatchGenerators.renamed(gang.build(), name));
  }

  boolean runs(String gang) {
    return dispatcher.placement(gang + "-0").filter(Placements::isLive).isPresent();
  }

  /** Fills the cluster, and then goes on to the next end of a job or deadline. */
  void step() {
    do {
      while (waiting.size() < BACKLOG) {
        String name = "small" + submitted++;
        waiting.add(name);
        submit(name, 1, Pod.builder(name).gpus(1));
      }
      dispatcher.dispatch(now).forEach(this::obey);
    } while (waiting.size() < BACKLOG);
    Instant next = dispatcher.nextDeadline().orElse(Instant.MAX);
    next = ends.isEmpty() || next.isBefore(ends.element().time()) ? next : ends.element().time();
    assertThat(next).as("the next time that anything happens").isBefore(Instant.MAX);
    ClusterView cluster = dispatcher.snapshot();
    long busy =
        cluster.placements().stream()
            .filter(Placements::isLive)
            .mapToInt(pod -> pod.gpus().size())
            .sum();
    idle =
        idle.plus(
            Duration.between(now, next)
                .multipliedBy((long) cluster.nodes().size() * CARDS_A_NODE - busy));
    now = next;
    while (!ends.isEmpty() && !ends.element().time().isAfter(now)) {
      dispatcher.withdraw(ends.remove().gang());
    }
  }

  private void obey(Action action) {
    assertThat(action).isNotInstanceOf(Action.Evict.class);
    if (action instanceof Action.Start start && waiting.remove(start.gang())) {
      ends.add(
          new End(now.plusSeconds(600 + random.nextInt(LONGEST_HOURS * 3600 - 600)), start.gang()));
    }
  }
}

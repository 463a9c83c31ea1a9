package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A full cluster with 200 queues, whose backlog keeps its size and mix while pods come and go. */
@State(Scope.Thread)
public class BacklogBenchmark extends Timed {
  private static final int PARENTS = 20;
  private static final int LEAVES_A_PARENT = 10;
  private static final int WARM_UP_FINISHES = 10_000;

  private record Order(Shape shape, String queue) {}

  @Param("1000")
  int waiting;

  private final SplittableRandom random = new SplittableRandom(Workload.SEED);
  private final List<String> leaves = new ArrayList<>();
  private final Map<String, Order> backlog = new HashMap<>();
  private final List<String> running = new ArrayList<>();
  private Dispatcher dispatcher;
  private List<Order> toReplace = List.of();
  private long submitted;

  @Setup
  @Initializer
  public void fill() {
    dispatcher =
        Dispatcher.builder().profile(Scores.defaultProfile()).queues(Queues.of(queues())).build();
    Workload.of(Workload.PLAIN_NODES, 1)
        .machines()
        .forEach(machine -> dispatcher.putNode(machine.node().build()));
    while (backlog.size() < 100) {
      for (int i = 0; i < 100; i++) {
        submit(anyOrder());
      }
      dispatch();
    }
    List.copyOf(backlog.keySet()).forEach(dispatcher::withdraw);
    backlog.clear();
    for (int i = 0; i < waiting; i++) {
      submit(anyOrder());
    }
    toReplace = dispatch();
    for (int i = 0; i < WARM_UP_FINISHES; i++) {
      refill();
      finishAndStart();
    }
  }

  private List<Queue> queues() {
    List<Queue> parents = new ArrayList<>();
    for (int p = 0; p < PARENTS; p++) {
      Queue.Builder parent = Queue.builder("org" + p).max("cpu", "50000").weight(1 + p % 2);
      for (int leaf = 0; leaf < LEAVES_A_PARENT; leaf++) {
        parent.child(Queue.builder("team" + leaf).weight(1 + leaf % 3).build());
        leaves.add("org" + p + ".team" + leaf);
      }
      parents.add(parent.build());
    }
    return parents;
  }

  /** Ends a random pod and starts what then fits: one pod on average. */
  @Benchmark
  public List<?> finishAndStart() {
    Collections.swap(running, random.nextInt(running.size()), running.size() - 1);
    dispatcher.succeeded(running.remove(running.size() - 1));
    toReplace = dispatch();
    return toReplace;
  }

  /** Submits a twin of each pod that started. It is not timed, or it would flatten the ratio. */
  @Setup(Level.Invocation)
  public void refill() {
    while (!toReplace.isEmpty()) {
      toReplace.forEach(this::submit);
      toReplace = dispatch();
    }
  }

  private Order anyOrder() {
    return new Order(Workload.draw(random), leaves.get(random.nextInt(leaves.size())));
  }

  private void submit(Order order) {
    String name = "job-" + submitted++;
    dispatcher.submit(
        Gang.builder(name).member(order.shape().pod(name).build()).queue(order.queue()).build());
    backlog.put(name, order);
  }

  private List<Order> dispatch() {
    List<Order> started = new ArrayList<>();
    for (Action action : dispatcher.dispatch(Instant.EPOCH)) {
      if (action instanceof Action.Start start) {
        started.add(requireNonNull(backlog.remove(start.gang())));
        running.add(start.gang());
      }
    }
    return started;
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    refill();
    checkState(backlog.size() == waiting, "%s jobs wait, not %s", backlog.size(), waiting);
  }
}

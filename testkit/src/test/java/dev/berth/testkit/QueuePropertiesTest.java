package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.queue.Demand;
import dev.berth.queue.NodeProposal;
import dev.berth.queue.NodeTemplate;
import dev.berth.queue.Queue;
import dev.berth.queue.QueueUsage;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class QueuePropertiesTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final int LONGEST_MINUTES = 10;
  private static final Node BIG = Node.builder("big").cpu("32").gpus(8, "A100").build();
  private static final Node SMALL =
      Node.builder("small").cpu("16").gpus(2, "A100").label("rack", "r0").build();
  private static final int MOST_SMALL = 3;
  private static final List<NodeTemplate> TEMPLATES =
      List.of(
          NodeTemplate.of(BIG, 1000).inNewDomains("rack", 3), NodeTemplate.of(SMALL, MOST_SMALL));

  @Provide
  Arbitrary<List<Queue>> trees() {
    return Arbitraries.oneOf(QueueGenerators.trees(), QueueGenerators.treesWithMixedGuarantees());
  }

  @Provide
  Arbitrary<List<Gang>> gangs() {
    return QueueGenerators.gangs();
  }

  @Provide
  Arbitrary<List<Node>> nodes() {
    return QueueGenerators.nodes();
  }

  @Provide
  Arbitrary<CellConfig> cells() {
    return DispatchGenerators.cells();
  }

  @Provide
  Arbitrary<List<HostEvent>> events() {
    return DispatchGenerators.events();
  }

  /** Submits the gangs among ends, slow evictions, passing time and perhaps held room. */
  private static void play(QueueRun run, List<Gang> gangs, Random random, Runnable afterEach) {
    run.slowEviction = random.nextBoolean();
    if (random.nextBoolean()) {
      run.dispatcher.setReserveAfter(MINUTE.multipliedBy(random.nextInt(4)));
    }
    for (int i = 0; i < gangs.size(); i++) {
      run.submit(gangs.get(i));
      switch (random.nextInt(5)) {
        case 0 -> run.finish(gangs.get(random.nextInt(i + 1)).name());
        case 1 -> run.letVictimsGo();
        case 2 -> run.now = run.now.plus(MINUTE);
        default -> {}
      }
      afterEach.run();
      run.settle();
    }
  }

  @Property(seed = "51", tries = 60)
  void noDecisionPassesAMaximumOrReclaimsAGuarantee(
      @ForAll("trees") List<Queue> tree,
      @ForAll("trees") List<Queue> next,
      @ForAll("nodes") List<Node> nodes,
      @ForAll("gangs") List<Gang> gangs,
      @ForAll long seed) {
    QueueRun run = new QueueRun(tree, nodes);
    Random random = new Random(seed);
    play(
        run,
        gangs,
        random,
        () -> {
          if (random.nextInt(20) == 0) {
            run.update(next);
          }
        });
    gangs.forEach(gang -> run.finish(gang.name()));
    assertThat(run.queues.usage()).allMatch(queue -> queue.used().isEmpty());
  }

  @Property(seed = "52", tries = 25)
  void evictionsStopThoughEveryVictimComesBack(
      @ForAll("trees") List<Queue> tree,
      @ForAll("nodes") List<Node> nodes,
      @ForAll("gangs") List<Gang> gangs) {
    QueueRun run = new QueueRun(tree, nodes);
    run.victimsComeBack = true;
    for (Gang gang : gangs) {
      run.submit(gang);
      run.settle();
    }
    List<String> settled = run.decisions();
    run.now = run.now.plus(Duration.ofDays(1));
    run.settle();
    assertThat(run.decisions()).isEqualTo(settled);
  }

  @Property(seed = "53", tries = 8)
  void askingForDemandChangesNothing(
      @ForAll("trees") List<Queue> tree,
      @ForAll("nodes") List<Node> nodes,
      @ForAll("gangs") List<Gang> gangs,
      @ForAll long seed) {
    QueueRun quiet = new QueueRun(tree, nodes);
    QueueRun asked = new QueueRun(tree, nodes);
    play(quiet, gangs, new Random(seed), () -> {});
    play(
        asked,
        gangs,
        new Random(seed),
        () -> {
          List<QueueUsage> usage = asked.queues.usage();
          Demand demand = asked.queues.demand();
          asked.queues.propose(TEMPLATES);
          assertThat(asked.queues.demand()).isEqualTo(demand);
          assertThat(asked.queues.usage()).isEqualTo(usage);
        });
    assertThat(asked.decisions()).isEqualTo(quiet.decisions());
  }

  @Property(seed = "58", tries = 10)
  void proposalsLeaveNoTraceAmongTenantsAndFailures(
      @ForAll("cells") CellConfig cells, @ForAll("events") List<HostEvent> events) {
    assertThat(turnsOf(cells, events, queues -> queues.propose(TEMPLATES)))
        .isEqualTo(turnsOf(cells, events, queues -> {}));
  }

  private static List<String> turnsOf(
      CellConfig cells, List<HostEvent> events, Consumer<Queues> beforeEach) {
    Host host =
        Host.of(() -> Dispatcher.builder().reserveAfter(MINUTE.dividedBy(2)), cells, List.of());

    List<String> turns = new ArrayList<>();
    for (HostEvent event : events) {
      event.applyTo(host);
      beforeEach.accept(host.queues().orElseThrow());
      turns.add(host.dispatch() + " until " + host.dispatcher().nextDeadline());
    }
    return turns;
  }

  @Property(seed = "54", tries = 100)
  void proposedNodesStartTheDemandedPods_andNoFurtherOnesAnUnmetPod(
      @ForAll("trees") List<Queue> tree,
      @ForAll("nodes") List<Node> nodes,
      @ForAll("gangs") List<Gang> gangs,
      @ForAll long seed) {
    QueueRun run = new QueueRun(tree, nodes);
    play(run, gangs, new Random(seed), () -> {});
    List<Pod> demand = run.queues.demand().pods();

    NodeProposal proposal = scaleUp(run);

    assertThat(demand.stream().filter(run::runs)).containsExactlyElementsOf(proposal.starts());
    assertThat(demand.stream().filter(pod -> !run.runs(pod)))
        .containsExactlyElementsOf(proposal.unmet());

    addEveryFurtherNode(run, proposal);
    assertThat(proposal.unmet()).noneMatch(run::runs);
  }

  private static NodeProposal scaleUp(QueueRun run) {
    run.slowEviction = false;
    NodeProposal proposal = run.queues.propose(TEMPLATES);
    proposal.nodes().forEach(run.dispatcher::putNode);
    run.settle();
    return proposal;
  }

  private static void addEveryFurtherNode(QueueRun run, NodeProposal proposal) {
    for (int i = 0; i < 3 * proposal.unmet().size(); i++) {
      run.dispatcher.putNode(BIG.toBuilder("spare-big" + i).label("rack", "spare" + i / 3).build());
    }
    for (int i = proposal.counts().getOrDefault("small", 0); i < MOST_SMALL; i++) {
      run.dispatcher.putNode(SMALL.toBuilder("spare-small" + i).build());
    }
    run.settle();
  }

  @Property(seed = "55", tries = 20)
  void withoutLimitsEveryWaitingPodIsProvidedFor(
      @ForAll("nodes") List<Node> nodes, @ForAll("gangs") List<Gang> gangs) {
    QueueRun run = new QueueRun(List.of(), nodes);
    // Extras that are tied to a full rack are beyond any new node.
    gangs.stream()
        .filter(gang -> gang.within().isEmpty() || gang.minMember().isEmpty())
        .forEach(run::submit);
    run.settle();
    scaleUp(run);
    assertThat(run.queues.usage()).allMatch(queue -> queue.waitingPods() == 0);
  }

  /** Jobs that start once room is held may overrun without end; those before it keep their word. */
  @Property(seed = "56", tries = 12)
  void largeGangStartsUnderAnEndlessStream_andNoLaterThanExpected(
      @ForAll("nodes") List<Node> nodes, @ForAll long seed) {
    Random random = new Random(seed);
    QueueRun run =
        new QueueRun(
            Stream.of("a", "b", "c").map(name -> Queue.builder(name).build()).toList(), nodes);
    int reserveAfter = random.nextInt(5);
    run.dispatcher.setReserveAfter(MINUTE.multipliedBy(reserveAfter));
    boolean stated = random.nextInt(4) > 0;
    int pairs = nodes.stream().mapToInt(node -> node.gpus().size() / 2).sum();
    Map<String, Duration> lasts = new HashMap<>();
    Instant expected = Instant.MAX;
    int arrival = 3;
    for (int minute = 0; !run.startedAt.containsKey("large"); minute++) {
      assertThat(minute)
          .as("minutes waited")
          .isLessThan(arrival + reserveAfter + 6 * LONGEST_MINUTES);
      run.now = Instant.EPOCH.plus(MINUTE.multipliedBy(minute));
      run.startedAt.forEach(
          (name, start) -> {
            if (lasts.containsKey(name) && start.plus(lasts.get(name)).equals(run.now)) {
              run.finish(name);
            }
          });
      if (minute == arrival) {
        run.submit(
            Gang.builder("large")
                .queue("a")
                .members(
                    pairs - random.nextInt((pairs + 1) / 2), Pod.builder("large").gpus(2).build())
                .build());
      }
      for (int i = 0; i < pairs; i++) {
        String name = "s" + minute + "-" + i;
        Duration runtime = MINUTE.multipliedBy(1 + random.nextInt(LONGEST_MINUTES));
        Gang.Builder small =
            Gang.builder(name)
                .queue(random.nextBoolean() ? "a" : "b")
                .member(Pod.builder(name).gpus(1 + random.nextInt(2)).build());
        run.submit((stated ? small.runtime(runtime) : small).build());
        if (expected.equals(Instant.MAX) || random.nextBoolean()) {
          lasts.put(name, runtime);
        }
      }
      run.settle();
      if (expected.equals(Instant.MAX)) {
        expected =
            run.dispatcher.status("large").flatMap(GangStatus::expectedStart).orElse(expected);
      }
    }
    assertThat(run.startedAt.get("large")).isBeforeOrEqualTo(expected);
  }
}

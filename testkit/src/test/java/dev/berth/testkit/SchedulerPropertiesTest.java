package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Explanation;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import dev.berth.scoring.Scores;
import dev.berth.testkit.internal.oracle.StandardFilters;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class SchedulerPropertiesTest {
  @Provide
  Arbitrary<List<SchedulerEvent>> small() {
    return Generators.events(1, 6);
  }

  @Provide
  Arbitrary<List<SchedulerEvent>> twoLevels() {
    return Generators.events(17, 40);
  }

  @Provide
  Arbitrary<List<SchedulerEvent>> threeLevels() {
    return Generators.events(257, 300);
  }

  @Property(seed = "11", tries = 150)
  void tunedSearchEqualsPlainScanOnFewNodes(
      @ForAll("small") List<SchedulerEvent> events, @ForAll long plugins) {
    compare(events, plugins);
  }

  @Property(seed = "12", tries = 100)
  void tunedSearchEqualsPlainScanOnDozensOfNodes(
      @ForAll("twoLevels") List<SchedulerEvent> events, @ForAll long plugins) {
    compare(events, plugins);
  }

  @Property(seed = "13", tries = 20)
  void tunedSearchEqualsPlainScanOnHundredsOfNodes(
      @ForAll("threeLevels") List<SchedulerEvent> events, @ForAll long plugins) {
    compare(events, plugins);
  }

  /** Among like nodes the best score seldom rises past all others; here it does at every step. */
  @Property(seed = "17", tries = 5)
  void nodeThatBecomesTheBestIsFoundAnywhereInALargeCluster(@ForAll long seed) {
    Scheduler scheduler =
        scheduler(
            Profile.empty()
                .plus(Scores.mostAllocated(Map.of("cpu", 1)), 1)
                .withSearchMode(SearchMode.SELF_CHECK));
    IntStream.range(0, 600)
        .forEach(i -> scheduler.putNode(Node.builder("n" + i).cpu("100").build()));
    Random random = new Random(seed);
    for (int cpu = 1; cpu < 100; cpu++) {
      String node = "n" + random.nextInt(600);
      scheduler.bind(Pod.builder("load").cpu("" + cpu).build(), node);
      assertThat(((Placed) scheduler.dryRun(Pod.builder("p").cpu("1").build())).node())
          .isEqualTo(node);
    }
  }

  /** With one score its bounds alone decide what is passed over, so a wrong one shows. */
  @Property(seed = "18", tries = 40)
  void boundsOverRangesOfNodesNeverHideTheBest(
      @ForAll("twoLevels") List<SchedulerEvent> events, @ForAll long seed) {
    Map<String, Integer> weights = Map.of("cpu", 1, "memory", 2, "gpu", 3, "rdma/hca", 1);
    for (Score score :
        List.of(
            Scores.packing(),
            Scores.leastAllocated(weights),
            Scores.mostAllocated(weights).unrounded(),
            Scores.idleGpuAvoidance(),
            Scores.taintToleration())) {
      Scheduler scheduler = scheduler(Profile.empty().plus(score, 1));
      events.forEach(event -> event.applyTo(scheduler));
      Random random = new Random(seed);
      Node twin = Node.builder("twin").cpu("32").memory("64Gi").gpus(4, "A100").build();
      IntStream.range(0, 12).forEach(i -> scheduler.putNode(twin.toBuilder("twin-" + i).build()));
      for (int i = 0; i < 60; i++) {
        Pod.Builder pod =
            Pod.builder("load-" + i)
                .request(Resource.GPU, List.of(0, 0, 300, 1000).get(random.nextInt(4)));
        Pod built =
            random.nextInt(5) == 0
                ? pod.build()
                : pod.cpu("" + random.nextInt(12)).memory(random.nextInt(24) + "Gi").build();
        Explanation explanation = scheduler.explain(built);
        Optional<String> best =
            explanation.nodes().stream()
                .filter(NodeVerdict::fits)
                .reduce((a, b) -> b.total() > a.total() ? b : a)
                .map(NodeVerdict::node);
        assertThat(scheduler.schedule(built) instanceof Placed placed ? placed.node() : null)
            .isEqualTo(best.orElse(null));
        scheduler.release("load-" + random.nextInt(120));
      }
    }
  }

  private static void compare(List<SchedulerEvent> events, long plugins) {
    Scheduler tuned = scheduler(Plugins.some(plugins));
    Scheduler plain = scheduler(Plugins.some(plugins).withSearchMode(SearchMode.PLAIN_SCAN));
    for (SchedulerEvent event : events) {
      ClusterView before = tuned.snapshot();
      Optional<Decision> decision = event.applyTo(tuned);
      assertThat(decision).isEqualTo(event.applyTo(plain));
      if (decision.orElse(null) instanceof Placed placed) {
        Invariants.assertAllowed(before, placed.placement());
      }
    }
    Invariants.assertBooksBalance(tuned.snapshot());
    Invariants.assertSameHoldings(plain.snapshot(), tuned.snapshot());
  }

  @Property(seed = "14", tries = 100)
  void booksBalanceAndExactlyTheAllowedNodesFit(@ForAll("small") List<SchedulerEvent> events) {
    Scheduler scheduler = scheduler(Scores.defaultProfile());
    for (SchedulerEvent event : events) {
      Optional<Decision> decision = event.applyTo(scheduler);
      ClusterView cluster = scheduler.snapshot();
      Invariants.assertBooksBalance(cluster);
      if (decision.isPresent()) {
        Pod probe = decision.get().pod().toBuilder().gpus(0).build().withName("probe");
        Explanation explanation = scheduler.explain(probe);
        for (NodeVerdict verdict : explanation.nodes()) {
          List<String> broken =
              new StandardFilters(cluster, probe)
                  .brokenOn(cluster.node(verdict.node()).orElseThrow().node(), List.of());
          assertThat(verdict.fits())
              .as("%s breaks %s", verdict, broken)
              .isEqualTo(broken.isEmpty());
        }
        assertThat(explanation.decision() instanceof Placed)
            .isEqualTo(explanation.nodes().stream().anyMatch(NodeVerdict::fits));
      }
    }
  }

  @Property(seed = "15", tries = 60)
  void trialsAndThrowingPluginsLeaveNoTrace(
      @ForAll("twoLevels") List<SchedulerEvent> events, @ForAll long plugins) {
    AtomicInteger fuse = new AtomicInteger();
    Score throwsHalfWay =
        (pod, cluster) ->
            NodeScore.declared(
                Reads.NODE_SPEC,
                "",
                node -> {
                  if (fuse.decrementAndGet() == 0) {
                    throw new IllegalStateException("blown");
                  }
                  return 0;
                });
    Scheduler calm = scheduler(Plugins.some(plugins));
    Scheduler troubled = scheduler(Plugins.some(plugins).plus(throwsHalfWay, 1));
    Random random = new Random(plugins);
    List<Pod> seen = new ArrayList<>();
    for (SchedulerEvent event : events) {
      Optional<Decision> decision = event.applyTo(calm);
      assertThat(event.applyTo(troubled)).isEqualTo(decision);
      decision.ifPresent(made -> seen.add(made.pod()));
      if (!seen.isEmpty()) {
        Pod pod = seen.get(random.nextInt(seen.size()));
        fuse.set(random.nextInt(4));
        try {
          switch (random.nextInt(4)) {
            // For a placed pod this takes it off the books and rolls back.
            case 0 -> troubled.explain(pod);
            case 1 -> troubled.dryRun(pod.withName("trial"));
            default -> troubled.retry(pod.withName("trial"));
          }
          troubled.release("trial");
        } catch (PluginException e) {
          assertThat(e).hasRootCauseMessage("blown");
        }
        fuse.set(0);
      }
      assertThat(troubled.snapshot().placements()).isEqualTo(calm.snapshot().placements());
    }
  }

  @Property(seed = "16", tries = 100)
  void replayInAnyOrderRestoresTheHoldings(
      @ForAll("small") List<SchedulerEvent> events, @ForAll long order) {
    Scheduler original = scheduler(Scores.defaultProfile());
    events.forEach(event -> event.applyTo(original));
    // A guess is not a record, and may come out differently.
    original.snapshot().placements().stream()
        .filter(Placement::provisional)
        .forEach(guess -> original.release(guess.pod().name()));
    Scheduler restored = scheduler(Profile.empty());
    List<Runnable> facts = new ArrayList<>();
    original.snapshot().nodes().forEach(node -> facts.add(() -> restored.putNode(node.node())));
    original
        .snapshot()
        .placements()
        .forEach(
            held -> facts.add(() -> restored.bind(held.pod(), held.node(), held.gpusByClaim())));
    Collections.shuffle(facts, new Random(order));
    facts.forEach(Runnable::run);
    Invariants.assertSameHoldings(original.snapshot(), restored.snapshot());
    Invariants.assertBooksBalance(restored.snapshot());
  }

  private static Scheduler scheduler(Profile profile) {
    return Scheduler.builder().profile(profile).build();
  }
}

package dev.berth.examples;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.scoring.Scores;
import dev.berth.testkit.DispatchGenerators;
import dev.berth.testkit.GangInvariants;
import dev.berth.testkit.Generators;
import dev.berth.testkit.Host;
import dev.berth.testkit.HostEvent;
import dev.berth.testkit.Invariants;
import dev.berth.testkit.SchedulerEvent;
import dev.berth.topology.CellConfig;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** The properties that the page on testing shows. */
class PropertiesTest {
  private static Profile myProfile() {
    return Scores.defaultProfile()
        .plus(CustomPlugins.noServicesOnSpot())
        .plus(CustomPlugins.dataNearby(), 1);
  }

  @Provide
  Arbitrary<List<SchedulerEvent>> events() {
    return Generators.events(1, 6); // on one to six nodes
  }

  @Property(tries = 50, seed = "1")
  void schedulerKeepsTheRules(@ForAll("events") List<SchedulerEvent> events) {
    Scheduler scheduler =
        Scheduler.builder().profile(myProfile()).searchMode(SearchMode.SELF_CHECK).build();
    for (SchedulerEvent event : events) {
      ClusterView before = scheduler.snapshot();
      if (event.applyTo(scheduler).orElse(null) instanceof Placed placed
          && before.placement(placed.pod().name()).isEmpty()) {
        Invariants.assertAllowed(before, placed.placement());
      }
      Invariants.assertBooksBalance(scheduler.snapshot());
    }
  }

  @Provide
  Arbitrary<List<SchedulerEvent>> labelledEvents() {
    Arbitrary<Node> nodes = Generators.nodes(Map.of("cached", List.of("wiki", "books")));
    Arbitrary<Pod> pods = Generators.pods(Map.of("dataset", List.of("wiki", "books")));
    return Generators.events(1, 6, nodes, pods);
  }

  @Property(tries = 20, seed = "1")
  void schedulerKeepsTheRules_withLabels(@ForAll("labelledEvents") List<SchedulerEvent> events) {
    schedulerKeepsTheRules(events);
  }

  @Provide
  Arbitrary<List<HostEvent>> hostEvents() {
    Pod worker = Pod.builder("worker").gpus(4).build();
    return DispatchGenerators.events(
        Arbitraries.of(
            Gang.builder("sweep").members(4, worker).minMember(1).build(),
            Gang.builder("train").members(3, worker).priority(10).build()));
  }

  @Property(tries = 30, seed = "1")
  void dispatcherKeepsTheRules(@ForAll("hostEvents") List<HostEvent> events) {
    Host host = Host.of(() -> Dispatcher.builder().profile(myProfile()), CellConfig.none());
    host.putNode(Node.builder("a").cpu("64").gpus(8, "A100").build());
    host.putNode(Node.builder("b").cpu("64").gpus(8, "A100").build());
    for (HostEvent event : events) {
      event.applyTo(host);
      GangInvariants.assertAll(host, host.dispatch());
    }
  }
}

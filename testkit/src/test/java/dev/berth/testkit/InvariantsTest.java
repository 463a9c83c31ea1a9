package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.Scheduler;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.Dispatcher;
import org.junit.jupiter.api.Test;

class InvariantsTest {
  @Test
  void queueChecksOnAHostWithoutQueuesAreRefused() {
    Host host = Host.of(Dispatcher::builder);
    Turn turn = host.dispatch();
    assertThatThrownBy(() -> QueueInvariants.assertAll(host, turn))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Host.of(builder, cells, queues)");
  }

  @Test
  void overcommittingPlacementIsCaughtWithEveryRuleItBreaks() {
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(Node.builder("a").cpu("1").gpus(1, "T4").build());
    Pod pod =
        Pod.builder("p")
            .cpu("1")
            .gpus(1)
            .hostPort(HostPort.of(80))
            .podAffinity(PodAffinity.awayFrom(Selector.any(), Node.HOSTNAME))
            .build();
    scheduler.schedule(pod);
    ClusterView before = scheduler.snapshot();
    Placement second = scheduler.bind(pod.withName("q"), "a");
    assertThatThrownBy(() -> Invariants.assertAllowed(before, second))
        .isInstanceOf(AssertionError.class)
        .hasMessageEndingWith("[resources, cards, host ports, pod anti-affinity]");
    assertThatThrownBy(() -> Invariants.assertSameHoldings(before, scheduler.snapshot()))
        .isInstanceOf(AssertionError.class);
    Invariants.assertBooksBalance(scheduler.snapshot());
  }
}

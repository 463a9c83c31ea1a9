package dev.berth.benchmarks.busy;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Toleration;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Events on the same nodes without queues or a backlog. Each factory returns a step to repeat. */
final class UnsharedCases {
  private static final int URGENT = 100;

  private final BusyWorkload workload;
  private final BusyHost host;
  private final List<Placement> running = new ArrayList<>();

  UnsharedCases(BusyOptions options) {
    workload = new BusyWorkload(options);
    host = new BusyHost(Dispatcher.builder(), options, workload);
  }

  /**
   * A pod with selectors and preferences comes, and as many cards' worth go, at 70% of the cards.
   */
  Consumer<Timings> lone() {
    IntStream.range(0, workload.nodes)
        .filter(node -> node % 10 < 7)
        .forEach(node -> fill(node, 0, 0));
    List<Pod> pods = new ArrayList<>(running.stream().map(Placement::pod).toList());
    int[] excess = {0};
    return timings -> {
      Pod pod = workload.pod(workload.newName(), workload.cards(), workload.anyModel());
      timings.time(
          () -> {
            host.dispatcher.submit(pod);
            host.dispatch();
            pods.add(pod);
            for (excess[0] += BusyHost.cardsOf(pod); excess[0] > 0; ) {
              Pod ended = workload.takeAny(pods);
              host.dispatcher.gone(ended.name());
              excess[0] -= BusyHost.cardsOf(ended);
            }
          });
    };
  }

  /** A pod or a gang evicts on a full cluster, and starts. Its victims are put back, untimed. */
  Consumer<Timings> evicting(boolean gang) {
    IntStream.range(0, workload.nodes).forEach(node -> fill(node, 0, 9));
    return timings -> {
      Gang urgent = urgent(gang);
      timings.time(
          () -> {
            host.dispatcher.submit(urgent);
            host.settle();
          });
      checkState(!host.victims.isEmpty(), "nobody was evicted");
      host.dispatcher.withdraw(urgent.name());
      host.victims.forEach(
          pod ->
              host.dispatcher.bind(pod.pod(), pod.node(), PlacementRecord.of(pod.gpusByClaim())));
      host.victims.clear();
      host.settle();
    };
  }

  /** A pod ends while a gang waits that outranks it, and that no block could take. */
  Consumer<Timings> bystander() {
    for (int node = 0; node < workload.nodes; node++) {
      if (node % 4 == 0) {
        running.add(
            host.bind(
                workload.podWithoutRules(workload.newName(), 1).priority(URGENT + 1).build(),
                node,
                0));
      }
      fill(node, node % 4 == 0 ? 1 : 0, 9);
    }
    host.dispatcher.submit(urgent(true));
    host.settle();
    return timings -> {
      Placement pod = running.get(workload.random.nextInt(running.size()));
      timings.time(
          () -> {
            host.dispatcher.gone(pod.pod().name());
            host.settle();
          });
      checkState(host.victims.isEmpty(), "the gang found room");
      host.dispatcher.bind(pod.pod(), pod.node());
      host.settle();
    };
  }

  private Gang urgent(boolean gang) {
    Pod pod =
        workload
            .podWithoutRules(workload.newName(), gang ? BusyWorkload.CARDS : workload.cards())
            .toleration(Toleration.of("spot"))
            .build();
    Gang.Builder job = Gang.builder(pod.name()).priority(URGENT);
    return (gang
            ? job.members(Math.min(1_024, workload.blockSize * 5 / 6), pod).within("block")
            : job.member(pod))
        .build();
  }

  private void fill(int node, int firstCard, int highestPriority) {
    for (int card = firstCard; card < BusyWorkload.CARDS; ) {
      int cards = Math.min(workload.cards(), Integer.highestOneBit(BusyWorkload.CARDS - card));
      Pod pod =
          workload
              .pod(workload.newName(), cards, workload.modelOf(node))
              .withPriority(workload.random.nextInt(highestPriority + 1));
      running.add(host.bind(pod, node, card));
      card += cards;
    }
  }
}

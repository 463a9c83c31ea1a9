package dev.berth.benchmarks.busy;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Events on a full cluster with queues, holds and a backlog. The first team of each organisation is
 * under its guarantee and has no backlog, so its arrivals reclaim. The others borrow.
 */
final class SharedCases {
  private static final Duration BETWEEN_EVENTS = Duration.ofSeconds(3);

  private record Seat(Pod pod, int node, int firstCard) {}

  final BusyHost host;

  private final BusyWorkload workload;
  private final Queues queues;
  private final Map<Gang, List<Seat>> seats = new LinkedHashMap<>();

  /** By team: its cards, by the resource that it is guaranteed them under. */
  private final List<Multiset<String>> cardsByTeam =
      Stream.<Multiset<String>>generate(TreeMultiset::create).limit(BusyWorkload.TEAMS).toList();

  private final boolean sharing;

  /** Leaves the backlog submitted, and not yet dispatched. */
  SharedCases(BusyOptions options) {
    workload = new BusyWorkload(options);
    sharing = options.sharing();
    for (int card = 0; card < workload.nodes * BusyWorkload.CARDS; ) {
      card += seatAJob(card / BusyWorkload.CARDS, card % BusyWorkload.CARDS);
    }
    queues =
        Queues.of(
            IntStream.range(0, BusyWorkload.TEAMS / BusyWorkload.TEAMS_PER_ORG)
                .mapToObj(this::organisation)
                .toList());
    host =
        new BusyHost(
            Dispatcher.builder().queues(queues).reserveAfter(Duration.ofMinutes(30)),
            options,
            workload);
    if (sharing) {
      queues.setUsageHalfLife(Duration.ofDays(7));
    }
    seats.forEach(
        (job, pods) -> {
          host.submit(job);
          host.running.add(job.name());
          pods.forEach(seat -> host.bind(seat.pod(), seat.node(), seat.firstCard()));
        });
    seats.clear();
    host.settle();
    while (host.jobs.size() < host.running.size() + options.backlog()) {
      int team = workload.random.nextInt(BusyWorkload.TEAMS);
      if (team % BusyWorkload.TEAMS_PER_ORG > 0) {
        host.submit(
            workload
                .anyJob(team)
                .submittedAt(host.now.minusSeconds(workload.random.nextInt(7_200)))
                .build());
      }
    }
  }

  /** Returns how many cards it took: none if the job that it drew was too large. */
  private int seatAJob(int node, int firstCard) {
    int left = Math.min(workload.nodes - node, workload.blockSize - node % workload.blockSize);
    int members = firstCard == 0 ? Math.min(left, workload.members()) : 1;
    int cards = members == 1 ? workload.cards() : BusyWorkload.CARDS;
    if (firstCard + cards > BusyWorkload.CARDS) {
      return 0;
    }
    int team = workload.random.nextInt(BusyWorkload.TEAMS);
    Gang job =
        workload
            .job(team, members, cards, workload.modelOf(node), false)
            .priority(workload.priority())
            .build();
    seats.put(
        job,
        IntStream.range(0, members)
            .mapToObj(i -> new Seat(job.members().get(i).pod(), node + i, firstCard))
            .toList());
    cardsByTeam.get(team).add(sharing ? "gpu/" + workload.modelOf(node) : "gpu", members * cards);
    return members * cards;
  }

  private Queue organisation(int index) {
    Queue.Builder parent = Queue.builder("org" + index);
    for (int i = 0; i < BusyWorkload.TEAMS_PER_ORG; i++) {
      int team = index * BusyWorkload.TEAMS_PER_ORG + i;
      Queue.Builder leaf = Queue.builder("team" + team).weight(1 + team % 3);
      Multiset<String> held = cardsByTeam.get(team);
      for (String cards : held.isEmpty() ? Set.of("gpu") : held.elementSet()) {
        int guarantee =
            i == 0 ? held.count(cards) * 3 / 2 + BusyWorkload.CARDS : held.count(cards) * 7 / 10;
        leaf.guaranteed(cards, Integer.toString(guarantee));
      }
      if (sharing) {
        leaf.maxPerUser("gpu", Integer.toString(held.size() / 2 + BusyWorkload.CARDS));
      }
      parent.child(leaf.build());
    }
    return parent.build();
  }

  void firstDispatch(Timings timings) {
    timings.time(host::settle);
  }

  void ends(Timings timings) {
    host.now = host.now.plus(BETWEEN_EVENTS);
    String job = workload.takeAny(new ArrayList<>(host.running));
    timings.time(
        () -> {
          host.finish(job);
          host.settle();
        });
  }

  void arrives(Timings timings) {
    host.now = host.now.plus(BETWEEN_EVENTS);
    Gang job =
        workload
            .anyJob(workload.random.nextInt(BusyWorkload.TEAMS))
            .priority(workload.priority())
            .submittedAt(host.now)
            .build();
    timings.time(
        () -> {
          host.submit(job);
          host.settle();
        });
  }

  void relabel(Timings timings) {
    Node node =
        host.nodes.get(workload.random.nextInt(workload.nodes)).toBuilder()
            .label("checked", workload.newName())
            .build();
    timings.time(
        () -> {
          host.dispatcher.putNode(node);
          host.settle();
        });
  }

  void status(Timings timings) {
    List<String> waiting = new ArrayList<>(host.jobs.keySet());
    waiting.removeAll(host.running);
    String job = workload.takeAny(waiting);
    timings.time(() -> checkState(host.dispatcher.status(job).isPresent()));
  }

  void demand(Timings timings) {
    timings.time(() -> checkState(!queues.demand().pods().isEmpty()));
  }

  void estimates(Timings timings) {
    timings.time(() -> checkState(!host.dispatcher.estimates().isEmpty()));
  }
}

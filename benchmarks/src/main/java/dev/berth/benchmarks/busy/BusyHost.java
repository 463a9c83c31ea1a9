package dev.berth.benchmarks.busy;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A host whose pods start and stop at once. */
final class BusyHost {
  final Dispatcher dispatcher;
  final List<Node> nodes;

  /** The jobs that are submitted again when they are evicted. */
  final Map<String, Gang> jobs = new LinkedHashMap<>();

  /** Those of them that run. */
  final Set<String> running = new LinkedHashSet<>();

  /** The other pods that were evicted. */
  final List<Placement> victims = new ArrayList<>();

  Instant now = Instant.parse("2026-01-05T08:00:00Z");

  BusyHost(Dispatcher.Builder builder, BusyOptions options, BusyWorkload workload) {
    dispatcher = builder.profile(options.profile()).levels(List.of("block", "rack")).build();
    nodes = IntStream.range(0, workload.nodes).mapToObj(workload::node).toList();
    nodes.forEach(dispatcher::putNode);
    for (int i = 0; i < options.budgets(); i++) {
      dispatcher.putBudget(
          DisruptionBudget.of("budget" + i, "default", Selector.of("app", "app" + i), 1_000_000));
    }
  }

  static int cardsOf(Pod pod) {
    return (int) (pod.requests().get(Resource.GPU) / Gpu.WHOLE);
  }

  Placement bind(Pod pod, int node, int firstCard) {
    GpuSet cards = GpuSet.ofBits(((1L << cardsOf(pod)) - 1) << firstCard);
    return dispatcher.bind(
        pod, BusyWorkload.nodeName(node), PlacementRecord.of(List.of(cards)).withStartedAt(now));
  }

  void submit(Gang job) {
    jobs.put(job.name(), job);
    dispatcher.submit(job);
  }

  void finish(String job) {
    running.remove(job);
    requireNonNull(jobs.remove(job))
        .members()
        .forEach(member -> dispatcher.succeeded(member.pod().name()));
  }

  /** Dispatches until nothing starts or stops. */
  void settle() {
    boolean acted = true;
    while (acted) {
      acted = dispatch();
    }
  }

  /** Returns whether anything started or stopped. */
  boolean dispatch() {
    boolean acted = false;
    for (Action action : dispatcher.dispatch(now)) {
      if (action instanceof Action.Start start) {
        start.placements().forEach(pod -> dispatcher.started(pod.pod().name()));
        if (jobs.containsKey(start.gang())) {
          running.add(start.gang());
        }
      } else if (action instanceof Action.Evict evict) {
        evict.placements().forEach(pod -> dispatcher.gone(pod.pod().name()));
        if (running.remove(evict.gang())) {
          dispatcher.submit(requireNonNull(jobs.get(evict.gang())));
        } else {
          victims.addAll(evict.placements());
        }
      }
      acted |= action instanceof Action.Start || action instanceof Action.Evict;
    }
    return acted;
  }
}

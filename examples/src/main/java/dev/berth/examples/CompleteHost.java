package dev.berth.examples;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A host that stores records, replaces lost pods, requeues victims and survives a restart. */
public final class CompleteHost {
  record StoredPod(String gang, Pod pod, String node, String record) {
    StoredPod withRecord(PlacementRecord next) {
      return new StoredPod(gang, pod, node, next.encode());
    }
  }

  /** Stands for a database: all that outlives the host. */
  static final class Store {
    final List<Node> nodes = new ArrayList<>();

    /** Each with its minimum, its age, and the members that have yet to succeed. */
    final Map<String, Gang> gangs = new LinkedHashMap<>();

    final Map<String, StoredPod> placed = new LinkedHashMap<>();

    /** The placed pods that have been told to stop. */
    final Set<String> victims = new HashSet<>();
  }

  private final Dispatcher dispatcher = Dispatcher.builder().build();
  private final Store store;

  /** Starts, or starts again, from what is stored. */
  CompleteHost(Store store) {
    this.store = store;
    store.gangs.replaceAll((name, gang) -> withReachableMinimum(gang));

    store.nodes.forEach(dispatcher::putNode);
    store.gangs.values().forEach(dispatcher::submit);
    for (StoredPod stored : store.placed.values()) {
      dispatcher.bind(stored.pod(), stored.node(), PlacementRecord.parse(stored.record()));
    }
    store.victims.forEach(dispatcher::terminating);
  }

  /** Records carry the count of successes, so a gang with no placed pod has lost it. */
  private Gang withReachableMinimum(Gang gang) {
    int left = gang.members().size();
    return hasPlacedPods(gang.name()) || left >= gang.minMember().orElseThrow()
        ? gang
        : gang.toBuilder().minMember(left).build();
  }

  /** Takes a new gang with all its members. */
  void submit(Gang gang, Instant now) {
    int minimum = gang.minMember().orElse(gang.members().size());
    Gang stated = gang.toBuilder().minMember(minimum).submittedAt(now).build();
    dispatcher.submit(stated);
    store.gangs.put(stated.name(), stated);
  }

  /** Hears that a pod's process has ended. */
  void exited(String pod, boolean well) {
    StoredPod stored = store.placed.remove(pod);
    if (stored == null) {
      return;
    }
    boolean evicted = store.victims.remove(pod);
    if (well && !evicted) {
      dispatcher.succeeded(pod);
      drop(stored.gang(), List.of(pod));
    } else {
      dispatcher.gone(pod);
    }
    // A victim's name is free only now. A gang that lost its last pod gets no BelowMinimum.
    if (evicted || !hasPlacedPods(stored.gang())) {
      requeue(stored.gang());
    }
  }

  /** Call after each change, and at the dispatcher's next deadline. */
  void settle(Instant now) {
    List<Action> actions;
    do {
      actions = dispatcher.dispatch(now);
      actions.forEach(this::carryOut);
    } while (!actions.isEmpty());
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      start.placements().forEach(placement -> start(start, placement));
    } else if (action instanceof Action.Evict evict) {
      for (Placement victim : evict.placements()) {
        store.victims.add(victim.pod().name());
        System.out.println("stop " + victim.pod().name() + " for " + evict.forGang());
      }
    } else if (action instanceof Action.UpdateRecord update) {
      store.placed.computeIfPresent(update.pod(), (pod, old) -> old.withRecord(update.record()));
      System.out.println("store " + update.record().encode() + " for " + update.pod());
    } else if (action instanceof Action.Reject reject) {
      drop(reject.gang(), reject.pods());
      System.out.println("fail " + reject.pods() + ": " + reject.reason().code());
    } else if (action instanceof Action.BelowMinimum below) {
      requeue(below.gang());
      System.out.println(below.gang() + " has " + below.memberCount() + " of " + below.minimum());
    } else if (action instanceof Action.Wait wait) {
      System.out.println(wait.status().gang() + " waits: " + wait.status().reasons().get(0).code());
    }
  }

  /** The record is stored first, so that no pod ever runs without one. */
  private void start(Action.Start start, Placement placement) {
    Pod pod = placement.pod();
    String record = start.record(placement).encode();
    store.placed.put(pod.name(), new StoredPod(start.gang(), pod, placement.node(), record));
    System.out.println("start " + pod.name() + " on cards " + placement.gpus());
    dispatcher.started(pod.name());
  }

  /** A submission merges, so this adds just the members that the dispatcher no longer has. */
  private void requeue(String name) {
    Gang gang = store.gangs.get(name);
    if (gang != null) {
      dispatcher.submit(gang);
    }
  }

  private void drop(String name, List<String> pods) {
    Gang gang = requireNonNull(store.gangs.get(name));
    List<Member> left =
        gang.members().stream().filter(member -> !pods.contains(member.pod().name())).toList();
    if (left.isEmpty()) {
      store.gangs.remove(name);
      dispatcher.withdraw(name);
    } else {
      store.gangs.put(name, gang.withMembers(left));
    }
  }

  private boolean hasPlacedPods(String gang) {
    return store.placed.values().stream().anyMatch(stored -> stored.gang().equals(gang));
  }

  /** Takes one gang through a success, a failure, an eviction and two restarts. */
  public static void main(String[] args) {
    Instant now = Instant.parse("2026-03-01T09:00:00Z");
    Store store = new Store();
    store.nodes.add(Node.builder("a").gpus(8, "H100").build());
    CompleteHost host = new CompleteHost(store);

    host.submit(
        Gang.builder("train").members(3, Pod.builder("worker").gpus(2).build()).build(), now);
    Pod stray = Pod.builder("stray").gpus(1).build();
    host.submit(Gang.builder("stray").member(stray).tenant("nobody").build(), now);
    host.settle(now);

    System.out.println("-- worker-0 succeeds");
    host.exited("worker-0", true);
    host.settle(now);

    System.out.println("-- the host restarts, and worker-1 fails");
    host = new CompleteHost(store);
    host.settle(now);
    host.exited("worker-1", false);
    host.settle(now);

    System.out.println("-- urgent arrives");
    host.submit(Gang.of(Pod.builder("urgent").gpus(8).priority(10).build()), now);
    host.settle(now);

    System.out.println("-- the victims exit");
    host.exited("worker-1", false);
    host.exited("worker-2", false);
    host.settle(now);

    System.out.println("-- the host restarts, and urgent succeeds");
    host = new CompleteHost(store);
    host.exited("urgent", true);
    host.settle(now);
  }
}

package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What must be true of queues after any {@link Host#dispatch}: no action passes a maximum, evicts
 * without a right, or reclaims guaranteed cards. Guarantees are checked where the tree guarantees
 * cards alone, and an owner of cells needs no right from the queues. It follows the actions in
 * books of its own, and throws {@link AssertionError}.
 */
public final class QueueInvariants {
  private final Map<String, Queue> queues = new HashMap<>();
  private final Map<String, Gang> gangs = new HashMap<>();
  private final Map<String, Instant> dueToEnd = new HashMap<>();
  private final Map<String, Held> held = new HashMap<>();

  private record Held(String queue, Resources cost, boolean leaving) {}

  /** Starts with no pods, under these top-level queues. */
  static QueueInvariants of(List<Queue> tree) {
    QueueInvariants invariants = new QueueInvariants();
    invariants.updated(tree);
    return invariants;
  }

  private QueueInvariants() {}

  /**
   * Checks every action of a host's turn against its queues.
   *
   * @throws IllegalArgumentException if {@link Host#of} was given no queues
   */
  public static void assertAll(Host host, Turn turn) {
    if (host.queues().isEmpty()) {
      throw new IllegalArgumentException(
          "the host knows of no queues to check; give them to Host.of(builder, cells, queues)");
    }
    QueueInvariants books = of(host.tree());
    for (Gang gang : turn.gangs.values()) {
      books.submitted(gang);
      for (Placement placed : turn.formerlyHeldBy(gang)) {
        if (!GangInvariants.isReserved(placed)) {
          books.book(gang, placed, !GangInvariants.isLive(placed));
        }
      }
    }
    for (Action action : turn.actions()) {
      if (action instanceof Action.Evict evict
          && !new Eviction(host, turn, evict).needsARightFromQueues()) {
        evict.placements().forEach(placed -> books.book(turn.gang(evict.gang()), placed, true));
      } else {
        books.check(action, host.now());
      }
    }
  }

  /** Follows a change of the tree. */
  void updated(List<Queue> tree) {
    queues.clear();
    tree.forEach(queue -> index(queue.name(), queue));
  }

  private void index(String name, Queue queue) {
    queues.put(name, queue);
    queue.children().forEach(child -> index(name + "." + child.name(), child));
  }

  /** Follows a submission, which must come before any action that names the gang. */
  void submitted(Gang gang) {
    gangs.put(gang.name(), gang);
  }

  /** Follows the end of a pod. */
  void gone(String pod) {
    held.remove(pod);
  }

  /** Checks the next action of a dispatch at this time. */
  void check(Action action, Instant now) {
    if (action instanceof Action.Start start) {
      Gang gang = gang(start.gang());
      gang.runtime().ifPresent(runtime -> dueToEnd.putIfAbsent(gang.name(), now.plus(runtime)));
      start.placements().forEach(placed -> book(gang, placed, false));
      start.placements().forEach(placed -> checkMaximums(gang, placed));
    } else if (action instanceof Action.Evict evict) {
      Gang victim = gang(evict.gang());
      evict.placements().forEach(placed -> book(victim, placed, true));
      boolean overran = !dueToEnd.getOrDefault(victim.name(), Instant.MAX).isAfter(now);
      if (!overran) {
        checkRight(gang(evict.forGang()), victim, evict);
      }
    }
  }

  private Gang gang(String name) {
    return requireNonNull(gangs.get(name), name);
  }

  private void book(Gang gang, Placement placed, boolean leaving) {
    Resources cost = placed.pod().requests().with(Resource.GPU, placed.gpuCost());
    held.put(placed.pod().name(), new Held(gang.queue(), cost, leaving));
  }

  private void checkMaximums(Gang gang, Placement placed) {
    queues.forEach(
        (name, queue) -> {
          for (Resource resource : queue.max().names()) {
            if (contains(name, gang.queue())
                && placed.pod().requests().get(resource) > 0
                && usage(name, resource, true) > queue.max().get(resource)) {
              throw new AssertionError(placed + " takes " + name + " over its max of " + resource);
            }
          }
        });
  }

  private void checkRight(Gang taker, Gang victim, Action.Evict evict) {
    if (nearestQueue(taker.queue()).equals(nearestQueue(victim.queue()))) {
      if (taker.priority() <= victim.priority()) {
        throw new AssertionError(evict + " has no higher priority");
      }
      return;
    }
    if (queues.values().stream()
        .anyMatch(queue -> !queue.guaranteed().without(Resource.GPU).isEmpty())) {
      return;
    }
    boolean hasClaim = false;
    boolean takesCards = evict.placements().stream().anyMatch(placed -> placed.gpuCost() > 0);
    for (Map.Entry<String, Queue> entry : queues.entrySet()) {
      String name = entry.getKey();
      long guarantee = guaranteedCards(entry.getValue());
      boolean takes = contains(name, taker.queue());
      boolean gives = contains(name, victim.queue());
      hasClaim |= takes && !gives && guarantee > 0;
      if (takesCards && gives && !takes && usage(name, Resource.GPU, false) < guarantee) {
        throw new AssertionError(evict + " takes " + name + " below its guarantee");
      }
    }
    if (!hasClaim) {
      throw new AssertionError(evict + " reclaims without a guarantee");
    }
  }

  /** The pods of a queue that is gone count against the nearest ancestor that remains. */
  private String nearestQueue(String name) {
    return name.isEmpty() || queues.containsKey(name)
        ? name
        : nearestQueue(name.substring(0, Math.max(0, name.lastIndexOf('.'))));
  }

  private static long guaranteedCards(Queue queue) {
    return queue.guaranteed().has(Resource.GPU)
        ? queue.guaranteed().get(Resource.GPU)
        : queue.children().stream().mapToLong(QueueInvariants::guaranteedCards).sum();
  }

  private long usage(String queue, Resource resource, boolean withLeaving) {
    return held.values().stream()
        .filter(pod -> contains(queue, pod.queue()) && (withLeaving || !pod.leaving()))
        .mapToLong(pod -> pod.cost().get(resource))
        .sum();
  }

  private static boolean contains(String queue, String leaf) {
    return leaf.equals(queue) || leaf.startsWith(queue + ".");
  }
}

package dev.berth.gang.internal.pending;

import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.undo.Undoable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Jobs with one signature. Once one fails on free room, all sleep until a change could help. */
final class EquivalenceClass {
  /** What could help. */
  enum Wakefulness {
    /** Nothing but room on a node that a member could use. */
    ASLEEP,
    /** Any pod that comes or goes. */
    LIGHTLY_ASLEEP,
    /** It has yet to fail for want of room. */
    AWAKE
  }

  private final JobSignature signature;
  private final NodeFit[] members;
  private final int needed;
  private final int cardsEach;
  private final Resources leastCost;
  private final boolean daemons;
  private final boolean needsCards;

  private final Map<Object, Bucket> buckets = new HashMap<>(2);
  private final Undoable<Wakefulness> wakefulness;
  private final Undoable<Boolean> inconclusive;

  // Caches of tests against FreedRoom, whose numbers are never used twice, so they need no undo.
  private long failedAtVersion = -1;
  private long fittedAtRefresh = -1;

  // A cache, by the ledger's lasting changes.
  private boolean couldEverFit;
  private long judgedAt = -1;

  EquivalenceClass(
      Ledger ledger,
      JobSignature signature,
      PlacementRequest request,
      BiConsumer<EquivalenceClass, Wakefulness> index) {
    this.signature = signature;
    members = new NodeFit[request.podSets().size()];
    int least = Integer.MAX_VALUE;
    boolean permanent = true;
    boolean cards = true;
    for (int i = 0; i < members.length; i++) {
      PodSet podSet = request.podSets().get(i);
      members[i] = podSet.fit();
      least = Math.min(least, podSet.fit().wholeCards());
      cards &= podSet.fit().takesShare();
      permanent &= podSet.pod().kind().permanent();
    }
    needed = request.needed();
    cardsEach = least;
    leastCost = request.leastCost();
    daemons = permanent;
    needsCards = cards;

    wakefulness = new Undoable<>(ledger, Wakefulness.ASLEEP, value -> index.accept(this, value));
    inconclusive = new Undoable<>(ledger, false);
  }

  JobSignature signature() {
    return signature;
  }

  Map<Object, Bucket> buckets() {
    return buckets;
  }

  /** Whether every member takes a share of some card. */
  boolean needsCards() {
    return needsCards;
  }

  boolean areDaemons() {
    return daemons;
  }

  int needed() {
    return needed;
  }

  /** The thousandths of cards that it counts for at least. */
  long leastCards() {
    return leastCost.get(Resource.GPU);
  }

  Resources leastCost() {
    return leastCost;
  }

  /** What each member needs, where they are alike. */
  long cpuEach() {
    return members.length == 1 ? members[0].cpu : 0;
  }

  long memoryEach() {
    return members.length == 1 ? members[0].memory : 0;
  }

  /** Whether only room on a node that a member could use can help. */
  boolean isLocal() {
    return wakefulness.get() == Wakefulness.ASLEEP;
  }

  /** The job stands for all. */
  boolean couldEverFit(ClusterState cluster, Job job) {
    if (judgedAt != cluster.ledger().lastingChanges().head()) {
      couldEverFit = cluster.couldEverFit(PlacementRequest.of(job));
      judgedAt = cluster.ledger().lastingChanges().head();
    }
    return couldEverFit;
  }

  boolean hasYetToFail() {
    return wakefulness.get() == Wakefulness.AWAKE;
  }

  /** Whether free room is worth a search. */
  boolean isAwake(FreedRoom freed) {
    if (failedAtVersion != freed.version() && fittedAtRefresh != freed.refreshes() && isLocal()) {
      if (fits(freed, FreedRoom.View.NOW)) {
        fittedAtRefresh = freed.refreshes();
      } else {
        failedAtVersion = freed.version();
      }
    }
    return wakefulness.get() == Wakefulness.AWAKE
        || (isLocal() && failedAtVersion != freed.version());
  }

  Undoable<Boolean> inconclusive() {
    return inconclusive;
  }

  void set(Wakefulness next) {
    if (next != wakefulness.get()) {
      wakefulness.set(next);
    }
  }

  void sleep(boolean onlyRoomHelps, FreedRoom freed) {
    set(onlyRoomHelps ? Wakefulness.ASLEEP : Wakefulness.LIGHTLY_ASLEEP);
    failedAtVersion = freed.hasNodes() ? freed.version() : failedAtVersion;
  }

  /** Whether a member fits one of the nodes, and the cluster has cards for all. */
  boolean fits(FreedRoom freed, FreedRoom.View view) {
    List<NodeState> nodes = freed.nodes(view, needsCards);
    if (nodes.isEmpty() || (needed > 1 && freed.roomFor(cardsEach, view) < needed)) {
      return false;
    }
    for (NodeFit member : members) {
      for (int i = 0; i < nodes.size(); i++) {
        if (member.fits(nodes.get(i))) {
          return true;
        }
      }
    }
    return false;
  }
}

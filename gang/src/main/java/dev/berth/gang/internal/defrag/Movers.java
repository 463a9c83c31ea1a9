package dev.berth.gang.internal.defrag;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.TaskSignature;
import dev.berth.gang.internal.preemption.WorkLost;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Member;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The gangs that a search may move, and the free cards that they could go to. */
public final class Movers {
  /** A larger gang costs more to move than any job could gain. */
  private static final int MAX_PODS = 256;

  private final DispatcherState state;
  private final Predicate<Job> offered;
  private final Map<Job, Optional<Mover>> byJob = new HashMap<>();

  /** Up to two nodes that have room for each kind of pod, since one may be its own. */
  private final Map<TaskSignature, List<String>> destinations = new HashMap<>();

  private final @Nullable NodeMovers[] bySlot;

  private final List<NodeState> roomy = new ArrayList<>();
  private long freeGpu;
  private long widestGap;

  /** Of the gangs that are offered, it lists those that nothing protects. */
  public Movers(DispatcherState state, Predicate<Job> offered) {
    this.state = state;
    this.offered = offered;
    bySlot = new NodeMovers[state.ledger().slotCount()];
    countFreeCards();
  }

  /** Call when the ledger has changed for good. */
  public void countFreeCards() {
    Ledger ledger = state.ledger();
    int[] free = ledger.columns().freeGpu;
    long freeBefore = freeGpu;
    long gapBefore = widestGap;
    roomy.clear();
    destinations.clear();
    freeGpu = 0;
    for (int slot = 0; slot < ledger.slotCount(); slot++) {
      if (free[slot] > 0 && ledger.at(slot).open()) {
        roomy.add(ledger.at(slot));
        freeGpu += free[slot];
      }
    }
    roomy.sort(Comparator.comparingInt(node -> -free[node.slot()]));
    widestGap = roomy.isEmpty() ? 0 : free[roomy.get(0).slot()];
    if (freeGpu > freeBefore || widestGap != gapBefore) {
      offerChanged();
    }
  }

  /** Call when other gangs are offered on nodes that have not changed. */
  public void offerChanged() {
    Arrays.fill(bySlot, null);
  }

  /** In thousandths of cards. */
  public long freeGpu() {
    return freeGpu;
  }

  /** The nodes with cards free, those with the most first. */
  List<NodeState> roomy() {
    return roomy;
  }

  /** Returns the gangs that pass a test with some pod on a node, the cheapest first. */
  List<Mover> on(NodeState node, Predicate<Allocation> which) {
    List<Mover> found = new ArrayList<>();
    for (int i = 0; i < node.allocationCount(); i++) {
      Allocation pod = node.allocation(i);
      if (pod.isLive() && offered.test(Job.owning(pod)) && which.test(pod)) {
        byJob
            .computeIfAbsent(Job.owning(pod), job -> moverOf(state, job))
            .filter(mover -> !found.contains(mover))
            .ifPresent(found::add);
      }
    }
    found.sort(Mover.CHEAPEST_FIRST);
    return found;
  }

  /** Whether it says that it may move, and all of it runs. */
  public static boolean isWilling(Job job) {
    return job.spec().movable() && job.live() > 0 && job.isConfirmed();
  }

  /** What is left of its rest after its last move. */
  public static Duration restOf(Job job, Instant now) {
    Duration rest = job.relocation().history().rest();
    return rest.isZero() ? rest : Comparators.max(Duration.ZERO, rest.minus(job.age(now)));
  }

  public static boolean mayReallyMove(Job job, Instant now) {
    return isWilling(job) && restOf(job, now).isZero();
  }

  /** Empty if something protects it. */
  static Optional<Mover> moverOf(DispatcherState state, Job job) {
    if (job.live() > MAX_PODS
        || !isUndisturbed(job, state.now())
        || state.policy().quota().isOneGangTooMany(job)) {
      return Optional.empty();
    }
    List<Allocation> pods = job.liveAllocations();
    if (Iterables.any(pods, pod -> pod.permanent() || !mayLeave(job.task(pod.name()).member()))
        || !state.budgets().allow(pods)) {
      return Optional.empty();
    }
    Price price = new Price(WorkLost.ofStopping(state, job, pods), 1, job.liveGpu());
    return Optional.of(new Mover(job, pods, price));
  }

  private static boolean mayLeave(Member member) {
    return member.evictable() && member.sharers().isEmpty();
  }

  /** A backfilled gang would break its promise to end in time. */
  private static boolean isUndisturbed(Job job, Instant now) {
    // Without a stated minimum, a submitted gang starts again only with all its members.
    boolean canStartAsItIs =
        job.isCreated() || job.spec().minMember().isPresent() || job.live() == job.size();
    return job.minimumMet()
        && canStartAsItIs
        && job.terminating() == 0
        && job.reservation() == null
        && !job.isHalted()
        && !job.isBackfilled()
        && !job.isSpared(now)
        && job.shieldedUntil(now) == null;
  }

  /** The most thousandths of cards that one node has free. */
  long widestGap() {
    return widestGap;
  }

  @SuppressWarnings("ReferenceEquality") // A node that changes gets a new state.
  NodeMovers at(NodeState node) {
    NodeMovers known = bySlot[node.slot()];
    if (known == null || known.node() != node) {
      known = new NodeMovers(this, node);
      bySlot[node.slot()] = known;
    }
    return known;
  }

  /** False if surely no other node has room for a pod, unless a further gang makes way. */
  boolean mayGoElsewhere(Allocation pod, Effort effort) {
    long gpu = pod.pod().requests().get(Resource.GPU);
    if (gpu == 0 || gpu > widestGap()) {
      return gpu == 0;
    }
    List<String> nodes =
        destinations.computeIfAbsent(
            Job.owning(pod).task(pod.name()).unlabelled(), unused -> twoNodesFor(pod, effort));
    return nodes.size() > 1 || (nodes.size() == 1 && !nodes.get(0).equals(pod.node()));
  }

  private List<String> twoNodesFor(Allocation pod, Effort effort) {
    NodeFit fit = new NodeFit(pod.pod());
    BitSet allowed = state.cluster().engine().allowedNodes(pod.pod());
    List<String> found = new ArrayList<>(2);
    int read = 0;
    while (read < roomy.size() && found.size() < 2) {
      NodeState node = roomy.get(read++);
      if (allowed.get(node.slot()) && fit.hasRoom(node)) {
        found.add(node.name());
      }
    }
    effort.spend(1 + read / 16);
    return found;
  }
}

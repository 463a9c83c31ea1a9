package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import dev.berth.topology.internal.Levels;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps exclusive gangs and all others out of each other's domains. Pods count in every state. */
public final class ExclusiveDomains implements LedgerListener {
  private final Ledger ledger;
  private final Levels levels;

  /** The nodes of each exclusive gang. */
  private final Map<Job, Multiset<String>> nodesByOwner = new HashMap<>();

  /** A dry run may have the name of a gang that is there. */
  private record Asker(String name, long sequence) {
    static final Asker NOT_EXCLUSIVE = new Asker("", 0);

    static Asker of(Job job) {
      return new Asker(job.name(), job.sequence());
    }
  }

  // The last answer. A tenant's gangs that are not exclusive share one.
  private @Nullable BitSet closed;
  private Asker closedTo = Asker.NOT_EXCLUSIVE;
  private @Nullable Level closedAt;
  private String closedToTenant = "";

  ExclusiveDomains(Ledger ledger, Levels levels) {
    this.ledger = ledger;
    this.levels = levels;
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    if (changes(allocation)) {
      nodesByOwner
          .computeIfAbsent(Job.owning(allocation), unused -> HashMultiset.create())
          .add(allocation.node());
    }
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (changes(allocation)) {
      Multiset<String> nodes = requireNonNull(nodesByOwner.get(Job.owning(allocation)));
      nodes.remove(allocation.node());
      if (nodes.isEmpty()) {
        nodesByOwner.remove(Job.owning(allocation));
      }
    }
  }

  /** Drops the answer that an allocation outdates, and returns whether it claims a domain. */
  private boolean changes(Allocation allocation) {
    boolean claims = claims(allocation);
    if (closed != null
        && (closedTo.equals(Asker.NOT_EXCLUSIVE) ? claims : isAnother(allocation, closedTo))) {
      closed = null;
    }
    return claims;
  }

  public static boolean claims(Allocation allocation) {
    return !allocation.permanent() && allocation.owner() instanceof Job job && job.isExclusive();
  }

  private static boolean isAnother(Allocation allocation, Asker gang) {
    return !allocation.permanent()
        && allocation.owner() instanceof Job job
        && !Asker.of(job).equals(gang);
  }

  /** Whether any exclusive gang holds or reserves room. */
  public boolean anyClaimed() {
    return !nodesByOwner.isEmpty();
  }

  /** The nodes that an allocation {@linkplain #claims claims}. */
  public List<String> claimedBy(Allocation allocation) {
    Level level = levelOf(Job.owning(allocation));
    int area = level.areaOf(ledger.slotOf(allocation.node()));
    return area < 0 ? List.of() : level.areas().get(area).domain().nodes();
  }

  /** The domains of the exclusive gangs that have pods leaving, or that only hold room. */
  public BitSet slotsOpeningSoon() {
    BitSet slots = new BitSet();
    nodesByOwner.keySet().stream()
        .filter(owner -> owner.terminating() > 0 || owner.hasHold())
        .forEach(owner -> slotsOf(owner).forEach(slots::set));
    return slots;
  }

  private IntStream slotsOf(Job owner) {
    Level level = levelOf(owner);
    return areasOf(owner)
        .filter(area -> area >= 0)
        .flatMap(area -> Arrays.stream(level.areas().get(area).scope().slotsIn(ledger)));
  }

  /** The thousandths of cards in the smallest domain that has any, of an exclusive gang's level. */
  public long leastCards(Job job) {
    return levelOf(job).areas().stream()
        .mapToLong(
            area ->
                Arrays.stream(area.scope().slotsIn(ledger))
                    .mapToLong(slot -> ledger.at(slot).allocatable(Resource.GPU))
                    .sum())
        .filter(cards -> cards > 0)
        .min()
        .orElse(0);
  }

  /** The model of each card in the domains that some of an exclusive gang's pods are in. */
  public Multiset<String> cardsAround(Job job, Collection<Allocation> pods) {
    Level level = levelOf(job);
    Multiset<String> cards = HashMultiset.create();
    pods.stream()
        .mapToInt(pod -> level.areaOf(ledger.slotOf(pod.node())))
        .filter(area -> area >= 0)
        .distinct()
        .flatMap(area -> Arrays.stream(level.areas().get(area).scope().slotsIn(ledger)))
        .forEach(slot -> ledger.at(slot).node().gpus().forEach(gpu -> cards.add(gpu.model())));
    return cards;
  }

  /** Null if nothing is closed to the job. */
  @Nullable Closure closureFor(Job job) {
    if (nodesByOwner.isEmpty() && !job.isExclusive()) {
      return null;
    }
    Asker asker = job.isExclusive() ? Asker.of(job) : Asker.NOT_EXCLUSIVE;
    // Every level is built anew when any domain changes.
    Level level = levels.named(job.spec().exclusive().orElse(Domain.CLUSTER));
    if (closed == null
        || !closedTo.equals(asker)
        || !level.equals(closedAt)
        || !closedToTenant.equals(job.guarantor())) {
      closedToTenant = job.guarantor();
      closed = slotsClosedTo(job);
      closedTo = asker;
      closedAt = level;
    }
    return new Closure(closed, node -> reason(job, node));
  }

  private BitSet slotsClosedTo(Job job) {
    BitSet slots = new BitSet();
    if (job.isExclusive()) {
      slots.set(0, ledger.slotCount());
      for (Level.Area area : levelOf(job).areas()) {
        int[] nodes = area.scope().slotsIn(ledger);
        if (Arrays.stream(nodes)
            .noneMatch(slot -> ledger.at(slot).hasAny(pod -> isAnother(pod, Asker.of(job))))) {
          Arrays.stream(nodes).forEach(slots::clear);
        }
      }
    }
    nodesByOwner.keySet().stream()
        .filter(owner -> binds(owner, job))
        .forEach(owner -> slotsOf(owner).forEach(slots::set));
    return slots;
  }

  /** A cell's owner wins, and it cannot evict another tenant's guaranteed gang. */
  private static boolean binds(Job owner, Job job) {
    return !owner.equals(job)
        && !(owner.guaranteed() && job.guaranteed() && !owner.guarantor().equals(job.guarantor()));
  }

  private IntStream areasOf(Job owner) {
    Level level = levelOf(owner);
    return requireNonNull(nodesByOwner.get(owner)).elementSet().stream()
        .mapToInt(node -> level.areaOf(ledger.slotOf(node)))
        .distinct();
  }

  private Level levelOf(Job owner) {
    return levels.named(owner.spec().exclusive().orElseThrow());
  }

  private Reason reason(Job job, NodeState node) {
    Job owner =
        nodesByOwner.keySet().stream()
            .filter(other -> binds(other, job))
            .filter(
                other ->
                    areasOf(other)
                        .anyMatch(area -> area >= 0 && area == levelOf(other).areaOf(node.slot())))
            .min(Job.OLDEST_FIRST)
            .orElse(job);
    Level level = levelOf(owner);
    String text =
        !owner.equals(job)
            ? "in a %s that an exclusive gang has to itself"
            : level.areaOf(node.slot()) < 0
                ? "without the label %s"
                : "in a %s that other gangs use";
    return Reason.of(ReasonCode.EXCLUSIVE_DOMAIN, level.name(), text.replace("%s", level.name()));
  }
}

package dev.berth.gang.internal.placement;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.model.DomainScore;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Cells;
import dev.berth.topology.internal.Levels;
import dev.berth.topology.internal.Quotas;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A ledger with its search, cells and levels: all that placing a gang needs. */
public final class ClusterState {
  private final Engine engine;
  private final Ledger ledger;
  private final Levels levels;
  private final Shortcuts shortcuts;
  private final LaterRoom laterRoom;
  private final ExclusiveDomains exclusive;
  private final MaintenanceWindows maintenance;
  private List<Map.Entry<String, DomainScore>> domainScores = List.of();
  private Cells cells;
  private Quotas quotas;
  private @Nullable EmptyClusterMirror emptied;
  private @Nullable EmptyClusterMirror bare;

  public ClusterState(Profile profile, Supplier<Instant> clock) {
    engine = new Engine(profile);
    ledger = engine.ledger();
    shortcuts = new Shortcuts(engine);
    laterRoom = new LaterRoom(ledger);
    cells = new Cells(CellConfig.none(), ledger);
    quotas = new Quotas(cells);
    levels = new Levels(ledger, cells);
    ledger.open(levels);
    exclusive = new ExclusiveDomains(ledger, levels);
    ledger.open(exclusive);
    maintenance = new MaintenanceWindows(ledger, clock, this::markDraining);
  }

  private void markDraining() {
    if (hasCells()) {
      cells.setDraining(maintenance.nodes());
    }
  }

  public ExclusiveDomains exclusive() {
    return exclusive;
  }

  public MaintenanceWindows maintenance() {
    return maintenance;
  }

  public Engine engine() {
    return engine;
  }

  public Ledger ledger() {
    return ledger;
  }

  public Shortcuts shortcuts() {
    return shortcuts;
  }

  public LaterRoom laterRoom() {
    return laterRoom;
  }

  public Cells cells() {
    return cells;
  }

  public Quotas quotas() {
    return quotas;
  }

  public Levels levels() {
    return levels;
  }

  /** Each with the level that it rates. */
  List<Map.Entry<String, DomainScore>> domainScores() {
    return domainScores;
  }

  /** Call once, before any gang is placed. */
  public void setDomainScores(List<Map.Entry<String, DomainScore>> scores) {
    domainScores = scores;
  }

  public boolean hasCells() {
    return !cells.config().chains().isEmpty();
  }

  /** No allocation may have a charge. */
  public void setCells(CellConfig config) {
    Cells before = cells;
    ledger.onRollback(() -> use(before));
    Cells next = new Cells(config, ledger);
    next.open(before);
    use(next);
  }

  private void use(Cells next) {
    cells = next;
    quotas = new Quotas(next);
    markDraining();
    setLevels(levels.labels());
    // Cached shapes name the old cells, and would keep them alive.
    engine.setProfile(engine.profile());
  }

  public void setLevels(List<String> labels) {
    dropMirrors();
    levels.configure(labels, cells);
    ledger.regrouped();
  }

  public void setProfile(Profile profile) {
    Profile before = engine.profile();
    ledger.onRollback(() -> engine.setProfile(before));
    dropMirrors();
    engine.setProfile(profile);
  }

  /** Drops every cached answer. */
  public void invalidate() {
    dropMirrors();
    engine.invalidate();
  }

  /** Returns a cluster with the same nodes and only their permanent pods. Valid until a setter. */
  public ClusterState emptied() {
    if (emptied == null) {
      emptied = mirror(Allocation::permanent);
    }
    return emptied.copy();
  }

  /** Like {@link #emptied}, but without foreign pods, which may end though nobody evicts them. */
  public ClusterState bare() {
    if (bare == null) {
      bare = mirror(allocation -> allocation.pod().kind() == Pod.Kind.DAEMON);
    }
    return bare.copy();
  }

  private EmptyClusterMirror mirror(Predicate<Allocation> stays) {
    ClusterState copy = new ClusterState(engine.profile(), () -> Instant.EPOCH);
    try (Transaction setUp = copy.ledger.begin()) {
      copy.setCells(cells.config());
      copy.setLevels(levels.labels());
      setUp.commit();
    }
    EmptyClusterMirror mirror = new EmptyClusterMirror(copy, stays);
    ledger.open(mirror);
    return mirror;
  }

  /**
   * Whether a request would fit the {@linkplain #emptied emptied} cluster, as far as that can tell.
   */
  public boolean couldEverFit(PlacementRequest request) {
    try {
      return request.job().live() > 0
          || new GangPlacer(emptied(), request, GangPlacer.Limit.NONE).fits();
    } catch (PluginException e) {
      // The job's own turn reports the failure.
      return false;
    }
  }

  private void dropMirrors() {
    Stream.of(emptied, bare).filter(Objects::nonNull).forEach(ledger::close);
    emptied = null;
    bare = null;
  }

  /** Returns on whose behalf, and in which chains, a job's pods are placed. */
  public CellRequest cellRequest(Job job) {
    Gang spec = job.spec();
    String tenant = job.guaranteed() ? spec.tenant().orElseThrow() : null;
    String pin = tenant == null ? null : spec.pinnedCell().orElse(null);
    Set<String> chains =
        pin == null
            ? spec.cardType().map(type -> quotas.chainsWithCards(Set.of(type))).orElse(null)
            : null;
    return new CellRequest(tenant, pin, chains, NodeRanker.ALL_GPUS);
  }

  /**
   * The slots of the nodes that a member's rules, its request and maintenance allow. Do not change
   * it.
   */
  public BitSet allowedNodes(PlacementRequest request, PodSet podSet) {
    BitSet byRules = engine.allowedNodes(podSet.pod());
    BitSet slots = request.slots();
    Closure drained =
        podSet.pod().kind().permanent() ? null : maintenance.closureFor(request.job());
    if (request.allowedNodes().isEmpty() && slots == null && drained == null) {
      return byRules;
    }
    BitSet nodes = (BitSet) (slots == null ? byRules : slots).clone();
    nodes.and(byRules);
    if (drained != null) {
      nodes.andNot(drained.slots());
    }
    if (!request.allowedNodes().isEmpty()) {
      BitSet named = new BitSet();
      request.allowedNodes().stream()
          .mapToInt(ledger::slotOf)
          .filter(slot -> slot >= 0)
          .forEach(named::set);
      nodes.and(named);
    }
    return nodes;
  }

  /** Returns the constraints to try in turn for a member, each looser than the one before. */
  List<PlacementConstraint> constraints(
      PlacementRequest request, PodSet podSet, CellRequest cellRequest) {
    Pod pod = podSet.pod();
    CellRanker usual = hasCells() ? cells.ranker(cellRequest, pod) : null;
    CellRanker combining = hasCells() ? cells.combiningRanker(cellRequest, pod) : null;
    PlacementConstraint first =
        new PlacementConstraint(
            pod,
            usual,
            cellRequest.cards(),
            request.allowedNodes(),
            request.slots(),
            podSet.first().avoided(),
            closuresFor(request.job(), pod),
            Set.of(),
            Long.MAX_VALUE);
    return combining == null ? List.of(first) : List.of(first, first.withCells(combining));
  }

  private List<Closure> closuresFor(Job job, Pod pod) {
    Closure drained = maintenance.closureFor(job);
    Closure claimed = exclusive.closureFor(job);
    return (drained == null && claimed == null) || pod.kind().permanent()
        ? List.of()
        : Stream.of(drained, claimed).filter(Objects::nonNull).toList();
  }

  private boolean isOpen(Allocation allocation) {
    return Iterables.all(
        closuresFor(Job.owning(allocation), allocation.pod()),
        closure -> !closure.slots().get(ledger.nodeOf(allocation).slot()));
  }

  /** Returns the ranker under which a member's refusal is final, or null if it needs none. */
  public @Nullable NodeRanker loosestRanker(
      PlacementRequest request, PodSet podSet, CellRequest cellRequest) {
    List<PlacementConstraint> all = constraints(request, podSet, cellRequest);
    return all.get(all.size() - 1).orNull();
  }

  /** Returns the best allocation for a member, charged and owned but not booked, or null. */
  @Nullable Allocation find(
      PlacementRequest request, PodSet podSet, Task task, Scope scope, CellRequest cellRequest) {
    return find(request, podSet, task, scope, cellRequest, Set.of(), Long.MAX_VALUE);
  }

  /** The same, on no card of some models, and with devices that cost at most so much. */
  @Nullable Allocation find(
      PlacementRequest request,
      PodSet podSet,
      Task task,
      Scope scope,
      CellRequest cellRequest,
      Set<String> barredModels,
      long mostDeviceCost) {
    for (PlacementConstraint constraint : constraints(request, podSet, cellRequest)) {
      Allocation found =
          engine.find(task.pod(), scope, constraint.within(barredModels, mostDeviceCost).orNull());
      if (found != null) {
        return constraint.charged(found, ledger.nodeOf(found)).ownedBy(request.job());
      }
    }
    return null;
  }

  /** Books allocations on their very cards if every filter lets them, in any order that works. */
  public boolean rebook(List<Allocation> allocations) {
    List<Allocation> left = allocations;
    while (!left.isEmpty()) {
      List<Allocation> refused = new ArrayList<>();
      for (Allocation allocation : left) {
        if (quotas.canBook(allocation) && isOpen(allocation) && engine.admits(allocation)) {
          ledger.add(allocation);
        } else {
          refused.add(allocation);
        }
      }
      if (refused.size() == left.size()) {
        return false;
      }
      left = refused;
    }
    return true;
  }
}

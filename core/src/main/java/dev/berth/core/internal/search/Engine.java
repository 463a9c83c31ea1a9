package dev.berth.core.internal.search;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Refused;
import dev.berth.core.internal.diagnosis.Diagnosis;
import dev.berth.core.internal.diagnosis.RoomCensus;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.fit.AllowedNodes;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.fit.NodeSetCache;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.CountingView;
import dev.berth.core.internal.rules.LiveView;
import dev.berth.core.internal.rules.Snapshot;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.SearchMode;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Searches a ledger for the best node. It books nothing itself. */
public final class Engine {
  /** Each kind of cache by set of nodes gets this part of the memory for indexes. */
  private static final int PARTS_OF_MEMORY = 8;

  private final Ledger ledger = new Ledger();
  private final LiveView view = new LiveView(ledger);
  private Profile profile;
  private ShapeCache shapes;
  private BoundSearch bounds;

  /**
   * For pods with selectors, which would meet many nodes in the shared index that they cannot use.
   */
  private NodeSetCache<BoundSearch> boundsBySelector;

  private NodeSetCache<RoomCensus> censuses;
  private final FewNodesSearch fewNodes = new FewNodesSearch(ledger);
  private long pluginGeneration;
  private @Nullable Snapshot snapshot;
  private long snapshotAt;

  private final AllowedNodes allowedNodes = new AllowedNodes(ledger);

  public Engine(Profile profile) {
    setProfile(profile);
    ledger.open(view);
  }

  public Ledger ledger() {
    return ledger;
  }

  public Profile profile() {
    return profile;
  }

  public void setProfile(Profile next) {
    long part = next.indexMemory() / PARTS_OF_MEMORY;
    shapes = new ShapeCache(next.indexMemory() - 2 * part);
    bounds = new BoundSearch(ledger, null);
    boundsBySelector = new NodeSetCache<>(part);
    censuses = new NodeSetCache<>(part);
    profile = next;
    pluginGeneration++;
  }

  /** Drops every cached answer. */
  public void invalidate() {
    shapes.invalidate();
    pluginGeneration++;
  }

  public ClusterView snapshot() {
    if (snapshot == null || snapshotAt != ledger.changes().head()) {
      snapshot = new Snapshot(ledger);
      snapshotAt = ledger.changes().head();
    }
    return snapshot;
  }

  /** Lets the plugins learn from a real submission. */
  public void submitted(Pod pod) {
    for (int i = 0; i < profile.filters().size(); i++) {
      notifySubmitted(profile.filters().get(i), pod);
    }
    for (int i = 0; i < profile.scores().size(); i++) {
      notifySubmitted(profile.scores().get(i).score(), pod);
    }
  }

  private void notifySubmitted(Plugin plugin, Pod pod) {
    try {
      if (plugin.onSubmit(pod, view)) {
        invalidate();
      }
    } catch (Throwable e) {
      // It may have changed before it threw.
      invalidate();
      throw PluginFailures.of(plugin.name(), pod.name(), e);
    }
  }

  /** Returns the best allocation that the pod could take, not yet booked, or null if none fits. */
  public @Nullable Allocation find(Pod pod, Scope scope, @Nullable NodeRanker ranker) {
    Evaluator evaluator = prepare(pod, ranker);
    if (profile.searchMode() == SearchMode.PLAIN_SCAN) {
      return plainScan(evaluator, scope);
    }
    Allocation found = tuned(evaluator, scope);
    if (profile.searchMode() == SearchMode.SELF_CHECK) {
      Allocation expected =
          plainScan(new Evaluator(pod, ranker, profile, new Snapshot(ledger)), scope);
      check(pod, found, expected);
      // On a small cluster the first way of searching always answers, so check the others too.
      check(pod, allocate(evaluator, bestByIndex(evaluator, scope)), expected);
      if (scope.isAll()) {
        int slot = bestOfShape(evaluator, shapes.use(evaluator.key(), ledger.capacity()));
        check(pod, allocate(evaluator, slot), expected);
      }
    }
    return found;
  }

  private static <T> void check(Pod pod, @Nullable T found, @Nullable T expected) {
    checkState(
        Objects.equals(found, expected),
        "pod \"%s\": the tuned search found %s and the plain scan %s; check what the plugins"
            + " declare, and call invalidate when data that they read changes",
        pod.name(),
        found,
        expected);
  }

  /** Explains a {@link #find} that returned null. */
  public Refused refusal(Pod pod, Scope scope, @Nullable NodeRanker ranker) {
    Evaluator evaluator = Evaluator.ofFiltersAlone(pod, ranker, profile, viewToPrepare());
    Diagnosis diagnosis = new Diagnosis(evaluator);
    AllowedNodes.NodeSet allowed = allowedNodes.of(pod);
    RoomCensus census =
        scope.isAll()
                && evaluator.fit().roomInColumns
                && evaluator.fit().takesShare()
                && profile.searchMode() != SearchMode.PLAIN_SCAN
            ? censuses.use(
                allowed,
                RoomCensus.bytesFor(ledger.capacity(), allowed.size()),
                () -> new RoomCensus(ledger, allowed))
            : null;
    if (census == null) {
      return diagnosis.refusal(ledger, scope.slots(ledger), allowed.slots());
    }
    Refused refused = diagnosis.refusal(ledger, census, allowed.slots());
    if (profile.searchMode() == SearchMode.SELF_CHECK) {
      check(pod, refused, diagnosis.refusal(ledger, (int[]) null, allowed.slots()));
    }
    return refused;
  }

  /**
   * The slots of the nodes that a pod's tolerations, selector and affinity allow. Do not change it.
   */
  public BitSet allowedNodes(Pod pod) {
    return allowedNodes.of(pod).slots();
  }

  public List<NodeVerdict> verdicts(Pod pod, Scope scope, @Nullable NodeRanker ranker) {
    return scope.nodes(ledger).stream().map(new Diagnosis(prepare(pod, ranker))::verdict).toList();
  }

  /** Whether the pod could go to some node with all but permanent pods gone. */
  public boolean couldEverFit(Pod pod) {
    return new Diagnosis(filtersFor(pod)).couldEverFit(ledger, allowedNodes(pod));
  }

  /** Returns a test of whether the filters and the rules between pods let a pod onto a node. */
  public Predicate<NodeState> passesFilters(Pod pod) {
    Evaluator filters = filtersFor(pod);
    return node -> filters.passesFilters(node, reads -> true);
  }

  /** Like {@link #passesFilters}, for the custom filters that read only the node as it was put. */
  public Predicate<NodeState> passesSpecFilters(Pod pod) {
    if (profile.filters().isEmpty()) {
      return node -> true;
    }
    Evaluator filters = filtersFor(pod);
    return node -> filters.passesFilters(node, reads -> reads == Reads.NODE_SPEC);
  }

  /** Whether an allocation that is not booked could be, on the same node and cards. */
  public boolean admits(Allocation allocation) {
    NodeState node = ledger.node(allocation.node());
    return node != null
        && NodeFit.fitsOnItsGpus(allocation, node)
        && filtersFor(allocation.pod()).passesFilters(node, reads -> true);
  }

  /** Whether a pod's fit on a node now depends on that node alone. */
  public boolean fitIsLocal(Pod pod) {
    return (labelsCannotMatter() && pod.podAffinities().isEmpty() && pod.spreads().isEmpty())
        || !filtersFor(pod).hasLiveChecks();
  }

  /** Whether nothing but a pod's own rules could refuse it for its name or labels. */
  public boolean labelsCannotMatter() {
    return profile.filters().isEmpty() && !view.anyRequiredAntiAffinity();
  }

  /** Changes whenever the filters may come to tell pods apart that they saw alike. */
  public long filtersVersion() {
    return pluginGeneration + view.requiredAntiAffinitiesSeen();
  }

  /** Prepares the filters and the rules between pods, for one decision. */
  public Evaluator filtersFor(Pod pod) {
    return Evaluator.ofFiltersAlone(pod, null, profile, viewToPrepare());
  }

  /** Whether each custom filter that applies to a pod reads only the node as it was put. */
  public boolean filtersReadOnlySpec(Pod pod) {
    return profile.filters().isEmpty() || filtersFor(pod).pluginsReadOnlySpec();
  }

  /** See {@link Evaluator#ofPreferences}. Valid until the ledger changes. */
  public @Nullable Evaluator preferencesOf(Pod pod) {
    return Evaluator.ofPreferences(pod, profile, viewToPrepare());
  }

  private Evaluator prepare(Pod pod, @Nullable NodeRanker ranker) {
    return new Evaluator(pod, ranker, profile, viewToPrepare());
  }

  private CountingView viewToPrepare() {
    return profile.searchMode() == SearchMode.PLAIN_SCAN ? new Snapshot(ledger) : view;
  }

  private @Nullable Allocation tuned(Evaluator evaluator, Scope scope) {
    int slot = fewNodes.best(evaluator, scope.slots(ledger), () -> allowedNodes(evaluator.pod()));
    return allocate(
        evaluator, slot == FewNodesSearch.TOO_MANY ? bestByIndex(evaluator, scope) : slot);
  }

  private @Nullable Allocation allocate(Evaluator evaluator, int slot) {
    return slot < 0 ? null : evaluator.allocate(ledger.at(slot));
  }

  private int bestByIndex(Evaluator evaluator, Scope scope) {
    return scope.isAll()
        ? bestOfAll(evaluator)
        : scope.indexFor(evaluator.key(), ledger, pluginGeneration).best(evaluator, ledger);
  }

  private BoundSearch boundsFor(Pod pod) {
    AllowedNodes.NodeSet allowed = allowedNodes.of(pod);
    // Where most nodes are allowed, another index would cost more to keep than it saves.
    BoundSearch own =
        4L * allowed.size() > 3L * ledger.slotCount()
            ? null
            : boundsBySelector.use(
                allowed,
                BoundIndex.bytesFor(ledger.capacity(), allowed.size()),
                () -> new BoundSearch(ledger, allowed.slots()));
    return own == null ? bounds : own;
  }

  private int bestOfAll(Evaluator evaluator) {
    boolean bounded = !evaluator.hasRanker() && shapes.allowsBounds(ledger.capacity());
    BoundSearch search =
        bounded && evaluator.fit().selectsNodes ? boundsFor(evaluator.pod()) : bounds;
    if (bounded && shapes.allShapesAreCheap()) {
      int slot = search.best(evaluator, ShapeCache.CHEAP_BOXES);
      if (slot != BoundSearch.GAVE_UP) {
        return slot;
      }
    }
    ShapeCache.Shape shape = shapes.use(evaluator.key(), ledger.capacity());
    int budget = bounded ? shape.boxBudget(ledger.slotCount()) : 0;
    int slot = budget > 0 ? search.best(evaluator, budget) : BoundSearch.GAVE_UP;
    if (budget > 0) {
      shape.spent(search.boxesLeft());
    }
    if (bounded) {
      shapes.searched(
          slot != BoundSearch.GAVE_UP && budget - search.boxesLeft() <= ShapeCache.CHEAP_BOXES);
    }
    return slot == BoundSearch.GAVE_UP ? bestOfShape(evaluator, shape) : slot;
  }

  private int bestOfShape(Evaluator evaluator, ShapeCache.Shape shape) {
    ShapeIndex index = shapes.indexOf(shape);
    return index == null ? columnScan(evaluator) : index.best(evaluator, ledger);
  }

  private int columnScan(Evaluator evaluator) {
    int bestSlot = -1;
    long best = Evaluator.NO_FIT;
    for (int slot = 0; slot < ledger.slotCount(); slot++) {
      long cached = evaluator.cached(ledger, slot);
      if (cached != Evaluator.NO_FIT && cached + evaluator.liveMax() > best) {
        long live = evaluator.live(ledger.at(slot));
        if (live != Evaluator.NO_FIT && cached + live > best) {
          best = cached + live;
          bestSlot = slot;
        }
      }
    }
    return bestSlot;
  }

  private @Nullable Allocation plainScan(Evaluator evaluator, Scope scope) {
    NodeState bestNode = null;
    long best = Evaluator.NO_FIT;
    for (NodeState node : scope.nodes(ledger)) {
      long value = evaluator.total(node);
      if (value > best) {
        best = value;
        bestNode = node;
      }
    }
    return bestNode == null ? null : evaluator.allocate(bestNode);
  }
}

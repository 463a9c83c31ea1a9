package dev.berth.core.internal.search;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Refused;
import dev.berth.core.internal.diagnosis.Diagnosis;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.fit.AllowedNodes;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.fit.NodeRanker;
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
import dev.berth.core.plugin.SearchMode;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Searches a ledger for the best node. It books nothing itself. */
public final class Engine {
  private final Ledger ledger = new Ledger();
  private final LiveView view = new LiveView(ledger);
  private Profile profile;
  private ShapeCache shapes;
  private BoundSearch bounds = new BoundSearch(ledger);
  private long pluginGeneration;
  private @Nullable Snapshot snapshot;
  private long snapshotAt;

  private final AllowedNodes allowedNodes = new AllowedNodes(ledger);

  public Engine(Profile profile) {
    this.profile = profile;
    this.shapes = new ShapeCache(profile.indexMemory());
    ledger.open(view);
  }

  public Ledger ledger() {
    return ledger;
  }

  public Profile profile() {
    return profile;
  }

  public void setProfile(Profile next) {
    shapes = new ShapeCache(next.indexMemory());
    bounds = new BoundSearch(ledger);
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
      if (scope.isAll()) {
        // On a small cluster the shared index always answers, so check the shape's index too.
        int slot = bestOfShape(evaluator, shapes.use(evaluator.key(), ledger.capacity()));
        check(pod, slot < 0 ? null : evaluator.allocate(ledger.at(slot)), expected);
      }
    }
    return found;
  }

  private static void check(Pod pod, @Nullable Allocation found, @Nullable Allocation expected) {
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
    return new Diagnosis(prepare(pod, ranker))
        .refusal(ledger, scope.slots(ledger), allowedNodes(pod));
  }

  /**
   * The slots of the nodes that a pod's tolerations, selector and affinity allow. Do not change it.
   */
  public BitSet allowedNodes(Pod pod) {
    return allowedNodes.of(pod);
  }

  public List<NodeVerdict> verdicts(Pod pod, Scope scope, @Nullable NodeRanker ranker) {
    return scope.nodes(ledger).stream().map(new Diagnosis(prepare(pod, ranker))::verdict).toList();
  }

  /** Returns a test of whether the pod could go to a node with all but permanent pods gone. */
  public Predicate<NodeState> couldEverFit(Pod pod) {
    return new Diagnosis(prepare(pod, null))::couldEverFit;
  }

  /** Returns a test of whether the filters and the rules between pods let a pod onto a node. */
  public Predicate<NodeState> passesFilters(Pod pod) {
    Evaluator filters = Evaluator.ofFiltersAlone(pod, profile, viewToPrepare());
    return node -> filters.passesFilters(node, reads -> true);
  }

  /** Whether an allocation that is not booked could be, on the same node and cards. */
  public boolean admits(Allocation allocation) {
    NodeState node = ledger.node(allocation.node());
    return node != null
        && NodeFit.fitsOnItsGpus(allocation, node)
        && Evaluator.ofFiltersAlone(allocation.pod(), profile, viewToPrepare())
            .passesFilters(node, reads -> true);
  }

  /** Whether a pod's fit on a node now depends on that node alone. */
  public boolean fitIsLocal(Pod pod) {
    return !Evaluator.ofFiltersAlone(pod, profile, viewToPrepare()).hasLiveChecks();
  }

  private Evaluator prepare(Pod pod, @Nullable NodeRanker ranker) {
    return new Evaluator(pod, ranker, profile, viewToPrepare());
  }

  private CountingView viewToPrepare() {
    return profile.searchMode() == SearchMode.PLAIN_SCAN ? new Snapshot(ledger) : view;
  }

  private @Nullable Allocation tuned(Evaluator evaluator, Scope scope) {
    int slot =
        scope.isAll()
            ? bestOfAll(evaluator)
            : scope.indexFor(evaluator.key(), ledger, pluginGeneration).best(evaluator, ledger);
    return slot < 0 ? null : evaluator.allocate(ledger.at(slot));
  }

  private int bestOfAll(Evaluator evaluator) {
    boolean bounded = !evaluator.hasRanker() && shapes.allowsBounds(ledger.capacity());
    if (bounded && shapes.allShapesAreCheap()) {
      int slot = bounds.best(evaluator, ShapeCache.CHEAP_BOXES);
      if (slot != BoundSearch.GAVE_UP) {
        return slot;
      }
    }
    ShapeCache.Shape shape = shapes.use(evaluator.key(), ledger.capacity());
    int budget = bounded ? shape.boxBudget(ledger.slotCount()) : 0;
    int slot = budget > 0 ? bounds.best(evaluator, budget) : BoundSearch.GAVE_UP;
    if (budget > 0) {
      shape.spent(bounds.boxesLeft());
    }
    if (bounded) {
      shapes.searched(
          slot != BoundSearch.GAVE_UP && budget - bounds.boxesLeft() <= ShapeCache.CHEAP_BOXES);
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

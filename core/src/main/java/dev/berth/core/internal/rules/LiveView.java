package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.HeldAffinity;
import dev.berth.core.plugin.NodeView;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The ledger as plugins see it, and the listener that keeps pods counted by domain. A query is
 * counted in full when first asked, and then follows each change until it falls out of use.
 */
public final class LiveView extends CountingView implements LedgerListener {
  private static final int MAX_QUERIES = 4096;

  private record Watch(PodQuery query, Counter counter) {}

  private final Ledger ledger;
  private final Map<PodQuery, Counter> counters = new LinkedHashMap<>(16, 0.75f, true);
  private final SelectorIndex<Watch> watches = new SelectorIndex<>();
  private final Topology topology = new Topology(this::states);
  private final HeldTerms heldTerms = new HeldTerms(topology);

  private final Multiset<Taint> taints = HashMultiset.create();
  private final Set<Taint> distinctTaints = Collections.unmodifiableSet(taints.elementSet());

  /** Kept from the first query on, so that clusters without rules about pods pay nothing. */
  private @Nullable LabelCensus labels;

  public LiveView(Ledger ledger) {
    this.ledger = ledger;
  }

  @Override
  List<NodeState> states() {
    return ledger.nodes();
  }

  @Override
  public Optional<NodeView> node(String name) {
    requireNonNull(name, "name");
    NodeState node = ledger.node(name);
    return node != null && node.known() ? Optional.of(node) : Optional.empty();
  }

  @Override
  public Optional<Placement> placement(String pod) {
    requireNonNull(pod, "pod");
    return Optional.ofNullable(ledger.allocation(pod));
  }

  @Override
  public List<HeldAffinity> affinitiesSelecting(Pod pod) {
    requireNonNull(pod, "pod");
    return heldTerms.selecting(pod);
  }

  @Override
  public Set<Taint> softTaints() {
    return taints.isEmpty() ? Set.of() : distinctTaints;
  }

  @Override
  Counter counter(PodQuery query) {
    Counter counter = counters.get(query);
    if (counter == null) {
      if (counters.size() == MAX_QUERIES) {
        PodQuery stalest = counters.keySet().iterator().next();
        Counter dropped = requireNonNull(counters.remove(stalest));
        watches.remove(stalest.selector(), new Watch(stalest, dropped));
        dropped.close();
      }
      counter = new Counter(query.rule(), topology);
      if (labels().mayMatch(query.selector())) {
        counter.counting(query, states());
      }
      counters.put(query, counter);
      watches.add(query.selector(), new Watch(query, counter));
    }
    return counter;
  }

  /** Whether any placed pod requires others to stay away. */
  public boolean anyRequiredAntiAffinity() {
    return heldTerms.anyRequiredAnti();
  }

  /** How often such a term has come that no placed pod had. */
  public long requiredAntiAffinitiesSeen() {
    return heldTerms.requiredAntiSeen();
  }

  private LabelCensus labels() {
    if (labels == null) {
      LabelCensus census = new LabelCensus();
      placements().forEach(placement -> census.add(placement.pod(), 1));
      labels = census;
    }
    return labels;
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    tally(allocation, node, 1);
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    // With no counter in use, skip reading the pod: it is likely to be a cache miss.
    if (labels != null || !heldTerms.isEmpty()) {
      tally(allocation, node, -1);
    }
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    NodeRules.softTaints(before.node()).forEach(taints::remove);
    NodeRules.softTaints(after.node()).forEach(taints::add);
    before.allocations().forEach(allocation -> count(allocation, before, -1));
    topology.nodeChanged(before, after);
    after.allocations().forEach(allocation -> count(allocation, after, 1));
  }

  @Override
  public void slotsMoved() {
    topology.slotsMoved();
  }

  private void tally(Allocation allocation, NodeState node, int change) {
    if (labels != null) {
      labels.add(allocation.pod(), change);
    }
    count(allocation, node, change);
  }

  private void count(Allocation allocation, NodeState node, int change) {
    heldTerms.add(allocation.pod(), node, change);
    if (!counters.isEmpty()) {
      watches.forEachCandidate(
          allocation.pod().labels(),
          watch -> {
            if (watch.query().counts(allocation)) {
              watch.counter().add(node, change);
            }
          });
    }
  }
}

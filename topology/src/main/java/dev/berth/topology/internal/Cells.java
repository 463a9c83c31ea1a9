package dev.berth.topology.internal;

import com.google.common.collect.Sets;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.topology.Audit;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The live state of one cell configuration. Bindings follow the {@link QuotaCharge}s of
 * allocations, and health follows nodes and their permanent pods.
 */
public final class Cells implements LedgerListener {
  private final CellConfig config;
  private final Ledger ledger;
  private final Map<String, List<NodeSlice>> slicesByNode = new HashMap<>();
  private final Map<String, List<ChainState>> chainsByTenant = new HashMap<>();
  private final List<ChainState> chains = new ArrayList<>();
  private final Auditor auditor = new Auditor();

  /** A cache. An entry is valid while its slot has the node that {@link #nodesBySlot} has. */
  private List<List<NodeSlice>> slicesBySlot = List.of();

  private @Nullable Node[] nodesBySlot = {};
  private Set<String> draining = Set.of();

  /** No allocation may have a charge when this is opened. */
  public Cells(CellConfig config, Ledger ledger) {
    this.config = config;
    this.ledger = ledger;
    for (Chain described : config.chains()) {
      ChainState chain = new ChainState(described, ledger);
      chains.add(chain);
      for (NodeSlice slice : chain.slices) {
        slicesByNode.computeIfAbsent(slice.node, unused -> new ArrayList<>(1)).add(slice);
      }
      described.quotas().stream()
          .map(Chain.Quota::tenant)
          .distinct()
          .forEach(
              tenant ->
                  chainsByTenant.computeIfAbsent(tenant, unused -> new ArrayList<>()).add(chain));
    }
  }

  /** Starts following the ledger, in place of the state of an earlier configuration. */
  public void open(Cells earlier) {
    auditor.continueFrom(earlier.auditor);
    ledger.replace(earlier, chains.isEmpty() ? null : this);
    slicesByNode.forEach(
        (name, slices) -> {
          NodeState node = ledger.node(name);
          if (node == null || !node.known()) {
            auditor.check(name, null, slices);
          }
        });
  }

  public CellConfig config() {
    return config;
  }

  /**
   * Has tenants bind cells on these nodes only if they have no other, since a binding may outlast
   * its first pod.
   */
  public void setDraining(Set<String> nodes) {
    for (String node : Sets.symmetricDifference(draining, nodes)) {
      for (NodeSlice slice : slicesOf(node)) {
        slice.draining = nodes.contains(node);
        slice.chain.setDamaged(slice, slice.faulty || slice.draining);
        ledger.touch(node);
      }
    }
    draining = nodes;
  }

  List<NodeSlice> slicesOf(String node) {
    return slicesByNode.getOrDefault(node, List.of());
  }

  /** Like {@link #slicesOf(String)}, without the cost of hashing and comparing names. */
  List<NodeSlice> slicesOf(NodeState node) {
    int slot = node.slot();
    if (slot < 0 || slot >= ledger.capacity()) {
      return slicesOf(node.name());
    }
    if (slicesBySlot.size() != ledger.capacity()) {
      slicesBySlot = new ArrayList<>(Collections.nCopies(ledger.capacity(), List.of()));
      nodesBySlot = new Node[ledger.capacity()];
    }
    if (!node.describes(nodesBySlot[slot])) {
      nodesBySlot[slot] = node.node();
      slicesBySlot.set(slot, List.copyOf(slicesOf(node.name())));
    }
    return slicesBySlot.get(slot);
  }

  /** Whether each part of the node that is in a cell is bound whole to some other tenant. */
  public boolean belongsToOthers(NodeState node, String tenant) {
    List<NodeSlice> slices = slicesOf(node);
    for (int i = 0; i < slices.size(); i++) {
      if (!slices.get(i).belongsToOtherThan(tenant)) {
        return false;
      }
    }
    return !slices.isEmpty();
  }

  List<ChainState> chainsOf(String tenant) {
    return chainsByTenant.getOrDefault(tenant, List.of());
  }

  List<ChainState> chains() {
    return chains;
  }

  /** Returns the ranker for one search. */
  public CellRanker ranker(CellRequest request, Pod pod) {
    return request.tenant() == null
        ? new BorrowerRanker(this, request, pod)
        : new OwnerRanker(this, request, pod, false);
  }

  /** Returns a slower ranker that joins small quota cells, or null if it could add nothing. */
  public @Nullable CellRanker combiningRanker(CellRequest request, Pod pod) {
    String tenant = request.tenant();
    if (tenant == null || request.pin() != null) {
      return null;
    }
    for (ChainState chain : chainsOf(tenant)) {
      if (chain.hasUnboundSubNodeCells(tenant)
          && pod.gpuClaims().stream().mapToInt(GpuClaim::count).sum() > 1) {
        return new OwnerRanker(this, request, pod, true);
      }
    }
    return null;
  }

  /** Whether some tenant may be given cards of this node, so that other pods only borrow there. */
  public boolean hasTenants(String node) {
    for (NodeSlice slice : slicesOf(node)) {
      if (slice.chain.hasTenants()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the chain of an allocation's cards, or {@link CellRequest#OUTSIDE}. */
  public String chainOf(Allocation allocation) {
    NodeSlice slice = sliceOf(allocation.node(), allocation.gpus().bits());
    return slice == null ? CellRequest.OUTSIDE : slice.chain.config.name();
  }

  @Nullable NodeSlice sliceOf(String node, long cards) {
    for (NodeSlice slice : slicesOf(node)) {
      if ((slice.cards & cards) != 0) {
        return slice;
      }
    }
    return null;
  }

  /** Whether a pod on this node asks for more than the declared SKU gives to its cards. */
  public boolean exceedsSku(Pod pod, long gpuCost, String node) {
    boolean exceeds = false;
    for (NodeSlice slice : slicesOf(node)) {
      Resources sku = slice.chain.config.sku();
      exceeds =
          sku.names().stream()
              .anyMatch(
                  name ->
                      pod.requests().get(name)
                          > LongMath.saturatedMultiply(sku.get(name), gpuCost) / Gpu.WHOLE);
      if (!exceeds) {
        break;
      }
    }
    return exceeds;
  }

  /** Returns the cells of a type below the node level on one node, as bits. */
  public List<Long> partsOf(String node, String type) {
    List<Long> parts = new ArrayList<>();
    for (NodeSlice slice : slicesOf(node)) {
      int level = slice.chain.config.types().indexOf(type);
      if (level >= 0 && level < slice.chain.nodeLevel) {
        Arrays.stream(slice.masks[level]).forEach(parts::add);
      }
    }
    return parts;
  }

  public Audit audit() {
    return new Auditor.Report(
        auditor.findings(), Auditor.safeSkus(ledger.nodes(), name -> slicesOf(name)));
  }

  /** Tells of the findings that appeared, changed or cleared since the last call. */
  public void reportFindings(Consumer<Audit.Finding> raised, Consumer<Audit.Finding> cleared) {
    auditor.reportChanges(raised, cleared);
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    if (allocation.charge() instanceof QuotaCharge charge) {
      charge.cells.forEach(cell -> cell.chain().acquire(cell, charge.tenant));
      charge.count(allocation, 1);
    }
    follow(node, allocation.permanent());
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (allocation.charge() instanceof QuotaCharge charge) {
      charge.cells.forEach(cell -> cell.chain().release(cell));
      charge.count(allocation, -1);
    }
    follow(node, allocation.permanent());
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    for (NodeSlice slice : slicesOf(after.name())) {
      modelsOf(slice, before).forEach(slice.chain.models::remove);
      modelsOf(slice, after).forEach(slice.chain.models::add);
    }
    follow(after, true);
  }

  private static Stream<String> modelsOf(NodeSlice slice, NodeState node) {
    return node.node().gpus().stream()
        .filter(gpu -> (slice.cards & 1L << gpu.index()) != 0)
        .map(Gpu::model);
  }

  private void follow(NodeState node, boolean capacityChanged) {
    List<NodeSlice> slices = slicesOf(node);
    for (int i = 0; i < slices.size(); i++) {
      NodeSlice slice = slices.get(i);
      slice.chain.setBusy(slice, (slice.cards & node.healthyGpuBits() & ~node.idleGpuBits()) != 0);
    }
    if (capacityChanged && !slices.isEmpty()) {
      auditor.check(node.name(), node, slices);
    }
  }
}

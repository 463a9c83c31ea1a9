package dev.berth.topology.internal;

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
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The account of one cell configuration. Bindings follow the {@link QuotaCharge}s of allocations,
 * and health follows nodes and their permanent pods.
 */
public final class Cells implements LedgerListener {
  private final CellConfig config;
  private final Ledger ledger;
  private final Map<String, List<Site>> sitesByNode = new HashMap<>();
  private final Map<String, List<ChainState>> chainsByTenant = new HashMap<>();
  private final List<ChainState> chains = new ArrayList<>();
  private final Auditor auditor = new Auditor();

  /** A cache, whose entry holds while its slot has the same node. */
  private List<List<Site>> sitesBySlot = List.of();

  private @Nullable Node[] slotOwners = {};

  /** No allocation may have a charge when this is opened. */
  public Cells(CellConfig config, Ledger ledger) {
    this.config = config;
    this.ledger = ledger;
    for (Chain described : config.chains()) {
      ChainState chain = new ChainState(described, ledger);
      chains.add(chain);
      for (Site site : chain.sites) {
        sitesByNode.computeIfAbsent(site.node, unused -> new ArrayList<>(1)).add(site);
      }
      described.quotas().stream()
          .map(Chain.Quota::tenant)
          .distinct()
          .forEach(
              tenant ->
                  chainsByTenant.computeIfAbsent(tenant, unused -> new ArrayList<>()).add(chain));
    }
  }

  /** Starts following the ledger, in place of the account of an earlier configuration if any. */
  public void open(@Nullable Cells earlier) {
    if (earlier != null) {
      ledger.close(earlier);
      auditor.succeed(earlier.auditor);
    }
    if (!chains.isEmpty()) {
      ledger.open(this);
    }
    sitesByNode.forEach(
        (name, sites) -> {
          NodeState node = ledger.node(name);
          if (node == null || !node.known()) {
            auditor.check(name, null, sites);
          }
        });
  }

  public CellConfig config() {
    return config;
  }

  List<Site> sitesOf(String node) {
    return sitesByNode.getOrDefault(node, List.of());
  }

  /** Like {@link #sitesOf(String)}, without the cost of hashing and comparing names. */
  List<Site> sitesOf(NodeState node) {
    int slot = node.slot();
    if (slot < 0 || slot >= ledger.capacity()) {
      return sitesOf(node.name());
    }
    if (sitesBySlot.size() != ledger.capacity()) {
      sitesBySlot = new ArrayList<>(Collections.nCopies(ledger.capacity(), List.of()));
      slotOwners = new Node[ledger.capacity()];
    }
    if (!node.describes(slotOwners[slot])) {
      slotOwners[slot] = node.node();
      sitesBySlot.set(slot, List.copyOf(sitesOf(node.name())));
    }
    return sitesBySlot.get(slot);
  }

  /** Whether each part of the node that is in a cell is bound whole to some other tenant. */
  public boolean belongsToOthers(NodeState node, String tenant) {
    List<Site> sites = sitesOf(node);
    for (int i = 0; i < sites.size(); i++) {
      if (!sites.get(i).belongsToOtherThan(tenant)) {
        return false;
      }
    }
    return !sites.isEmpty();
  }

  List<ChainState> chainsOf(String tenant) {
    return chainsByTenant.getOrDefault(tenant, List.of());
  }

  List<ChainState> chains() {
    return chains;
  }

  /** Returns the ranker for one search. */
  public CellRanker ranker(CellRequest cellRequest, Pod pod) {
    return cellRequest.tenant() == null
        ? new BorrowerRanker(this, cellRequest, pod)
        : new OwnerRanker(this, cellRequest, pod, false);
  }

  /** Returns a dearer ranker that joins small quota cells, or null if it could add nothing. */
  public @Nullable CellRanker combiningRanker(CellRequest cellRequest, Pod pod) {
    String tenant = cellRequest.tenant();
    if (tenant == null || cellRequest.pin() != null) {
      return null;
    }
    for (ChainState chain : chainsOf(tenant)) {
      if (chain.owesPartsOfNodes(tenant)
          && pod.gpuClaims().stream().mapToInt(GpuClaim::count).sum() > 1) {
        return new OwnerRanker(this, cellRequest, pod, true);
      }
    }
    return null;
  }

  /** Whether some tenant may be given cards of this node, so that other pods only borrow there. */
  public boolean hasTenants(String node) {
    for (Site site : sitesOf(node)) {
      if (site.chain.hasTenants()) {
        return true;
      }
    }
    return false;
  }

  /** Returns the chain of an allocation's cards, or {@link CellRequest#OUTSIDE}. */
  public String chainOf(Allocation allocation) {
    Site site = siteOf(allocation);
    return site == null ? CellRequest.OUTSIDE : site.chain.config.name();
  }

  private @Nullable Site siteOf(Allocation allocation) {
    return siteOf(allocation.node(), allocation.gpus().bits());
  }

  @Nullable Site siteOf(String node, long cards) {
    for (Site site : sitesOf(node)) {
      if ((site.cards & cards) != 0) {
        return site;
      }
    }
    return null;
  }

  /** Whether a pod on this node asks for more than the declared SKU gives to its cards. */
  public boolean exceedsSku(Pod pod, long gpuCost, String node) {
    boolean exceeds = false;
    for (Site site : sitesOf(node)) {
      Resources sku = site.chain.config.sku();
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
    for (Site site : sitesOf(node)) {
      int level = site.chain.config.types().indexOf(type);
      if (level >= 0 && level < site.chain.nodeLevel) {
        Arrays.stream(site.masks[level]).forEach(parts::add);
      }
    }
    return parts;
  }

  public Audit audit() {
    return new Auditor.Report(
        auditor.findings(), Auditor.safeSkus(ledger.nodes(), name -> sitesOf(name)));
  }

  /** Tells of the findings that appeared, changed or cleared since the last call. */
  public void reportFindings(Consumer<Audit.Finding> raised, Consumer<Audit.Finding> cleared) {
    auditor.reportChanges(raised, cleared);
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    if (allocation.charge() instanceof QuotaCharge charge) {
      charge.cells.forEach(cell -> cell.chain().hold(cell, charge.tenant));
      charge.count(allocation, 1);
    }
    follow(node, allocation.permanent());
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (allocation.charge() instanceof QuotaCharge charge) {
      charge.cells.forEach(cell -> cell.chain().letGo(cell));
      charge.count(allocation, -1);
    }
    follow(node, allocation.permanent());
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    for (Site site : sitesOf(after.name())) {
      modelsOf(site, before).forEach(site.chain.models::remove);
      modelsOf(site, after).forEach(site.chain.models::add);
    }
    follow(after, true);
  }

  private static Stream<String> modelsOf(Site site, NodeState node) {
    return node.node().gpus().stream()
        .filter(gpu -> (site.cards & 1L << gpu.index()) != 0)
        .map(Gpu::model);
  }

  private void follow(NodeState node, boolean capacityChanged) {
    List<Site> sites = sitesOf(node);
    for (int i = 0; i < sites.size(); i++) {
      Site site = sites.get(i);
      site.chain.setBusy(site, (site.cards & node.healthyGpuBits() & ~node.idleGpuBits()) != 0);
    }
    if (capacityChanged && !sites.isEmpty()) {
      auditor.check(node.name(), node, sites);
    }
  }
}

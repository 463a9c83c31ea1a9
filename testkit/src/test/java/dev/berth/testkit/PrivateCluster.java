package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.BoundCell;
import dev.berth.testkit.internal.oracle.Cells;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Probes a state with guaranteed pods, and compares with what their tenant would have alone. */
final class PrivateCluster {
  private final Host host;
  private final Map<BoundCell, Set<Integer>> bound;

  private PrivateCluster(Host host) {
    this.host = host;
    bound = BoundCell.of(host.cells(), host.pods.values());
  }

  /** Heals the cluster and lets all that is under way finish, which the guarantee presumes. */
  static PrivateCluster settle(Host host) {
    host.heal();
    host.daemonsByNode.values().forEach(daemon -> host.dispatcher().gone(daemon.name()));
    host.daemonsByNode.clear();
    host.dispatch();
    // Room that is kept for a replacement uses its tenant's quota until the time for repair is up.
    host.pass(RepairClock.TIMEOUT);
    host.dispatch();
    while (host.pods.values().stream().anyMatch(HostedPod::isLeaving)) {
      host.pods.values().stream()
          .filter(HostedPod::isLeaving)
          .toList()
          .forEach(pod -> host.end(pod, false));
      host.dispatch();
    }
    return new PrivateCluster(host);
  }

  void assertAdmitsAsIfAlone() {
    for (String tenant : host.cells().tenants()) {
      Dispatcher alone = alone(tenant);
      forEachProbe(
          tenant,
          0,
          (probe, fitsOneCell) -> {
            DryRun shared = host.dispatcher().dryRun(probe);
            boolean admittedAlone = isAdmitted(alone.dryRun(probe));
            if (fitsOneCell) {
              assertThat(admittedAlone).as("%s alone, with %s", probe, bound).isTrue();
              assertThat(isAdmitted(shared)).as("%s: %s with %s", probe, shared, bound).isTrue();
            } else if (!admittedAlone) {
              assertThat(isAdmitted(shared)).as("%s: %s with %s", probe, shared, bound).isFalse();
            }
          });
    }
  }

  void assertIdleQuotaComesFirst() {
    for (String tenant : host.cells().tenants()) {
      forEachProbe(
          tenant,
          Gang.MAX_TENANT_PRIORITY,
          (probe, fitsOneCell) -> {
            DryRun run = host.dispatcher().dryRun(probe);
            if (isAdmitted(host.dispatcher().dryRun(probe.toBuilder().preempts(false).build()))) {
              assertThat(run.evictions()).isEmpty();
            }
            if (fitsOneCell) {
              assertThat(run.demoted()).isEmpty();
              assertThat(run.evictions().stream().flatMap(evict -> evict.placements().stream()))
                  .as("the victims of %s", probe)
                  .noneMatch(victim -> guaranteedOf(tenant).contains(victim));
            }
          });
    }
  }

  private void forEachProbe(String tenant, int priority, BiConsumer<Gang, Boolean> check) {
    // What a tenant's own pods take beyond their SKU is missing from its own guarantee.
    if (guaranteedOf(tenant).stream().anyMatch(p -> Cells.exceedsSku(host.cells(), p))) {
      return;
    }
    for (Chain chain : host.cells().chains()) {
      List<String> pins = new ArrayList<>(List.of(""));
      chain.pins().stream().filter(p -> p.tenant().equals(tenant)).forEach(p -> pins.add(p.id()));
      for (String pin : pins) {
        for (int cards : List.of(1, 2, 3, 4, 8)) {
          long cpu = cards * chain.sku().get(Resource.CPU);
          Gang.Builder probe =
              Gang.builder("probe")
                  .member(Pod.builder("probe").gpus(cards).request(Resource.CPU, cpu).build())
                  .tenant(tenant)
                  .priority(priority)
                  .cardType(chain.cardType());
          check.accept(
              (pin.isEmpty() ? probe : probe.pinnedCell(pin)).build(),
              cards <= largestIdlePart(chain, tenant, pin));
        }
      }
    }
  }

  /** The most cards on one node that one of the tenant's cells has left. */
  private long largestIdlePart(Chain chain, String tenant, String pin) {
    int perNode = chain.sizes().get(chain.nodeLevel());
    long most = 0;
    for (int level = 0; pin.isEmpty() && level < chain.sizes().size(); level++) {
      if (CellInvariants.unbound(bound.keySet(), chain, level, tenant) > 0) {
        most = Math.min(perNode, chain.sizes().get(level));
      }
    }
    for (BoundCell cell : bound.keySet()) {
      if (cell.chain().equals(chain) && cell.tenant().equals(tenant) && cell.pin().equals(pin)) {
        int part = Math.min(perNode, cell.size());
        for (int first = cell.firstCard(); first < cell.firstCard() + cell.size(); first += part) {
          long used =
              IntStream.range(first, first + part).filter(bound.get(cell)::contains).count();
          most = Math.max(most, part - used);
        }
      }
    }
    return most;
  }

  private List<Placement> guaranteedOf(String tenant) {
    return host.gangs().stream()
        .filter(gang -> gang.tenant().equals(Optional.of(tenant)))
        .flatMap(gang -> gang.members().stream())
        .map(member -> member.pod().name())
        .filter(
            pod -> host.dispatcher().record(pod).filter(PlacementRecord::guaranteed).isPresent())
        .map(pod -> host.dispatcher().placement(pod).orElseThrow())
        .toList();
  }

  private Dispatcher alone(String tenant) {
    Dispatcher alone = Dispatcher.builder().cells(host.cells()).build();
    host.nodes.values().forEach(alone::putNode);
    host.gangs().forEach(alone::submit);
    for (Placement held : guaranteedOf(tenant)) {
      alone.bind(
          held.pod(), held.node(), host.dispatcher().record(held.pod().name()).orElseThrow());
    }
    return alone;
  }

  private static boolean isAdmitted(DryRun run) {
    return !run.status().placements().isEmpty();
  }
}

package dev.berth.testkit;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.testkit.internal.oracle.BoundCell;
import dev.berth.topology.Chain;
import java.util.List;
import java.util.Set;

/**
 * What must be true of tenants' cells after any {@link Host#dispatch}. The bound cells are worked
 * out from the configuration and the records that the host was given, trusting none of the
 * dispatcher's books. Each assertion throws {@link AssertionError}.
 */
public final class CellInvariants {
  private CellInvariants() {}

  /** Asserts all of this class's invariants. */
  public static void assertAll(Host host) {
    assertWithinQuota(host);
    assertCellsDisjoint(host);
    assertEveryQuotaCanBeBound(host);
  }

  /** Asserts that guaranteed cards lie in their tenant's pins, or in no more cells than it owns. */
  public static void assertWithinQuota(Host host) {
    Set<BoundCell> bound = BoundCell.of(host.cells(), host.pods.values()).keySet();
    Set<BoundCell> pins = BoundCell.of(host.cells(), List.of()).keySet();
    for (BoundCell cell : bound) {
      require(
          cell.pin().isEmpty()
              ? unbound(bound, cell.chain(), cell.level(), cell.tenant()) >= 0
              : pins.contains(cell),
          () -> cell + " is beyond its tenant's quota; bound are " + bound);
    }
  }

  /** Asserts that no two bound or pinned cells share a card. */
  public static void assertCellsDisjoint(Host host) {
    Set<BoundCell> bound = BoundCell.of(host.cells(), host.pods.values()).keySet();
    for (BoundCell cell : bound) {
      for (BoundCell other : bound) {
        require(cell.equals(other) || !cell.overlaps(other), () -> cell + " overlaps " + other);
      }
    }
  }

  /** Asserts that the untouched cells suffice for all tenants' unbound quota at once. */
  public static void assertEveryQuotaCanBeBound(Host host) {
    Set<BoundCell> bound = BoundCell.of(host.cells(), host.pods.values()).keySet();
    for (Chain chain : host.cells().chains()) {
      int cards = chain.nodes().size() * chain.sizes().get(chain.nodeLevel());
      long owed = 0;
      for (int level = chain.types().size() - 1; level >= 0; level--) {
        int size = chain.sizes().get(level);
        for (String tenant : host.cells().tenants()) {
          owed += size * unbound(bound, chain, level, tenant);
        }
        long untouched = 0;
        for (int index = 0; index < cards / size; index++) {
          BoundCell cell = new BoundCell(chain, level, index, "", "");
          untouched += bound.stream().anyMatch(cell::overlaps) ? 0 : size;
        }
        String type = chain.types().get(level);
        require(owed <= untouched, () -> "too few of " + type + " are left beside " + bound);
      }
    }
  }

  /** How many of a tenant's quota cells of a level are not among the bound ones. */
  static long unbound(Set<BoundCell> bound, Chain chain, int level, String tenant) {
    return chain.quotas().stream()
            .filter(quota -> quota.tenant().equals(tenant) && quota.level() == level)
            .mapToLong(Chain.Quota::count)
            .sum()
        - bound.stream()
            .filter(cell -> cell.equals(new BoundCell(chain, level, cell.index(), tenant, "")))
            .count();
  }
}

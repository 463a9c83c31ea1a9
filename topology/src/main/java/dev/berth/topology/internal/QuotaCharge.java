package dev.berth.topology.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Marks an allocation as guaranteed, and names the quota cells that its cards lie in. */
public final class QuotaCharge {
  final String tenant;
  final @Nullable String pin;
  final List<Cell> cells;

  QuotaCharge(String tenant, @Nullable String pin, List<Cell> cells) {
    this.tenant = tenant;
    this.pin = pin;
    this.cells = List.copyOf(cells);
  }

  /** Adds the allocation's shares to its tenant's use, or with a sign of -1 takes them off. */
  void count(Allocation allocation, int sign) {
    // A reservation may lie under running pods of the same tenant, on the same cards.
    if (!cells.isEmpty() && allocation.state() != Placement.State.RESERVED) {
      cells
          .get(0)
          .chain()
          .charge(tenant, pin, sign * allocation.pod().requests().get(Resource.GPU));
    }
  }

  /** Returns, for a record, the type of the quota cell of each of the allocation's cards. */
  public Map<Integer, String> cellTypes(Allocation allocation) {
    Map<Integer, String> types = new TreeMap<>();
    for (Cell cell : cells) {
      long held = allocation.gpus().bits();
      long cards =
          cell.level() > cell.chain().nodeLevel
              ? cell.chain().cardsOn(allocation.node())
              : cell.cardsOn(cell.slices().get(0));
      for (long rest = cards & held; rest != 0; rest &= rest - 1) {
        types.put(Long.numberOfTrailingZeros(rest), cell.type());
      }
    }
    return types;
  }
}

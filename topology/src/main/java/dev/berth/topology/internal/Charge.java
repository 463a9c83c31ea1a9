package dev.berth.topology.internal;

import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Marks a holding as guaranteed, and names the quota cells that its cards lie in. */
public final class Charge {
  final String tenant;
  final @Nullable String pin;
  final List<Cell> cells;

  Charge(String tenant, @Nullable String pin, List<Cell> cells) {
    this.tenant = tenant;
    this.pin = pin;
    this.cells = List.copyOf(cells);
  }

  /** Adds the holding's shares to its tenant's use, or with a sign of -1 takes them off. */
  void count(Holding holding, int sign) {
    // A reservation may lie under running pods of the same tenant, on the same cards.
    if (!cells.isEmpty() && holding.state() != Placement.State.RESERVED) {
      cells.get(0).chain().charge(tenant, pin, sign * holding.pod().requests().get(Resource.GPU));
    }
  }

  /** Returns, for a record, the type of the quota cell of each of the holding's cards. */
  public Map<Integer, String> cellTypes(Holding holding) {
    Map<Integer, String> types = new TreeMap<>();
    for (Cell cell : cells) {
      long held = holding.gpus().bits();
      long cards =
          cell.level() > cell.chain().nodeLevel
              ? cell.chain().cardsOn(holding.node())
              : cell.cardsOn(cell.sites().get(0));
      for (long rest = cards & held; rest != 0; rest &= rest - 1) {
        types.put(Long.numberOfTrailingZeros(rest), cell.type());
      }
    }
    return types;
  }
}

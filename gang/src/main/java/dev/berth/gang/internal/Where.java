package dev.berth.gang.internal;

import dev.berth.core.internal.search.Scope;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.List;
import java.util.Set;

/**
 * One place to try a gang.
 *
 * @param widest whether no wider place is allowed, so that failing here is final for these nodes
 */
record Where(Level.Area area, CellRequest cellRequest, boolean widest) {
  /** Returns the part of this place that lies on some nodes. */
  Where among(Set<String> nodes) {
    List<String> both =
        area.domain().level().equals(Domain.CLUSTER)
            ? List.copyOf(nodes)
            : area.domain().nodes().stream().filter(nodes::contains).toList();
    return new Where(Level.Area.of(Domain.NODE, both), cellRequest, widest);
  }

  Scope scope() {
    return area.scope();
  }
}

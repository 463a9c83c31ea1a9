package dev.berth.gang.internal.placement;

import dev.berth.core.internal.search.Scope;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.List;
import java.util.Set;

/**
 * A domain in which to try a gang, with the cells that it may use there.
 *
 * @param widest whether no wider domain is allowed, so that failing here is final for these nodes
 */
public record CandidateDomain(Level.Area area, CellRequest cellRequest, boolean widest) {
  /** Returns the part of this domain that lies on some nodes. */
  public CandidateDomain among(Set<String> nodes) {
    List<String> both =
        area.domain().level().equals(Domain.CLUSTER)
            ? List.copyOf(nodes)
            : area.domain().nodes().stream().filter(nodes::contains).toList();
    return new CandidateDomain(Level.Area.of(Domain.NODE, both), cellRequest, widest);
  }

  public Scope scope() {
    return area.scope();
  }
}

package dev.berth.gang.internal.placement;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A domain in which to try a gang, with the cells that it may use there.
 *
 * @param widest whether no wider domain is allowed, so that failing here is final for these nodes
 * @param narrowing the nodes there that some members are kept to, because they would rather have
 *     them
 */
public record CandidateDomain(
    Level.Area area,
    CellRequest cellRequest,
    boolean widest,
    Preferences.@Nullable Narrowing narrowing) {
  public CandidateDomain(Level.Area area, CellRequest cellRequest, boolean widest) {
    this(area, cellRequest, widest, null);
  }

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

  /** The nodes that one pod set may use. */
  Scope scopeFor(PodSet podSet, Ledger ledger) {
    if (narrowing == null || !narrowing.concerns(podSet)) {
      return scope();
    }
    IntStream slots =
        scope().isAll()
            ? narrowing.slots().stream()
            : Arrays.stream(scope().slotsIn(ledger)).filter(narrowing.slots()::get);
    return scopeOf(slots.toArray(), ledger);
  }

  static Scope scopeOf(int[] slots, Ledger ledger) {
    return Scope.of(Arrays.stream(slots).mapToObj(slot -> ledger.at(slot).name()).toList());
  }
}

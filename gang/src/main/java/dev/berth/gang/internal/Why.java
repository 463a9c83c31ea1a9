package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.topology.Domain;
import java.util.List;
import java.util.Optional;

/**
 * Why an ask fails, and how near it came.
 *
 * @param stopped the member that found no node, then those that are stopped with it
 */
record Why(List<Reason> reasons, int fitted, List<Seat> stopped, Optional<Domain> domain) {
  static Why of(Reason... reasons) {
    return new Why(List.of(reasons), 0, List.of(), Optional.empty());
  }
}

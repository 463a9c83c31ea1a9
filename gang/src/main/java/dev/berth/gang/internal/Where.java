package dev.berth.gang.internal;

import dev.berth.core.internal.search.Scope;
import dev.berth.topology.internal.Claimant;
import dev.berth.topology.internal.Level;

/**
 * One place to try a gang.
 *
 * @param widest whether no wider place is allowed, so that failing here is final for these nodes
 */
record Where(Level.Area area, Claimant claimant, boolean widest) {
  Scope scope() {
    return area.scope();
  }
}

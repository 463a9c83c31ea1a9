package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;

/**
 * What the parts of one search for victims share.
 *
 * @param roomDecides whether a node's own room, as {@link NodeCapacity} sees it, decides whether a
 *     member fits
 * @param steering keeps members off some card models
 */
record SearchContext(
    DispatcherState state,
    PlacementRequest request,
    PreemptionRights rights,
    VictimPool pool,
    List<NodeBounds> bounds,
    boolean local,
    boolean roomDecides,
    GangPlacer.Limit steering) {
  SearchContext with(VictimPool other) {
    return new SearchContext(state, request, rights, other, bounds, local, roomDecides, steering);
  }

  SearchContext steeredBy(GangPlacer.Limit limit) {
    return new SearchContext(state, request, rights, pool, bounds, local, roomDecides, limit);
  }

  NodeBounds boundsOf(PodSet podSet) {
    return bounds.get(request.podSets().size() == 1 ? 0 : request.podSets().indexOf(podSet));
  }

  Ledger ledger() {
    return state.ledger();
  }

  ClusterState cluster() {
    return state.cluster();
  }

  /**
   * Limits are left to {@link PreemptionScenario#excess}, since victims elsewhere can lift them.
   */
  GangPlacer placer() {
    return new GangPlacer(state.cluster(), request, steering);
  }
}

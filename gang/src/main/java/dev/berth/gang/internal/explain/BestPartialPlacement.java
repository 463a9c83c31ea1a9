package dev.berth.gang.internal.explain;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Refused;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.RoomCount;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import java.util.List;
import java.util.Optional;

/**
 * The attempt that placed the most members of a request that does not fit.
 *
 * @param stopped the member that found no node, then the unplaced rest of its pod set
 * @param refused why that member found none, beside those that were placed
 */
record BestPartialPlacement(
    CandidateDomain candidate, int fitted, List<Task> stopped, Refused refused) {
  private static final int DOMAINS_TRIED = 3;

  static BestPartialPlacement of(ClusterState cluster, PlacementRequest request) {
    List<CandidateDomain> domains = new DomainSelector(cluster, request).closest(DOMAINS_TRIED);
    if (domains.isEmpty()) {
      domains =
          List.of(
              new CandidateDomain(
                  allowedArea(cluster, request), cluster.cellRequest(request.job()), true));
    }
    BestPartialPlacement best = attempt(cluster, request, domains.get(0));
    for (CandidateDomain candidate : domains.subList(1, domains.size())) {
      BestPartialPlacement other = attempt(cluster, request, candidate);
      best = other.fitted > best.fitted ? other : best;
    }
    return best;
  }

  /** Where no domain takes any member, all of them are equally close. */
  private static Level.Area allowedArea(ClusterState cluster, PlacementRequest request) {
    if (request.within().isEmpty()) {
      return Level.Area.everywhere();
    }
    return request.job().live() > 0
        ? Level.Area.of(Domain.CLUSTER, List.of())
        : cluster.levels().named(request.within().get()).union();
  }

  private static BestPartialPlacement attempt(
      ClusterState cluster, PlacementRequest request, CandidateDomain candidate) {
    try (Transaction trial = cluster.ledger().begin()) {
      MinMemberTracker progress = new MinMemberTracker(request);
      if (RoomCount.now(cluster, request).mayFitOne()) {
        new GangPlacer(cluster, request, GangPlacer.Limit.NONE).fill(candidate, progress);
      }
      PodSet blocked =
          requireNonNull(
              Iterables.find(request.largestFirst(), progress::wants, request.podSets().get(0)));
      List<Task> stopped =
          blocked
              .tasks()
              .subList(Math.min(progress.placed(blocked), blocked.size() - 1), blocked.size());
      NodeRanker ranker = cluster.loosestRanker(request, blocked, candidate.cellRequest());
      Refused refused = cluster.engine().refusal(stopped.get(0).pod(), candidate.scope(), ranker);
      trial.rollback();
      return new BestPartialPlacement(candidate, progress.placed(), stopped, refused);
    }
  }

  Pod blocked() {
    return stopped.get(0).pod();
  }

  /** Empty if the attempt had the whole cluster. */
  Optional<Domain> domain() {
    return Optional.of(candidate.area().domain())
        .filter(domain -> !domain.level().equals(Domain.CLUSTER));
  }
}

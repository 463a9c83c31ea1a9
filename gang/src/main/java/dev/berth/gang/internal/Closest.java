package dev.berth.gang.internal;

import dev.berth.core.decision.Refused;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Pod;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The attempt that placed the most members of an ask that does not fit.
 *
 * @param stopped the member that found no node, then its twins that were not placed
 * @param refused why that member found none, beside those that were placed
 */
record Closest(Where where, int fitted, List<Seat> stopped, Refused refused) {
  private static final int PLACES_TRIED = 3;

  static Closest of(Workspace space, Ask ask) {
    List<Where> places = new Locality(space, ask).closest(PLACES_TRIED);
    if (places.isEmpty()) {
      places = List.of(new Where(allowedArea(space, ask), space.cellRequest(ask.job), true));
    }
    return places.stream()
        .map(where -> attempt(space, ask, where))
        .max(Comparator.comparingInt(Closest::fitted))
        .orElseThrow();
  }

  /** Where no domain takes any member, all of them are equally close. */
  private static Level.Area allowedArea(Workspace space, Ask ask) {
    if (ask.within.isEmpty()) {
      return Level.Area.everywhere();
    }
    List<Level.Area> areas =
        ask.job.live > 0 ? List.of() : space.levels.named(ask.within.get()).areas();
    return Level.Area.of(
        Domain.CLUSTER, areas.stream().flatMap(area -> area.domain().nodes().stream()).toList());
  }

  private static Closest attempt(Workspace space, Ask ask, Where where) {
    try (Transaction trial = space.ledger.begin()) {
      Progress progress = new Progress(ask);
      new GangSearch(space, ask, GangSearch.Limit.NONE).fill(where, progress);
      Ask.Group blocked =
          ask.largestFirst().stream().filter(progress::wants).findFirst().orElse(ask.groups.get(0));
      List<Seat> stopped =
          blocked
              .seats()
              .subList(Math.min(progress.placed(blocked), blocked.size() - 1), blocked.size());
      List<Confinement> rankers = space.rankers(blocked, where.cellRequest(), ask.allowedNodes);
      Refused refused =
          space.engine.refusal(
              stopped.get(0).pod(), where.scope(), rankers.get(rankers.size() - 1).orNull());
      trial.rollback();
      return new Closest(where, progress.placed(), stopped, refused);
    }
  }

  Pod blocked() {
    return stopped.get(0).pod();
  }

  /** Empty if the attempt had the whole cluster. */
  Optional<Domain> domain() {
    return Optional.of(where.area().domain())
        .filter(domain -> !domain.level().equals(Domain.CLUSTER));
  }
}

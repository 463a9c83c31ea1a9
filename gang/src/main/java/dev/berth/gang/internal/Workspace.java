package dev.berth.gang.internal;

import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.Gang;
import dev.berth.topology.CellConfig;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Cells;
import dev.berth.topology.internal.Levels;
import dev.berth.topology.internal.Quotas;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A ledger with its search, cells and levels: all that placing a gang needs. */
public final class Workspace {
  final Engine engine;
  final Ledger ledger;
  final Levels levels;
  Cells cells;
  Quotas quotas;

  Workspace(Profile profile) {
    engine = new Engine(profile);
    ledger = engine.ledger();
    cells = new Cells(CellConfig.none(), ledger);
    quotas = new Quotas(cells);
    levels = new Levels(ledger, cells);
    ledger.open(levels);
  }

  public Engine engine() {
    return engine;
  }

  public Cells cells() {
    return cells;
  }

  public Levels levels() {
    return levels;
  }

  /** No allocation may have a charge. */
  void setCells(CellConfig config) {
    Cells next = new Cells(config, ledger);
    next.open(cells);
    cells = next;
    quotas = new Quotas(next);
    levels.configure(levels.labels(), next);
    // Cached shapes name the old cells, and would keep them alive.
    engine.setProfile(engine.profile());
  }

  boolean hasCells() {
    return !cells.config().chains().isEmpty();
  }

  /** Returns on whose behalf, and in which chains, a job's pods are placed. */
  CellRequest cellRequest(Job job) {
    Gang terms = job.terms;
    String tenant = job.guaranteed() ? terms.tenant().orElseThrow() : null;
    String pin = tenant == null ? null : terms.pinnedCell().orElse(null);
    Set<String> chains =
        pin == null
            ? terms.cardType().map(type -> quotas.chainsWithCards(Set.of(type))).orElse(null)
            : null;
    return new CellRequest(tenant, pin, chains, NodeRanker.ALL_GPUS);
  }

  /** Returns the rankers to try in turn for a member; an empty one means none is needed. */
  List<Confinement> rankers(Ask.Group group, CellRequest cellRequest, Set<String> allowedNodes) {
    Set<String> avoided = group.seats().get(0).avoided();
    if (!hasCells()) {
      return List.of(
          new Confinement(group.pod(), null, cellRequest.cards(), allowedNodes, avoided));
    }
    CellRanker usual = cells.ranker(cellRequest, group.pod());
    CellRanker combining = cells.combiningRanker(cellRequest, group.pod());
    Confinement first =
        new Confinement(group.pod(), usual, cellRequest.cards(), allowedNodes, avoided);
    return combining == null
        ? List.of(first)
        : List.of(
            first,
            new Confinement(group.pod(), combining, cellRequest.cards(), allowedNodes, avoided));
  }

  /** Returns the best hold for a member, charged and owned but not booked, or null. */
  @Nullable Allocation find(
      Ask ask, Ask.Group group, Seat seat, Scope scope, CellRequest cellRequest) {
    for (Confinement ranker : rankers(group, cellRequest, ask.allowedNodes)) {
      Allocation found = engine.find(seat.pod(), scope, ranker.orNull());
      if (found != null) {
        return ranker.charged(found, ledger.nodeOf(found)).ownedBy(ask.job);
      }
    }
    return null;
  }
}

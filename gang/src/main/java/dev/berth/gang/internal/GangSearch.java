package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.topology.internal.CellRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Places an ask on room that is free: first greedily, by the scores, in each place in turn, and
 * then by {@link Backtracking} where the greedy order could have missed something.
 */
public final class GangSearch {
  /** Says whether a job may take one more allocation. */
  @FunctionalInterface
  public interface Limit {
    Limit NONE = (job, more) -> null;

    @Nullable Reason exceeded(Job job, Resources more);
  }

  /** Trial placements that one search may spend on backtracking. */
  private static final int MAX_STEPS = 20_000;

  final Workspace space;
  final Ask ask;
  private final Limit limit;
  private int stepsLeft = MAX_STEPS;
  private boolean gaveUp;
  private @Nullable Reason limited;
  private @Nullable Boolean local;

  public GangSearch(Workspace space, Ask ask, Limit limit) {
    this.space = space;
    this.ask = ask;
    this.limit = limit;
  }

  /**
   * Books the members as starting, in the caller's transaction. If they do not fit, returns null
   * and books none.
   */
  public @Nullable List<Allocation> place() {
    limited = limit.exceeded(ask.job, ask.least());
    if (limited != null || !ask.complete() || quotaShortage() != null) {
      return null;
    }
    for (Where where : new Locality(space, ask).places()) {
      List<Allocation> placed = place(where);
      if (placed != null) {
        return placed;
      }
    }
    return null;
  }

  @Nullable List<Allocation> place(Where where) {
    try (Transaction attempt = space.ledger.begin()) {
      Progress progress = new Progress(ask);
      List<Allocation> placed = fill(where, progress);
      if (!progress.done()) {
        attempt.rollback();
        placed = greedyIsExact(where) ? null : backtrack(where);
      }
      if (placed != null) {
        attempt.commit();
      }
      return placed;
    }
  }

  /** Places that are only preferred leave half of the steps to those whose failure is final. */
  private @Nullable List<Allocation> backtrack(Where where) {
    int steps = where.widest() ? stepsLeft : stepsLeft - MAX_STEPS / 2;
    if (steps <= 0 && !where.widest()) {
      return null;
    }
    Backtracking backtracking = new Backtracking(this, where, steps);
    List<Allocation> placed = backtracking.solve();
    stepsLeft -= steps - backtracking.stepsLeft();
    gaveUp |= placed == null && where.widest() && backtracking.skippedSome();
    return placed;
  }

  /**
   * Books up to so many extras, each as near to the others as it can be, in the caller's
   * transaction.
   */
  List<Allocation> grow(int most) {
    List<Allocation> placed = new ArrayList<>();
    try (Transaction growth = space.ledger.begin()) {
      Progress progress = new Progress(ask);
      Locality locality = new Locality(space, ask);
      for (Where where : locality.places()) {
        for (Ask.Group group : ask.groups) {
          while (placed.size() < most && progress.placed(group) < group.size()) {
            Allocation allocation =
                book(group, progress.next(group), where.scope(), where.cellRequest());
            if (allocation == null) {
              break;
            }
            placed.add(allocation);
            progress.add(group, 1);
          }
        }
        // Where nothing anchored the gang, these first members now do.
        if (!placed.isEmpty() && !locality.fixesCards()) {
          break;
        }
      }
      growth.commit();
    }
    return placed;
  }

  /** Books as many as are wanted and fit, in the caller's transaction. */
  List<Allocation> fill(Where where, Progress progress) {
    List<Allocation> placed = new ArrayList<>();
    List<Ask.Group> groups = ask.inTurn();
    int before;
    do {
      before = placed.size();
      for (Ask.Group group : groups) {
        while (progress.wants(group)) {
          Allocation allocation =
              book(group, progress.next(group), where.scope(), where.cellRequest());
          if (allocation == null) {
            break;
          }
          placed.add(allocation);
          progress.add(group, 1);
        }
      }
      // A member may have waited for one that it must be near.
    } while (!progress.done() && placed.size() > before && groups.size() > 1 && !isLocal());
    return placed;
  }

  @Nullable Allocation book(Ask.Group group, Seat seat, Scope scope, CellRequest cellRequest) {
    Allocation allocation = space.find(ask, group, seat, scope, cellRequest);
    if (allocation == null) {
      return null;
    }
    Reason exceeded = limit.exceeded(ask.job, Ask.cost(allocation));
    if (exceeded != null) {
      limited = exceeded;
      return null;
    }
    space.ledger.add(allocation);
    return allocation;
  }

  /**
   * Twins that each take one card or whole ones, by rules of their own node, cannot block each
   * other.
   */
  private boolean greedyIsExact(Where where) {
    if (ask.needed == 1) {
      return true;
    }
    List<GpuClaim> claims = ask.groups.get(0).pod().gpuClaims();
    boolean simpleCards =
        claims.isEmpty()
            || (claims.size() == 1 && (claims.get(0).isWhole() || claims.get(0).count() == 1));
    boolean binds =
        where.cellRequest().tenant() != null
            && where.cellRequest().pin() == null
            && !claims.isEmpty();
    return ask.groups.size() == 1 && simpleCards && !binds && isLocal();
  }

  boolean isLocal() {
    if (local == null) {
      local = ask.isLocal(space.engine);
    }
    return local;
  }

  /** Returns how far the ask exceeds what its tenant has left, or null if it does not. */
  @Nullable Shortage quotaShortage() {
    long asked = ask.least().get(Resource.GPU);
    if (asked == 0 || !ask.job.guaranteed()) {
      return null;
    }
    CellRequest cellRequest = space.cellRequest(ask.job);
    long left = Math.max(0, space.quotas.owned(cellRequest) - space.quotas.used(cellRequest));
    return asked > left ? new Shortage(Resource.GPU, asked, left) : null;
  }

  /** The limit that stopped a member, if one did. */
  public @Nullable Reason limited() {
    return limited;
  }

  /** Whether a placement may exist although none was found. */
  public boolean gaveUp() {
    return gaveUp;
  }
}
